//! Repositories that the real jj works in.

use std::path::Path;

use serde_json::json;

use super::{Conversation, entry, mills, project, session, subjects};
use crate::support::{Sandbox, Transport};

fn colocated(transport: Transport) -> Sandbox {
    let prefix = std::env::var_os("CUB_JJ").expect("run .ci/install-jj and set CUB_JJ");
    let jj = Path::new(&prefix).join("bin/jj").canonicalize().expect("CUB_JJ has bin/jj");
    let mut sandbox = project(transport);
    sandbox.install_script("jj", &format!("exec '{}' \"$@\"", jj.display()));
    sandbox.set("JJ_USER", "Tester");
    sandbox.set("JJ_EMAIL", "tester@example.com");
    sandbox.sh("jj git init --colocate").ok();
    sandbox
}

#[test]
#[ignore = "needs jj"]
fn what_jj_commits_counts_and_what_it_only_goes_to_does_not() {
    let sandbox = colocated(Transport::Socket);
    let theirs = "git -c user.email=other@example.com commit -q --allow-empty -m fetched";
    sandbox.sh(&format!("git clone -q . ../other && cd ../other && {theirs}")).ok();
    sandbox.sh("git remote add origin ../other").ok();
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("git fetch -q && jj new main@origin");
    assert_eq!(sandbox.git("log -1 --format=%s").trim(), "fetched");
    claude.shell("cub task claim a").shell("echo 1 > one.txt && jj commit -m one");
    claude.shell("echo 2 > two.txt && jj describe -m typo").shell("jj new");
    claude.shell("jj describe @- -m two").shell("echo 3 > more.txt && jj squash").stop();
    let two = sandbox.git("rev-parse HEAD");
    sandbox.sh("echo 4 > theirs.txt && jj commit -m between && jj bookmark create tip -r @-").ok();
    claude.prompt().shell("jj new main").shell("jj new tip-").shell("jj new tip").stop();

    let a = entry(&sandbox, "a");
    assert_eq!(subjects(&a), ["one", "two"]);
    assert_eq!(a["commits"][1]["hash"], two.trim());
    assert_eq!(a["files_changed"], json!(["one.txt", "more.txt", "two.txt"]));
    assert_eq!(subjects(&session(&sandbox, "one")["no_task"]), [""; 0]);
}

#[test]
#[ignore = "needs jj"]
fn workspaces_share_their_claims_and_costs() {
    for transport in Transport::BOTH {
        let sandbox = colocated(transport);
        sandbox.sh("jj workspace add ../left && jj workspace add ../right").ok();
        let race = "for w in demo left right; do
            (cd ../$w && USER=$w cub task claim a >/dev/null && echo $w) &
        done; wait";
        let winners = sandbox.sh(race).ok();
        assert_eq!(winners.lines().count(), 1, "{winners}");

        let claude = Conversation::start(&sandbox, "one").inside("../left");
        claude.shell("cub task claim b").call(3);
        for folder in [".", "../right"] {
            let refusal = sandbox.cub_in(folder, "task claim b").fails(1);
            assert!(refusal.contains("left in another worktree"), "{refusal}");
        }
        claude.shell("cub task close b").end("other");
        sandbox.sh("jj workspace forget left && rm -r ../left").ok();
        assert_eq!(mills(&session(&sandbox, "one")["tasks"][0]), 3);
    }
}
