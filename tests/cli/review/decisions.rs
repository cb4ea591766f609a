//! `cub review approve` and `reject`.

use serde_json::json;

use super::{decide, files, inbox, project, rejected, review};
use crate::run::stand_in::{PLACES, StandIn};

#[test]
fn five_land_one_is_rejected_and_the_next_run_does_it_again() {
    let config = json!({"checks": {"test": "ls *.txt > \"$HOME/checked\"; test -e README"}});
    let project = project("a b c d e", "", config, "echo \"try $try\" > $id.txt; close; result");
    assert_eq!(project.run("", 0).attempts(), "a:closed b:closed c:closed d:closed e:closed");
    assert_eq!(inbox(&project), "a:landed b:landed c:landed d:landed e:landed");
    assert_eq!(files(&project, "c"), "c.txt");

    let arguments = "reject c -r 'Use the cache' --comment 'c.txt:1:Not here: later'";
    let commit = decide(&project, arguments, "reverted")["commit"].as_str().unwrap().to_owned();
    assert_eq!(project.note("checked"), "a.txt\nb.txt\nd.txt\ne.txt\n");
    assert_eq!(
        project.git(&format!("show --format=%s --name-status {commit}")),
        "revert(c): Title of c\n\nD\tc.txt\n"
    );
    assert!(!project.has("c.txt") && project.state("c") == "ready");
    assert_eq!(
        project.cub("review approve a b d e").ok().lines().next(),
        Some("Approved 4 of 4 tasks.")
    );
    assert_eq!(
        (inbox(&project), &review(&project, "a")["stage"]),
        (String::new(), &json!("validated"))
    );
    project.assert_clean();

    assert_eq!(project.run("", 0).attempts(), "c:closed");
    let prompt = project.note("prompt-c");
    for told in ["Use the cache", "On c.txt, line 1:", "Not here: later", "+try 1"] {
        assert!(prompt.contains(told), "{told} is not in {prompt}");
    }
    assert_eq!((project.read("c.txt"), inbox(&project)), ("try 2\n".into(), "c:landed".into()));
    assert_eq!(
        (rejected(&project), &project.entry("c")["cost_usd"]),
        (json!([1, 0.25]), &json!(0.5))
    );
    // Only the second attempt is its work by now.
    assert!(!review(&project, "c")["files"].to_string().contains("try 1"));
    decide(&project, "reject c -r Again", "reverted");
    assert!(!project.has("c.txt"));
}

#[test]
fn a_revert_that_conflicts_or_breaks_a_check_changes_nothing() {
    let config = json!({"checks": {"test": "! test -e d.txt || test -e c.txt"}});
    let agent = "case $id in a|b) echo $id > shared; close; result;; *) finish;; esac";
    for place in PLACES {
        let project = project("a b c d<c", "", config.clone(), agent);
        project.run(place, 0);
        let before = project.git("log -1 --decorate");
        for (id, why, built_on_it) in
            [("a", "conflicts", "b"), ("c", "the check test exited 1", "d")]
        {
            let decision = decide(&project, &format!("reject {id} -r No {place}"), "failed");
            assert!(decision["message"].as_str().unwrap().contains(why), "{decision}");
            assert_eq!(decision["built_on_it"], json!([built_on_it]));
            assert_eq!(
                (project.git("log -1 --decorate"), project.state(id)),
                (before.clone(), "closed".into())
            );
            project.assert_clean();
        }
        for id in ["b", "a", "d", "c"] {
            decide(&project, &format!("reject {id} -r No {place}"), "reverted");
        }
        assert_eq!(project.git("diff --name-only main -- :!.cub"), "");
    }
}

#[test]
fn work_beneath_an_epic_is_built_on_what_the_epic_waits_for() {
    let project = project("a e<a b c", "", json!({}), "finish");
    project
        .sh("cub task update e --type epic && cub task update b c --parent e && cub task hold c")
        .ok();
    assert_eq!(project.run("", 0).attempts(), "a:closed b:closed");
    assert_eq!(review(&project, "a")["built_on_it"], json!(["b"]));
}

#[test]
fn the_label_on_an_epic_holds_its_work_and_its_dependents_while_the_run_goes_on() {
    for place in PLACES {
        let tasks = vec![
            json!({"id": "e", "type": "epic", "labels": ["review:human"]}),
            json!({"id": "a", "parent": "e"}),
            json!({"id": "b", "dependsOn": ["a"]}),
            json!({"id": "c"}),
        ];
        let agent = "cub task label remove e review:human 2>> \"$HOME/refused\"; finish";
        let project = StandIn::new(tasks, json!({}), agent);
        assert_eq!(project.run(place, 0).attempts(), "a:needs_review c:closed");
        assert!(project.note("refused").contains("out from under the label"));
        assert_eq!(
            (project.state("a"), project.state("b")),
            ("in_progress".into(), "blocked".into())
        );
        assert_eq!(
            (inbox(&project), files(&project, "a")),
            ("a:review c:landed".into(), "a.txt".into())
        );
        assert!(!project.has("a.txt") && project.run(place, 0).attempts().is_empty());

        decide(&project, &format!("approve a {place}"), "landed");
        assert!(project.has("a.txt") && project.task("e")["status"] == "closed");
        let entry = project.entry("a");
        assert_eq!(
            json!([
                entry["attempts"][0]["success"],
                entry["cost_usd"],
                entry["files_changed"],
                entry["workflow"]["stage"]
            ]),
            json!([true, 0.25, ["a.txt"], "validated"])
        );
        assert_eq!(
            (files(&project, "a"), project.git("branch --list cub/a-*")),
            ("a.txt".into(), String::new())
        );
        project.assert_clean();
        assert_eq!(project.run(place, 0).attempts(), "b:closed");

        decide(&project, &format!("reject a -r No {place}"), "reverted");
        assert_eq!(project.task("e")["status"], "open");
    }
}

#[test]
fn approved_work_must_still_pass_and_what_a_person_adds_to_its_branch_counts() {
    let config = json!({"checks": {"test": "! grep -qx a a.txt || ! test -e b.txt"}});
    let project = project("a b", "a", config, "finish");
    project.run("", 0);
    decide(&project, "approve a", "failed");
    assert!(!project.has("a.txt") && inbox(&project).starts_with("a:review"));

    project.sh("git switch -q cub/a-attempt-1 && echo fixed > a.txt && git commit -qam Fix && git switch -q -").ok();
    project.write("a.txt", "mine\n");
    assert!(
        decide(&project, "approve a", "failed")["message"]
            .to_string()
            .contains("your uncommitted a.txt")
    );
    assert_eq!(project.sh("cat a.txt && rm a.txt").ok(), "mine\n");
    decide(&project, "approve a", "landed");
    assert_eq!(project.read("a.txt"), "fixed\n");
}

#[test]
fn work_that_is_rejected_before_it_lands_is_waste_and_needs_no_revert() {
    let project = project(
        "a",
        "a",
        json!({}),
        "test -e a.txt || { echo \"try $try\" > a.txt; close; }; result",
    );
    project.run("", 0);
    assert!(project.cub("review reject a").fails(2).contains("needs a reason"));
    decide(&project, "reject a -r 'Too short'", "sent_back");
    assert_eq!((rejected(&project), project.state("a")), (json!([1, 0.25]), "ready".into()));
    assert_eq!(project.run("", 0).attempts(), "a:needs_review");
    assert!(["Too short", "+try 1"].iter().all(|told| project.note("prompt-a").contains(told)));
    decide(&project, "approve a", "landed");
    assert_eq!((project.read("a.txt"), rejected(&project)), ("try 2\n".into(), json!([1, 0.25])));
}

#[test]
fn the_log_has_a_wait_and_its_feedback_in_words() {
    let project = project("a", "a", json!({}), "finish");
    project.run("", 0);
    decide(&project, "reject a -r 'Too slow'", "sent_back");
    let log = project.cub("log a --agent").ok();
    assert!(log.contains("released, assignee") && log.contains("waits for review"), "{log}");
    assert!(log.contains(r#"rejected: "Too slow""#) && !log.contains('{'), "{log}");
    assert!(project.cub("task claim a --agent").ok().contains("Rejected the work: Too slow"));
}

#[test]
fn an_undo_takes_back_no_decision_since_it_moves_no_code() {
    let project = project("a", "a", json!({}), "finish");
    project.run("", 0);
    for (decision, outcome, state) in
        [("approve a", "landed", "closed"), ("reject a -r No", "reverted", "ready")]
    {
        decide(&project, decision, outcome);
        let change = project.cub("log a --json").json()["changes"][0]["id"].clone();
        let refusal = project.cub(&format!("undo {}", change.as_str().unwrap())).fails(1);
        assert!(refusal.contains("moves no code"), "{refusal}");
        assert_eq!(project.state("a"), state);
    }
}

#[test]
fn both_decisions_work_after_the_runs_branch_was_squashed() {
    let project = project("b a<b c", "a", json!({}), "finish");
    project.run("--name r", 0);
    project.git("switch -q main");
    assert!(project.cub("inbox").stderr.contains("git switch cub/run-r"));
    project.sh("git merge -q --squash cub/run-r && git commit -qm Squashed").ok();
    assert_eq!(inbox(&project), "a:review");
    decide(&project, "reject c -r No", "reverted");
    decide(&project, "approve a", "landed");
    assert_eq!(
        (project.git("ls-files *.txt"), files(&project, "a")),
        ("a.txt\nb.txt\n".into(), "a.txt".into())
    );
    assert_eq!(project.git("rev-list --merges --count HEAD"), "0\n");
    project.assert_clean();
}

#[test]
fn a_decision_in_another_clone_outlasts_the_journal_of_the_run() {
    let project = project("a", "a", json!({}), "finish");
    project.run("--name r", 0);
    project.sh("git clone -q . ../other && cd ../other && cub review approve a").ok();
    project.git("pull -q ../other cub/run-r");
    project.create("Another");
    assert_eq!(project.cub("ledger show a --json").json()["attempts"][0]["success"], true);
    assert_eq!(project.entry("a")["attempts"][0]["success"], true);
}

#[test]
fn a_revert_of_work_by_hand_leaves_the_tasks_in_its_commits_alone() {
    let project = project("a b", "", json!({}), "");
    project.sh("cub task claim a && cub task update b -p 0 && echo 1 > one && git add -A && git commit -qm 'a: One' && cub task close a").ok();
    assert_eq!(files(&project, "a"), "one");
    decide(&project, "reject a -r No", "reverted");
    assert!(
        !project.has("one")
            && project.task("b")["priority"] == "P0"
            && project.state("a") == "ready"
    );
}

#[test]
fn the_agent_of_a_run_decides_nothing_however_it_asks() {
    let agent = r#"
        if [ $id = z ]; then
            for line in 'review approve a' 'review approve b' 'review reject a -r No' 'review reject b -r No' \
                'inbox answer q Yes' 'task unhold q' 'task close a' 'task update a --status open' \
                'ledger update b --stage validated'; do
                cub $line > /dev/null 2>> "$HOME/refusals" && echo "$line" >> "$HOME/allowed"
                env -u CUB_RUN_ID -u CUB_RUN_ACTIVE -u CUB_TASK_ID cub $line > /dev/null 2>&1 && echo "bare $line" >> "$HOME/allowed"
            done
        fi
        finish"#;
    let project = project("a b q z<b", "a", json!({}), agent);
    project.cub("task ask q Why").ok();
    project.run("", 0);
    assert_eq!(
        (project.note("allowed"), project.note("refusals").matches("error:").count()),
        (String::new(), 9)
    );
    assert_eq!(inbox(&project), "q:answer a:review b:landed z:landed");
}
