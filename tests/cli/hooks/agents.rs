//! Finding the agents that are in use, and setting each up.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{payload, send};
use crate::support::{Sandbox, Transport};

const PLUGIN: &str = ".opencode/plugins/cub.js";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.git("init -q");
    sandbox
}

fn hooked(sandbox: &Sandbox) -> [bool; 4] {
    [".codex/hooks.json", ".gemini/settings.json", PLUGIN, ".github/hooks/cub.json"]
        .map(|file| sandbox.root.join(file).exists())
}

#[test]
fn init_sets_up_the_agents_that_the_project_or_its_user_works_with() {
    let mut sandbox = repository();
    // Codex is installed and has never run, and Gemini CLI has run and is gone.
    let bin = sandbox.top().join("agents");
    for program in ["codex", "copilot"] {
        sandbox.write(bin.join(program), "#!/bin/sh\n");
        std::fs::set_permissions(bin.join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", bin.display(), sandbox.env["PATH"].display());
    sandbox.set("PATH", path);
    sandbox.write(sandbox.home.join(".gemini/tmp/file"), "");
    sandbox.cub("init").ok();
    assert_eq!((hooked(&sandbox), sandbox.root.join(".agents").exists()), ([false; 4], false));

    sandbox.write(sandbox.home.join(".copilot/session-state/file"), "");
    sandbox.write("opencode.json", "{}");
    let said = sandbox.cub("init").ok();
    assert_eq!(hooked(&sandbox), [false, false, true, true]);
    assert!(said.contains(".agents/skills/") && said.contains("start `copilot` here"), "{said}");
    assert!(!sandbox.cub("init").ok().contains("copilot"));
    sandbox.cub("hooks check").ok();
}

#[test]
fn the_shared_skills_use_nothing_of_claude_codes_and_keep_the_users_edits() {
    let sandbox = repository();
    sandbox.write("GEMINI.md", "Be brief.\n");
    sandbox.cub("init").ok();
    let folders =
        Vec::from_iter(std::fs::read_dir(sandbox.root.join(".agents/skills")).unwrap().flatten());
    assert_eq!(folders.len(), 12);
    for folder in folders {
        let text = sandbox.read(folder.path().join("SKILL.md"));
        assert!(text.contains(&format!("\nname: {}\ndescription: ", folder.file_name().display())));
        for foreign in ["$ARG", "/cub:", "`/cub", "Bash", "\n@"] {
            assert!(!text.contains(foreign), "{foreign} is in {text}");
        }
    }
    let file = ".agents/skills/cub-status/SKILL.md";
    sandbox.write(file, sandbox.read(file) + "Mine\n");
    sandbox.sh("rm -r .agents/skills/cub-plan").ok();
    let changes = sandbox.cub("update --json").json()["changes"].take();
    let changed = changes.as_array().unwrap().iter().filter(|it| it["action"] != "unchanged");
    let changed = Value::from_iter(changed.map(|it| json!([it["path"], it["action"]])));
    assert_eq!(changed, json!([[file, "kept"], [".agents/skills/cub-plan/SKILL.md", "created"]]));
}

#[test]
fn the_plugin_is_updated_and_removed_but_never_in_place_of_the_users_file() {
    let sandbox = repository();
    sandbox.cub("init").ok();
    sandbox.cub("hooks install -H opencode,copilot").ok();
    let current = sandbox.read(PLUGIN);
    sandbox.write(PLUGIN, "// Written by cub. Long ago.\n");
    assert!(sandbox.cub("doctor").stdout.contains("is not this cub's plugin"));
    sandbox.cub("doctor --fix");
    assert_eq!(sandbox.read(PLUGIN), current);
    sandbox.cub("hooks uninstall -H opencode,copilot").ok();
    assert!(!sandbox.root.join(".opencode").exists() && !sandbox.root.join(".github").exists());

    let mine = "// My own cub plugin\n";
    sandbox.write(PLUGIN, mine);
    assert!(sandbox.cub("hooks install -H opencode").ok().contains("cub did not write it"));
    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.read(PLUGIN), mine);
    sandbox.cub("hooks install -H opencode --force").ok();
    assert_eq!(sandbox.read(PLUGIN), current);
    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.read(PLUGIN), mine);
}

#[test]
fn copilots_start_is_answered_once_however_many_files_name_the_hook() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let start = payload(&sandbox, "SessionStart", json!({"timestamp": "2026-01-01T00:00:00Z"}));
    let first: Value = serde_json::from_str(&send(&sandbox, &start)).unwrap();
    assert!(first["additionalContext"].as_str().unwrap().starts_with("cub tracks"));
    assert_eq!(send(&sandbox, &start), "");
    assert_eq!(sandbox.cub("session show session-1 --json").json()["harness"], "copilot");
}

#[test]
fn an_agent_that_is_in_use_with_no_hooks_is_pointed_out() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    assert!(!sandbox.cub("doctor").stdout.contains("has no hooks"));
    sandbox.write("opencode.json", "{}");
    assert!(sandbox.cub("doctor").stdout.contains("OpenCode is in use and has no hooks"));
}
