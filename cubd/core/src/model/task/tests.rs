use jiff::Timestamp;
use serde_json::{Value, json};

use super::merge::merge_task;
use super::*;
use crate::model::json::object;
use crate::model::merge::Versions;

/// Task `a`, last changed on this day of January.
fn task(day: u8, fields: Value) -> Record {
    let mut task = object(json!({ "id": "a", "title": "A", "updated_at": time(day) }));
    task.extend(object(fields));
    Record::from_map(&task)
}

fn time(day: u8) -> String {
    format!("2026-01-{day:02}T00:00:00Z")
}

fn claim(assignee: &str, day: u8) -> Value {
    json!({ "status": "in_progress", "assignee": assignee, "claimed_at": time(day) })
}

/// The assignee and the time of the claim after a merge, which must not depend on who merges.
#[track_caller]
fn merged_claim(base: Value, earlier: Value, later: Value) -> (String, Option<String>) {
    let merge = |ours: &Record, theirs: &Record| {
        let versions = Versions { base: Some(&task(1, base.clone())), ours, theirs };
        merge_task(versions.map(Record::clone), &mut Vec::new())
    };
    let (earlier, later) = (task(8, earlier), task(9, later));
    let merged = merge(&earlier, &later);
    assert_eq!(merged, merge(&later, &earlier));
    assert!(!merged.text(Field::Notes).contains("claimed_at"));
    (merged.text(Field::Assignee), merged.get(Field::ClaimedAt))
}

#[test]
fn the_time_of_a_claim_comes_from_the_side_whose_claim_stands() {
    let by = |assignee: &str, day| (assignee.to_owned(), Some(time(day)));
    assert_eq!(merged_claim(json!({}), claim("x", 3), claim("y", 2)), by("y", 2));
    assert_eq!(merged_claim(json!({}), claim("x", 2), json!({ "title": "B" })), by("x", 2));
    assert_eq!(merged_claim(json!({}), claim("x", 2), json!({ "assignee": "y" })), by("y", 2));
    assert_eq!(merged_claim(claim("x", 1), claim("x", 2), claim("x", 1)), by("x", 2));
    // Only the earlier side changed the assignee, so its claim stands.
    assert_eq!(merged_claim(json!({ "assignee": "y" }), claim("x", 2), claim("y", 3)), by("x", 2));
    let by_another_tool = json!({ "status": "in_progress", "assignee": "y" });
    assert_eq!(merged_claim(json!({}), claim("x", 2), by_another_tool), ("y".to_owned(), None));
}

#[test]
fn no_claim_survives_a_merge_that_leaves_the_task_not_in_progress() {
    let closed = json!({ "status": "closed" });
    assert_eq!(merged_claim(json!({}), claim("x", 2), closed.clone()).1, None);
    assert_eq!(merged_claim(claim("x", 1), closed, claim("y", 3)).1, None);
    assert_eq!(merged_claim(claim("x", 1), json!({}), claim("x", 3)).1, None);
}

#[test]
fn a_new_task_has_the_keys_of_the_python_cub_in_its_order() {
    assert_eq!(
        Record::new("a", "A", Timestamp::UNIX_EPOCH).to_line(),
        concat!(
            r#"{"id":"a","title":"A","status":"open","priority":"P2","issue_type":"task","#,
            r#""description":"","assignee":null,"labels":[],"dependsOn":[],"blocks":[],"parent":null,"#,
            r#""created_at":"1970-01-01T00:00:00Z","updated_at":"1970-01-01T00:00:00Z","closed_at":null,"#,
            r#""acceptanceCriteria":[],"notes":"","complexity_label":null,"model_label":null,"#,
            r#""is_ready":true,"priority_numeric":2}"#
        )
    );
}

#[test]
fn only_the_fields_that_people_write_are_found_in_any_letter_case() {
    assert_eq!(Field::of_key("DependsOn"), Some(Field::DependsOn));
    assert_eq!(Field::of_key("staged"), Some(Field::Staged));
    assert_eq!(Field::of_key("Staged"), None);
}

#[test]
fn a_merge_keeps_the_comments_of_both_sides_oldest_first() {
    let said = |days: &[u8]| {
        let comment = |day: &u8| json!({ "author": "x", "text": "y", "created_at": time(*day) });
        json!({ "comments": Vec::from_iter(days.iter().map(comment)) })
    };
    let (base, ours, theirs) =
        (task(1, said(&[1])), task(4, said(&[1, 4])), task(5, said(&[1, 3, 5])));
    let merged = merge_task(Versions { base: Some(base), ours, theirs }, &mut Vec::new());
    assert_eq!(merged.get::<Value>(Field::Comments).unwrap(), said(&[1, 3, 4, 5])["comments"]);
}

#[test]
fn a_due_date_that_one_side_removed_stays_removed() {
    let due = json!({ "due": "2026-03-01" });
    for (cleared, retitled) in [(2, 3), (3, 2)] {
        let theirs = task(retitled, json!({ "due": "2026-03-01", "title": "B" }));
        let sides =
            Versions { base: Some(task(1, due.clone())), ours: task(cleared, json!({})), theirs };
        assert!(!merge_task(sides, &mut Vec::new()).to_line().contains("due"));
    }
}

#[test]
fn what_another_tool_keeps_under_due_and_comments_survives() {
    let mut record = task(1, json!({ "due": 17, "comments": "Ask Ann" }));
    record.add_comment(&Comment { author: "x".into(), text: "Done".into(), created_at: None });
    record.normalise();
    let parsed = Task::parse(record.to_line().into()).unwrap();
    assert_eq!((parsed.due, record.get(Field::Due)), (None, Some(17)));
    let texts = parsed.details().comments.into_iter().map(|comment| comment.text);
    assert_eq!(Vec::from_iter(texts), ["Ask Ann", "Done"]);
}

#[test]
fn a_key_that_is_repeated_after_another_spelling_still_counts_once_rewritten() {
    let line = r#"{"id":"e","title":"E","dependsOn":["a"],"depends_on":["b"],"dependsOn":["c"]}"#;
    let mut record = Record::parse(line).unwrap();
    record.normalise();
    for line in [line.to_owned(), record.to_line()] {
        assert_eq!(Task::parse(line.into()).unwrap().depends_on, ["c"]);
    }
}
