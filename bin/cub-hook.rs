fn main() -> std::process::ExitCode {
    cub_hook_shim::main()
}
