//! The skills in the real Claude Code, against a scripted model.

use serde_json::{Value, json};

use super::shipped;
use crate::agents::{Rig, Turn};
use crate::shell::mentions::in_markdown;
use crate::support::{Sandbox, Transport, finish};

/// Runs a prompt in which nothing is allowed unasked but what a skill grants, and gives the
/// commands that would have needed a person's permission.
fn denied(rig: &Rig, prompt: &str) -> Vec<String> {
    let arguments = ["-p", "--output-format", "json", "--permission-mode", "default"];
    let result = finish(rig.command("claude").args(arguments), prompt.as_bytes()).json();
    let command = |denial: &Value| {
        denial["tool_input"]["command"].as_str().map_or_else(|| denial.to_string(), str::to_owned)
    };
    result["permission_denials"].as_array().unwrap().iter().map(command).collect()
}

/// Without the project's settings, so that only a skill's own grants count.
fn project() -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Socket);
    sandbox.sh("rm -f .claude/settings*.json").ok();
    sandbox.write_tasks([json!({"id": "demo-a", "title": "Fix the gate", "priority": 0})]);
    sandbox
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_router_brings_the_learned_routes_and_runs_its_command_but_grants_no_run() {
    let sandbox = project();
    let used =
        json!({"timestamp": "2026-03-01T10:00:00Z", "command": "cub task label list demo-a"});
    sandbox.write(".cub/route-log.jsonl", format!("{used}\n").repeat(3));
    sandbox.cub("routes compile").ok();
    let rig = Rig::new(&sandbox);
    rig.default_script([Turn::shell("cub suggest --agent"), Turn::shell("cub run --once")]);
    assert_eq!(denied(&rig, "/cub what's next"), ["cub run --once"]);

    let requests: Vec<_> = rig
        .requests()
        .iter()
        .map(|request| request.text())
        .filter(|text| text.contains("## Routes"))
        .collect();
    assert!(
        requests[0].contains("The request: what's next") && requests[0].contains("cub task label")
    );
    assert!(!requests[0].contains("Written by cub") && !requests[0].contains("Start demo-a"));
    assert!(requests[1].contains("Start demo-a: Fix the gate"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_run_skill_grants_no_run_without_permissions() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    let commands = [
        "cub run --once --agent --skip-permissions",
        "cub run --task demo-a --skip-permissions --agent",
    ];
    rig.default_script(commands.map(Turn::shell));
    assert_eq!(denied(&rig, "/cub:run"), commands);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn each_skill_loads_and_only_a_decision_or_a_run_with_a_value_is_asked_about() {
    let sandbox = project();
    // With nothing ready, `cub run` starts no further agent.
    sandbox.write_tasks([]);
    let rig = Rig::new(&sandbox);
    for (name, text) in shipped() {
        let body = text.splitn(3, "---\n").nth(2).unwrap();
        let commands: Vec<_> = in_markdown(body)
            .into_iter()
            .filter(|mention| mention.whole)
            .map(|mention| mention.line)
            .collect();
        assert!(!commands.is_empty(), "{name}");
        let turns = commands.iter().map(Turn::shell).reduce(Turn::and);
        rig.script(&name, turns);
        let slash = if name == "cub" { "/cub".to_owned() } else { format!("/cub:{name}") };
        // A grant with a wildcard for the value would match `--skip-permissions` too.
        let with_value =
            ["task", "epic", "budget"].map(|it| format!("cub run --{it} VALUE --agent"));
        let decisions = [
            "cub review approve VALUE --agent",
            "cub review reject VALUE --reason \"VALUE\" --agent",
            "cub inbox answer VALUE \"VALUE\" --agent",
        ];
        let asked = match &*name {
            "run" => with_value.to_vec(),
            "cub" => decisions.map(str::to_owned).to_vec(),
            _ => Vec::new(),
        };
        assert_eq!(denied(&rig, &format!("{slash} [[{name}]]")), asked, "{slash}");

        let requests = rig.requests_to(&name);
        let plain = body
            .lines()
            .filter(|line| !line.contains(['$', '"', '@']))
            .max_by_key(|line| line.len())
            .unwrap();
        assert!(requests[0].text().contains(plain), "{slash} did not load");
        let answered = requests[1].text();
        assert!(answered.contains("# cub ") || answered.contains("hint: "), "{slash} ran nothing");
        assert!(!answered.contains("command not found"), "{slash}");
    }
}
