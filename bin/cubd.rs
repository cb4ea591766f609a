fn main() -> std::process::ExitCode {
    cubd::main()
}
