fn main() -> std::process::ExitCode {
    cub_client::main()
}
