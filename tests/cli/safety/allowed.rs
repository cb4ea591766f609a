//! The commands that `cub init` lets an agent run unasked write nothing outside the project.

use serde_json::Value;

use crate::support::{Sandbox, Transport};

#[test]
fn a_ledger_export_stays_among_the_projects_visible_files() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.sh("mkdir .claude reports; ln -s .. up; ln -s ../made.json link.json").ok();
    let absolute = sandbox.home.join("made.json");
    for file in [
        absolute.to_str().unwrap(),
        "../made.json",
        "reports/../../made.csv",
        "up/made.json",
        "link.json",
        ".claude/settings.json",
        ".mcp.json",
        "new/folder/made.json",
        ".cub/branches.json",
    ] {
        let refusal = sandbox.cub(&format!("ledger export -o {file}")).fails(2);
        assert!(refusal.contains("cub ledger export > FILE"), "{refusal}");
        assert!(!sandbox.root.join(file).exists(), "{file}");
    }
    sandbox.cub_in("reports", "ledger export -o ../costs.csv").ok();
    assert!(sandbox.read("costs.csv").starts_with("id,title,"));
}

#[test]
fn a_planning_skill_writes_no_plan_outside_the_project() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write("../theirs/plan.json", "{}");
    assert!(sandbox.cub("plan ensure ../theirs").fails(2).contains("outside the project"));
    assert_eq!(sandbox.read("../theirs/plan.json"), "{}");
}

/// A new one needs a test like the one above.
#[test]
fn no_other_argument_of_an_allowed_command_is_a_path() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let settings: Value = serde_json::from_str(&sandbox.read(".claude/settings.json")).unwrap();
    let mut cub = cub_client::command();
    cub.build();
    let allowed = |rule: &Value| {
        let words = rule.as_str()?.strip_prefix("Bash(cub ")?.strip_suffix(" *)")?;
        words.split(' ').try_fold(&cub, |command, word| command.find_subcommand(word))
    };
    let rules = settings["permissions"]["allow"].as_array().unwrap();
    let mut pending: Vec<_> = rules.iter().map(|rule| allowed(rule).unwrap()).collect();
    let mut paths = Vec::new();
    while let Some(command) = pending.pop() {
        pending.extend(command.get_subcommands());
        for argument in command.get_arguments() {
            if argument.get_value_parser().type_id() == std::any::TypeId::of::<std::path::PathBuf>()
            {
                paths.push(format!("{} {}", command.get_name(), argument.get_id()));
            }
        }
    }
    assert_eq!(paths, ["export output"]);
}
