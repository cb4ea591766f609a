//! A second model as reviewer, played by a shell script.

use serde_json::{Value, json};

use super::{decide, files, inbox, rejected, review};
use crate::run::stand_in::{PLACES, StandIn};

/// The worker adds a line to its file at each attempt. A review costs $0.50, with another model.
fn project(config: Value, reviewer: &str) -> StandIn {
    let agent = format!(
        r#"
        if [ -z "$CUB_REVIEWING" ]; then
            cp "$HOME/prompt-a" "$HOME/worker-prompt"; echo line >> a.txt; close; result; exit
        fi
        say() {{
            printf '{{"type":"result","subtype":"success","result":"%s","total_cost_usd":0.5,"modelUsage":{{"claude-opus-4-5":{{"inputTokens":700,"outputTokens":30,"costUSD":0.5}}}}}}\n' "$(printf %s "$1" | sed 's/"/\\"/g')"
        }}
        verdict() {{
            say '{{"verdict":"'$1'","summary":"In short, '$1'","criteria":[{{"number":1,"met":'$2',"evidence":"Seen in a.txt"}}]}}'
        }}
        {reviewer}"#
    );
    StandIn::new(
        vec![json!({"id": "a", "acceptance_criteria": ["It has two lines"]})],
        config,
        &agent,
    )
}

#[test]
fn a_refusal_goes_back_to_the_worker_and_both_costs_are_in_the_entry() {
    for place in PLACES {
        let reviewer =
            "if [ $(wc -l < a.txt) = 2 ]; then verdict approve true; else verdict refuse false; fi";
        let config = json!({"review": {"model": "opus"}, "guardrails": {"max_task_iterations": 1}});
        let project = project(config, reviewer);
        let events = project.run(place, 0);
        assert_eq!(events.attempts(), "a:review_refused a:closed");
        assert!(project.note("worker-prompt").contains("Not met: It has two lines\nSeen in a.txt"));
        let (prompt, arguments) = (project.note("prompt-a"), project.note("args-a"));
        assert!(
            prompt.contains("1. It has two lines") && prompt.contains("+line\n+line"),
            "{prompt}"
        );
        assert!(
            !prompt.contains("Did a")
                && !arguments.contains("Edit(")
                && !arguments.contains("cub task")
        );

        let (entry, shown) = (project.entry("a"), review(&project, "a"));
        assert_eq!(
            json!([
                entry["cost_usd"],
                events.last("complete")["spend"]["cost_usd"],
                entry["attempts"][1]["model"]
            ]),
            json!([1.5, 1.5, "claude-sonnet-4-5"])
        );
        let verdicts = shown["verdicts"].as_array().unwrap().iter();
        let verdicts =
            Vec::from_iter(verdicts.map(|it| json!([it["outcome"], it["spend"]["cost_usd"]])));
        assert_eq!(json!(verdicts), json!([["refused", 0.5], ["approved", 0.5]]));
        assert_eq!((files(&project, "a"), rejected(&project)), ("a.txt".into(), json!([1, 0.75])));
        let description = project.cub("pr --dry-run").ok();
        assert!(description.contains("refused, approved (1 of 1 criteria met)"), "{description}");
        decide(&project, &format!("reject a -r No {place}"), "reverted");
        assert!(!project.has("a.txt"));
    }
}

#[test]
fn a_review_by_the_workers_own_model_is_no_part_of_that_models_value() {
    let project = project(json!({}), "verdict approve true | sed s/opus/sonnet/");
    project.run("--review", 0);
    let stats = project.cub("cost --json").json();
    assert_eq!(stats["total_cost_usd"], 0.75);
    assert_eq!(stats["value"][0]["cost_per_accepted_usd"], 0.25);
}

#[test]
fn a_verdict_on_work_that_was_taken_back_says_nothing_of_what_replaces_it() {
    let project = project(json!({}), "verdict approve true");
    assert_eq!(project.cub("run --dry-run --review --json").json()["reviewer"], "claude");
    project.run("--review", 0);
    decide(&project, "reject a -r No", "reverted");
    project.run("", 0);
    let description = project.cub("pr --dry-run").ok();
    assert!(
        description.contains("| a | | none |") && !description.contains("approved"),
        "{description}"
    );
    let entry = project.cub("ledger show a").ok();
    assert_eq!(entry.matches(" taken back ").count(), 1, "{entry}");
}

#[test]
fn after_its_last_round_a_person_decides() {
    let project = project(json!({"review": {"max_rounds": 2}}), "verdict refuse false");
    let events = project.run("--review", 0);
    assert_eq!(events.attempts(), "a:review_refused a:needs_review");
    let first = &events.all("task_end")[0]["data"];
    assert_eq!([&first["outcome"], &first["verification"]], ["refused", "pass"]);
    decide(&project, "reject a -r 'It is right'", "sent_back");
    assert_eq!(project.run("--review", 0).attempts(), "a:review_refused a:needs_review");
    decide(&project, "approve a", "landed");
    assert_eq!(project.read("a.txt"), "line\nline\n");
}

#[test]
fn a_reviewer_that_edits_answers_in_prose_hangs_or_crashes_approves_nothing() {
    for (reviewer, why) in [
        ("echo mine >> a.txt; verdict approve true", "it changed a.txt"),
        ("touch new; verdict approve true", "it changed new"),
        ("git commit -q --allow-empty -m Mine; verdict approve true", "it changed the commit"),
        ("cub task close a 2> \"$HOME/refusal\"; say 'Approved, it looks good.'", "is only prose"),
        ("verdict approve true; exit 3", "it exited 3"),
        ("hang", "ran out of time"),
    ] {
        let limit = if reviewer == "hang" { 0.02 } else { 15.0 };
        let project = project(json!({"review": {"timeout_minutes": limit}}), reviewer);
        let events = project.run("--review", 0);
        assert_eq!(
            (events.attempts(), inbox(&project)),
            ("a:needs_review".into(), "a:review".into())
        );
        assert!(events.last("task_end")["reason"].as_str().unwrap().contains(why), "{events:#?}");
        assert_eq!(
            project.note("refusal").contains("a reviewer can change no task"),
            why == "is only prose"
        );
        assert!(!project.has("a.txt"));
        project.assert_no_survivors();
        decide(&project, "approve a", "landed");
        assert!(project.read("a.txt") == "line\n" && !project.has("new"));
    }
}

#[test]
fn a_review_counts_against_the_budget() {
    let project = project(json!({}), "verdict refuse false");
    let events = project.run("--review --budget 0.7", 1);
    assert_eq!(
        (events.attempts(), &events.last("complete")["end"]),
        ("a:review_refused".into(), &json!("budget"))
    );
    // Work for whose review nothing is left is kept for a person.
    let events = project.run("--review --budget 0.2", 0);
    assert_eq!((events.attempts(), project.started()), ("a:needs_review".into(), "a a a".into()));
}
