use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn merge(kind: Kind, base: &str, ours: &str, theirs: &str) -> String {
    kind.merge(Versions { base: Some(base), ours, theirs }, &|_, _, _| false, &mut Vec::new())
        .unwrap()
}

/// A line for task `a`, last changed on this day of January.
fn task(day: u8, fields: Value) -> String {
    let mut task = json!({ "id": "a", "title": "A", "created_at": "2025-01-01T00:00:00Z", "updated_at": format!("2026-01-{day:02}T00:00:00Z") });
    task.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{task}\n")
}

/// The merged tasks, which must not depend on who merges.
#[track_caller]
fn tasks(base: &str, ours: &str, theirs: &str) -> Vec<Value> {
    let merged = merge(Kind::Tasks, base, ours, theirs);
    assert_eq!(merged, merge(Kind::Tasks, base, theirs, ours));
    merged.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn different_fields_sets_and_notes_all_survive() {
    let base = json!({ "labels": ["x", "y"], "depends_on": ["d"], "notes": "Old", "priority": 2, "gone": 1 });
    let ours = json!({ "title": "B", "labels": ["y", "o"], "dependsOn": ["d", "e"], "notes": "Old\n\nOurs", "priority": "P2" });
    let theirs = json!({ "labels": ["x", "y", "t"], "depends_on": [], "notes": "Old\n\nTheirs", "priority": 0, "gone": 1, "new": 1 });
    let expected = json!({ "title": "B", "labels": ["y", "o", "t"], "dependsOn": ["e"], "notes": "Old\n\nOurs\n\nTheirs", "priority": "P0", "new": 1 });
    let expected: Value = serde_json::from_str(&task(3, expected)).unwrap();
    assert_eq!(tasks(&task(1, base), &task(2, ours), &task(3, theirs)), [expected]);
}

#[test]
fn the_later_change_wins_and_the_other_is_noted() {
    let later = json!({ "title": "Later", "updated_at": "2026-01-04T20:00:00-08:00" });
    let merged =
        &tasks(&task(1, json!({})), &task(5, json!({ "title": "Earlier" })), &task(0, later))[0];
    assert_eq!(merged["title"], "Later");
    assert_eq!(merged["notes"], "[Merged: 2026-01-05T00:00:00Z] Replaced title: Earlier");
}

#[test]
fn the_time_of_closing_follows_the_status() {
    let closed = task(2, json!({ "status": "closed", "closed_at": "2026-01-02T00:00:00Z" }));
    let after = |change| {
        let merged = &tasks(&task(1, json!({})), &closed, &task(3, change))[0];
        json!([merged["status"], merged["closed_at"]])
    };
    assert_eq!(after(json!({ "status": "in_progress" })), json!(["in_progress", null]));
    assert_eq!(after(json!({ "title": "B" })), json!(["closed", "2026-01-02T00:00:00Z"]));
}

#[test]
fn with_no_base_only_a_reopening_undoes_a_close() {
    let closed = task(2, json!({ "status": "closed", "closed_at": "2026-01-02T00:00:00Z" }));
    let labelled = &tasks("", &closed, &task(3, json!({ "labels": ["x"] })))[0];
    assert_eq!((&labelled["status"], &labelled["labels"]), (&json!("closed"), &json!(["x"])));
    assert_eq!(labelled["closed_at"], "2026-01-02T00:00:00Z");
    let reopened =
        task(3, json!({ "status": "open", "notes": "[Reopened: 2026-01-03T00:00:00Z]" }));
    assert_eq!(tasks("", &closed, &reopened)[0]["status"], "open");
}

#[test]
fn a_deletion_stands_unless_the_other_side_changed_the_task() {
    let base = task(1, json!({}));
    assert!(tasks(&base, "", &base).is_empty());
    let respelled = task(1, json!({ "labels": [], "priority": "P2", "is_ready": true }));
    assert!(tasks(&base, "", &respelled).is_empty());
    assert_eq!(tasks(&base, "", &task(2, json!({ "title": "B" })))[0]["title"], "B");
}

#[test]
fn lines_keep_their_place_and_their_bytes() {
    let file = |ids: &str| {
        ids.chars()
            .map(|id| format!("{{\"id\": \"{id}\", \"title\": \"T\", \"n\": 1.10}}\r\n"))
            .collect::<String>()
    };
    let (base, ours, theirs) = (file("zm"), file("zbdmx") + "junk\r\n", file("azcem"));
    assert_eq!(merge(Kind::Tasks, &base, &ours, &theirs), file("azbcdemx") + "junk\r\n");
    assert_eq!(merge(Kind::Tasks, &base, &theirs, &ours), file("azbcdemx") + "junk\r\n");
}

#[test]
fn an_id_in_any_spelling_that_the_store_reads_is_an_id() {
    for id in [r#""ID":"a""#, r#""id":7"#] {
        let line = |fields: &str| format!("{{{id},\"title\":\"A\"{fields}}}\n");
        let merged = tasks(&line(""), &line(r#","priority":0"#), &line(r#","labels":["x"]"#));
        assert_eq!(merged.len(), 1, "{id}");
        assert_eq!((&merged[0]["priority"], &merged[0]["labels"]), (&json!("P0"), &json!(["x"])));
    }
}

#[test]
fn two_tasks_that_were_given_one_id_both_survive() {
    let ours = task(2, json!({}));
    let created = "2025-06-01T00:00:00Z";
    let other = |day, priority| {
        task(day, json!({ "title": "Other", "created_at": created, "priority": priority }))
    };
    let theirs = other(3, "P2") + &task(3, json!({ "id": "b", "dependsOn": ["a"] }));
    let merged = tasks("", &ours, &theirs);
    let find = |tasks: &[Value], title: &str| {
        tasks.iter().find(|task| task["title"] == title).unwrap().clone()
    };
    let new_id = &find(&merged, "Other")["id"];
    assert!(merged.len() == 3 && *new_id != "a" && merged[0]["id"] == "a");
    assert_eq!(merged[2]["dependsOn"], json!([new_id]));

    // A rebase then replays an edit of theirs that still uses the old id.
    let so_far = merge(Kind::Tasks, "", &ours, &theirs);
    let replayed = tasks(&other(3, "P2"), &so_far, &other(4, "P0"));
    assert_eq!((replayed.len(), &replayed[0]), (3, &merged[0]));
    assert_eq!(find(&replayed, "Other")["priority"], "P0");
}

#[test]
fn committed_markers_and_duplicates_are_resolved_on_the_way() {
    let (ours, theirs) = (task(2, json!({ "labels": ["o"] })), task(3, json!({ "labels": ["t"] })));
    for damaged in
        [format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> b\n"), format!("{theirs}{ours}")]
    {
        assert_eq!(tasks("", &damaged, "")[0]["labels"], json!(["o", "t"]));
    }
}

#[test]
fn routes_keep_the_larger_count_and_both_sides_prose() {
    let table = |rows: &str| {
        format!(
            "# Routes\n\n| Command | Times used | Last used |\n|---------|-----------|-----------|\n{rows}"
        )
    };
    let base = table("| `cub status` | 3 | 2026-01-01 |\n| `cub graph` | 3 | 2025-01-01 |\n");
    let ours = table("| `cub status` | 9 | 2026-01-02 |\n") + "Ours\n";
    let theirs = table(
        "| `cub status` | 5 | 2026-01-03 |\n| `cub suggest` | 4 | 2026-01-03 |\n| `cub graph` | 3 | 2025-01-01 |\n",
    ) + "Theirs\n";
    let expected = table("| `cub status` | 9 | 2026-01-03 |\n| `cub suggest` | 4 | 2026-01-03 |\n")
        + "Ours\nTheirs\n";
    assert_eq!(merge(Kind::Routes, &base, &ours, &theirs), expected);
}

#[test]
fn bindings_merge_by_epic() {
    let file = |bindings: Value| json!({ "bindings": bindings }).to_string();
    let base = file(json!([{ "epic_id": "a", "pr": null }, { "epic_id": "b" }]));
    let ours = file(json!([{ "epic_id": "a", "pr": 7 }]));
    let theirs = file(
        json!([{ "epic_id": "a", "pr": null, "merged": true }, { "epic_id": "b" }, { "epic_id": "c" }]),
    );
    let merged: Value = serde_json::from_str(&merge(Kind::Json, &base, &ours, &theirs)).unwrap();
    assert_eq!(
        merged["bindings"],
        json!([{ "epic_id": "a", "pr": 7, "merged": true }, { "epic_id": "c" }])
    );
}

fn garbage() -> impl Strategy<Value = String> {
    let field = prop::sample::select(vec![
        r#""title":"T""#,
        r#""title":7"#,
        r#""status":"closed""#,
        r#""status":[]"#,
        r#""labels":"a,b""#,
        r#""labels":[null,1]"#,
        r#""notes":"a\n\nb""#,
        r#""updated_at":"2026-01-01""#,
        r#""created_at":"2025-01-01T00:00:00Z""#,
        r#""x":1e999"#,
        r#""created_at":"2024-01-01T00:00:00Z""#,
        r#""dependsOn":["a"]"#,
        r#""closed_at":{}"#,
    ]);
    let record = ("[abc]", prop::collection::vec(field, 1..5))
        .prop_map(|(id, fields)| format!("{{\"id\":\"{id}\",{}}}", fields.join(",")));
    let line = prop_oneof![8 => record, 1 => "(<<<<<<<|=======|>>>>>>>|\\{|.{0,5})"];
    prop::collection::vec(line, 0..6).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(3))]

    #[test]
    fn garbage_loses_no_added_record_and_doubles_none(base in garbage(), ours in garbage(), theirs in garbage()) {
        for kind in [Kind::Tasks, Kind::Records, Kind::Routes, Kind::Json, Kind::LedgerEntry] {
            let merged = kind.merge(Versions { base: Some(&base), ours: &ours, theirs: &theirs }, &|_, _, _| false, &mut Vec::new());
            let (Ok(merged), Kind::Tasks | Kind::Records) = (merged, kind) else { continue };
            for id in ["a", "b", "c"].map(|id| keyed::Key::Id(id.into())) {
                let count = |text: &str| text.lines().filter(|line| keyed::key(line) == id).count();
                let is_added = count(&base) == 0 && count(&ours) + count(&theirs) > 0;
                prop_assert!(count(&merged) <= 1 && (count(&merged) == 1 || !is_added), "{kind:?} {id:?}\n{merged}");
            }
        }
    }
}
