//! Symlinks that came with a clone lead no write out of it, and the user's own keep working.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::hooks::{payload, run_hook, shell_call};
use crate::support::{Sandbox, Transport};

const REFUSAL: &str = "is a symlink that came with the repository";

/// Everything beneath `folder`, with the content of each file.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        if entry.file_type().unwrap().is_dir() {
            found.extend(tree(&entry.path()));
        }
        found.insert(entry.path(), fs::read(entry.path()).unwrap_or_default());
    }
    found
}

/// A repository with a task, beside a folder of the user's files.
fn project(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox.write_tasks([json!({"id": "t-1"})]);
    sandbox.write("spec.md", "# Spec\n");
    for name in ["settings.json", "session-1.json", "1-a.event"] {
        sandbox.write(format!("../outside/{name}"), "{}\n");
    }
    sandbox.write("../outside/empty", "");
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox
}

fn link(sandbox: &Sandbox, name: &str, target: &str) {
    sandbox.sh(&format!("rm -rf {name}; mkdir -p $(dirname {name}); ln -s {target} {name}")).ok();
}

fn track(sandbox: &Sandbox, name: &str, target: &str) {
    link(sandbox, name, target);
    sandbox.git(&format!("add -f {name}"));
}

#[test]
fn no_command_or_hook_writes_through_a_tracked_link() {
    for (name, target) in [
        (".cub", ""),
        (".cub/local", ""),
        (".cub/local/.gitignore", "empty"),
        (".cub/local/write.lock", "new"),
        (".cub/local/claims.json", "settings.json"),
        (".cub/local/live", ""),
        (".cub/local/spool", ""),
        (".cub/local/before-hooks", "new/deeper"),
        (".cub/local/runs", ""),
        (".cub/tasks.jsonl", "empty"),
        (".cub/session.log", "empty"),
        (".cub/route-log.jsonl", "new"),
        (".cub/ledger", ""),
        (".claude", ""),
        ("CLAUDE.md", "empty"),
        ("plans", ""),
        ("out.json", "new"),
    ] {
        let sandbox = project(Transport::Pipe);
        sandbox.install_script("claude", "exit 1");
        let outside = sandbox.top().join("outside");
        track(&sandbox, name, outside.join(target).to_str().unwrap());
        sandbox.git("commit -qm Link");
        let before = tree(&outside);
        for event in
            [payload(&sandbox, "SessionStart", json!({})), shell_call(&sandbox, "cub graph")]
        {
            run_hook(&sandbox, event.to_string().as_bytes()).ok();
        }
        for command in [
            "status",
            "run --once",
            "init",
            "task claim t-1",
            "session log Note",
            "task close t-1",
            "plan ensure spec.md",
            "export -o out.json",
            "ledger export -o out.json",
            "doctor --fix",
            "hooks uninstall",
        ] {
            let outcome = sandbox.cub(command);
            assert_eq!(tree(&outside), before, "with {name} as a link: {outcome}");
        }
    }
}

#[test]
fn the_refusal_names_the_link_and_its_remedy_works() {
    for transport in Transport::BOTH {
        let sandbox = project(transport);
        track(&sandbox, ".cub/session.log", "../../outside/empty");
        let refusal = sandbox.cub_in(".cub", "session log Note").fails(1);
        assert!(refusal.contains(&format!(".cub/session.log {REFUSAL}")), "{refusal}");
        assert!(refusal.contains("git rm --cached .cub/session.log"), "{refusal}");
        sandbox.git("rm --cached .cub/session.log");
        sandbox.cub("session log Note").ok();
        assert!(sandbox.read("../outside/empty").contains("Note"));

        // The daemon remembers that link as the user's, and not its name.
        track(&sandbox, ".cub/session.log", "../../outside/settings.json");
        assert!(sandbox.cub("session log Note").fails(1).contains(REFUSAL));
    }
}

#[test]
fn no_chain_or_detour_gets_out_or_into_git() {
    let sandbox = project(Transport::Pipe);
    track(&sandbox, "hop", "../outside");
    track(&sandbox, "here", ".");
    link(&sandbox, "mine", "../outside");
    let before = [tree(&sandbox.top().join("outside")), tree(&sandbox.root.join(".git/hooks"))];
    for target in [
        "../hop/empty",
        "../mine/empty",
        "../here/../outside/empty",
        "../missing/../../outside/new",
        "../.git/hooks/pre-commit",
        "../here/.git/hooks/pre-commit",
    ] {
        track(&sandbox, ".cub/session.log", target);
        assert!(sandbox.cub("session log Note").fails(1).contains(REFUSAL), "{target}");
    }
    track(&sandbox, ".cub/session.log", "session.log");
    assert!(sandbox.cub("session log Note").fails(1).contains("form a loop"));
    let after = [tree(&sandbox.top().join("outside")), tree(&sandbox.root.join(".git/hooks"))];
    assert_eq!(after, before);
}

#[test]
fn a_tracked_link_within_the_project_and_the_users_own_links_work() {
    let sandbox = project(Transport::Pipe);
    sandbox.write("AGENTS.md", "Ours\n");
    track(&sandbox, "CLAUDE.md", "AGENTS.md");
    link(&sandbox, ".claude/settings.local.json", "../../outside/settings.json");
    // git still lists the files that were in this folder, but not the link.
    sandbox.sh("mv .cub ../outside/store && ln -s ../outside/store .cub").ok();
    sandbox.cub("init").ok();
    sandbox.cub("task close t-1").ok();
    assert!(sandbox.root.join("CLAUDE.md").is_symlink());
    assert!(sandbox.read("AGENTS.md").contains("CUB MANAGED SECTION"));
    assert!(sandbox.read("../outside/settings.json").contains("cub-hook"));
    assert!(sandbox.read("../outside/store/tasks.jsonl").contains("closed"));
}

#[test]
fn git_is_asked_only_about_a_link_that_leaves_and_its_silence_is_no_consent() {
    let sandbox = project(Transport::Pipe);
    sandbox.install_script("git", "echo \"$*\" >> \"$HOME/asked\"; exit 1");
    sandbox.cub("session log Note").ok();
    link(&sandbox, ".cub/session.log", "../notes");
    sandbox.cub("session log Note").ok();
    assert!(!sandbox.home.join("asked").exists());
    link(&sandbox, ".cub/session.log", "../../outside/empty");
    assert!(sandbox.cub("session log Note").fails(1).contains("git status"));
    assert_eq!(sandbox.read("../outside/empty"), "");
}

#[test]
fn every_change_to_a_file_goes_through_the_guard() {
    // The guard, what works on a path that it gave, and the runtime folder, which is in no project.
    const EXEMPT: [&str; 7] = [
        "proto/src/disk",
        "cubd/core/src/base/files/atomic.rs",
        "cubd/core/src/base/files/lock.rs",
        "cubd/jobs/src/services/install/originals.rs",
        "hook-shim/src/outbox.rs",
        "cubd/src/daemon",
        "proto/src/endpoint.rs",
    ];
    let bare = regex::Regex::new(
        r"fs(_err)?::(write|copy|rename|hard_link|set_permissions|create_dir|remove_)|File::(create|options)|OpenOptions::|DirBuilder::",
    )
    .unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources =
        ["proto", "cubd", "cubd/core", "cubd/jobs", "cub-client", "cub-client/core", "hook-shim"]
            .map(|name| root.join(name).join("src"));
    for (path, content) in sources.iter().flat_map(|folder| tree(folder)) {
        let (name, text) = (path.strip_prefix(root).unwrap(), String::from_utf8_lossy(&content));
        let is_test = name.iter().any(|part| part.to_string_lossy().starts_with("test"));
        if !is_test && !EXEMPT.iter().any(|exempt| name.starts_with(exempt)) {
            let call = bare.find(text.split("#[cfg(test)]\nmod tests {").next().unwrap());
            assert_eq!(call, None, "use cub_proto::disk in {}", name.display());
        }
    }
}
