//! The commands that the planning skills use.

use serde_json::json;

use super::{ARCHITECTURE, ITEMIZED, ORIENTATION, SPEC, plan_entry, stage_states};
use crate::sessions::{Conversation, mills, project, session};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

#[test]
fn a_stage_is_complete_only_when_its_document_is_valid() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write("specs/researching/login.md", SPEC);
    assert_eq!(
        sandbox.cub("plan list --json").json()["specs_without_plan"],
        json!(["specs/researching/login.md"])
    );
    let brief = sandbox.cub("plan brief orient specs/researching/login.md --depth deep").ok();
    for part in [
        "- specs/researching/login.md",
        "Go deep",
        "`plans/login/orientation.md`",
        "cub plan complete-stage login orient",
    ] {
        assert!(brief.contains(part), "{brief}");
    }
    assert!(sandbox.cub("plan brief architect login").fails(1).contains("needs the orient stage"));
    assert!(sandbox.cub("plan complete-stage login orient").fails(1).contains("not written yet"));
    sandbox.write("plans/login/orientation.md", "Sounds good to me.");
    assert!(sandbox.cub("plan complete-stage login orient").fails(1).contains("## Problem"));
    assert_eq!(stage_states(&sandbox), ["invalid", "pending", "pending"]);
    let refusal = sandbox.cub("plan brief architect login").fails(1);
    assert!(refusal.contains("`cub plan complete-stage login orient`"), "{refusal}");

    for (stage, file, text) in
        [("orient", "orientation", ORIENTATION), ("architect", "architecture", ARCHITECTURE)]
    {
        sandbox.write(format!("plans/login/{file}.md"), text);
        sandbox.cub(&format!("plan complete-stage login {stage}")).ok();
    }
    // The example in the brief is itself a plan that stages.
    let brief = sandbox.cub("plan brief itemize login").ok();
    sandbox.write(
        "plans/login/itemized-plan.md",
        brief.split("```").nth(1).unwrap().trim_start_matches("markdown"),
    );
    sandbox.cub("plan complete-stage login itemize").ok();
    sandbox.write(
        "plans/login/itemized-plan.md",
        ITEMIZED.replace("Labels: db", "Depends on: demo-l.3"),
    );
    assert!(sandbox.cub("plan complete-stage login itemize").fails(1).contains("cycle"));
    sandbox.write("plans/login/itemized-plan.md", ITEMIZED);

    let status = sandbox.cub("plan complete-stage login itemize --agent").ok();
    assert_agent_envelope(&status);
    assert!(
        status.contains("1 epic and 3 tasks") && status.contains("next_action=stage"),
        "{status}"
    );
    assert!(sandbox.cub("stage --list").ok().contains("login"));
    assert_eq!(sandbox.cub("plan list --json").json()["specs_without_plan"], json!([]));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
}

#[test]
fn plan_json_keeps_the_keys_of_others_and_is_not_replaced_when_broken() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write(
        "plans/demo-7A-login/plan.json",
        r#"{"slug": "login", "project": "demo", "plan_id": "demo-7A"}"#,
    );
    sandbox.write("plans/demo-7A-login/itemized-plan.md", ITEMIZED);
    let from_home =
        sandbox.cub_in(&sandbox.home, &format!("stage login -p {}", sandbox.root.display()));
    from_home.ok();
    let manifest = sandbox.read("plans/demo-7A-login/plan.json");
    assert!(
        manifest.contains(r#""plan_id": "demo-7A""#) && manifest.contains(r#""status": "staged""#),
        "{manifest}"
    );

    sandbox.write("plans/demo-7A-login/plan.json", "{broken");
    assert!(sandbox.cub("plan brief orient demo-7A-login").fails(1).contains("plan.json"));
    assert!(sandbox.cub("plan list").stderr.contains("plan.json"));
    assert_eq!(sandbox.read("plans/demo-7A-login/plan.json"), "{broken");
}

#[test]
fn a_mistyped_name_starts_no_plan() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.install_script("claude", "exit 1");
    for command in [
        "orient nope",
        "run specs/nope.md",
        "architect nope",
        "status nope",
        "run -c nope",
        "brief orient nope",
        "ensure ../up",
    ] {
        assert!(
            sandbox.cub(&format!("plan {command}")).fails(1).contains("there is no"),
            "{command}"
        );
    }
    assert!(!sandbox.root.join("plans").exists());
    assert_eq!(
        sandbox.cub("plan ensure 'Dark mode!' --json").json()["plan_dir"],
        "plans/Dark-mode"
    );
    assert!(sandbox.cub("plan run").fails(1).contains("has no spec"));
}

#[test]
fn the_next_command_of_a_plan_with_missing_documents_is_not_refused() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let stages = json!({"orient": "complete", "architect": "in_progress", "itemize": "pending"});
    sandbox.write(
        "plans/login/plan.json",
        json!({"status": "in_progress", "stages": stages}).to_string(),
    );
    sandbox.write("plans/login/itemized-plan.md", ITEMIZED);
    let next = || sandbox.cub("plan status login --json").json()["next_action"].take();
    assert_eq!(next(), "stage");
    sandbox.write("plans/login/architecture.md", "Sounds good to me.");
    assert_eq!(next(), "orient");
    let listed = sandbox.cub("stage --list").ok();
    assert!(
        listed.contains("1 plan, 0 ready") && listed.contains("cub plan orient login"),
        "{listed}"
    );
}

#[test]
fn a_plan_that_an_agent_saved_is_listed_and_staged_by_name() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write("plans/dark/plan.md", ITEMIZED);
    let status = || sandbox.cub("plan list --json").json()["plans"][0]["status"].take();
    assert_eq!(status(), "complete");
    for command in ["plan status dark", "suggest --all"] {
        assert!(sandbox.cub(command).ok().contains("`cub stage dark`"), "{command}");
    }
    sandbox.cub("stage dark").ok();
    assert_eq!(status(), "staged");
    assert!(sandbox.cub("stage gone.md").fails(1).contains("no file named gone.md"));
}

#[test]
fn a_conversation_is_charged_to_a_plan_until_it_hands_a_stage_in_or_stages_it() {
    let sandbox = project(Transport::Socket);
    sandbox.write("specs/login.md", SPEC);
    let claude = Conversation::start(&sandbox, "one");
    claude.call(1).shell("cub plan brief orient specs/login.md").next_turn().call(2);
    sandbox.write("plans/login/orientation.md", ORIENTATION);
    claude.shell("cub plan complete-stage login orient").call(4).next_turn().call(8).stop();
    let entry = plan_entry(&sandbox);
    assert_eq!((mills(&entry), &entry["attempts"][0]["success"]), (7, &true.into()));
    assert_eq!(
        [
            &entry["lineage"]["spec_file"],
            &entry["lineage"]["plan_file"],
            &entry["files_changed"][0]
        ],
        ["specs/login.md", "plans/login/itemized-plan.md", "plans/login/orientation.md"]
    );

    sandbox.write("plans/login/architecture.md", ARCHITECTURE);
    claude
        .prompt()
        .shell("cub plan complete-stage login architect && cub plan brief itemize login");
    sandbox.write("plans/login/itemized-plan.md", ITEMIZED);
    claude.shell("cub plan complete-stage login itemize");
    // A plan that is taken up again was under review meanwhile.
    claude.next_turn().call(16).next_turn().shell("cub stage login").call(32);
    claude.next_turn().call(64).stop();
    assert_eq!([&plan_entry(&sandbox), &session(&sandbox, "one")["no_task"]].map(mills), [63, 64]);
}

#[test]
fn a_spec_that_tasks_were_staged_from_needs_no_plan() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write("specs/v2.md", ITEMIZED);
    sandbox.write("specs/dark.md", SPEC);
    sandbox.write("specs/other.md", SPEC);
    sandbox.write("notes.md", "# Dark\n\n> Source: [dark.md](specs/dark.md)\n\n### Task: Dim\n");
    sandbox.sh("cub stage specs/v2.md && cub stage notes.md").ok();
    let listed = sandbox.cub("plan list --json").json();
    assert_eq!(listed["specs_without_plan"], json!(["specs/other.md"]));
    assert!(!sandbox.cub("suggest --all").ok().contains("specs/v2.md"));
}

#[test]
fn the_status_of_a_plan_has_every_line_that_would_keep_it_from_staging() {
    for file in ["itemized-plan.md", "plan.md"] {
        let sandbox = Sandbox::new(Transport::Pipe);
        let write = |line| {
            sandbox.write(format!("plans/login/{file}"), ITEMIZED.replace("Labels: db", line));
        };
        let itemize = || sandbox.cub("plan status login --json").json()["stages"]["itemize"].take();
        for line in ["Depends on: Nothing here", "Depends on: demo-l.3"] {
            write(line);
            let (stage, refusal) = (itemize(), sandbox.cub("stage login").fails(1));
            assert_eq!(stage["state"], "invalid", "{file}, {line}");
            assert!(refusal.contains(stage["problems"][0].as_str().unwrap()), "{refusal}");
            assert!(sandbox.cub("plan status login").ok().contains("fix the problems, then"));
        }
        write("Labels: db");
        sandbox.cub("stage login").ok();
        assert_eq!(itemize()["problems"], json!([]));
    }
}
