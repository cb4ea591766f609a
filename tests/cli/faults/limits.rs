//! Each limit is refused by name, with far less memory than the input would need.

use serde_json::json;

use crate::support::{Outcome, Sandbox, Transport, wait_until};

fn under_a_memory_cap(sandbox: &Sandbox, script: &str) -> Outcome {
    sandbox.sh(&format!("ulimit -d 200000 && {script}"))
}

#[test]
fn a_task_file_over_1_gib() {
    let sandbox = Sandbox::new(Transport::Pipe);
    std::fs::File::create(sandbox.root.join(".cub/tasks.jsonl"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    for command in ["cub task ready", "cub task create More", "cub import .cub/tasks.jsonl"] {
        assert!(under_a_memory_cap(&sandbox, command).fails(1).contains("1 GiB"), "{command}");
    }
}

#[test]
fn a_record_over_4_mib() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({"id": "t-1"}), json!({"id": "t-2", "notes": "x".repeat(5 << 20)})]);
    let outcome = under_a_memory_cap(&sandbox, "cub task close t-1");
    assert!(outcome.stderr.contains("line 2") && outcome.stderr.contains("4 MiB"), "{outcome}");
    assert_eq!(sandbox.stored_tasks().len(), 2);
}

#[test]
fn parents_over_100_deep() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let nested = |depth: usize| {
        (0..=depth).map(|level| json!({"id": format!("t-{level}"), "parent": level.checked_sub(1).map(|above| format!("t-{above}"))}))
    };
    sandbox.write_tasks(nested(100));
    assert!(sandbox.cub("task create Deeper --parent t-100").fails(1).contains("100 deep"));
    sandbox.write_tasks(nested(20_000));
    assert!(under_a_memory_cap(&sandbox, "cub task ready").fails(1).contains("100 deep"));
}

#[test]
fn a_hook_payload_over_64_mib() {
    let sandbox = Sandbox::new(Transport::Pipe);
    std::fs::File::create(sandbox.root.join("payload")).unwrap().set_len(1 << 30).unwrap();
    // On a busy machine the shim's own deadline can come first, and then it says nothing.
    wait_until("the limit is named", || {
        let outcome = under_a_memory_cap(&sandbox, "cub-hook < payload");
        assert_eq!((outcome.code, &*outcome.stdout), (0, ""));
        outcome.stderr.contains("64 MiB")
    });
}
