//! `cub cost`: its groupings, periods and epics, waste and value.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::write_entry;
use crate::sessions::{Conversation, entry, project, tracked};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const GROUPINGS: [&str; 10] =
    ["day", "week", "task", "epic", "label", "model", "agent", "person", "machine", "branch"];

/// `how` is "done", "left" or an error's category. 2026-03-02 is a Monday.
fn attempt(day: u32, model: &str, how: &str, cost: f64) -> Value {
    let (agent, person) = if model == "gpt" { ("codex", "bo") } else { ("claude", "ann") };
    json!({
        "run_id": "run", "started_at": format!("2026-03-{day:02}T10:00:00Z"), "harness": agent, "model": model,
        "person": person, "machine": format!("{person}-laptop"), "branch": format!("{person}/work"), "success": how == "done",
        "error_category": Some(how).filter(|how| !["done", "left"].contains(how)),
        "tokens": { "output_tokens": (cost * 1000.0) as u64 }, "cost_usd": cost, "duration_seconds": 60,
    })
}

fn write_work(sandbox: &Sandbox, id: &str, title: &str, attempts: &[Value]) {
    let last = attempts.last().unwrap();
    let outcome =
        (last["success"] == true && !id.starts_with("plan-")).then(|| json!({ "success": true }));
    let entry = json!({
        "version": 1, "id": id, "title": title, "attempts": attempts, "outcome": outcome, "completed_at": last["started_at"],
    });
    write_entry(sandbox, &entry);
}

/// One plan made two epics, of which the first has another inside.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    let epic = |id, parent: Option<&str>| json!({ "id": id, "issue_type": "epic", "parent": parent, "labels": ["plan:shop"] });
    sandbox.write_tasks([
        epic("demo-cart", None),
        epic("demo-inner", Some("demo-cart")),
        epic("demo-pay", None),
        json!({ "id": "demo-a", "parent": "demo-cart", "status": "closed", "labels": ["ui", "api"] }),
        json!({ "id": "demo-b", "parent": "demo-inner", "status": "closed", "labels": ["api"] }),
        json!({ "id": "demo-c", "parent": "demo-pay" }),
        json!({ "id": "demo-d", "status": "closed" }),
    ]);
    for (id, attempts) in [
        ("demo-a", vec![attempt(6, "haiku", "check_failed", 1.0), attempt(9, "opus", "done", 4.0)]),
        ("demo-b", vec![attempt(8, "haiku", "rate_limit", 0.5), attempt(9, "haiku", "done", 2.0)]),
        (
            "demo-c",
            vec![attempt(9, "gpt", "harness_failure", 8.0), attempt(10, "gpt", "left", 16.0)],
        ),
        ("demo-d", vec![attempt(10, "haiku", "done", 0.0)]),
    ] {
        write_work(&sandbox, id, &format!("Title of {id}"), &attempts);
    }
    write_work(&sandbox, "plan-shop", "Plan shop", &[attempt(2, "opus", "done", 3.0)]);
    sandbox
}

/// Each group as "name=dollars".
fn costs(sandbox: &Sandbox, by: &str, more: &str) -> String {
    let stats = sandbox.cub(&format!("cost --by {by} {more} --json")).json();
    let groups = stats[format!("by_{by}")].as_array().unwrap().iter();
    let cost = |it: &Value| {
        format!("{}={}", it[by].as_str().unwrap_or_default(), it["cost_usd"].as_f64().unwrap())
    };
    groups.map(cost).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_grouping_divides_the_cost_and_every_format_agrees() {
    let sandbox = shop();
    let expected = [
        "2026-03-02=3 2026-03-06=1 2026-03-08=0.5 2026-03-09=14 2026-03-10=16",
        "2026-03-02=4.5 2026-03-09=30",
        "demo-c=24 demo-a=5 plan-shop=3 demo-b=2.5 demo-d=0",
        "demo-pay=25.5 demo-cart=6.5 demo-inner=2.5 =0",
        "=27 api=7.5 ui=5",
        "gpt=24 opus=7 haiku=3.5",
        "codex=24 claude=10.5",
        "bo=24 ann=10.5",
        "bo-laptop=24 ann-laptop=10.5",
        "bo/work=24 ann/work=10.5",
    ];
    for (by, expected) in GROUPINGS.into_iter().zip(expected) {
        assert_eq!(costs(&sandbox, by, ""), expected);
        for format in ["", "--agent"] {
            let said = sandbox.cub(&format!("cost --by {by} {format}")).ok();
            assert!(!said.contains("$0.00"), "{said}");
            for (name, cost) in expected.split(' ').filter_map(|it| it.split_once('=')) {
                let cost = Some(cost.parse::<f64>().unwrap()).filter(|&cost| cost > 0.0);
                let cost = cost.map_or("unknown".to_owned(), |cost| format!("${cost:.2}"));
                assert!(
                    said.lines().any(|it| it.contains(name) && it.contains(&cost)),
                    "{name} {cost}\n{said}"
                );
            }
        }
    }
    assert_eq!(sandbox.cub("cost").ok(), sandbox.cub("ledger stats").ok());
    let commands = ["cost", "cost --agent", "cost --by task", "ledger show cart"];
    insta::assert_snapshot!(commands.map(|it| sandbox.cub(it).to_string()).join("\n"));
}

#[test]
fn an_entry_names_a_model_that_has_no_figures() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let attempt = json!({ "harness": "mine", "models": [{ "model": "local" }] });
    write_work(&sandbox, "demo-a", "A", &[attempt]);
    assert_eq!(entry(&sandbox, "a")["models"][0]["model"], "local");
    assert_eq!(sandbox.cub("cost --json").json()["uncosted_attempts"], 1);
}

#[test]
fn an_epic_has_its_tasks_and_its_share_of_its_plan() {
    let sandbox = shop();
    assert_eq!(costs(&sandbox, "task", "--epic cart"), "demo-a=5 demo-b=2.5 plan-shop=1.5");
    assert_eq!(costs(&sandbox, "epic", "--epic cart"), "demo-cart=6.5 demo-inner=2.5");
    assert_eq!(costs(&sandbox, "epic", "--epic inner"), "demo-inner=2.5");
    for _ in ["open", "closed"] {
        let totals = entry(&sandbox, "cart")["epic_totals"].take();
        assert_eq!(
            [&totals["cost_usd"], &totals["planning_cost_usd"], &totals["tasks"]],
            [9.0, 1.5, 2.0]
        );
        assert!(sandbox.cub("ledger show cart --agent").ok().contains("planning: $9.00"));
        sandbox.cub("task close inner cart");
    }
    assert_eq!(tracked(&sandbox, "demo-cart")["cost_usd"], 0.0);

    // What the daemon has added up must follow the tasks too.
    sandbox.cub("cost").ok();
    sandbox.cub("task update c --parent inner").ok();
    let by_epic = sandbox.cub("cost --json").json()["by_epic"].take();
    assert_eq!(
        (&by_epic[0]["epic"], &by_epic[0]["cost_usd"]),
        (&json!("demo-inner"), &json!(26.5))
    );
}

#[test]
fn a_period_has_only_what_was_spent_in_it() {
    let sandbox = shop();
    assert_eq!(
        costs(&sandbox, "task", "--since 2026-03-09"),
        "demo-c=24 demo-a=4 demo-b=2 demo-d=0"
    );
    let stats = sandbox.cub("cost --since 2026-03-09 --json").json();
    let keys = ["total_cost_usd", "total_attempts", "total_duration_seconds"];
    assert_eq!(keys.map(|key| &stats[key]), [30.0, 5.0, 300.0]);
    assert_eq!(
        (&stats["first_task_date"], &stats["waste"]["rejected"]["attempts"]),
        (&json!("2026-03-09"), &json!(0))
    );
}

#[test]
fn a_session_that_goes_on_for_days_is_divided_among_them() {
    let sandbox = project(Transport::Pipe);
    // Hooks go by the real clock, so the later calls are dated ahead.
    let later = Timestamp::now() + 96.hours();
    let call_later = |session: &Conversation, input: u64| {
        let message = json!({ "id": "later", "model": "claude-opus-5-6", "usage": { "input_tokens": input } });
        session.append(format!(
            "{}\n",
            json!({ "type": "assistant", "timestamp": later, "message": message })
        ));
    };
    call_later(Conversation::start(&sandbox, "one").shell("cub task claim a").call(100), 5000);
    call_later(Conversation::start(&sandbox, "two").call(300), 10_000);
    let (day, since) = (later.strftime("%F"), format!("--since {}", later.strftime("%F")));
    let no_task = |more: &str| {
        sandbox.cub(&format!("cost {more} --json")).json()["no_task"]["cost_usd"].take()
    };
    assert_eq!([no_task(""), no_task(&since)], [0.34, 0.04]);
    for _ in ["from the journal", "from the tracked entry"] {
        assert_eq!(costs(&sandbox, "task", ""), "demo-a=0.12");
        assert_eq!(costs(&sandbox, "day", &since), format!("{day}=0.02"));
        sandbox.cub("reconcile").ok();
        sandbox.sh("rm -rf .git/cub .cub/local .cub/ledger/forensics").ok();
    }
}

#[test]
fn waste_and_value_count_each_attempt_by_what_came_of_it() {
    let stats = shop().cub("cost --json").json();
    let waste = ["failed", "rejected", "abandoned"].map(|kind| &stats["waste"][kind]["cost_usd"]);
    assert_eq!(waste, [8.0, 1.0, 16.0]);
    let keys = [
        "model",
        "first_tries",
        "first_try_successes",
        "accepted",
        "accepted_with_cost",
        "cost_per_accepted_usd",
    ];
    let value = stats["value"].as_array().unwrap().iter().map(|it| json!(keys.map(|key| &it[key])));
    assert_eq!(
        Value::from_iter(value),
        json!([["haiku", 3, 2, 2, 1, 3.5], ["gpt", 1, 0, 0, 0, null], ["opus", 0, 0, 1, 1, 4.0]])
    );
}

#[test]
fn a_sessions_work_is_waste_once_it_is_left_or_reopened() {
    let sandbox = project(Transport::Pipe);
    let waste = || {
        let waste = sandbox.cub("cost --json").json()["waste"].take();
        ["rejected", "abandoned"].map(|kind| waste[kind]["cost_usd"].as_f64().unwrap())
    };
    let first = Conversation::start(&sandbox, "one");
    first.shell("cub task claim a").call(100).write("a.txt").stop();
    assert_eq!(waste(), [0.0, 0.0]);
    first.end("other");
    assert_eq!(waste(), [0.0, 0.1]);
    // The next session builds on its file.
    Conversation::start(&sandbox, "two")
        .shell("cub task claim a")
        .call(20)
        .shell("cub task close a")
        .end("other");
    assert_eq!(waste(), [0.0, 0.0]);
    sandbox.cub("task reopen a").ok();
    assert_eq!(waste()[0], 0.02);
}

#[test]
fn a_hosts_name_stays_out_of_the_ledger_of_a_project_without_a_team() {
    let sandbox = project(Transport::Socket);
    let work = |id: &str| {
        let session = Conversation::start(&sandbox, id);
        session.shell(&format!("cub task claim {id}")).call(100);
        session.shell(&format!("cub task close {id}")).end("other");
    };
    work("a");
    assert_eq!(tracked(&sandbox, "demo-a")["attempts"][0].get("machine"), None);
    sandbox.write(".cub/config.json", r#"{"team": {"remote": "origin"}}"#);
    sandbox.sh("git init -q --bare ../hub; git remote add origin ../hub").ok();
    work("b");
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    assert_eq!(
        tracked(&sandbox, "demo-b")["attempts"][0]["machine"].as_str(),
        host.split('.').next()
    );
}

#[test]
fn sessions_runs_and_people_each_record_who_and_where() {
    let mut sandbox = project(Transport::Pipe);
    sandbox.set("CUB_MACHINE", "desk");
    sandbox.write(".cub/config.json", r#"{"checks": {"test": "true"}}"#);
    sandbox.commit_all("Add a check");
    sandbox.install_script("codex", "exit 1");
    sandbox.set("CUB_ACTOR", "ann");
    let work = "cub task claim a; git switch -qc cart; cub task close a";
    Conversation::start(&sandbox, "one").call(100).shell(work).end("other");
    sandbox.set("CUB_ACTOR", "bo");
    sandbox.sh("git switch -qc pay; cub task claim b; cub task close b").ok();
    sandbox.commit_all("Work");
    sandbox.set("CUB_ACTOR", "cy");
    sandbox.cub("run -H codex --task c").fails(1);
    let run = sandbox.cub("run status --json").json()["runs"][0]["branch"].take();
    for (id, person, branch) in
        [("a", "ann", json!("cart")), ("b", "bo", json!("pay")), ("c", "cy", run)]
    {
        let attempt = entry(&sandbox, id)["attempts"][0].take();
        assert_eq!((&attempt["person"], &attempt["branch"]), (&json!(person), &branch));
        assert_eq!(attempt["machine"], "desk");
    }
}

#[test]
fn any_ledger_adds_up_in_every_grouping_and_fits_an_agent() {
    let sandbox = Sandbox::new(Transport::Socket);
    let mut random = fastrand::Rng::with_seed(7);
    let long = "a long | name ".repeat(20);
    let mut after = 0.0;
    for number in 0..60 {
        let mut attempt = || {
            let how =
                random.choice(["done", "done", "left", "check_failed", "harness_failure"]).unwrap();
            let (day, cost) = (random.u32(1..29), f64::from(random.u32(0..40)) / 8.0);
            after += if day >= 15 { cost } else { 0.0 };
            attempt(day, &format!("{} {long}", random.u32(..20)), how, cost)
        };
        write_work(&sandbox, &format!("demo-{number}"), &long, &[attempt(), attempt()]);
    }
    assert_agent_envelope(&sandbox.cub("cost --agent").ok());
    for by in GROUPINGS {
        let stats = sandbox.cub(&format!("cost --by {by} --since 2026-03-15 --json")).json();
        let groups = stats[format!("by_{by}")].as_array().unwrap().iter();
        let sum: f64 = groups.map(|it| it["cost_usd"].as_f64().unwrap()).sum();
        assert_eq!([sum, stats["total_cost_usd"].as_f64().unwrap()], [after; 2], "{by}");
        assert_agent_envelope(&sandbox.cub(&format!("cost --by {by} --agent")).ok());
    }
}
