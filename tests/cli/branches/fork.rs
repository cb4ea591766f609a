//! `cub pr` from a fork.

use serde_json::json;

use crate::support::{Sandbox, Transport};

const GH: &str = r#"
echo "$@" >> ../gh
case $2 in
    list) cat ../open ;;
    view) echo '{"state":"MERGED"}' ;;
    create) echo https://forge.example/org/demo/pull/7 ;;
esac"#;

/// The branch `fix`, started from the project's `main`. Each remote is a folder with a forge's address.
fn fork(mine: &str, theirs: &str) -> Sandbox {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    sandbox.install_script("gh", GH);
    sandbox.write("../open", "[]");
    sandbox.write_tasks([json!({"id": "e", "issue_type": "epic"})]);
    sandbox.commit_all("Plan");
    sandbox.git(&format!(
        "config url.{}/forge/.insteadOf https://forge.example/",
        sandbox.top().display()
    ));
    for (remote, owner) in [(mine, "ann"), (theirs, "org")] {
        sandbox.git(&format!("init -q --bare ../forge/{owner}/demo.git"));
        sandbox.git(&format!("remote add {remote} https://forge.example/{owner}/demo.git"));
        sandbox.git(&format!("push -q {remote} main"));
    }
    // The fork's own main is behind.
    sandbox.commit_all("Someone else's");
    sandbox.git(&format!("push -q {theirs} main"));
    sandbox.git(&format!("switch -qc fix {theirs}/main"));
    sandbox.commit_all("Fix it");
    sandbox
}

fn has_fix(sandbox: &Sandbox, owner: &str) -> bool {
    !sandbox.git(&format!("ls-remote ../forge/{owner}/demo.git fix")).is_empty()
}

fn last_call(sandbox: &Sandbox) -> String {
    sandbox.read("../gh").lines().last().unwrap().to_owned()
}

#[test]
fn the_branch_goes_to_the_fork_and_the_request_to_the_project() {
    for (mine, theirs, setting) in [
        ("origin", "upstream", "true"),
        ("origin", "upstream", "git branch --unset-upstream"),
        ("origin", "acme", "true"),
        ("origin", "acme", "git config remote.acme.gh-resolved base"),
        ("fork", "origin", "true"),
        ("fork", "origin", "git branch -u fork/main"),
        ("mine", "origin", "git branch --unset-upstream; git push -q mine fix"),
        ("mine", "origin", "git push -q mine fix"),
        ("mine", "upstream", "true"),
        ("mine", "origin", "git config remote.pushDefault mine"),
        ("mine", "org", "git config remote.pushDefault org; git config branch.fix.pushRemote mine"),
        ("origin", "org", "git branch --unset-upstream; git config remote.org.gh-resolved base"),
    ] {
        let sandbox = fork(mine, theirs);
        sandbox.sh(setting).ok();
        for _ in 0..2 {
            let opened = sandbox.cub("pr --json").json();
            assert!(!opened["body"].as_str().unwrap().contains("Someone else"), "{opened}");
            assert_eq!(opened["remote"], mine, "{setting}");
            let call = last_call(&sandbox);
            assert!(call.starts_with("pr create --head ann:fix --base main "), "{setting}: {call}");
            assert!(call.ends_with("--repo forge.example/org/demo"), "{setting}: {call}");
        }
        assert!(has_fix(&sandbox, "ann") && !has_fix(&sandbox, "org"), "{setting}");
    }
}

#[test]
fn a_strangers_request_from_a_branch_of_the_same_name_is_not_adopted() {
    let request = |owner: &str| json!({"url": owner, "isCrossRepository": owner != "org", "headRepositoryOwner": {"login": owner}});
    for (push_to, us, others) in
        [("origin", "Ann", ["eve", "org"]), ("upstream", "org", ["eve", "ann"])]
    {
        let sandbox = fork("origin", "upstream");
        sandbox.git(&format!("config remote.pushDefault {push_to}"));
        sandbox.write("../open", json!(others.map(request)).to_string());
        assert_eq!(sandbox.cub("pr --json").json()["existed"], false);
        sandbox.write("../open", json!([others[0], us].map(request)).to_string());
        assert_eq!(sandbox.cub("pr --json").json()["url"], us);
    }
}

#[test]
fn a_base_that_only_the_fork_has_gets_a_request_within_the_fork() {
    let sandbox = fork("origin", "upstream");
    sandbox.git("push -q origin main:refs/heads/below");
    sandbox.cub("pr --base below").ok();
    let call = last_call(&sandbox);
    assert!(
        call.contains("--head fix --base below") && call.ends_with("forge.example/ann/demo"),
        "{call}"
    );
}

#[test]
fn a_requests_state_is_asked_of_the_project() {
    let sandbox = fork("origin", "upstream");
    sandbox.cub("pr e").ok();
    assert_eq!(sandbox.cub("branches --sync --json").json()[0]["status"], "merged");
    let call = last_call(&sandbox);
    assert!(call.starts_with("pr view 7") && call.ends_with("forge.example/org/demo"), "{call}");
}

#[test]
fn nothing_is_pushed_while_either_remote_could_be_the_fork() {
    for (mine, theirs, setting) in
        [("mine", "origin", "true"), ("origin", "acme", "git branch --unset-upstream")]
    {
        let sandbox = fork(mine, theirs);
        sandbox.sh(setting).ok();
        assert!(sandbox.cub("pr").fails(1).contains("git config remote.pushDefault"));
        assert!(!has_fix(&sandbox, "ann") && !has_fix(&sandbox, "org"));
        sandbox.git(&format!("config remote.pushDefault {mine}"));
        assert!(sandbox.cub("pr").ok().contains(&format!("Pushed fix to {mine} and opened")));
    }
}

#[test]
fn a_remote_to_deploy_to_is_not_taken_for_a_fork() {
    let sandbox = fork("deploy", "origin");
    sandbox.git("remote set-url deploy ../forge/ann/demo.git");
    assert_eq!(sandbox.cub("pr --json").json()["remote"], "origin");
}
