//! The hook that agent CLIs run: filter, forward, spool.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
