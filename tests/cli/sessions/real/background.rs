//! Commits that outlast their tool call.

use super::*;

/// Commits once the test has made the file `NAME.go`, and then makes `NAME.done`, both above the project.
fn held_back_commit(name: &str) -> String {
    let wait = format!("for _ in $(seq 600); do test -e ../{name}.go && break; sleep 0.1; done");
    format!("{wait}; {} && touch ../{name}.done", commit(name))
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_commits_in_the_background_after_its_turn_has_ended() {
    for tool in ["Bash", "Monitor"] {
        let sandbox = project(Transport::Socket);
        let rig = Rig::new(&sandbox);
        let mut input = json!({ "command": held_back_commit("late"), "description": "Commit" });
        match tool {
            "Bash" => input["run_in_background"] = json!(true),
            _ => input["timeout_ms"] = json!(90_000),
        }
        rig.default_script([shell(1, "cub task claim demo-a"), Turn::tool(tool, input), say(2)]);
        std::thread::scope(|scope| {
            let mut claude = rig.headless(Cli::Claude, "");
            scope.spawn(move || finish(&mut claude, b"do a").ok());
            wait_until("the turn ends", || {
                sandbox.cub("hooks log --json").ok().contains("turn_end")
            });
            sandbox.write("../late.go", "");
        });
        assert_eq!(subjects(&entry(&sandbox, "a")), ["late"], "{tool}");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_commits_with_a_command_that_outlasts_its_yield() {
    let sandbox = project_for(Cli::Codex, "gpt-5.5");
    let rig = Rig::new(&sandbox);
    let top = sandbox.top().to_owned();
    rig.default_script([
        shell(1, "cub task claim demo-a"),
        Turn::tool(
            "exec_command",
            json!({ "cmd": held_back_commit("late"), "yield_time_ms": 250 }),
        ),
        Turn::decided(move |_| {
            std::fs::write(top.join("late.go"), "").unwrap();
            wait_until("the commit is made", || top.join("late.done").exists());
            say(2)
        }),
    ]);
    // Under `workspace-write` it cannot commit at all.
    let arguments = "exec --json --sandbox danger-full-access --dangerously-bypass-hook-trust -";
    finish(rig.command("codex").args(arguments.split(' ')), b"do a").ok();
    assert_eq!(subjects(&entry(&sandbox, "a")), ["late"]);
}
