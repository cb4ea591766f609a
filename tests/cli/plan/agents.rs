//! Planning with the real agent CLIs and a scripted model.

use super::{ARCHITECTURE, ITEMIZED, ORIENTATION, SPEC, plan_entry, ready, stage_states};
use crate::agents::{Rig, Turn, Usage};
use crate::support::{Sandbox, Transport, wait_until};

fn project() -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    sandbox.write("specs/login.md", SPEC);
    sandbox
}

/// Each stage writes its document and then says so, except that `itemized` is only said.
fn stages(rig: &Rig, itemized: &'static str) {
    let turn = Turn::decided(move |request| {
        let (file, text) = match request {
            _ if request.contains("the orient stage") => ("orientation.md", ORIENTATION),
            _ if request.contains("the architect stage") => ("architecture.md", ARCHITECTURE),
            _ => return Turn::text(itemized),
        };
        let is_written = request.contains(text.lines().last().unwrap());
        if is_written {
            Turn::text("Written.")
        } else {
            Turn::write(format!("plans/login/{file}"), text)
        }
    });
    rig.default_script([turn.forever()]);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_takes_a_spec_to_staged_tasks() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    stages(&rig, ITEMIZED);
    assert_eq!(
        rig.cub("plan run specs/login.md --non-interactive --model sonnet --json").json()["tasks"],
        3
    );
    assert_eq!(sandbox.read("plans/login/orientation.md"), ORIENTATION);
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);

    let entry = plan_entry(&sandbox);
    let billed: u64 = rig.requests().iter().filter_map(|request| Some(request.usage?.output)).sum();
    assert_eq!(
        (entry["attempts"].as_array().unwrap().len(), entry["tokens"]["output_tokens"].as_u64()),
        (3, Some(billed))
    );
    assert!(entry["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_other_harnesses_plan_too() {
    for harness in ["codex", "gemini --model gemini-2.5-pro", "opencode"] {
        let sandbox = project();
        let rig = Rig::new(&sandbox);
        stages(&rig, ITEMIZED);
        assert_eq!(
            rig.cub(&format!("plan run login --harness {harness} --json")).json()["tasks"],
            3,
            "{harness}"
        );
        assert_eq!(
            sandbox.read("plans/login/architecture.md").trim(),
            ARCHITECTURE.trim(),
            "{harness}"
        );
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn prose_from_claude_code_fails_clearly() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    stages(&rig, "I would begin with the users table, and then add the form.");
    let error = rig.cub("plan run specs/login.md").fails(1);
    assert!(
        error.contains("the itemize stage failed") && error.contains("no tasks found"),
        "{error}"
    );
    assert!(rig.requests().last().unwrap().text().contains("Your last attempt was refused"));
    assert_eq!(stage_states(&sandbox), ["complete", "complete", "in_progress"]);
    assert_eq!(sandbox.cub("task list --json").json().as_array().unwrap().len(), 0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_plan_skill_does_the_same_in_a_conversation_and_its_cost_is_the_plans() {
    let sandbox = project();
    let rig = Rig::new(&sandbox);
    let mut turns = vec![Turn::shell("cub plan ensure --spec specs/login.md --agent")];
    for (stage, file, text) in [
        ("orient", "orientation", ORIENTATION),
        ("architect", "architecture", ARCHITECTURE),
        ("itemize", "itemized-plan", ITEMIZED),
    ] {
        turns.push(Turn::shell(format!("cub plan brief {stage} login")));
        turns.push(Turn::write(format!("plans/login/{file}.md"), text));
        turns.push(Turn::shell(format!("cub plan complete-stage login {stage}")));
    }
    turns.extend([Turn::shell("cub stage login --agent"), Turn::text("Staged.")]);
    rig.script("main", turns.into_iter().map(|turn| turn.usage(Usage::plain(10, 100))));
    rig.claude("", "/cub:plan specs/login.md [[main]]").ok();

    assert!(rig.requests_to("main")[0].text().contains("Do each remaining stage"));
    assert_eq!(ready(&sandbox, "id"), ["demo-l.1"]);
    wait_until("the cost is in the ledger", || {
        plan_entry(&sandbox)["tokens"]["output_tokens"].as_u64() >= Some(1200)
    });
}
