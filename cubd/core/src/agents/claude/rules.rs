//! Claude Code's permission rules. It merges ours with the user's, and a deny beats any allow.

use std::process::Command;

use cub_proto::Result;
use serde_json::json;

use crate::agents::{Job, Permissions};

/// Work that is committed in a worktree of Claude Code's own would be stranded there.
const OWN_WORKTREES: [&str; 2] = ["EnterWorktree", "Agent(isolation:worktree)"];

/// Claude Code keeps these inside the agent's folder.
const MAKING: [&str; 2] = ["mkdir", "touch"];

pub fn apply(job: &Job, command: &mut Command) -> Result<()> {
    let shell = |pattern: String| format!("Bash({pattern})");
    command.arg("--disallowedTools").args(OWN_WORKTREES);
    let Permissions::Allow(allowed) = &job.permissions else {
        command.arg("--dangerously-skip-permissions");
        return Ok(());
    };
    command.args(allowed.forbidden_patterns().into_iter().map(shell));
    if allowed.only_reads {
        command.args(["Edit", "Write", "NotebookEdit"]);
    }
    // Not `acceptEdits`, which also approves `rm`, `mv`, `cp` and `sed` on files that git ignores.
    command.args(["--permission-mode", "dontAsk", "--allowedTools", "Read"]);
    command.args((!allowed.only_reads).then_some("Edit(/**)"));
    for prefix in allowed.prefixes().chain(MAKING.into_iter().filter(|_| !allowed.only_reads)) {
        command.args([prefix.to_owned(), format!("{prefix} *")].map(shell));
    }
    let guard = json!({
        "type": "command",
        "command": std::env::current_exe()?.to_string_lossy(),
        "args": ["--guard", job.folder.to_string_lossy()],
    });
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "Bash|Monitor", "hooks": [guard]}]}});
    command.args(["--settings", &hooks.to_string()]);
    Ok(())
}
