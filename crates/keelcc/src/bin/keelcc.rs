fn main() -> std::process::ExitCode {
    keelcc::keelcc()
}
