//! Updating, merging and reading entries.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::model::cost::{ModelSpend, Spend, Tokens};
use crate::model::ledger::{Attempt, Finish, Update};

fn attempt(run_id: &str, second: i64, dollars: u32) -> Update {
    let tokens = Tokens { input: dollars.into(), ..Tokens::default() };
    let spend = ModelSpend { model: "opus".into(), tokens, cost: Some(f64::from(dollars).into()) };
    let attempt = Attempt {
        run_id: run_id.to_owned(),
        session_id: run_id.starts_with("session").then(|| run_id.to_owned()),
        started_at: Some(Timestamp::from_second(second).unwrap().into()),
        files: vec![format!("{run_id}-{dollars}.rs")],
        ..Attempt::default()
    };
    Update { attempt: Some(attempt.with_spend(Spend::from_iter([&spend]))), ..Update::default() }
}

fn finish() -> Update {
    let finish = Finish { at: Timestamp::UNIX_EPOCH, by: "cli".into(), reason: "Done".into() };
    Update { finish: Some(finish), ..Update::default() }
}

fn after(mut entry: Entry, updates: &[Update]) -> Entry {
    updates.iter().for_each(|update| entry.apply(update));
    entry
}

fn entry_with(updates: &[Update]) -> Entry {
    after(Entry::new("a", "Title"), updates)
}

impl Entry {
    fn to_bytes(&self) -> Vec<u8> {
        File::blank().to_bytes(self.clone())
    }
}

fn costs(entry: &Entry) -> (Vec<f64>, f64) {
    (entry.attempts.iter().map(|attempt| attempt.cost_usd).collect(), entry.cost_usd)
}

#[test]
fn a_session_has_one_attempt_and_a_run_one_for_each_start() {
    let updates = [
        attempt("session", 1, 9),
        attempt("run", 2, 2),
        attempt("run", 3, 4),
        attempt("session", 0, 1),
        finish(),
    ];
    let entry = entry_with(&updates);
    assert_eq!(costs(&entry), (vec![1.0, 2.0, 4.0], 7.0));
    assert_eq!(entry.files_changed, ["run-2.rs", "run-4.rs", "session-1.rs"]);

    let reread = parse_entry(&entry.to_bytes()).unwrap();
    assert_eq!(after(reread.clone(), &updates[1..]), reread);
}

#[test]
fn an_incomplete_update_takes_nothing_away() {
    let entry = entry_with(&[
        attempt("session", 1, 9),
        Update { incomplete: true, ..attempt("session", 5, 1) },
    ]);
    assert_eq!(costs(&entry), (vec![9.0], 9.0));
    assert_eq!(entry.files_changed, ["session-9.rs", "session-1.rs"]);
}

#[test]
fn a_flat_entrys_figures_become_its_first_attempt() {
    let flat =
        parse_entry(br#"{"id": "a", "title": "Old", "cost_usd": 5, "duration_seconds": 1.0}"#)
            .unwrap();
    assert_eq!(costs(&after(flat, &[attempt("run", 1, 2)])), (vec![5.0, 2.0], 7.0));
}

#[test]
fn the_file_has_no_value_that_the_python_cub_refuses() {
    let file: Value = serde_json::from_slice(&entry_with(&[finish()]).to_bytes()).unwrap();
    assert_eq!([&file["iterations"], &file["workflow_stage"]], [&json!(1), &Value::Null]);
    assert_eq!(file["workflow"]["stage"], "dev_complete");
    assert_eq!(file["verification_status"], "pending");
    assert_eq!(file["outcome"]["completed_at"], "1970-01-01T00:00:00Z");
}

#[test]
fn a_merge_keeps_both_sides_work_in_either_direction() {
    let base = entry_with(&[attempt("session", 1, 1)]);
    let ours = after(base.clone(), &[attempt("run-a", 3, 2), finish()]).to_bytes();
    let theirs =
        after(base.clone(), &[attempt("session", 1, 4), attempt("run-b", 2, 8)]).to_bytes();
    for base in [Some(&base.to_bytes()[..]), None] {
        let merged = merge_entries(base, &ours, &theirs).unwrap();
        assert_eq!(merge_entries(base, &theirs, &ours).unwrap(), merged);
        let merged = parse_entry(&merged).unwrap();
        assert_eq!(costs(&merged), (vec![4.0, 8.0, 2.0], 14.0));
        assert_eq!((merged.outcome.is_some(), merged.files_changed.len()), (true, 3));
    }
    assert!(merge_entries(None, &ours, b"<<<<<<<").is_err());
}

#[test]
fn in_a_merge_the_last_close_or_reopening_says_whether_an_entry_is_finished() {
    let at = |second| Timestamp::from_second(second).unwrap();
    let closed = entry_with(&[attempt("session", 1, 1), finish()]);
    let mut reopened = closed.clone();
    reopened.reopen(at(5), "cli");
    let again = Finish { at: at(9), by: "cli".into(), reason: String::new() };
    let closed_again =
        after(reopened.clone(), &[Update { finish: Some(again), ..Update::default() }]);
    for base in [Some(&closed.to_bytes()[..]), None] {
        for (other, is_finished) in [(&closed, false), (&closed_again, true)] {
            let merged = merge_entries(base, &other.to_bytes(), &reopened.to_bytes()).unwrap();
            assert_eq!(parse_entry(&merged).unwrap().is_finished(), is_finished);
        }
    }
}

#[test]
fn garbage_is_refused_or_read_and_never_panics() {
    let good =
        String::from_utf8(entry_with(&[attempt("session", 1, 1), finish()]).to_bytes()).unwrap();
    let values = [
        "null",
        "-1",
        "1e308",
        "18446744073709551615",
        "\"\"",
        "[]",
        "{}",
        "\"9999-12-31T23:59:59\"",
        "true",
    ];
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..1500 {
        let spoil = |line: &str| match line.split_once("\": ") {
            Some((key, value)) if value.ends_with(',') && random.usize(..30) == 0 => {
                format!("{key}\": {},", values[random.usize(..values.len())])
            }
            _ => line.to_owned(),
        };
        let text = good.lines().map(spoil).collect::<String>();
        if let Ok(entry) = parse_entry(text.as_bytes()) {
            let changed = after(entry, &[attempt("run", 2, 1)]);
            assert!(parse_entry(&changed.to_bytes()).is_ok(), "{text}");
            row::Row::new("a.json".into(), changed).to_wire();
            merge_entries(None, text.as_bytes(), good.as_bytes()).unwrap();
        }
    }
}
