//! What the Python cub had and this one does not, with what to use instead.

use clap::error::ErrorKind;
use cub_proto::Failure;

const DROPPED: [(&[&str], &str); 15] = [
    (&["monitor"], "Use `cub run status --watch` or `cub dashboard`"),
    (&["sync"], "Tasks travel with your commits, and a merge driver joins them. Use git as usual"),
    (
        &["verify", "verify-task", "review"],
        "Use `cub doctor` for cub's own files, and `cub audit` for the work",
    ),
    (&["workflow"], "Use `cub ledger update ID --stage STAGE`"),
    (&["worktree"], "Use `git worktree`. Claims hold across worktrees"),
    (
        &["merge", "release"],
        "Open a pull request with `cub pr`, then merge and tag with git or `gh`",
    ),
    (&["new", "bootstrap"], "Create the folder, then run `cub init` in it"),
    (
        &["punchlist", "prep", "spec", "interview", "triage"],
        "Use `cub plan run`, or write a plan and use `cub stage`",
    ),
    (
        &["capture", "captures", "organize-captures"],
        "Keep the idea as a task, with `cub task create`",
    ),
    (
        &["retro", "learn", "artifacts", "checkpoints"],
        "Use `cub ledger stats` and `cub ledger show`",
    ),
    (&["explain-task", "close-task"], "Use `cub task show` and `cub task close`"),
    (&["system-upgrade", "uninstall"], "Use `cargo install` and `cargo uninstall cub`"),
    (
        &["--install-completion", "--show-completion"],
        "Use `cub completions bash`, or name your shell",
    ),
    (
        &["sandbox", "map", "workbench", "tools", "toolsmith", "docs", "guardrails"],
        "`cub --help` lists what there is",
    ),
    (
        &["dashboard sync", "dashboard export", "dashboard views", "dashboard init"],
        "`cub dashboard` reads the project's own files, and `cub export` writes the tasks",
    ),
];

/// A better message than clap's, if `error` is about a dropped command.
pub fn explain(error: &clap::Error, words: &[&str]) -> Option<Failure> {
    if !matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument) {
        return None;
    }
    let (name, instead) = DROPPED.iter().find_map(|(names, instead)| {
        let is_typed =
            |name: &&&str| name.split(' ').eq(words.iter().copied().take(name.split(' ').count()));
        Some((names.iter().find(is_typed)?, *instead))
    })?;
    Some(
        Failure::usage(format!("`cub {name}` is a command of the Python cub that was dropped"))
            .hint(instead),
    )
}
