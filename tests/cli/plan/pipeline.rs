//! The pipeline, with a shell script in place of the agent.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use super::{ARCHITECTURE, ITEMIZED, ORIENTATION, SPEC, plan_entry, ready, stage_states};
use crate::support::{Sandbox, Transport, wait_until};

/// A `claude` whose nth call keeps its prompt, runs `$HOME/n.sh`, and prints `$HOME/n.json`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write("specs/login.md", SPEC);
    let script = r#"n=1; while [ -e "$HOME/$n.prompt" ]; do n=$((n + 1)); done
if [ -t 0 ]; then echo "$@" > "$HOME/$n.prompt"; else cat > "$HOME/$n.prompt"; fi
[ ! -e "$HOME/$n.sh" ] || . "$HOME/$n.sh"
[ -t 0 ] || cat "$HOME/$n.json""#;
    sandbox.install_script("claude", script);
    sandbox
}

fn replies(sandbox: &Sandbox, call: u32, text: &str) {
    let usage =
        json!({ "claude-opus-5-6": { "inputTokens": 10, "outputTokens": 5, "costUSD": 0.25 } });
    let result = json!({ "type": "result", "subtype": "success", "is_error": false, "result": text, "total_cost_usd": 0.25, "modelUsage": usage });
    sandbox.write(sandbox.home.join(format!("{call}.json")), format!("{result}\n"));
}

fn writes(sandbox: &Sandbox, call: u32, file: &str, text: &str) {
    sandbox.write(
        sandbox.home.join(format!("{call}.sh")),
        format!("cat > plans/login/{file} <<'END'\n{text}END\n"),
    );
    replies(sandbox, call, "Written.");
}

fn prompt(sandbox: &Sandbox, call: u32) -> String {
    sandbox.read(sandbox.home.join(format!("{call}.prompt")))
}

#[test]
fn a_plans_cost_is_in_the_total_and_is_no_tasks() {
    let sandbox = project();
    writes(&sandbox, 1, "orientation.md", ORIENTATION);
    sandbox.cub("plan orient login").ok();
    let entry = json!({"id": "demo-a", "title": "A", "cost_usd": 2.0});
    sandbox.write(".cub/ledger/by-task/demo-a.json", entry.to_string());
    let planning = plan_entry(&sandbox)["cost_usd"].as_f64().unwrap();
    let stats = sandbox.cub("ledger stats --json").json();
    assert!(planning > 0.0);
    assert_eq!(stats["planning_cost_usd"], planning);
    assert_eq!(stats["total_cost_usd"], planning + 2.0);
    assert_eq!(stats["average_cost_per_task"], 2.0);
    assert!(sandbox.cub("ledger stats").ok().contains("1 finished, 0 unfinished"));
    for report in ["ledger show", "ledger show plan-login"] {
        assert!(!sandbox.cub(report).ok().contains("unfinished"), "{report}");
    }
}

#[test]
fn a_spec_becomes_tasks_and_a_faulty_plan_goes_back_once() {
    let sandbox = project();
    writes(&sandbox, 1, "orientation.md", ORIENTATION);
    replies(&sandbox, 2, &format!("Here it is:\n\n```markdown\n{ARCHITECTURE}```\n"));
    writes(&sandbox, 3, "itemized-plan.md", &ITEMIZED.replace("on: demo-l.2", "on: demo-l.9"));
    writes(&sandbox, 4, "itemized-plan.md", ITEMIZED);
    assert_eq!(sandbox.cub("plan run login --mindset production --json").json()["created"], 4);

    assert!(prompt(&sandbox, 1).contains("passkey"));
    assert!(
        prompt(&sandbox, 2).contains("plans/login/orientation.md")
            && prompt(&sandbox, 2).contains("\"production\"")
    );
    assert!(prompt(&sandbox, 4).contains("line 23: `demo-l.9` is no task"));
    assert_eq!(sandbox.read("plans/login/architecture.md"), ARCHITECTURE);
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);
    let entry = plan_entry(&sandbox);
    let successes: Vec<_> =
        entry["attempts"].as_array().unwrap().iter().map(|attempt| &attempt["success"]).collect();
    assert_eq!(successes, [true, true, false, true]);
    assert_eq!(
        (&entry["cost_usd"], &entry["lineage"]["spec_file"]),
        (&json!(1.0), &json!("specs/login.md"))
    );
    assert_eq!(sandbox.cub("ledger stats --json").json()["total_cost_usd"], 1.0);
}

#[test]
fn prose_fails_the_stage_and_the_next_run_resumes_there() {
    let sandbox = project();
    let prose = "# My thoughts\n\n1. I would start with the table.\n";
    for (call, text) in (1..).zip([ORIENTATION, ARCHITECTURE, prose, prose, ITEMIZED]) {
        replies(&sandbox, call, text);
    }
    let error = sandbox.cub("plan run specs/login.md").fails(1);
    for part in ["the itemize stage failed", "no tasks found", "Resume with `cub plan run login`"] {
        assert!(error.contains(part), "{error}");
    }
    assert!(
        prompt(&sandbox, 4).contains("I would start") && !sandbox.home.join("5.prompt").exists()
    );
    assert_eq!(stage_states(&sandbox), ["complete", "complete", "in_progress"]);
    assert!(!sandbox.root.join("plans/login/itemized-plan.md").exists());
    assert_eq!(
        (sandbox.read(".cub/tasks.jsonl").as_str(), &plan_entry(&sandbox)["cost_usd"]),
        ("", &json!(1.0))
    );

    assert_eq!(
        sandbox.cub("plan run --continue login --no-stage --json").json()["status"],
        "complete"
    );
    assert!(prompt(&sandbox, 5).contains("itemize stage"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
}

#[test]
fn an_interrupt_stops_the_agent_and_its_half_written_document_does_not_count() {
    let sandbox = project();
    replies(&sandbox, 1, ORIENTATION);
    let hang = "echo '## Summary\nSo far' > plans/login/architecture.md; echo $$ > $HOME/p; mv $HOME/p $HOME/pid; exec sleep 600";
    sandbox.write(sandbox.home.join("2.sh"), hang);
    let mut run = sandbox.command("cub");
    let mut run = run
        .args(["plan", "run", "login"])
        .process_group(0)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the agent hangs", || sandbox.home.join("pid").exists());
    assert!(sandbox.cub("plan architect login").fails(1).contains("already working"));
    kill_process_group(Pid::from_child(&run), Signal::INT).unwrap();
    run.wait().unwrap();
    let agent =
        Pid::from_raw(sandbox.read(sandbox.home.join("pid")).trim().parse().unwrap()).unwrap();
    wait_until("the agent is gone", || test_kill_process(agent).is_err());
    wait_until("the attempt is recorded", || {
        plan_entry(&sandbox)["attempts"][1]["success"] == false
    });
    assert_eq!(plan_entry(&sandbox)["attempts"][1]["error_category"], "interrupted");
    assert_eq!(stage_states(&sandbox), ["complete", "in_progress", "pending"]);

    replies(&sandbox, 3, ARCHITECTURE);
    replies(&sandbox, 4, ITEMIZED);
    sandbox.cub("plan run").ok();
    assert_eq!(sandbox.read("plans/login/architecture.md"), ARCHITECTURE);
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);
}

#[test]
fn a_failing_agent_is_not_asked_twice() {
    let sandbox = project();
    sandbox.write(sandbox.home.join("1.sh"), "echo 'Not logged in' >&2; exit 1");
    assert!(sandbox.cub("plan orient login").fails(1).contains("Not logged in"));
    assert!(!sandbox.home.join("2.prompt").exists());
}

#[test]
fn on_a_terminal_the_agent_is_interactive() {
    let sandbox = project();
    let on_terminal = |arguments: &[&str]| {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let open = || {
            std::fs::File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap()
        };
        sandbox.command("cub").args(arguments).stdin(open()).stdout(open()).output().unwrap()
    };
    let left_early = on_terminal(&["plan", "orient", "login", "--model", "haiku"]);
    assert!(
        String::from_utf8_lossy(&left_early.stderr).contains("not written yet")
            && !left_early.status.success()
    );
    assert!(
        prompt(&sandbox, 1).starts_with("--model=haiku --session-id ")
            && prompt(&sandbox, 1).contains("Ask the user")
    );

    writes(&sandbox, 2, "orientation.md", ORIENTATION);
    writes(&sandbox, 3, "architecture.md", ARCHITECTURE);
    writes(&sandbox, 4, "itemized-plan.md", ITEMIZED);
    assert!(on_terminal(&["plan", "run"]).status.success());
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);
}

#[test]
fn a_plan_by_an_agent_that_reports_no_usage_is_not_free() {
    let sandbox = project();
    writes(&sandbox, 1, "orientation.md", ORIENTATION);
    sandbox
        .write(".cub/config.json", json!({"harness": {"commands": {"own": "claude"}}}).to_string());
    sandbox.cub("trust").ok();
    sandbox.cub("plan orient login --harness own").ok();
    let report = sandbox.cub("cost").ok();
    assert!(report.contains("1, for unknown"), "{report}");
}
