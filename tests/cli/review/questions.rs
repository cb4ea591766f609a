//! An agent's questions, and how a person is told.

use serde_json::{Value, json};

use super::{files, inbox, project, review};
use crate::run::stand_in::{PLACES, StandIn};
use crate::support::wait_until;

const NOTIFIER: &str = r#"cat >> "$HOME/events""#;

fn events(project: &StandIn) -> Vec<Value> {
    project.note("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_question_in_a_detached_run_notifies_once_and_its_answer_reaches_the_next_prompt() {
    let agent = r#"
        case $id$try in
            a1) echo half > half.txt; cub task ask a 'Postgres or <SQLite>?' > /dev/null; result;;
            b1) wait_for answered; finish;;
            *) test -e half.txt && finish;;
        esac"#;
    let config = json!({"notify": {"command": NOTIFIER}, "guardrails": {"max_task_iterations": 1}});
    let project = project("a b", "", config, agent);
    assert!(project.cub("run --detach").fails(1).contains("notify.command"));
    project.cub("trust").ok();
    project.cub("run --detach --name r").ok();
    wait_until("the next task", || project.started() == "a b");
    assert_eq!((inbox(&project), project.state("a")), ("a:answer".into(), "on_hold".into()));
    project.cub("inbox answer a 'Postgres, version 17'").ok();
    project.release("answered");
    project.cub("run status --watch").ok();

    let prompt = project.note("prompt-a");
    assert!(
        prompt.contains("Postgres or <SQLite>?") && prompt.contains("Postgres, version 17"),
        "{prompt}"
    );
    assert!(project.has("half.txt") && project.state("a") == "closed");
    let [asked, ended] = &events(&project)[..] else { panic!("{}", project.note("events")) };
    let question = "Postgres or <SQLite>?";
    assert_eq!(
        *asked,
        json!({
            "event": "needs_person", "project": "demo", "run_id": "r", "branch": "cub/run-r", "cost_usd": 0.25,
            "text": "a (Title of a) has a question: Postgres or &lt;SQLite&gt;?", "reason": question, "pull_request": null,
            "tasks": [{"id": "a", "title": "Title of a", "outcome": "held", "waiting_for": "answer", "reason": question}],
        })
    );
    assert_eq!(
        json!([ended["event"], ended["cost_usd"], ended["reason"], ended["tasks"][1]["outcome"]]),
        json!(["run_ended", 0.75, "no task is left", "closed"])
    );
}

#[test]
fn questions_cost_no_attempt_and_trip_no_breaker() {
    for place in PLACES {
        let agent = "cub task ask $id \"Question $try\" > /dev/null; result";
        let project =
            project("a b c d", "", json!({"guardrails": {"max_task_iterations": 1}}), agent);
        assert_eq!(project.run(place, 0).attempts(), "a:question b:question c:question d:question");
        project.cub("inbox answer a One").ok();
        assert_eq!(project.run(place, 0).last("task_end")["attempt"], 1);
        assert_eq!(project.cub("inbox --json").json()["items"][3]["reason"], "Question 2");
    }
}

#[test]
fn the_work_behind_a_question_or_a_call_for_help_is_shown_and_an_answer_can_be_corrected() {
    let agent = r#"[ $id$try = a2 ] && { finish; exit; }
        touch $id.half; if [ $id = a ]; then cub task ask a Why > /dev/null; else close; fi; result"#;
    let check = "if [ -e b.half ]; then echo Half is not enough; exit 1; fi";
    let config = json!({"checks": {"test": check}, "guardrails": {"max_task_iterations": 1}});
    let project = project("a b", "", config, agent);
    assert_eq!(project.run("", 1).attempts(), "a:question b:check_failed");
    assert_eq!([files(&project, "a"), files(&project, "b")], ["a.half", "b.half"]);
    let stuck = review(&project, "b");
    assert_eq!([&stuck["verification"], &stuck["output"]], ["fail", "Half is not enough"]);

    project.sh("cub inbox answer a Nineteen && cub inbox answer a 'Sorry, seven'").ok();
    project.run("", 0);
    assert!(project.note("prompt-a").contains("Sorry, seven"));
    assert!(project.cub("inbox answer a Late").fails(1).contains("waits for no answer"));
}

#[test]
fn a_question_on_an_unmerged_branch_keeps_its_task_from_a_run_on_main_until_it_is_answered() {
    let agent = "[ $try = 2 ] && { finish; exit; }; cub task ask a Why > /dev/null; result";
    let project = project("a", "", json!({}), agent);
    project.run("--name r", 0);
    project.git("switch -q main");
    assert_eq!(project.run("", 0).attempts(), "");
    assert!(
        project.cub("task claim a").fails(1).contains("waits for a person on the branch cub/run-r")
    );
    project.sh("git merge -q --squash cub/run-r && git commit -qm Night").ok();
    project.sh("cub inbox answer a Because && git commit -qam Answer").ok();
    assert_eq!(project.run("", 0).attempts(), "a:closed");
}

#[test]
fn an_answer_that_comes_before_the_agent_has_ended_is_no_failure() {
    let agent = r#"[ $try = 2 ] && { finish; exit; }
        cub task ask a Why > /dev/null; touch "$HOME/asked"; wait_for answered; result"#;
    let project = project("a", "", json!({}), agent);
    let run = project.spawn("");
    project.wait_for("asked");
    project.cub("inbox answer a Because").ok();
    project.release("answered");
    assert_eq!(run.end(0).attempts(), "a:question a:closed");
}

#[test]
fn a_failing_notifier_stops_no_run_and_scripts_get_the_same_facts() {
    let config = json!({"notify": {"command": format!("{NOTIFIER}; echo No route >&2; exit 7")}});
    let project = project("a b", "a", config, "finish");
    project.write(
        ".cub/hooks/post-loop.d/tell",
        "#!/bin/sh\necho \"$CUB_HOOK_CONTEXT\" > \"$HOME/context\"\n",
    );
    project.sh("chmod +x .cub/hooks/post-loop.d/tell && cub trust").ok();
    let run = project.run("", 0);
    assert_eq!(run.attempts(), "a:needs_review b:closed");
    assert!(run.warnings().contains("notify.command failed: No route"), "{run:#?}");
    let (context, events): (Value, _) =
        (serde_json::from_str(&project.note("context")).unwrap(), events(&project));
    for fact in ["tasks", "cost_usd", "branch", "reason"] {
        assert!(
            context[fact] == events[1][fact] && !context[fact].is_null(),
            "{fact} in {context}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_desktop_is_told_where_there_is_one() {
    let mut project = project("a b c", "", json!({}), "finish");
    project.install_script("notify-send", r#"printf '%s\n' "$@" >> "$HOME/shown""#);
    project.run("--once --name r", 0);
    project.set("DISPLAY", ":99");
    project.run("--once --name s", 0);
    project.set("CUB_NOTIFY__DESKTOP", "false");
    project.run("--once", 0);
    assert_eq!(
        project.note("shown"),
        "--app-name=cub\n--\ncub: demo\nRun s ended: it reached its limit of 1 attempt. \
         1 task closed on cub/run-r for $0.25, and 0 waiting for you\n"
    );
}
