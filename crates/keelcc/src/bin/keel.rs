fn main() -> std::process::ExitCode {
    keelcc::keel()
}
