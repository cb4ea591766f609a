//! The installer changes only what is cub's, and can undo it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Sandbox, Transport, finish};

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const BEGIN: &str = "<!-- BEGIN CUB MANAGED SECTION";

const USERS_SETTINGS: &str = r#"{
    "model": "opus",
    "permissions": { "allow": ["Bash(make *)", "Bash(cub status *)"], "deny": ["Read(.env)"] },
    "hooks": {
        "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }]
    }
}"#;

fn repository() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn installing_twice_is_installing_once_and_uninstalling_leaves_nothing() {
    let sandbox = repository();
    let install = || sandbox.cub("hooks install --harness claude,codex,gemini");
    let first = install().to_string();
    assert_eq!(sandbox.read(SETTINGS), sandbox.read(LOCAL));
    assert_eq!(
        sandbox.git("status --short --untracked-files=all"),
        "?? .claude/settings.json\n?? .codex/hooks.json\n?? .gemini/settings.json\n?? AGENTS.md\n?? CLAUDE.md\n?? GEMINI.md\n"
    );
    let written = sandbox.sh("cat .claude/* .codex/* .gemini/* *.md").ok();
    let second = install().to_string();
    assert_eq!(sandbox.sh("cat .claude/* .codex/* .gemini/* *.md").ok(), written);

    let removal = [sandbox.cub("hooks uninstall"), sandbox.cub("hooks uninstall")]
        .map(|outcome| outcome.to_string());
    assert_eq!(sandbox.sh("ls -A").ok(), ".cub\n.git\n");
    insta::assert_snapshot!([first, second].concat() + &removal.concat());
}

#[test]
fn the_users_settings_and_prose_survive_and_come_back_exactly() {
    let sandbox = repository();
    sandbox.write(SETTINGS, USERS_SETTINGS);
    sandbox.write("CLAUDE.md", "# Ours\r\nBe brief.");
    fs::set_permissions(sandbox.root.join(SETTINGS), fs::Permissions::from_mode(0o600)).unwrap();
    sandbox.cub("hooks install").ok();

    let text = sandbox.read(SETTINGS);
    assert!(
        text.contains(r#"{ "hooks": [{ "type": "command", "command": "say done" }] }"#),
        "{text}"
    );
    let allowed = ["make", "cub status", "cub task", "cub suggest", "cub graph", "cub ledger"];
    let allowed = allowed.map(|command| format!("Bash({command} *)"));
    assert_eq!(
        parsed(&sandbox, SETTINGS)["permissions"],
        json!({"allow": allowed, "deny": ["Read(.env)"]})
    );
    assert_eq!(sandbox.root.join(SETTINGS).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(sandbox.read("CLAUDE.md").starts_with(&format!("# Ours\r\nBe brief.\r\n\r\n{BEGIN}")));

    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.read(SETTINGS), USERS_SETTINGS);
    assert_eq!(sandbox.read("CLAUDE.md"), "# Ours\r\nBe brief.");
}

#[test]
fn edits_made_after_installing_survive_uninstalling() {
    let sandbox = repository();
    sandbox.write(SETTINGS, USERS_SETTINGS);
    sandbox.cub("hooks install").ok();
    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replace("opus", "sonnet"));
    sandbox.write("AGENTS.md", sandbox.read("AGENTS.md") + "Later prose.\n");
    sandbox.cub("hooks uninstall").ok();
    let expected: Value = serde_json::from_str(&USERS_SETTINGS.replace("opus", "sonnet")).unwrap();
    assert_eq!(parsed(&sandbox, SETTINGS), expected);
    assert_eq!(sandbox.read("AGENTS.md"), "Later prose.\n");
}

#[test]
fn a_clone_can_uninstall_without_the_installers_memory() {
    let sandbox = repository();
    sandbox.write(SETTINGS, "{\n  \"model\": \"opus\"\n}\n");
    sandbox.commit_all("Settings");
    sandbox.cub("hooks install").ok();
    fs::remove_dir_all(sandbox.root.join(".cub/local")).unwrap();
    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.git("status --short"), "");
    assert!(!sandbox.root.join(LOCAL).exists());
}

#[test]
fn comments_in_settings_survive_install_doctor_and_uninstall() {
    let original = "// Ours\n{\n  /* Dark */\n  \"theme\": \"http://a\", // Why\n  \"hooks\": {\n    // None yet\n  }\n}\n";
    for (harness, file) in [("gemini", ".gemini/settings.json"), ("claude", SETTINGS)] {
        let sandbox = repository();
        let install = format!("hooks install --harness {harness}");
        sandbox.write(file, original);
        sandbox.cub(&install).ok();
        let installed = sandbox.read(file);
        assert!(installed.contains("cub-hook"), "{installed}");
        assert!(installed.starts_with(original.split_once("\n  }").unwrap().0), "{installed}");
        let doctor = sandbox.cub("doctor --json");
        assert!(doctor.stdout.contains("installed for"), "{doctor}");
        sandbox.cub("hooks uninstall").ok();
        assert_eq!(sandbox.read(file), original);

        // After an edit there is no copy to give back.
        sandbox.cub(&install).ok();
        sandbox.write(file, format!("{installed}// Later\n"));
        sandbox.cub("hooks uninstall").ok();
        assert_eq!(sandbox.read(file), format!("{original}// Later\n"));

        // A file that cub made stays for a comment's sake.
        fs::remove_file(sandbox.root.join(file)).unwrap();
        sandbox.cub(&install).ok();
        sandbox.write(file, format!("// Mine\n{}", sandbox.read(file)));
        sandbox.cub("hooks uninstall").ok();
        assert_eq!(sandbox.read(file), "// Mine\n{}\n");
    }
}

#[test]
fn a_file_that_cannot_be_parsed_stops_everything() {
    let sandbox = repository();
    for broken in ["{\n  /* mine\n}", "{\"hooks\": []}", "[]", "{\"a\": 1,}"] {
        sandbox.write(LOCAL, broken);
        let error = sandbox.cub("hooks install --force").fails(1);
        assert!(error.contains(LOCAL) && error.contains("hint:"), "{error}");
        assert_eq!(sandbox.read(LOCAL), broken);
        assert!(!sandbox.root.join(SETTINGS).exists() && !sandbox.root.join("CLAUDE.md").exists());
    }
}

#[test]
fn a_read_only_instruction_file_is_left_and_the_rest_is_installed() {
    let sandbox = repository();
    sandbox.sh("echo Ours > CLAUDE.md && chmod 444 CLAUDE.md").ok();
    assert!(sandbox.cub("hooks install").ok().contains("read-only"));
    assert_eq!(sandbox.read("CLAUDE.md"), "Ours\n");
    assert!(sandbox.read("AGENTS.md").starts_with(BEGIN));
}

#[test]
fn local_shows_nothing_in_git() {
    let sandbox = repository();
    sandbox.cub_in("..", "hooks install --local --project demo").ok();
    assert!(parsed(&sandbox, LOCAL)["hooks"]["SessionStart"].is_array());
    assert_eq!(sandbox.git("status --short"), "");
    sandbox.cub("hooks install --local --harness codex").fails(2);
}

#[test]
fn a_status_line_of_the_users_own_is_never_hidden() {
    let own = json!({"statusLine": {"type": "command", "command": "mine"}});
    for file in [SETTINGS, "../home/.claude/settings.json"] {
        let sandbox = repository();
        sandbox.write(file, own.to_string());
        sandbox.cub("hooks install").ok();
        assert_eq!(parsed(&sandbox, file)["statusLine"], own["statusLine"]);
        assert!(!sandbox.sh("cat .claude/*").ok().contains("cub statusline"));

        sandbox.cub("hooks install --force").ok();
        sandbox.cub("hooks install").ok();
        assert!(sandbox.read(LOCAL).contains("cub statusline"));
        sandbox.cub("hooks uninstall").ok();
        assert_eq!(sandbox.read(file), own.to_string());
    }
}

#[test]
fn a_chain_of_symlinks_gets_one_section_and_stays_a_chain() {
    let sandbox = repository();
    sandbox.write(".cub/agent.md", "Ours\n");
    symlink(".cub/agent.md", sandbox.root.join("CLAUDE.md")).unwrap();
    symlink("CLAUDE.md", sandbox.root.join("AGENTS.md")).unwrap();
    sandbox.commit_all("Links");
    sandbox.cub("hooks install").ok();
    assert_eq!(sandbox.read(".cub/agent.md").matches(BEGIN).count(), 1);
    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.git("status --short"), "");
}

#[test]
fn a_new_claude_md_does_not_hide_agents_md() {
    let sandbox = repository();
    sandbox.write("AGENTS.md", "Use tabs.\n");
    sandbox.cub("hooks install").ok();
    assert!(sandbox.read("CLAUDE.md").contains("\n@AGENTS.md\n"));
}

#[test]
fn an_edited_section_stays_until_forced() {
    let sandbox = repository();
    sandbox.cub("hooks install").ok();
    let written = sandbox.read("CLAUDE.md");
    let edited = written.replace("**Work**", "**Toil**");
    sandbox.write("CLAUDE.md", &edited);
    assert!(sandbox.cub("hooks install").ok().contains("--force"));
    assert_eq!(sandbox.read("CLAUDE.md"), edited);
    sandbox.cub("hooks install --force").ok();
    assert_eq!(sandbox.read("CLAUDE.md"), written);
}

#[test]
fn removing_one_harness_leaves_the_instructions_that_another_reads() {
    let sandbox = repository();
    sandbox.cub("hooks install --harness claude,codex").ok();
    sandbox.cub("hooks uninstall --harness claude").ok();
    assert_eq!(sandbox.sh("ls -A").ok(), ".codex\n.cub\n.git\nAGENTS.md\n");
}

#[test]
fn a_worktree_takes_out_of_the_main_checkout_only_what_it_put_there() {
    let sandbox = repository();
    sandbox.git("worktree add -q ../other");
    sandbox.cub_in("../other", "hooks install").ok();
    assert!(sandbox.read(LOCAL).contains("cub-hook"));
    assert_eq!(sandbox.git("status --short"), "");
    sandbox.cub_in("../other", "hooks uninstall").ok();
    assert!(!sandbox.root.join(".claude").exists());

    sandbox.cub("hooks install").ok();
    sandbox.cub_in("../other", "hooks install").ok();
    sandbox.cub_in("../other", "hooks uninstall").ok();
    assert!(sandbox.read(LOCAL).contains("cub-hook"));
}

#[test]
fn a_teammate_without_cub_sees_no_error() {
    let sandbox = repository();
    sandbox.cub("hooks install").ok();
    let settings = parsed(&sandbox, SETTINGS);
    sandbox.install_script("cat", "exec /bin/cat");
    for entry in [&settings["hooks"]["Stop"][0]["hooks"][0], &settings["statusLine"]] {
        let mut shell = sandbox.command("/bin/sh");
        shell
            .args(["-c", entry["command"].as_str().unwrap()])
            .env("PATH", sandbox.top().join("bin"));
        let outcome = finish(&mut shell, b"{}");
        assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (0, "", ""));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_python_tools_entries_and_status_line_are_replaced() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.copy_python_project();
    let before = sandbox.read(SETTINGS);
    sandbox.cub("hooks install").ok();
    assert_eq!(parsed(&sandbox, SETTINGS), parsed(&sandbox, LOCAL));
    assert!(!sandbox.read(SETTINGS).contains(".cub/scripts"));
    sandbox.cub("hooks uninstall").ok();
    assert_eq!(sandbox.read(SETTINGS), before);
}
