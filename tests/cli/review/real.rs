//! The real agent CLIs as worker and reviewer, against the scripted model.

use serde_json::{Value, json};

use super::{inbox, review};
use crate::agents::{Cli, Rig, Turn, Usage};
use crate::run::real::{for_each_cli, project, run};

fn verdict(word: &str) -> Turn {
    let finding = json!({"number": 1, "met": word == "approve", "evidence": "a.txt:1 has a typo"});
    Turn::text(json!({"verdict": word, "summary": "I read it", "criteria": [finding]}).to_string())
}

fn work(path: &str) -> [Turn; 3] {
    [Turn::write(path, "done\n"), Turn::shell("cub task close a"), Turn::text("Done.")]
}

fn assert_dollars(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-8, "{found} is not {expected}");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_refuses_claude_reworks_and_codex_approves() {
    let project = project(&["a"], json!({"review": {"harness": "codex", "model": "gpt-5.5"}}));
    let rig = Rig::new(&project);
    let of_worker = |turn: Turn| turn.usage(Usage::plain(1000, 100));
    let reviewing = |word| {
        [Turn::shell("cat a.txt"), verdict(word)].map(|it| it.usage(Usage::plain(2000, 200)))
    };
    let round = |path, word| work(path).map(of_worker).into_iter().chain(reviewing(word));
    rig.script("a", round("a.txt", "refuse").chain(round("b.txt", "approve")));
    let events = run(&rig, Cli::Claude, "-m claude-sonnet-4-5 --budget 5", 0);
    assert_eq!(events.attempts(), "a:review_refused a:closed");
    assert!(project.has("a.txt") && project.has("b.txt"));
    let requests = rig.requests_to("a");
    assert!(requests[5].text().contains("a.txt:1 has a typo"));
    assert!(!requests[8].text().contains("a.txt:1 has a typo"), "each review starts afresh");

    // For a million tokens in and out, Sonnet 4.5 takes $3 and $15, and GPT-5.5 $5 and $30.
    let (worker, reviewer) = (3.0 * (0.003 + 0.0015), 2.0 * (0.010 + 0.006));
    assert_dollars(&project.entry("a")["cost_usd"], 2.0 * (worker + reviewer));
    assert_dollars(&events.last("complete")["spend"]["cost_usd"], 2.0 * (worker + reviewer));
    for place in 0..2 {
        assert_dollars(&review(&project, "a")["verdicts"][place]["spend"]["cost_usd"], reviewer);
    }
    // Neither's conversations are counted again.
    rig.cub("session import").ok();
    let stats = project.cub("ledger stats --by agent --json").json();
    assert_dollars(&stats["total_cost_usd"], 2.0 * (worker + reviewer));
    for (agent, dollars) in [("claude", worker), ("codex", reviewer)] {
        let mut groups = stats["by_agent"].as_array().unwrap_or_else(|| panic!("{stats}")).iter();
        let group =
            groups.find(|group| group["agent"] == agent).unwrap_or_else(|| panic!("{stats}"));
        assert_dollars(&group["cost_usd"], 2.0 * dollars);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_approves_nothing_in_prose_or_by_hanging() {
    for (turn, minutes, why) in [
        (Turn::text("Approved!"), 15.0, "is only prose"),
        (Turn::silence(), 0.1, "ran out of time"),
    ] {
        let project =
            project(&["a"], json!({"review": {"harness": "codex", "timeout_minutes": minutes}}));
        let rig = Rig::new(&project);
        rig.script("a", work("a.txt").into_iter().chain([turn]));
        let events = run(&rig, Cli::Claude, "", 0);
        assert!(events.last("task_end")["reason"].as_str().unwrap().contains(why), "{events:#?}");
        assert!(inbox(&project) == "a:review" && !project.has("a.txt"));
    }
}

/// Had an edit got through, its verdict would not count.
fn reads_and_cannot_edit_as_reviewer(cli: Cli) {
    let model = (cli == Cli::Gemini).then_some("gemini-2.5-pro");
    let project = project(&["a"], json!({"review": {"harness": cli.name(), "model": model}}));
    let rig = Rig::new(&project);
    let edits = [
        Turn::write("new.txt", "mine\n"),
        Turn::shell("echo mine >> a.txt"),
        Turn::shell("git rm README"),
    ];
    let reading = [Turn::shell("git show HEAD:README"), verdict("approve")];
    rig.script("a", work("a.txt").into_iter().chain(edits).chain(reading));
    let events = run(&rig, Cli::Claude, "", 0);
    assert_eq!(events.attempts(), "a:closed", "{events:#?}");
    assert!(rig.requests_to("a").last().unwrap().text().contains("A project."));
}

for_each_cli!(reads_and_cannot_edit_as_reviewer);
