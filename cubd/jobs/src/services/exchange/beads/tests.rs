use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::task::Field;

fn now() -> Timestamp {
    "2026-06-15T12:00:00Z".parse().unwrap()
}

fn is_task(id: &str) -> bool {
    id != "gone"
}

fn import(fields: Value) -> Object {
    let mut record = json::object(json!({ "id": "a", "title": "A" }));
    record.extend(json::object(fields));
    from_beads("a", &record, &is_task, now())
}

fn export(task: &Object) -> Value {
    to_beads(task, &[], &is_task, now()).into()
}

fn edges(edges: &[(&str, &str)]) -> Value {
    edges.iter().map(|(kind, to)| json!({ "issue_id": "a", "depends_on_id": to, "type": kind, "created_by": "x" })).collect()
}

#[test]
fn statuses_and_holds() {
    let (past, future) = ("2020-01-02T09:00:00Z", "2030-01-02T09:00:00-08:00");
    let cases = [
        (json!({}), "open", json!([])),
        (json!({ "status": "hooked" }), "in_progress", json!([])),
        (json!({ "status": "blocked" }), "open", json!(["on-hold"])),
        (json!({ "status": "in_review" }), "open", json!(["on-hold"])),
        (json!({ "status": "in_progress", "pinned": true }), "open", json!(["on-hold"])),
        (json!({ "status": "closed", "pinned": true }), "closed", json!([])),
        (json!({ "defer_until": future }), "open", json!(["on-hold:2030-01-02"])),
        (json!({ "defer_until": past }), "open", json!([])),
        (json!({ "status": "deferred", "defer_until": past }), "open", json!(["on-hold"])),
    ];
    for (fields, status, labels) in cases {
        let task = import(fields.clone());
        assert_eq!((&task["status"], &task["labels"]), (&json!(status), &labels), "{fields}");
    }
}

#[test]
fn only_blocking_edges_block_and_the_first_imported_parent_counts() {
    let all =
        [("parent-child", "gone"), ("parent-child", "p"), ("parent-child", "q"), ("blocks", "b")];
    let more =
        [("conditional-blocks", "c"), ("related", "r"), ("blocked-by", "s"), ("waits-for", "w")];
    let task = import(json!({ "dependencies": edges(&[all, more].concat()) }));
    assert_eq!((&task["parent"], &task["dependsOn"]), (&json!("p"), &json!(["b", "c", "w"])));
}

#[test]
fn text_comes_along_in_fields_that_last() {
    let task = import(json!({
        "issue_type": "chore", "status": "closed", "closed_at": "2026-01-02T00:00:00Z", "close_reason": "Done",
        "notes": "Mine", "design": "Use a queue", "acceptance_criteria": "- [ ] Fast\n\n- Safe",
        "comments": [{ "id": 1, "author": "ann", "text": "Why?", "created_at": "2026-01-01T00:00:00Z" }],
    }));
    let notes = "Mine\n\n[Design] Use a queue\n\n[Comment: 2026-01-01T00:00:00Z] ann: Why?\n\n[Closed: 2026-01-02T00:00:00Z] Done";
    assert_eq!(task["notes"], notes);
    assert_eq!(task["acceptanceCriteria"], json!(["Fast", "Safe"]));
    assert_eq!([&task["issue_type"], &task["priority"]], ["task", "P0"]);
    assert_eq!(task["labels"], json!(["type:chore"]));
    let kept = |key| task[Field::Beads.key()].get(key);
    assert_eq!(["notes", "close_reason"].map(kept), [None; 2], "stored once");
}

#[test]
fn an_edit_wins_over_what_was_kept() {
    let mut task = import(json!({
        "status": "blocked", "pinned": true, "issue_type": "chore", "priority": 9, "owner": "o", "design": "D",
        "acceptance_criteria": "* Old",
        "dependencies": edges(&[("blocks", "b"), ("parent-child", "p"), ("related", "r")]),
    }));
    task.extend(json::object(json!({
        "status": "closed", "labels": ["new"], "issue_type": "bugfix", "priority": "P1", "acceptanceCriteria": ["New"],
        "dependsOn": ["c"], "parent": "q", "notes": "[Design] D\n\nMore\n\n[Closed: 2026-02-02T00:00:00Z] Fixed",
    })));
    let expected = json!({
        "id": "a", "title": "A", "status": "closed", "issue_type": "bug", "priority": 1, "owner": "o", "design": "D",
        "acceptance_criteria": "- New", "labels": ["new"], "notes": "More", "close_reason": "Fixed",
        "dependencies": [
            edges(&[("related", "r")])[0],
            { "issue_id": "a", "depends_on_id": "q", "type": "parent-child" },
            { "issue_id": "a", "depends_on_id": "c", "type": "blocks" },
        ],
    });
    assert_eq!(export(&task), expected);
}

#[test]
fn lifting_a_hold_reaches_beads() {
    for fields in [
        json!({ "status": "blocked" }),
        json!({ "pinned": true }),
        json!({ "defer_until": "2030-01-02T09:00:00Z" }),
    ] {
        let mut task = import(fields);
        task["labels"] = json!([]);
        assert_eq!(
            export(&task),
            json!({ "id": "a", "title": "A", "priority": 0, "issue_type": "task", "status": "open" })
        );
    }
}

fn field() -> impl Strategy<Value = (String, Value)> {
    let time = json!("2026-01-02T03:04:05.123456789-08:00");
    let choices = [
        (
            "status",
            json!(["open", "closed", "hooked", "deferred", "blocked", "In_Progress", "", null]),
        ),
        ("pinned", json!([true, false])),
        ("defer_until", json!([time, "2031-01-01T10:00:00Z", "soon"])),
        ("priority", json!([0, 3, 9, "P1", null, 1.5])),
        ("issue_type", json!(["task", "epic", "chore", "Bug", "bugfix", ""])),
        (
            "labels",
            json!([
                [],
                ["x", "x"],
                ["on-hold", "y"],
                ["type:chore"],
                ["on-hold:2031-01-01"],
                null,
                "x",
                [1]
            ]),
        ),
        (
            "notes",
            json!([
                "",
                "One\n\nTwo",
                "[Closed: then] early",
                "[Closed] Done\n\nLater",
                "[Design] D",
                null,
                7
            ]),
        ),
        ("design", json!(["", "D", "D\n\n[Closed] no"])),
        ("close_reason", json!(["", "Done", "a\n\n[Reopened: x] b"])),
        ("acceptance_criteria", json!(["", "1. A\n2. B", "- A", ["A"]])),
        ("comments", json!([[], [{ "text": "t" }, { "text": "t" }], [3]])),
        ("description", json!(["", "text", null, 4])),
        ("closed_at", json!([time, "never", null])),
        (
            "dependencies",
            json!([
                [],
                null,
                [{}],
                edges(&[("blocks", "b"), ("blocks", "b")]),
                edges(&[
                    ("parent-child", "gone"),
                    ("parent-child", "a"),
                    ("parent-child", "p"),
                    ("parent-child", "q")
                ])
            ]),
        ),
        ("metadata", json!([{ "a": [1, { "b": null }] }])),
    ];
    let pairs = choices.iter().flat_map(|(key, values)| {
        values.as_array().unwrap().iter().map(|value| ((*key).to_owned(), value.clone()))
    });
    prop::sample::select(pairs.collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::base::testing::seeded(2) })]

    #[test]
    fn every_field_of_any_record_comes_back(fields in prop::collection::vec(field(), 0..12)) {
        let fields: Object = fields.into_iter().collect();
        let exported = export(&import(fields.clone().into()));
        for (key, value) in &fields {
            prop_assert_eq!(exported.get(key), Some(value), "{}", key);
        }
    }
}
