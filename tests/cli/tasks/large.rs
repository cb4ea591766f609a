//! A backlog that is large enough for an index, and for its JSON to come in batches.

use serde_json::{Value, json};

use crate::support::backlog::{Shape, generate, task_id};
use crate::support::{Sandbox, Transport, wait_until};

const INDEX: &str = ".cub/local/tasks-index.bin";
const SIZE: usize = 1300;

/// With some of everything that an outline does not tell.
fn project(shape: Shape) -> Sandbox {
    let sandbox = Sandbox::new(Transport::Pipe);
    let mut random = fastrand::Rng::with_seed(5);
    sandbox.write_tasks(generate(SIZE, shape).map(|mut task| {
        let (key, value) = match random.u8(..100) {
            0 => ("labels", json!(["on-hold"])),
            1 => ("labels", json!(["on-hold:2001-01-01"])),
            2 => ("due", json!("2020-01-01")),
            3 => ("status", json!("in_progress")),
            4 => ("blocks", json!(["nobody", task_id(random.usize(..SIZE))])),
            5 => ("issue_type", json!("gate")),
            6 => ("created_at", json!("2020-01-01T00:00:00")),
            _ => return task,
        };
        task[key] = value;
        task
    }));
    sandbox
}

fn index(sandbox: &Sandbox) {
    wait_until("the file's stamp is old enough", || {
        sandbox.cub("task counts").ok();
        sandbox.root.join(INDEX).exists()
    });
}

/// The shared daemon never uses the index.
fn from_the_file(sandbox: &Sandbox, arguments: &str) -> String {
    let shared = |command: &mut std::process::Command| {
        command.env("CUB_DAEMON", "require");
    };
    sandbox.cub_with(arguments, shared).ok()
}

#[test]
fn answers_from_the_index_are_those_from_the_file() {
    for shape in [Shape::Epics, Shape::Dense] {
        let sandbox = project(shape);
        index(&sandbox);
        for arguments in [
            "task ready --agent",
            "task ready --by impact --priority 1 --agent",
            "task ready --label refund",
            "task blocked --agent",
            "task blocked",
            "task counts --json",
            "task show gen-500 --agent",
            "task show 4ec --json",
            "status --json",
        ] {
            assert_eq!(
                sandbox.cub(arguments).ok(),
                from_the_file(&sandbox, arguments),
                "{arguments}"
            );
        }
    }
}

#[test]
fn an_index_that_is_stale_or_damaged_changes_no_answer() {
    let sandbox = project(Shape::Epics);
    index(&sandbox);
    let before = sandbox.cub("task ready --agent").ok();
    let mut bytes = std::fs::read(sandbox.root.join(INDEX)).unwrap();
    bytes[100..4000].fill(1);
    sandbox.write(INDEX, bytes);
    assert_eq!(sandbox.cub("task ready --agent").ok(), before);

    // In place, and with the same size and the same time.
    let path = sandbox.root.join(".cub/tasks.jsonl");
    let modified = path.metadata().unwrap().modified().unwrap();
    sandbox.write(&path, sandbox.read(&path).replace("\"P0\"", "\"P4\""));
    std::fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    let after = sandbox.cub("task ready --agent").ok();
    assert!(before.contains("P0") && !after.contains("P0"), "{before}\n{after}");
    assert_eq!(after, from_the_file(&sandbox, "task ready --agent"));
}

#[test]
fn a_long_list_as_json_is_whole_and_in_order() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks(generate(SIZE, Shape::Chain));
    let ids = |arguments| {
        let list = sandbox.cub(arguments).json();
        Vec::from_iter(
            list.as_array().unwrap().iter().map(|it: &Value| it["id"].as_str().unwrap().to_owned()),
        )
    };
    let mut sorted = Vec::from_iter((0..SIZE).map(task_id));
    sorted.sort();
    assert_eq!(ids("task list --sort id --json"), sorted);
    assert_eq!(ids("task blocked --sort id --limit 1001 --json"), sorted[1..=1001]);
    assert_eq!(sandbox.cub("task ready --label none --json").ok(), "[]\n");
    let cut = sandbox.sh("cub task list --json | head -1");
    assert_eq!((&*cut.stdout, &*cut.stderr), ("[\n", ""));
}
