//! What goes into a task's commits, and which of them count as its own.

use serde_json::{Value, json};

use super::stand_in::{PLACES, StandIn, tasks};

fn with_pre_commit(config: Value, hook: &str, agent: &str) -> StandIn {
    let project = StandIn::new(tasks("a"), config, agent);
    project.install_script("pre-commit", hook);
    project.git(&format!("config core.hooksPath {}/bin", project.top().display()));
    project
}

/// Fixes what is staged and refuses the commit, as the pre-commit framework's fixers do.
const FORMATTER: &str = r#"
    for file in $(git diff --cached --name-only | xargs grep -l ugly); do
        text=$(sed s/ugly/neat/g "$file"); printf '%s\n' "$text" > "$file"; refused=1
    done
    exit ${refused:-0}"#;

#[test]
fn files_that_a_commit_hook_fixes_are_checked_and_committed_again() {
    for flags in PLACES {
        let agent = "echo ugly > code; cub task create ugly >&2; finish";
        let project = with_pre_commit(json!({}), FORMATTER, agent);
        let events = project.run(&format!("--task a {flags}"), 0);
        assert_eq!((events.attempts(), events.warnings()), ("a:closed".into(), String::new()));
        assert_eq!(events.all("check").len(), 1);
        assert_eq!(project.git("show HEAD:code"), "neat\n");
        project.assert_clean();
    }
}

#[test]
fn what_a_commit_hook_breaks_does_not_land() {
    let config = json!({"checks": {"test": "grep ugly code"}});
    let project = with_pre_commit(config, FORMATTER, "echo ugly > code; finish");
    assert_eq!(project.run("", 1).attempts(), "a:check_failed");
    assert!(!project.has("code"));
}

#[test]
fn a_hook_that_is_never_content_gets_two_commits_and_is_not_taken_for_one_on_subjects() {
    let hook = "[ ! -e code ] || { echo more >> code; exit 1; }";
    let project = with_pre_commit(json!({}), hook, "touch code; finish");
    let events = project.run("", 1);
    assert_eq!(events.attempts(), "a:commit_failed");
    assert_eq!(project.git("show cub/a-attempt-1:code"), "more\nmore\n");
    assert!(!events.hints("task_end").contains("commit_subject"));
}

#[test]
fn a_folder_with_its_own_repository_fails_the_attempt_and_the_retry_finds_it() {
    let scaffold = "git init -q app; (cd app; echo code > main; git add -A; git commit -qm x)";
    let adds = [":", "git add app; git commit -qm App"];
    for (flags, add) in PLACES.into_iter().flat_map(|flags| adds.map(|add| (flags, add))) {
        let agent = format!("if [ $try = 1 ]; then {scaffold}; {add}; fi; finish");
        let project = StandIn::new(tasks("a"), json!({}), &agent);
        let events = project.run(&format!("--name r {flags}"), 1);
        assert_eq!(events.attempts(), "a:commit_failed");
        let kept = ".cub/local/runs/r/001-a.kept";
        assert!(events.warnings().contains(&format!("{kept}: app")), "{}", events.warnings());
        assert_eq!(project.read(format!("{kept}/app/main")), "code\n");
        assert!(events.last("complete").to_string().contains(&format!("copy what is in {kept}")));
        project.run(flags, 0);
        let prompt = project.note("prompt-a");
        assert!(prompt.contains("own .git: app") && prompt.contains(kept), "{prompt}");
        assert!(prompt.contains("Remove that .git"), "{prompt}");
    }
}

#[test]
fn a_submodule_or_a_repository_that_the_agent_did_not_make_fails_no_attempt() {
    let agent = "git init -q sub; git -C sub commit -q --allow-empty -m x
        git submodule -q add ./sub sub; git worktree add -q tree; finish";
    for flags in PLACES {
        let config = json!({"checks": {"test": "git init fixture"}});
        assert_eq!(StandIn::new(tasks("a"), config, agent).run(flags, 0).attempts(), "a:closed");
    }
}

fn subjects(entry: &Value) -> Vec<&str> {
    let commits = entry["commits"].as_array().unwrap();
    commits.iter().map(|commit| commit["message"].as_str().unwrap()).collect()
}

#[test]
fn what_the_agent_merges_from_others_is_not_its_work() {
    let mine = "touch mine; git add mine; git commit -qm Mine";
    let fetched = "git update-ref refs/remotes/origin/main $(cat $HOME/ben)";
    let pushed = "git update-ref refs/remotes/origin/$(git branch --show-current) HEAD";
    for (before, work, expected) in [
        (fetched, format!("{mine}; git merge -qm Merge origin/main"), &["Mine", "Merge"][..]),
        (":", format!("{fetched}; git merge -q origin/main; {mine}; {pushed}"), &["Mine"]),
        ("git branch side $(cat $HOME/ben)", format!("git merge -q side; {mine}"), &["Mine"]),
        (":", format!("{mine}; git branch backup"), &["Mine"]),
        (":", format!("{mine}; git update-ref refs/remotes/origin/other HEAD"), &["Mine"]),
    ] {
        let project = StandIn::new(tasks("a"), json!({}), &format!("{work}; close; result"));
        project.sh("git switch -qd; touch bens; git add bens; git commit -qm Ben").ok();
        project.sh(&format!("git rev-parse HEAD > $HOME/ben; git switch -q main; {before}")).ok();
        project.run("", 0);
        let entry = project.entry("a");
        assert_eq!(subjects(&entry), expected, "{work}");
        assert_eq!(entry["files_changed"], json!(["mine"]), "{work}");
    }
}

#[test]
fn the_commits_of_an_attempt_that_is_resumed_are_the_tasks() {
    let first = "echo x > mine; git add mine; git commit -qm Mine; touch $CUB_DIR/../mine";
    let project = StandIn::new(tasks("a"), json!({}), &format!("{first}; close; result"));
    project.run("", 0);
    project.sh("rm mine; git branch look cub/a-attempt-1; cub task update a --status open").ok();
    project.agent("close; result");
    project.run("", 0);
    let entry = project.entry("a");
    assert_eq!(subjects(&entry), ["Mine", "chore(a): Title of a"]);
    assert_eq!(entry["files_changed"], json!(["mine"]));
}

#[test]
fn an_agent_that_only_merges_is_not_said_to_have_changed_nothing() {
    let project = StandIn::new(tasks("a"), json!({}), "git merge -q side; close; result");
    project.sh("git switch -qc side; touch x; git add x; git commit -qm X; git switch -q -").ok();
    assert_eq!(project.run("", 0).attempts(), "a:closed");
}

#[test]
fn a_file_that_the_agent_untracks_and_ignores_is_not_added_again() {
    let agent = "printf 'README\\nout/\\n' > .gitignore; git rm -q --cached README
        mkdir out; echo 1 > out/forced; git add -f out; echo 2 > out/forced; finish";
    for flags in PLACES {
        let project = StandIn::new(tasks("a"), json!({}), agent);
        project.run(flags, 0);
        assert_eq!(project.git("ls-files :!.cub"), ".gitignore\na.txt\nout/forced\n");
        assert_eq!(project.git("show HEAD:out/forced"), "2\n");
    }
}
