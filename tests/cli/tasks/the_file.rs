//! What cub does to `tasks.jsonl`, and what it makes of one that others saved.

use serde_json::json;

use crate::support::{Sandbox, Transport};

const FILE: &str = ".cub/tasks.jsonl";

#[test]
fn an_edit_changes_one_line_and_keeps_all_that_is_not_ours() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::new(transport);
        let others = "\r\nnot json\r\n{ \"id\": \"t-2\",   \"title\": \"caf\\u00e9\" }\r\n";
        sandbox.write(
            FILE,
            format!("\u{feff}{{\"id\":\"t-1\",\"_old\":[1.50, 2],\"title\":\"One\"}}\r\n{others}"),
        );
        let outcome = sandbox.cub("task update t-1 -p 0");
        assert!(outcome.stderr.starts_with("warning: tasks.jsonl line 3 is no task"), "{outcome}");
        let text = sandbox.read(FILE);
        assert!(
            text.starts_with(
                "\u{feff}{\"id\":\"t-1\",\"_old\":[1.50, 2],\"title\":\"One\",\"priority\":\"P0\","
            ),
            "{text}"
        );
        assert!(text.ends_with(&format!("Z\"}}\r\n{others}")), "{text}");
    }
}

#[test]
fn the_file_gives_one_answer_however_it_was_saved() {
    let sandbox = Sandbox::new(Transport::Socket);
    let clean = "{\"id\":\"t-1\",\"title\":\"Café\"}\n{\"id\":\"t-2\",\"title\":\"Two\",\"dependsOn\":[\"t-1\"]}\n";
    sandbox.write(FILE, clean);
    let expected = sandbox.cub("task list").to_string();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let saved: [Vec<u8>; 6] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}\n{}", clean.trim_end()).into(),
        utf16(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        utf16(clean),
        clean.chars().map(|character| character as u8).collect(),
    ];
    for bytes in saved {
        sandbox.write(FILE, &bytes);
        assert_eq!(sandbox.cub("task list").to_string(), expected, "{bytes:?}");
        sandbox.create("Three");
        sandbox.cub("task close t-1").ok();
        assert_eq!(sandbox.cub("task show t-1 --json").json()["title"], "Café");
        assert_eq!(sandbox.cub("task counts --json").json()["states"]["ready"], 2);
    }
}

#[test]
fn conflict_markers_stop_writes_and_not_reads() {
    let sandbox = Sandbox::new(Transport::Socket);
    let text = "{\"id\":\"a\",\"title\":\"A\"}\n<<<<<<< HEAD\n{\"id\":\"b\",\"title\":\"B\"}\n=======\n>>>>>>> side\n";
    sandbox.write(FILE, text);
    let refusal = sandbox.cub("task close a").fails(1);
    assert!(refusal.contains("line 2") && refusal.contains("cub doctor --fix"), "{refusal}");
    assert_eq!(sandbox.read(FILE), text);
    assert_eq!(sandbox.cub("task counts --json").json()["total"], 2);
}

#[test]
fn an_unknown_status_keeps_the_task_in_sight() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "a", "status": "someday"})]);
    let shown = sandbox.cub("task show a --json");
    assert!(shown.stderr.contains("cub task update a -s open"));
    assert_eq!(shown.json()["state"], "on_hold");
    assert_eq!(sandbox.cub("task update a -s open --json").json()["state"], "ready");
}

#[test]
fn a_newer_format_is_read_and_not_written() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.create("Old");
    sandbox.write(".cub/config.json", r#"{"format_version": 2}"#);
    assert!(sandbox.cub("task create New").fails(1).contains("Upgrade cub"));
    assert_eq!(sandbox.cub("task counts --json").json()["total"], 1);
}

#[test]
fn only_lines_that_are_no_tasks_bring_advice_on_other_formats() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let task = "{\"id\":\"a\",\"title\":\"A\"}\n";
    let last_warning = |text: String| {
        sandbox.write(FILE, text);
        sandbox.cub("task list").stderr.lines().last().unwrap().to_owned()
    };
    let conflict = format!("<<<<<<< HEAD\n{task}=======\n{task}>>>>>>> side\n");
    assert_eq!(
        last_warning(conflict.repeat(2)),
        "warning: tasks.jsonl has 4 more lines like those"
    );
    assert_eq!(last_warning(task.repeat(7)), "warning: tasks.jsonl has 1 more line like those");
    assert!(last_warning("id,title\n".repeat(9)).contains("`cub import FILE`"));
}
