use cub_proto::v1::{TaskStatus, TaskType};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::task::{BYTE_ORDER_MARK, Field, MAX_RECORD_BYTES, Record, Task};

fn parse(text: impl AsRef<[u8]>) -> TaskFile {
    TaskFile::parse(text.as_ref().to_vec().into())
}

fn content(file: &TaskFile) -> Vec<u8> {
    file.chunks().collect::<Vec<_>>().concat()
}

fn put(file: &TaskFile, ids: &[&str]) -> TaskFile {
    let record = |id: &&str| {
        ((*id).to_owned(), Record::parse(&json!({"id": id, "title": "t"}).to_string()).ok())
    };
    file.spliced(&ids.iter().map(record).collect()).unwrap()
}

fn ids(file: &TaskFile) -> Vec<&str> {
    file.tasks.iter().map(|task| task.id.as_str()).collect()
}

#[test]
fn loose_spellings_are_understood() {
    let file = parse(
        "\u{feff}{\"ID\":7,\"Title\":\"x\",\"status\":\"In-Progress\",\"priority\":\"p1\",\"type\":\"BUG\",\
         \"labels\":null,\"depends_on\":\"a, b\",\"created_at\":\"2026-01-02\"}\r\n\r\n",
    );
    let task = &file.tasks[0];
    assert_eq!(file.warnings(), [""; 0]);
    assert_eq!((&*task.id, task.priority), ("7", 1));
    assert_eq!((task.status, task.kind), (TaskStatus::InProgress, TaskType::Bug));
    assert_eq!(task.depends_on, ["a", "b"]);
    assert!(task.created_at.is_some());
}

#[test]
fn an_edited_record_is_one_that_the_python_tool_accepts() {
    let mut record = Record::parse(r#"{"id":7,"title":"x","status":"OPEN","priority":"p1","labels":null,"notes":null,"parent":3,"big":1e999,"is_ready":false}"#).unwrap();
    record.normalise();
    assert_eq!(
        record.to_line(),
        r#"{"id":"7","title":"x","status":"open","priority":"P1","labels":[],"notes":"","parent":"3","big":1e999,"is_ready":true}"#
    );
}

#[test]
fn of_two_lines_with_one_id_the_later_update_counts_and_the_other_stays() {
    let older = r#"{"id":"a","title":"old","updated_at":"2026-01-01T12:00:00+05:00"}"#;
    let file = parse(format!(
        "{}\n{older}\n",
        r#"{"id":"a","title":"new","updated_at":"2026-01-01T08:00:00Z"}"#
    ));
    assert_eq!(file.tasks[0].title, "new");
    assert_eq!(file.problems, [Problem { line: 2, kind: ProblemKind::Duplicate("a".into()) }]);
    assert!(content(&put(&file, &["a"])).ends_with(format!("\"t\"}}\n{older}\n").as_bytes()));
}

#[test]
fn a_plans_tasks_never_touch_the_next_whether_they_come_together_or_one_by_one() {
    for size in 5..120 {
        let names: Vec<String> = (1..=size).map(|number| format!("app-a.{number}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let together = put(&parse(""), &names);
        let one_by_one = names.iter().fold(parse(""), |file, id| put(&file, &[id]));

        assert_eq!(content(&together), content(&one_by_one));
        let line = |id| together.tasks.position(id).unwrap();
        assert!(names.windows(2).all(|pair| line(pair[0]).abs_diff(line(pair[1])) > 1), "{size}");
    }
}

#[test]
fn new_tasks_are_spread_through_a_file_in_any_order_and_no_line_moves() {
    let old: Vec<String> = (0..200).map(|number| format!("old-{number:03}")).collect();
    let lines: Vec<_> = old.iter().map(|id| json!({"id": id, "title": "t"}).to_string()).collect();
    let file = put(&parse(lines.join("\n")), &["p.1", "p.2", "p.3", "p.4", "p.5", "p.6"]);

    let found = ids(&file);
    assert!(found.windows(2).all(|pair| pair.iter().any(|id| id.starts_with("old"))), "{found:?}");
    assert!(found.into_iter().filter(|id| id.starts_with("old")).eq(&old));
}

#[test]
fn tasks_come_oldest_first_and_then_by_number_before_and_after_a_write() {
    let line = |id, day| json!({"id": id, "title": "t", "created_at": format!("2026-01-0{day}")});
    let lines = [line("a.10", 2), line("z", 1), line("a.9", 2), line("a", 2), line("a.9.1", 2)];
    let file = parse(lines.map(|line| line.to_string()).join("\n"));
    assert_eq!(ids(&file), ["z", "a", "a.9", "a.9.1", "a.10"]);

    let later = Record::parse(&line("z", 3).to_string()).ok();
    let file = file.spliced(&[("z".to_owned(), later)].into_iter().collect()).unwrap();
    assert_eq!(ids(&file), ["a", "a.9", "a.9.1", "a.10", "z"]);
}

#[test]
fn a_file_that_two_threads_read_has_its_tasks_and_its_problems_in_order() {
    let line = |number: usize| match number % 1000 {
        0 => "broken\n".to_owned(),
        _ => format!("{}\n", json!({"id": format!("t{number}"), "title": "x".repeat(100)})),
    };
    let text = String::from_iter((1..=4000).map(line));
    let file = parse(&text);
    assert_eq!(Vec::from_iter(file.problems.iter().map(|it| it.line)), [1000, 2000, 3000, 4000]);
    assert_eq!(file.tasks.len(), 3996);
    assert!(file.pieces.iter().flat_map(|piece| piece.bytes()).eq(text.as_bytes()));
}

#[test]
fn a_record_over_the_limit_is_named_on_reading_and_refused_on_writing() {
    let line = json!({"id": "a", "title": "x".repeat(MAX_RECORD_BYTES)}).to_string();
    assert!(parse(&line).warnings()[0].contains("4 MiB"));
    let staged = [("a".to_owned(), Record::parse(&line).ok())].into_iter().collect();
    assert!(parse("").spliced(&staged).unwrap_err().message.contains("4 MiB"));
}

fn line() -> impl Strategy<Value = Vec<u8>> {
    let task = ("[a-f]{1,2}", "x\\PC{0,12}", any::<String>()).prop_map(|(id, title, extra)| {
        json!({"id": id, "title": title, "extra": [extra]}).to_string().into_bytes()
    });
    let junk = prop::collection::vec(
        prop::sample::select(b"{}[]\":,\\ \tidtle0\xc3\xa9<=".to_vec()),
        0..20,
    );
    prop_oneof![4 => task, 1 => junk]
}

fn file_bytes() -> impl Strategy<Value = Vec<u8>> {
    (prop::collection::vec(line(), 0..12), any::<[bool; 3]>()).prop_map(
        |(lines, [marked, crlf, unfinished])| {
            let ending: &[u8] = if crlf { b"\r\n" } else { b"\n" };
            [
                if marked { BYTE_ORDER_MARK } else { b"" },
                &lines.join(ending),
                if unfinished { b"" } else { ending },
            ]
            .concat()
        },
    )
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(2))]

    #[test]
    fn what_was_read_is_written_back_byte_for_byte(bytes in file_bytes()) {
        prop_assert_eq!(content(&parse(&bytes).spliced(&Staged::default()).unwrap()), bytes);
    }

    #[test]
    fn putting_a_task_changes_one_line_and_reads_back(bytes in file_bytes(), id in "[a-f]{1,2}", title in "x(?s:.){0,20}") {
        let before = parse(&bytes);
        let mut record = before.tasks.get(&id).map_or_else(|| Record::new(&id, "t", jiff::Timestamp::UNIX_EPOCH), Task::record);
        let extra: Option<serde_json::Value> = record.get("extra");
        record.set(Field::Title, &title);
        let after = before.spliced(&[(id.clone(), Some(record))].into_iter().collect()).unwrap();

        let reread = parse(content(&after));
        prop_assert_eq!(ids(&reread), ids(&after));
        prop_assert_eq!(&reread.tasks.get(&id).unwrap().title, &title);
        prop_assert_eq!(reread.tasks.get(&id).unwrap().record().get("extra"), extra);
        let others = |bytes: &[u8]| -> Vec<Vec<u8>> {
            let lines = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).split(|byte| *byte == b'\n');
            lines.map(|line| line.trim_ascii().to_vec()).filter(|line| !line.is_empty() && parse(line).tasks.get(&id).is_none()).collect()
        };
        prop_assert_eq!(others(&content(&after)), others(&bytes));
    }

    #[test]
    fn any_damage_leaves_a_file_that_can_be_read_and_edited(bytes in file_bytes(), damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        let mut bytes = [bytes, vec![b' ']].concat();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        let file = parse(&bytes);
        for task in file.tasks.iter() {
            prop_assert_eq!(&task.record().text(Field::Id), &task.id);
        }
        prop_assert_eq!(parse(content(&put(&file, &["new"]))).tasks.len(), file.tasks.len() + 1);
    }
}
