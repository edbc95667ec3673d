fn main() -> std::process::ExitCode {
    warmgate::cli::main()
}
