use std::fs;

use serde_json::json;

use crate::support::{Sandbox, Transport};

fn titles(sandbox: &Sandbox) -> Vec<String> {
    let tasks = sandbox.cub("task list --json").json();
    let mut titles: Vec<String> = tasks
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["title"].as_str().unwrap().to_owned())
        .collect();
    titles.sort();
    titles
}

#[test]
fn a_same_size_edit_that_keeps_the_time_is_seen_and_never_undone() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::new(transport);
        let path = sandbox.root.join(".cub/tasks.jsonl");
        sandbox.write_tasks([
            json!({"id": "t-1", "title": "v10"}),
            json!({"id": "t-2", "title": "z"}),
        ]);
        for version in 11..31 {
            let modified = path.metadata().unwrap().modified().unwrap();
            fs::write(
                &path,
                sandbox.read(&path).replace(&format!("v{}", version - 1), &format!("v{version}")),
            )
            .unwrap();
            fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
            if version % 2 == 0 {
                sandbox.cub(&format!("task update t-2 --notes n{version}")).ok();
            }
            assert_eq!(titles(&sandbox), [&format!("v{version}"), "z"]);
        }
    }
}

#[test]
fn a_checkout_a_reset_and_a_clean_are_seen_and_never_undone() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::initialised(transport);
        let base = sandbox.create("base");
        sandbox.commit_all("Base");
        sandbox.git("checkout -q -b side");
        sandbox.create("side");
        sandbox.commit_all("Side");
        sandbox.git("checkout -q main");
        assert_eq!(titles(&sandbox), ["base"]);

        sandbox.create("dropped");
        sandbox.cub(&format!("task claim {base}")).ok();
        sandbox.git("reset -q --hard");
        assert_eq!(sandbox.cub("task ready --json").json()[0]["claim"], json!(null));
        sandbox.git("clean -q -fdx");
        sandbox.create("later");
        assert_eq!(titles(&sandbox), ["base", "later"]);
        assert_eq!(sandbox.git("status --porcelain"), " M .cub/tasks.jsonl\n");
    }
}

#[test]
fn a_read_writes_nothing_into_the_project() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::bare(transport);
        sandbox.write_tasks([json!({"id": "t-1"})]);
        for command in ["status", "task ready", "task show t-1", "task blocked", "graph", "config"]
        {
            sandbox.cub(command).ok();
        }
        assert_eq!(sandbox.sh("find . -type f").ok(), "./.cub/tasks.jsonl\n");
    }
}
