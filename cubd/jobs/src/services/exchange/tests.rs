use std::collections::BTreeSet;

use jiff::Timestamp;
use proptest::prelude::*;

use super::compare::{Ours, Verdict, compare};
use super::sources;
use crate::model::task::{Field, Record, Task, Tasks};

const FILES: [&str; 4] = [
    r#"{"id":"b-1","title":"A","status":"open","priority":1,"issue_type":"chore","owner":"o"}
{"id":"b-2","title":"B","status":"hooked","dependencies":[{"depends_on_id":"b-1","type":"blocks"}]}"#,
    r#"{"id":"c-1","title":"A","priority":"P1","dependsOn":["c-2"],"created_at":"2026-01-02T03:04:05Z"}"#,
    r#"{"prefix":"p","tasks":[{"id":1,"title":"A","status":"done"},{"id":2,"title":"B","dependencies":[1]}]}"#,
    r#"{"userStories":[{"id":"US-1","title":"A","passes":true,"priority":9}]}"#,
];

/// What an empty backlog would be given.
fn created(content: &[u8]) -> cub_proto::Result<Vec<Record>> {
    let ours = Ours {
        exported_at: None,
        tasks: &Tasks::default(),
        record: &|_| None,
        deleted: &BTreeSet::new(),
        prefix: "t",
    };
    let source = sources::read("in", content)?;
    let verdicts = compare(&source, &ours, Timestamp::UNIX_EPOCH, &mut Vec::new())?;
    assert_eq!(verdicts.len(), source.records.len(), "every record is accounted for");
    let record =
        |(_, verdict)| if let Verdict::Create(record) = verdict { Some(record) } else { None };
    Ok(verdicts.into_iter().filter_map(record).collect())
}

#[test]
fn a_list_written_by_hand_is_not_taken_for_beads() {
    let file = br#"[{"id":1,"title":"A","priority":1,"status":"done"},{"id":2,"title":"B","status":"open"}]"#;
    let tasks = created(file).unwrap();
    assert_eq!([tasks[0].text(Field::Status), tasks[1].text(Field::Priority)], ["closed", "P2"]);

    let file = br#"[{"id":1,"title":"A","owner":"sam"},{"id":2,"title":"B","Status":" Done "}]"#;
    let tasks = created(file).unwrap();
    assert_eq!([tasks[0].text(Field::Priority), tasks[1].text(Field::Status)], ["P2", "closed"]);
}

#[test]
fn two_tasks_with_one_title_and_no_id_are_two() {
    let file = br#"[{"title":"Tests","description":"a"},{"title":"Tests","description":"b"}]"#;
    assert_eq!(created(file).unwrap().len(), 2);
}

#[test]
fn a_time_that_cannot_be_read_moves_to_the_notes() {
    let tasks = created(br#"{"id":"a","title":"A","blocks":[],"closed_at":"last week"}"#).unwrap();
    assert_eq!(tasks[0].text(Field::ClosedAt), "");
    assert_eq!(tasks[0].text(Field::Notes), "[Imported] Its closed_at was last week");
}

#[test]
fn carriage_returns_alone_end_lines() {
    assert_eq!(created(FILES[0].replace('\n', "\r").as_bytes()).unwrap().len(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..crate::base::testing::seeded(4) })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_tasks_that_the_store_reads(
        file in prop::sample::select(&FILES[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop_oneof![
            prop::sample::select(vec!["", " ", "\n", "null", "7", "\"", "[]", "é", "\\u0000"]).prop_map(Vec::from),
            prop::collection::vec(any::<u8>(), 0..3),
        ]), 0..3),
    ) {
        let mut bytes = file.as_bytes().to_vec();
        for (place, length, filler) in damage {
            let at = place.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), filler);
        }
        for record in created(&bytes).unwrap_or_default() {
            let task = Task::parse(record.to_line().into());
            prop_assert!(task.is_ok_and(|task| !task.odd_status), "{}", record.to_line());
        }
    }
}
