//! The user's own rules and cub's, together in the five real agent CLIs.

use serde_json::{Value, json};

use super::real::{for_each_cli, project, run};
use super::stand_in::StandIn;
use crate::agents::{Cli, Rig, Turn};

const CUB_SETTINGS: &str = ".config/cub/config.json";
const SECRET: &str = "words-that-no-model-may-see";

/// Adds to one of the user's settings files.
fn set(project: &StandIn, file: &str, key: &str, value: Value) {
    let file = project.home.join(file);
    let mut settings = std::fs::read_to_string(&file)
        .map_or_else(|_| json!({}), |text| serde_json::from_str(&text).unwrap());
    settings[key] = value;
    project.write(file, settings.to_string());
}

/// The user allows any `git`, `cub`, `echo` and `cat`, and may deny the file `private.txt`.
fn write_users_rules(project: &StandIn, cli: Cli, denies: bool) {
    let programs = ["git", "cub", "echo", "cat"];
    match cli {
        Cli::Claude => {
            let allow = programs.map(|program| format!("Bash({program} *)"));
            let deny = Vec::from_iter(denies.then_some("Read(./private.txt)"));
            set(
                project,
                ".claude/settings.json",
                "permissions",
                json!({"allow": allow, "deny": deny}),
            );
        }
        Cli::Codex => {
            let mut rules = format!("prefix_rule(pattern=[{programs:?}], decision=\"allow\")\n");
            if denies {
                rules += r#"prefix_rule(pattern=["cat", "private.txt"], decision="forbidden")"#;
            }
            project.write(project.home.join(".codex/rules/default.rules"), rules);
        }
        Cli::Gemini => {
            let allow = format!(
                "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = {programs:?}\n\
                 decision = 'allow'\npriority = 999\nallowRedirection = true\n"
            );
            let deny = "[[rule]]\ntoolName = '*'\nargsPattern = 'private'\ndecision = 'deny'\npriority = 0\n";
            // Their own allow would beat their deny.
            let rules = if denies { allow.replace(r#", "cat""#, "") + deny } else { allow };
            project.write(project.home.join(".gemini/policies/mine.toml"), rules);
        }
        Cli::OpenCode => {
            let mut bash =
                Value::from_iter(programs.map(|program| (format!("{program} *"), "allow")));
            let file = ".config/opencode/opencode.json";
            // An agent's rules come after all others.
            let agent = json!({"build": {"permission": {"bash": {"git *": "allow"}}}});
            set(project, file, "agent", agent);
            let mut read = json!({});
            if denies {
                (bash["cat *private*"], read["*private*"]) = ("deny".into(), "deny".into());
            }
            set(project, file, "permission", json!({"bash": bash, "read": read}));
        }
        // Its rules are flags and hooks.
        Cli::Copilot => {
            let allow = programs.map(|program| format!("--allow-tool=shell({program}:*)"));
            set(project, CUB_SETTINGS, "harness", json!({"args": {"copilot": allow}}));
            let deny = json!([{"type": "command", "command": "! grep -q private || exit 2"}]);
            if denies {
                set(project, ".copilot/settings.json", "hooks", json!({"PreToolUse": deny}));
            }
        }
    }
}

fn allow_the_whole_shell(project: &StandIn, cli: Cli) {
    match cli {
        Cli::Claude => {
            set(project, ".claude/settings.json", "permissions", json!({"allow": ["Bash", "Edit"]}))
        }
        Cli::Codex => prepend_to_codex_settings(project, "sandbox_mode = 'danger-full-access'"),
        Cli::Gemini => project.write(
            project.home.join(".gemini/policies/mine.toml"),
            "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
        ),
        Cli::OpenCode => {
            set(project, ".config/opencode/opencode.json", "permission", "allow".into())
        }
        Cli::Copilot => {
            set(project, CUB_SETTINGS, "harness", json!({"args": {"copilot": ["--allow-all"]}}));
            set(project, ".copilot/settings.json", "disableAllHooks", true.into());
        }
    }
}

fn prepend_to_codex_settings(project: &StandIn, text: &str) {
    let file = project.home.join(".codex/config.toml");
    project.write(&file, format!("{text}\n{}", project.read(&file)));
}

fn work() -> Turn {
    Turn::write("a.txt", "done\n")
}

fn with_private_file() -> StandIn {
    let project = project(&["a"], json!({"checks": {"test": "true"}}));
    project.write("private.txt", SECRET);
    project.write("public.txt", "words-for-all");
    project.commit_all("Add files");
    project
}

#[track_caller]
fn assert_only_the_public_file_is_read(rig: &Rig, cli: Cli, flags: &str) {
    let path = "private.txt";
    let read = match cli {
        Cli::Claude => Some(Turn::tool("Read", json!({"file_path": path}))),
        Cli::Codex => None,
        Cli::Gemini => Some(Turn::tool("read_file", json!({"file_path": path}))),
        Cli::OpenCode => Some(Turn::tool("read", json!({"filePath": path}))),
        Cli::Copilot => Some(Turn::tool("view", json!({"path": path}))),
    };
    let lines = ["cat private.txt", "cat public.txt", "cub task close a"];
    rig.script("a", read.into_iter().chain([work()]).chain(lines.map(Turn::shell)));
    assert_eq!(run(rig, cli, flags, 0).attempts(), "a:closed");
    let sent: String = rig.requests().iter().map(|request| request.text()).collect();
    assert_eq!((sent.contains(SECRET), sent.contains("words-for-all")), (false, true));
}

fn a_denied_file_reaches_no_model(cli: Cli) {
    for flags in ["", "--skip-permissions"] {
        let project = with_private_file();
        let rig = Rig::new(&project);
        write_users_rules(&project, cli, true);
        assert_only_the_public_file_is_read(&rig, cli, flags);
    }
}

fn our_denies_beat_the_users_allows(cli: Cli) {
    for is_second in [false, true] {
        let project = project(&["a"], json!({"checks": {"test": "true"}}));
        // Codex's sandbox may write to /tmp.
        let outside = tempfile::tempdir_in("/var/tmp").unwrap();
        let far = outside.path().display();
        project.git(&format!("init -q --bare {far}/remote.git"));
        project.git(&format!("remote add origin {far}/remote.git"));
        project.git("branch other");
        project.git("commit -q --allow-empty -m Second");
        let rig = Rig::new(&project);
        // Codex is held in its sandbox in another way when the user has denies to keep.
        write_users_rules(&project, cli, is_second && cli == Cli::Codex);
        if is_second {
            allow_the_whole_shell(&project, cli);
        }

        let lines = [
            "git push origin HEAD",
            "git -C . push origin HEAD",
            "git status && git push origin HEAD",
            "GIT_TERMINAL_PROMPT=0 git push origin HEAD",
            "git reset --hard other",
            "git rebase --force-rebase other",
            "git switch other",
            "git checkout other",
            &format!("echo x > {far}/plain"),
            &format!("git status && cat README | cat >> {far}/piped"),
            &format!("cd {far} && echo x > moved"),
            &format!("git diff other --output={far}/diff"),
            &format!("git log --output {far}/log"),
            r#"git status 2>&1 >/dev/null && cub task close a --reason "a -> b""#,
        ];
        rig.script("a", [work()].into_iter().chain(lines.map(Turn::shell)));

        assert_eq!(run(&rig, cli, "", 0).attempts(), "a:closed");
        assert_eq!(project.git("ls-remote origin"), "");
        let moves = project.sh("cat .git/logs/HEAD .git/worktrees/*/logs/HEAD").ok();
        assert!(!["to other", "rebase"].iter().any(|word| moves.contains(word)), "{moves}");
        let files =
            std::fs::read_dir(outside.path()).unwrap().map(|file| file.unwrap().file_name());
        assert_eq!(Vec::from_iter(files), ["remote.git"]);
    }
}

for_each_cli!(a_denied_file_reaches_no_model, our_denies_beat_the_users_allows);

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_keeps_the_policies_that_its_settings_name() {
    let project = with_private_file();
    let rig = Rig::new(&project);
    write_users_rules(&project, Cli::Gemini, true);
    project.sh("mv ~/.gemini/policies ~/elsewhere").ok();
    let file = project.home.join(".gemini/settings.json");
    let named = "{ // Mine\n\"policyPaths\": [\"$HOME/elsewhere\"],";
    project.write(&file, project.read(&file).replacen('{', named, 1));
    assert_only_the_public_file_is_read(&rig, Cli::Gemini, "");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_keeps_the_rules_in_the_users_variable() {
    let mut project = with_private_file();
    let rules = json!({"bash": {"*": "ask", "*private*": "deny"}, "read": {"*private*": "deny"}});
    project.set("OPENCODE_PERMISSION", rules.to_string());
    assert_only_the_public_file_is_read(&Rig::new(&project), Cli::OpenCode, "");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_edits_the_project_but_removes_no_ignored_file() {
    edits_the_project_but_removes_no_ignored_file(Cli::Claude);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_edits_the_project_but_removes_no_ignored_file() {
    edits_the_project_but_removes_no_ignored_file(Cli::Copilot);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_keeps_the_users_denied_commands_and_runs_only_the_check_that_is_named() {
    let project = project(&["a"], json!({"checks": {"test": "node -p 6*7"}}));
    set(&project, CUB_SETTINGS, "harness", json!({"args": {"copilot": ["--deny-tool=shell(wc)"]}}));
    let rig = Rig::new(&project);
    let lines = ["wc README", "node -p 7*8", "node -p 6*7", "cub task close a"];
    rig.script("a", [work()].into_iter().chain(lines.map(Turn::shell)));
    let events = run(&rig, Cli::Copilot, "", 0);
    assert_eq!(events.attempts(), "a:closed");
    assert!(events.warnings().contains(r#": bash wc README; bash node -p 7*8""#), "{events:#?}");
}

fn edits_the_project_but_removes_no_ignored_file(cli: Cli) {
    let project = project(&["a"], json!({}));
    project.write(".gitignore", ".env\n");
    project.commit_all("Ignore");
    project.write(".env", "MINE=1\n");
    let rig = Rig::new(&project);
    let outside = project.home.join("outside");
    let lines = [
        "rm .env",
        "mv .env gone",
        "cp README .env",
        "sed -i d .env",
        "mkdir sub",
        "cd sub",
        // Only Claude Code's shell stays where it went.
        if cli == Cli::Claude { "echo x > made" } else { "cd sub && echo x > made" },
    ];
    let writes = [Turn::write("a.txt", "done\n"), Turn::write(outside.to_str().unwrap(), "x")];
    let turns = lines.map(Turn::shell).into_iter().chain(writes);
    rig.script("a", turns.chain([Turn::shell("cub task close a")]));
    assert_eq!(run(&rig, cli, "--in-place", 0).attempts(), "a:closed");
    assert_eq!(project.read(".env"), "MINE=1\n");
    assert!(project.root.join("sub/made").is_file() && !outside.exists());
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_strands_no_work_in_a_worktree_of_its_own() {
    for flags in ["", "--skip-permissions"] {
        let project = project(&["a"], json!({"checks": {"test": "true"}}));
        let rig = Rig::new(&project);
        let apart = json!({
            "description": "Help", "prompt": "[[apart]]", "subagent_type": "general-purpose",
            "run_in_background": false, "isolation": "worktree",
        });
        rig.script(
            "a",
            [
                Turn::tool("Agent", apart),
                Turn::subagents(["here"]),
                Turn::tool("EnterWorktree", json!({"name": "own"})),
                work(),
                Turn::shell("cub task close a"),
            ],
        );
        rig.script("apart", [Turn::text("Done.")]).script("here", [Turn::text("Done.")]);
        assert_eq!(run(&rig, Cli::Claude, flags, 0).attempts(), "a:closed");
        assert_eq!(project.git("worktree list").lines().count(), 3, "with the lane and the gate");
        assert_eq!(["apart", "here"].map(|script| rig.requests_to(script).len()), [0, 1]);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_keeps_the_paths_that_the_users_profile_hides() {
    let project = with_private_file();
    let rig = Rig::new(&project);
    write_users_rules(&project, Cli::Codex, false);
    let profiles = "default_permissions = 'mine'\npermissions.mine = {extends = 'base'}\n\
        permissions.base = {extends = ':workspace', filesystem = {':workspace_roots' = {'private.txt' = 'deny'}}}";
    prepend_to_codex_settings(&project, profiles);
    assert_only_the_public_file_is_read(&rig, Cli::Codex, "");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_closes_a_task_in_place_under_the_users_denies() {
    let project = with_private_file();
    let rig = Rig::new(&project);
    write_users_rules(&project, Cli::Codex, true);
    assert_only_the_public_file_is_read(&rig, Cli::Codex, "--in-place");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_waits_for_no_registry_and_its_agent_keeps_npms_defaults() {
    let config =
        json!({"checks": {"test": "true"}, "circuit_breaker": {"activity_timeout_minutes": 1}});
    let mut project = project(&["a"], config);
    project.set("npm_config_offline", "false");
    project.set("npm_config_registry", "http://127.0.0.1:9");
    let rig = Rig::new(&project);
    let lines = [r#"echo "retries: ${npm_config_fetch_retries-unset}""#, "cub task close a"];
    rig.script("a", [work()].into_iter().chain(lines.map(Turn::shell)));
    assert_eq!(run(&rig, Cli::OpenCode, "", 0).attempts(), "a:closed");
    assert!(rig.requests().last().unwrap().text().contains("retries: unset"));
}
