//! What other branches have claimed or closed, with no set-up.

use serde_json::json;

use crate::support::{Sandbox, Transport};

fn project(transport: Transport, init: &str) -> Sandbox {
    let project = Sandbox::new(transport);
    project.write_tasks(["a", "b", "c", "d"].map(|id| json!({"id": id})));
    project.git(&format!("init -q {init}"));
    project.commit_all("Start");
    project
}

/// Commits what `commands` do on a new branch, and comes back.
fn on_branch(project: &Sandbox, branch: &str, commands: &str) {
    let commit = "git add -A && git commit -qm Work && git switch -q main";
    project.sh(&format!("git switch -qc {branch} && {commands} && {commit}")).ok();
}

fn ready(project: &Sandbox) -> String {
    let listed = project.cub("task ready --json");
    assert_eq!(listed.stderr, "");
    listed.json().as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap()).collect()
}

#[test]
fn a_task_that_another_branch_has_is_not_offered_until_that_branch_is_deleted() {
    for transport in Transport::BOTH {
        let project = project(transport, "");
        on_branch(&project, "ana/work", "cub task close a && cub task claim c");
        assert_eq!(ready(&project), "bd");
        let refusal = project.cub("task claim a").fails(1);
        assert!(refusal.contains("a was closed on the branch ana/work"), "{refusal}");
        let refusal = project.cub("task claim c").fails(1);
        assert!(refusal.contains("claimed by tester, on the branch ana/work"), "{refusal}");
        let task = project.cub("task show a --json").json();
        assert_eq!([&task["state"], &task["claim"]["branch"]], ["in_progress", "ana/work"]);

        project.git("pack-refs --all");
        assert_eq!(ready(&project), "bd");
        project.git("branch -qD ana/work");
        assert_eq!(ready(&project), "abcd");
        assert_eq!(project.git("status --porcelain"), "");
    }
}

#[test]
fn a_fetched_branch_counts_until_it_is_pruned() {
    let project = project(Transport::Socket, "");
    project.sh("git clone -q . ../other && git remote add other ../other").ok();
    let work = "git switch -qc work && cub task close b && git add -A && git commit -qm Work";
    project.sh(&format!("cd ../other && {work}")).ok();
    assert_eq!(ready(&project), "abcd");
    project.git("fetch -q other");
    assert_eq!(project.cub("task show b --json").json()["claim"]["branch"], "other/work");
    project.sh("cd ../other && git switch -q main && git branch -qD work").ok();
    project.git("fetch -q --prune other");
    assert_eq!(ready(&project), "abcd");
}

#[test]
fn a_squashed_claim_or_close_that_is_undone_here_stays_undone() {
    let project = project(Transport::Pipe, "");
    on_branch(&project, "work", "cub task close a && cub task claim c");
    project.sh("git merge -q --squash work && git commit -qm Squashed").ok();
    project.sh("cub task reopen a && cub task update c --status open").ok();
    assert_eq!(ready(&project), "abcd");
    project.commit_all("Undo");
    assert_eq!(ready(&project), "abcd");
    // A clone has the branch, and no journal.
    assert_eq!(
        project
            .sh("git clone -q . ../other && cd ../other && cub task claim a && cub task claim c")
            .code,
        0
    );
}

#[test]
fn a_reopening_here_ends_it_in_every_clone_and_another_edit_does_not() {
    let project = project(Transport::Pipe, "");
    on_branch(&project, "work", "cub task close a b && cub task claim c && cub task claim d");
    project.sh("cub task reopen a && cub task reopen c").ok();
    project.sh("cub task update b --priority 1 && cub task update d --priority 1").ok();
    assert_eq!(ready(&project), "ac");
    project.commit_all("Reopen");
    project.git("clone -q . ../other");
    let states = ["a", "b", "c", "d"].map(|id| {
        project.cub_in("../other", &format!("task show {id} --json")).json()["state"].clone()
    });
    assert_eq!(states, ["ready", "in_progress", "ready", "in_progress"]);
}

#[test]
fn a_stale_branch_and_what_a_branch_only_inherited_hold_nothing() {
    let project = project(Transport::Pipe, "");
    let old = "export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z && cub task close a";
    on_branch(&project, "old", old);
    project.cub("task claim b").ok();
    project.commit_all("Claim");
    on_branch(&project, "other", "cub task update b --priority 1");
    project.cub("task update b --status open").ok();
    project.commit_all("Release");
    // A later commit has given up the claim that was pushed.
    on_branch(&project, "pushed", "cub task claim d");
    project.git("switch -q pushed");
    on_branch(&project, "later", "cub task update d --status open");
    assert_eq!(ready(&project), "abcd");
}

#[test]
fn a_branch_that_has_merged_this_one_counts_only_for_its_own_work() {
    let project = project(Transport::Pipe, "");
    on_branch(&project, "work", "cub task close a");
    project.cub("task claim d").ok();
    project.commit_all("Claim");
    project.sh("git switch -q work && git merge -q --no-edit main && git switch -q main").ok();
    project.cub("task update d --status open").ok();
    project.commit_all("Release");
    assert_eq!(ready(&project), "bcd");
}

#[test]
fn refs_in_a_reftable_are_followed_too() {
    let probe = Sandbox::bare(Transport::Pipe);
    // Before git 2.45 there is no such format.
    let format =
        Some("--ref-format=reftable").filter(|it| probe.sh(&format!("git init {it}")).code == 0);
    let project = project(Transport::Socket, format.unwrap_or_default());
    assert_eq!(ready(&project), "abcd");
    on_branch(&project, "work", "cub task close a");
    assert_eq!(ready(&project), "bcd");
    project.git("branch -qD work");
    assert_eq!(ready(&project), "abcd");
}

#[test]
fn a_read_starts_git_only_after_a_ref_has_moved_and_not_once_for_each_branch() {
    for transport in Transport::BOTH {
        let project = project(transport, "");
        let git = project.sh("command -v git").ok();
        project
            .install_script("git", &format!("echo >> \"$HOME/git\"; exec {} \"$@\"", git.trim()));
        let calls_of_a_read = |expected: &str| {
            std::fs::write(project.home.join("git"), "").unwrap();
            assert_eq!(ready(&project), expected);
            std::fs::read(project.home.join("git")).unwrap().len()
        };
        project.git("update-ref refs/remotes/origin/main HEAD");
        assert_eq!(calls_of_a_read("abcd"), 0);
        assert!(!project.root.join(".cub/local/other-branches.cache").exists());

        let tasks = project.read(".cub/tasks.jsonl").replace(r#""b""#, r#""b","status":"closed""#);
        let commit = |number| {
            let tasks = format!("{tasks}{}\n", json!({"id": format!("n{number}"), "title": "New"}));
            format!(
                "commit refs/heads/team/{number}\ncommitter T <t@example.com> now\ndata 0\nfrom main^0\n\
                 M 644 inline .cub/tasks.jsonl\ndata {}\n{tasks}\n",
                tasks.len()
            )
        };
        project.write("../import", String::from_iter((0..500).map(commit)));
        project.sh("git fast-import --quiet --date-format=now < ../import").ok();
        assert!(calls_of_a_read("acd") <= 4);
        assert_eq!(calls_of_a_read("acd"), 0);
    }
}
