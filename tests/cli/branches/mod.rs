//! `cub branch`, `cub branches` and `cub pr`.

mod fork;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::run::stand_in::StandIn;
use crate::support::{Sandbox, Transport, assert_agent_envelope};

const GH: &str = r#"
echo "$@" >> "$HOME/gh"
case $2 in
    list) if [ -e "$HOME/open" ]; then cat "$HOME/open"; elif [ -e "$HOME/body" ]; then echo '[{"url":"https://forge.example/pull/7"}]'; else echo '[]'; fi ;;
    view) echo '{"state":"MERGED"}' ;;
    create | edit) while [ "$1" != --body-file ]; do shift; done; cp "$2" "$HOME/body"; echo https://forge.example/pull/7 ;;
esac"#;

fn project() -> StandIn {
    let backlog = vec![
        json!({"id": "e", "issue_type": "epic", "title": "Sign in", "description": "People can sign in."}),
        json!({"id": "a", "parent": "e", "title": "Form | @all"}),
        json!({"id": "b", "parent": "e"}),
        json!({"id": "c", "parent": "e", "labels": ["on-hold"]}),
        json!({"id": "f", "issue_type": "epic", "title": "--force $(x)"}),
    ];
    StandIn::new(backlog, json!({}), "finish")
}

/// The epic's work is done on its branch, and `origin` is a folder.
fn ready_for_review() -> StandIn {
    let project = project();
    project.install_script("gh", GH);
    project.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main").ok();
    project.run("--epic e", 0);
    project
}

fn bindings(project: &Sandbox) -> Value {
    project.cub("branches --json").json()
}

#[test]
fn an_epic_and_a_branch_are_each_bound_once() {
    let project = project();
    assert!(project.cub("branch e").ok().contains("Created feature/sign-in from main"));
    let stored: Value = serde_json::from_str(&project.read(".cub/branches.json")).unwrap();
    let keys =
        ["epic_id", "branch_name", "base_branch", "status"].map(|key| &stored["bindings"][0][key]);
    assert_eq!(json!(keys), json!(["e", "feature/sign-in", "main", "active"]));

    assert!(project.cub("branch e --name other").fails(1).contains("already bound"));
    assert!(project.cub("branch f --bind-only").fails(1).contains("already bound"));
    assert!(project.cub("branch a").fails(1).contains("not an epic"));
    assert!(project.cub("branch f --name=--orphan").fails(2).contains("cannot be a branch's name"));
    assert_eq!(project.cub("branch f --json").json()["branch_name"], "feature/force-x");
    project.cub("branch e").ok();
    assert_eq!(project.git("branch --show-current"), "feature/sign-in\n");
    assert_agent_envelope(&project.cub("branches --agent").ok());

    project.cub("branches --unbind f").ok();
    assert_eq!(bindings(&project).as_array().unwrap().len(), 1);
    project.git("rev-parse feature/force-x");
}

#[test]
fn older_bindings_are_read_and_unknown_keys_survive() {
    let project = project();
    let yaml = "# Managed by cub\nbindings:\n- base_branch: ''\n  branch_name: old\n  created_at: '2026-01-28T18:02:28Z'\n  epic_id: gone\n  pr_number: null\n  reviewer: kim\n";
    project.write(".cub/branches.yaml", yaml);
    assert_eq!(
        (&bindings(&project)[0]["branch_name"], &bindings(&project)[0]["exists"]),
        (&json!("old"), &json!(false))
    );
    assert_eq!(bindings(&project)[0]["base_branch"], "main");
    project.cub("branch e").ok();
    assert!(
        project.read(".cub/branches.json").contains("kim")
            && project.read(".cub/branches.yaml") == yaml
    );

    project.cub("branches --cleanup").ok();
    assert_eq!(bindings(&project).as_array().unwrap().len(), 1);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone() {
    let project = project();
    project.write(".cub/branches.json", "<<<<<<< ours");
    assert!(project.cub("branch e").fails(1).contains("branches.json"));
    assert_eq!(
        (project.read(".cub/branches.json"), project.git("branch")),
        ("<<<<<<< ours".into(), "* main\n".into())
    );
}

#[test]
#[ignore = "needs the Python cub's project in CUB_CORPUS"]
fn the_python_cubs_bindings_are_read() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.copy_python_project();
    assert_eq!(bindings(&sandbox)[2]["branch_name"], "feature/cub-t44");
}

#[test]
fn a_pull_request_is_described_from_the_ledger_pushed_and_opened_once() {
    let project = ready_for_review();
    let preview = project.cub("pr e --dry-run --json").json();
    assert_eq!(
        (project.note("gh"), project.git("ls-remote origin feature/sign-in")),
        (String::new(), String::new())
    );
    insta::assert_snapshot!(preview["body"].as_str().unwrap().replace('\u{200b}', "<ZWSP>"), @r"
    Epic e: Sign in

    People can sign in.

    ## Tasks

    | Task | Title | Checks | Attempts | Cost |
    |---|---|---|--:|--:|
    | a | Form \| @<ZWSP>all | pass | 1 | $0.25 |
    | b | Title of b | pass | 1 | $0.25 |

    ## Checks

    - test: passed (2 of 2)

    ## Not done yet

    - c: Title of c

    ## Cost

    $0.50 for 300 tokens
    ");

    let opened = project.cub("pr --draft");
    assert!(opened.stderr.contains("is noted in .cub/branches.json"), "{opened}");
    assert!(opened.ok().contains("opened https://forge.example/pull/7"));
    assert!(
        project.note("gh").contains("pr create --head feature/sign-in --base main --title Sign in")
            && project.note("gh").contains("--draft")
    );
    let shown = project.note("body").lines().filter(|it| !it.starts_with("<!--")).join("\n");
    assert_eq!(preview["body"], shown);
    assert_eq!(project.git("rev-parse origin/feature/sign-in"), project.git("rev-parse HEAD"));
    assert_eq!(project.cub("pr --json").json()["existed"], true);
    assert_eq!(
        (project.note("gh").matches("pr create").count(), &bindings(&project)[0]["pr_number"]),
        (1, &json!(7))
    );
    assert_eq!(project.cub("branches --sync --json").json()[0]["status"], "merged");
}

#[test]
fn an_open_pull_request_gets_the_new_costs_and_keeps_what_people_wrote() {
    let project = ready_for_review();
    project.cub("pr").ok();
    let first = project.note("body");
    let show = |body: String| {
        let open = json!([{"url": "https://forge.example/pull/7", "body": body}]);
        project.write(project.home.join("open"), open.to_string());
    };
    project.cub("task unhold c").ok();
    project.run("--epic e", 0);

    show(first.replace("$0.50 for", "A mere $0.50 for"));
    assert!(project.cub("pr").stderr.contains("description is out of date"));
    assert!(!project.note("gh").contains("pr edit"));

    show(format!("Look at the form first.\n\n{first}"));
    assert!(!project.cub("pr").stderr.contains("out of date"));
    let body = project.note("body");
    assert!(body.starts_with("Look at the form first.") && body.contains("$0.75 for"), "{body}");
    assert!(!body.contains("$0.50") && !body.contains("Not done yet"), "{body}");
}

#[test]
fn a_base_that_only_our_merge_driver_can_merge_must_be_merged_locally_first() {
    let project = ready_for_review();
    project.sh("git config merge.any.driver true; echo '*.jsonl merge=any' > .git/info/attributes; git switch -q main").ok();
    project.cub("task update c --priority 0").ok();
    project
        .sh("git commit -qam Urgent; git push -q origin main; git switch -q feature/sign-in")
        .ok();

    let refusal = project.cub("pr").fails(1);
    assert!(
        refusal.contains("origin/main must be merged into feature/sign-in locally first")
            && refusal.contains("git merge origin/main"),
        "{refusal}"
    );
    assert!(project.cub("pr --dry-run").stderr.contains("locally first"));
    assert_eq!(project.git("ls-remote origin feature/sign-in"), "");
    project.git("merge -q --no-edit origin/main");
    project.cub("pr").ok();
}

#[test]
fn a_pull_request_says_what_it_lacks() {
    let project = project();
    assert!(project.cub("pr").fails(1).contains("pull requests go into"));
    project.cub("branch e").ok();
    assert!(project.cub("pr").fails(1).contains("no commits"));
    project.run("", 0);
    assert!(project.cub("pr").fails(1).contains("no remote"));
}

#[test]
fn a_gh_that_fails_in_silence_is_still_explained() {
    let project = ready_for_review();
    project.install_script("gh", "exit 4");
    let refusal = project.cub("pr").fails(1);
    assert!(
        refusal.contains("`gh pr create` failed: it exited 4 and said nothing")
            && refusal.contains("is pushed"),
        "{refusal}"
    );
}

#[test]
fn a_pull_request_for_tasks_of_one_epic_takes_its_title() {
    let project = project();
    project.run("", 0);
    assert_eq!(project.cub("pr --dry-run --json").json()["title"], "Sign in");
}

#[test]
fn a_run_that_stays_on_another_branch_than_was_asked_for_says_so() {
    let project = project();
    project.sh("cub branch e && cub branch f").ok();
    assert!(project.cub("run --dry-run --from-branch main").stderr.contains("does nothing"));
    let warnings = project.run("--epic e --once", 0).warnings();
    assert!(warnings.contains("the branch of e is feature/sign-in"), "{warnings}");
}

#[test]
fn a_pull_request_for_a_task_describes_it_and_does_not_make_it_an_epic() {
    let project = ready_for_review();
    project
        .sh("git switch -qc fix main && cub task update b -d Details && git commit -qam One")
        .ok();
    project.git("commit -q --allow-empty -m Two");
    let opened = project.cub("pr b --json").json();
    assert_eq!(opened["title"], "Title of b");
    assert!(
        project.note("body").starts_with("<!-- cub: begin -->\nb: Title of b\n\nDetails\n"),
        "{opened}"
    );
    assert!(!project.has(".cub/branches.json"));
}

#[test]
fn a_description_has_no_plan_links_and_calls_nothing_free() {
    let project = project();
    project
        .sh("cub task update e -d '**Plan:** plans/x/itemized-plan.md' && git commit -qam Link")
        .ok();
    project.agent(r#"echo a > a; close
        echo '{"type":"assistant","message":{"id":"1","model":"odd","usage":{"input_tokens":3450},"content":[]}}'
        echo '{"type":"result","subtype":"success"}'"#);
    project.run("--epic e --once", 0);
    project.sh("cub task close b && git add -A && git commit -qm Close").ok();
    let body = project.cub("pr --dry-run --json").json()["body"].to_string();
    let status = project.cub("status --verbose").ok();
    for text in [&body, &status] {
        assert!(text.contains("3.5k unpriced tokens") && !text.contains("$0.00"), "{text}");
    }
    assert!(!body.contains("Plan:"), "{body}");
}

#[test]
fn a_binding_that_only_its_branch_holds_is_found_from_main() {
    let project = ready_for_review();
    let on_main = || project.git("switch -q main");
    on_main();
    assert_eq!(bindings(&project)[0]["branch_name"], "feature/sign-in");
    assert_eq!(project.cub("pr e --json").json()["title"], "Sign in");
    assert_eq!(bindings(&project)[0]["pr_number"], 7);
    project.assert_clean();

    project.cub("branch e").ok();
    assert_eq!(project.git("branch --show-current"), "feature/sign-in\n");
    assert_eq!(bindings(&project)[0]["pr_number"], 7);
    on_main();
    project.cub("run --epic e");
    assert_eq!(project.git("branch --show-current"), "feature/sign-in\n");
    assert_eq!(project.started(), "a b");

    on_main();
    project.cub("branches --unbind e").ok();
    assert_eq!(bindings(&project), json!([]));
    project.assert_clean();
}

#[test]
fn a_squashed_branch_counts_as_merged() {
    let project = ready_for_review();
    project.sh("cub task close c e && git add -A && git commit -qm Close").ok();
    let standing = || {
        project.cub("branches --sync").ok();
        bindings(&project)[0]["status"].take()
    };
    let is_offered = || project.cub("suggest --all").ok().contains("`cub pr e`");
    assert!(is_offered() && standing() == "active");
    project
        .sh("git switch -q main && git merge -q --squash feature/sign-in && git commit -qm All")
        .ok();
    assert!(!is_offered() && standing() == "merged");
}

#[test]
fn a_deleted_branch_counts_as_merged_only_if_its_work_arrived() {
    let squash = "git merge -q --squash feature/sign-in && git commit -qm All &&
        git rm -q a.txt b.txt && git commit -qm Later";
    for (landing, status) in [(squash, "merged"), ("git restore -s feature/sign-in .cub", "closed")]
    {
        let project = ready_for_review();
        project.sh("cub task close c e && git add -A && git commit -qm Close").ok();
        project.sh(&format!("git switch -q main && {landing}")).ok();
        project.git("branch -D feature/sign-in");
        assert_eq!(project.cub("branches --sync --json").json()[0]["status"], status);
    }
}

#[test]
fn a_task_that_was_merged_is_not_in_the_next_pull_request() {
    let project = ready_for_review();
    project
        .sh("git switch -q main && git merge -q feature/sign-in && git push -q origin main")
        .ok();
    let tiny = project.create("Tiny");
    project.sh(&format!("git switch -qc tiny && cub task close {tiny}")).ok();
    let mut merged = project.entry("a");
    merged["approach"] = "A late figure".into();
    project.write(".cub/ledger/by-task/a.json", merged.to_string());
    project.commit_all("Tiny");
    let preview = project.cub("pr --dry-run --json").json();
    assert_eq!(preview["title"], "Tiny");
    assert!(!preview["body"].as_str().unwrap().contains('$'), "{preview:#}");
}

#[test]
fn no_branch_is_made_or_entered_that_lacks_the_epic() {
    let project = project();
    project.sh("git branch old && git switch -qc planning").ok();
    let epic = project.create("Theming -t epic");
    project.commit_all("Plan");
    let refusal = project.cub(&format!("branch {epic}")).fails(1);
    assert!(
        refusal.contains(&format!("main lacks {epic}")) && refusal.contains("`--base planning`"),
        "{refusal}"
    );
    let refusal = project.cub(&format!("branch {epic} --name old")).fails(1);
    assert!(refusal.contains("`git switch old && git merge planning`"), "{refusal}");
    assert_eq!(project.git("branch"), "  main\n  old\n* planning\n");
    project.assert_clean();
    project.cub(&format!("branch {epic} --base planning")).ok();
    project.task(&epic);
}

#[test]
fn a_branch_says_which_of_the_epics_tasks_it_lacks() {
    let project = project();
    project.git("switch -qc planning");
    let task = project.create("Late --parent e");
    project.commit_all("Plan");
    let made = project.cub("branch e");
    assert!(made.code == 0 && made.stderr.contains(&format!("lacks {task}")), "{made}");
    project.sh(made.stderr.split('`').nth(1).unwrap()).ok();
    project.task(&task);
}

#[test]
fn an_epic_that_is_not_committed_goes_along_to_its_branch() {
    let project = project();
    let epic = project.create("Theming -t epic");
    let made = project.cub(&format!("branch {epic}"));
    assert!(made.code == 0 && made.stderr.is_empty(), "{made}");
    project.task(&epic);
}

#[test]
fn a_run_does_not_start_from_a_branch_that_lacks_what_it_was_given() {
    let project = project();
    project.git("branch release");
    project
        .sh("git switch -qc bare && git rm -qr .cub && git commit -qm Bare && git switch -q main")
        .ok();
    let epic = project.create("Polish -t epic");
    let task = project.create(&format!("Shine --parent {epic}"));
    project.commit_all("Plan");
    for (flags, lack) in [
        (format!("--from-branch release --epic {epic}"), format!("release lacks {epic}")),
        (format!("--from-branch release --task {task}"), format!("release lacks {task}")),
        ("--from-branch bare".to_owned(), "bare lacks ".to_owned()),
    ] {
        assert!(project.cub(&format!("run --dry-run {flags}")).stderr.contains(&lack), "{flags}");
        assert!(project.cub(&format!("run {flags}")).fails(1).contains(&lack), "{flags}");
        assert_eq!(project.git("branch"), "  bare\n* main\n  release\n");
        project.assert_clean();
    }
    project.run("--from-branch release --once", 0);
}

#[test]
fn a_base_that_the_remote_no_longer_has_is_refused_and_its_replacement_remembered() {
    let project = ready_for_review();
    project.git("push -q origin feature/sign-in");
    project.sh("cub branch f --base feature/sign-in --name next").ok();
    project.commit_all("Next");
    project.git("-C ../origin branch -D feature/sign-in");
    let refusal = project.cub("pr f --draft").fails(1);
    assert!(
        refusal.contains("origin has no branch feature/sign-in")
            && refusal.contains("`cub pr f --base main --draft`"),
        "{refusal}"
    );
    assert_eq!((project.note("gh"), project.git("ls-remote origin next")), Default::default());

    project.git("switch -q main");
    project.cub("pr f --base main --draft").ok();
    for branch in ["main", "next"] {
        project.git(&format!("switch -q {branch}"));
        assert_eq!(project.cub("pr f --json").json()["base"], "main", "on {branch}");
    }
}

#[test]
fn a_base_that_only_the_forks_upstream_has_is_left_to_the_forge() {
    let project = ready_for_review();
    project.sh("git init -q --bare ../up && git remote add up ../up").ok();
    project.sh("git branch develop main && git push -q up develop").ok();
    project.cub("pr --base develop").ok();
}

#[test]
fn the_advice_to_ask_again_keeps_what_was_asked_for() {
    let project = ready_for_review();
    let again = "`cub pr e --base main --title 'Sign up'`";
    project.install_script("gh", "exit 4");
    assert!(project.cub("pr e -b main -t 'Sign up'").fails(1).contains(again));
    project.sh("git switch -q main && cub task update a -p 0 && git commit -qam Urgent").ok();
    project.git("push -q origin main");
    let refusal = project.cub("pr e -b main -t 'Sign up'").fails(1);
    assert!(refusal.contains("locally first") && refusal.contains(again), "{refusal}");
}
