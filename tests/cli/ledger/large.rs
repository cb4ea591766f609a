//! A ledger so large that its summary is kept between processes.

use std::fs;

use serde_json::json;

use super::write_entry;
use crate::sessions::{Conversation, mills, project, tracked};
use crate::support::{Sandbox, Transport, wait_until};

const SUMMARY: &str = ".cub/local/ledger-summary.bin";

fn add(sandbox: &Sandbox, id: &str, dollars: u32) {
    write_entry(sandbox, &json!({ "id": id, "cost_usd": dollars }));
}

fn with_entries(transport: Transport, count: usize) -> Sandbox {
    let sandbox = project(transport);
    (0..count).for_each(|number| add(&sandbox, &format!("old-{number}"), 1));
    sandbox
}

fn in_reports(sandbox: &Sandbox) -> f64 {
    sandbox.cub("ledger stats --json").json()["total_cost_usd"].as_f64().unwrap()
}

fn in_status(sandbox: &Sandbox) -> f64 {
    sandbox.cub("status --json").json()["ledger"]["total_cost_usd"].as_f64().unwrap()
}

#[track_caller]
fn assert_cost(sandbox: &Sandbox, dollars: f64) {
    // The second `status` starts from what the first one kept.
    assert_eq!([in_status(sandbox), in_reports(sandbox), in_status(sandbox)], [dollars; 3]);
}

#[test]
fn a_small_ledger_keeps_no_summary() {
    let sandbox = with_entries(Transport::Pipe, 300);
    assert_cost(&sandbox, 300.0);
    assert!(!sandbox.root.join(SUMMARY).exists());
}

#[test]
fn the_summary_follows_the_files_and_survives_damage() {
    let sandbox = with_entries(Transport::Pipe, 310);
    let file = |name: &str| sandbox.root.join(format!(".cub/ledger/by-task/{name}.json"));
    assert_cost(&sandbox, 310.0);
    add(&sandbox, "new", 7);
    fs::remove_file(file("old-0")).unwrap();
    assert_cost(&sandbox, 316.0);

    // A copy counts only once the original is gone.
    fs::write(file("a copy"), r#"{"id": "new", "cost_usd": 9}"#).unwrap();
    assert_cost(&sandbox, 316.0);
    fs::remove_file(file("new")).unwrap();
    assert_cost(&sandbox, 318.0);

    let mut damaged = fs::read(sandbox.root.join(SUMMARY)).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    sandbox.write(SUMMARY, &damaged);
    assert_cost(&sandbox, 318.0);
    fs::remove_file(sandbox.root.join(SUMMARY)).unwrap();
    fs::create_dir(sandbox.root.join(SUMMARY)).unwrap();
    assert_cost(&sandbox, 318.0);
}

#[test]
fn an_edit_in_place_shows_at_once() {
    for transport in Transport::BOTH {
        let sandbox = with_entries(transport, 310);
        sandbox.commit_all("Record");
        let status = || sandbox.cub("status --json").json();
        wait_until("the folder's stamp vouches for the entries", || {
            status()["git"]["has_uncommitted_changes"] == false
                && sandbox.root.join(".cub/local/ledger-unchanged.txt").exists()
        });
        add(&sandbox, "old-5", 3);
        assert_eq!(status()["git"]["has_uncommitted_changes"], true);
        assert_cost(&sandbox, 312.0);

        // No summary has a row for a file that cannot be read.
        sandbox.write(".cub/ledger/by-task/old-6.json", "{");
        assert_cost(&sandbox, 311.0);
        add(&sandbox, "old-6", 5);
        assert_cost(&sandbox, 316.0);
    }
}

#[test]
fn a_suggestion_sees_an_edit_in_place() {
    let sandbox = with_entries(Transport::Pipe, 310);
    add(&sandbox, "demo-a", 1);
    sandbox.commit_all("Record");
    wait_until("the folder's stamp vouches for the entries", || {
        !sandbox.cub("suggest").ok().contains("It broke")
            && sandbox.root.join(".cub/local/ledger-unchanged.txt").exists()
    });
    let failure = json!({"error_category": "verification", "error_summary": "It broke"});
    write_entry(&sandbox, &json!({"id": "demo-a", "version": 1, "attempts": vec![failure; 3]}));
    assert!(sandbox.cub("suggest").ok().contains("It broke"));
}

#[test]
fn a_new_daemon_sees_an_edit_that_was_made_while_none_ran() {
    let sandbox = with_entries(Transport::Socket, 310);
    let summary_is_kept = || in_status(&sandbox) == 310.0 && sandbox.root.join(SUMMARY).exists();
    wait_until("the summary is kept", summary_is_kept);
    assert_cost(&sandbox, 310.0);
    sandbox.cub("daemon stop").ok();
    add(&sandbox, "old-5", 3);
    assert_cost(&sandbox, 312.0);
}

#[test]
fn the_summary_follows_the_journal() {
    let sandbox = with_entries(Transport::Pipe, 310);
    assert_cost(&sandbox, 310.0);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1000);
    assert_cost(&sandbox, 311.0);
    claude.call(2000).shell("cub task close a").call(4000).stop();
    assert_cost(&sandbox, 317.0);
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 3000);

    sandbox.cub("task close demo-b").ok();
    assert_eq!(mills(&tracked(&sandbox, "demo-a")), 7000);
    fs::remove_file(sandbox.root.join(".cub/ledger/by-task/demo-a.json")).unwrap();
    assert_cost(&sandbox, 317.0);
    fs::remove_dir_all(sandbox.root.join(".git/cub")).unwrap();
    assert_cost(&sandbox, 310.0);
}

#[test]
fn a_change_to_a_large_ledger_alone_is_uncommitted_work() {
    let sandbox = with_entries(Transport::Pipe, 310);
    let is_dirty = || sandbox.cub("status --json").json()["git"]["has_uncommitted_changes"] == true;
    let commit = || {
        sandbox.commit_all("Record");
        let note = sandbox.root.join(".cub/local/ledger-unchanged.txt");
        let before = fs::read(&note).ok();
        wait_until("git has vouched for the entries", || {
            !is_dirty() && fs::read(&note).ok() != before
        });
        assert!(!is_dirty());
    };
    commit();
    sandbox.cub("ledger update old-1 -s released").ok();
    assert!(is_dirty() && is_dirty());
    commit();
    sandbox.git("reset -q --soft HEAD~");
    assert!(is_dirty() && is_dirty());
    commit();
    sandbox.write(sandbox.home.join(".config/git/ignore"), "*.swp\n");
    sandbox.write("notes/a.swp", "");
    assert!(!is_dirty());
    sandbox.write("notes/other.txt", "");
    assert!(is_dirty());
}
