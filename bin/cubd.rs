//! The daemon. The skills are embedded here, since only this package holds their folder.

use cubd::services::skills::Skill;

macro_rules! skills {
    ($($name:literal),+) => {
        &[$(Skill { name: $name, text: include_str!(concat!("../skills/", $name, ".md")) }),+]
    };
}

fn main() -> std::process::ExitCode {
    cubd::services::skills::embed(skills![
        "cub",
        "suggest",
        "status",
        "tasks",
        "ledger",
        "run",
        "audit",
        "doctor",
        "plan",
        "orient",
        "architect",
        "itemize"
    ]);
    cubd::main()
}
