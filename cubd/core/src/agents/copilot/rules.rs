//! Copilot CLI's permission rules. They name a program, or a subcommand of git, and it runs what it
//! takes for harmless unasked, `git tag` included. So ours only open the way, and the guard judges.

use std::process::Command;

use cub_proto::{Failure, Result, env};
use itertools::Itertools;
use serde_json::json;
use tempfile::TempDir;

use crate::agents::guard::Rules;
use crate::agents::{Job, Permissions};
use crate::base::files::write_atomic;

const ALLOW_ALL: &str = "COPILOT_ALLOW_ALL";

/// The folder that it gives must exist for as long as the session.
pub fn apply(job: &Job, command: &mut Command) -> Result<Option<TempDir>> {
    let Permissions::Allow(allowed) = &job.permissions else {
        command.arg("--allow-all");
        return Ok(None);
    };
    // That value also trusts the project's hooks, which may hold the user's denies.
    if env::text(ALLOW_ALL).as_deref() == Some("true") {
        command.env("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "true");
    }
    let write = if allowed.only_reads { "--deny-tool=write" } else { "--allow-tool=write" };
    command.env_remove(ALLOW_ALL).args(["--disallow-temp-dir", write]);
    // Its tool for files makes no folders, and it keeps this command inside the project.
    let prefixes = || allowed.prefixes().chain((!allowed.only_reads).then_some("mkdir"));
    let stems = prefixes().filter_map(stem).unique();
    command.args(stems.map(|stem| format!("--allow-tool=shell({stem}:*)")));

    let rules = json!(Rules {
        allowed: prefixes().map(str::to_owned).collect(),
        forbidden: allowed.forbidden_patterns(),
        readable: job.store.as_ref().map(|store| store.local().join("runs")),
    });
    let (program, rules) = (std::env::current_exe()?, rules.to_string());
    let words = [&program.to_string_lossy(), "--guard", &job.folder.to_string_lossy(), &rules];
    let line = shlex::try_join(words)
        .map_err(|error| Failure::invalid(format!("an allowed command is not text: {error}")))?;
    let guard = json!({"type": "command", "command": line, "timeout": 600});
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "Bash|Read", "hooks": [guard]}]}});

    // A plugin's hooks run in a folder that nobody trusts, and in spite of `disableAllHooks`.
    let plugin = tempfile::Builder::new().prefix("cub-").tempdir()?;
    let manifest = json!({"name": "cub-rules", "hooks": "hooks.json"});
    for (name, content) in [("plugin.json", manifest), ("hooks.json", hooks)] {
        write_atomic(&plugin.path().join(name), content.to_string().as_bytes())?;
    }
    command.arg("--plugin-dir").arg(plugin.path());
    Ok(Some(plugin))
}

/// As much of a command as a rule can name.
fn stem(command: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let mut words = words.iter().skip_while(|word| word.contains('='));
    let stem = match (words.next()?, words.next()) {
        (git, Some(word)) if git == "git" && !word.starts_with('-') => format!("git {word}"),
        (program, _) => program.clone(),
    };
    // These would end the rule, or start another.
    Some(stem).filter(|stem| !stem.contains(['(', ')', ',']))
}
