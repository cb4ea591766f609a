//! What the Python cub had and this one does not, with what to use instead.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use cub_proto::Failure;

const DROPPED: [(&str, &str); 14] = [
    ("monitor", "Use `cub run status --watch` or `cub dashboard`"),
    ("sync", "Tasks travel with your commits, and a merge driver joins them. Use git as usual"),
    (
        "verify verify-task review",
        "Use `cub doctor` for cub's own files, and `cub audit` for the work",
    ),
    ("workflow", "Use `cub ledger update ID --stage STAGE`"),
    ("worktree", "Use `git worktree`. Claims hold across worktrees"),
    ("merge release", "Open a pull request with `cub pr`, then merge and tag with git or `gh`"),
    ("new bootstrap", "Create the folder, then run `cub init` in it"),
    (
        "punchlist prep spec interview triage",
        "Use `cub plan run`, or write a plan and use `cub stage`",
    ),
    ("capture captures organize-captures", "Keep the idea as a task, with `cub task create`"),
    ("retro learn artifacts checkpoints", "Use `cub ledger stats` and `cub ledger show`"),
    ("explain-task close-task", "Use `cub task show` and `cub task close`"),
    ("system-upgrade uninstall", "Use `cargo install` and `cargo uninstall cub`"),
    ("--install-completion --show-completion", "Use `cub completions bash`, or name your shell"),
    ("sandbox map workbench tools toolsmith docs guardrails", "`cub --help` lists what there is"),
];

/// A better message than clap's, if `error` is about a dropped command.
pub fn explain(error: &clap::Error) -> Option<Failure> {
    let typed = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => None,
    };
    let Some(ContextValue::String(typed)) = typed else {
        return None;
    };
    let first_word = std::env::args_os()
        .skip(1)
        .find(|word| !["--debug", "--json", "--agent"].iter().any(|flag| word == flag))?;
    let (_, instead) = DROPPED
        .iter()
        .find(|(names, _)| first_word == **typed && names.split(' ').any(|name| name == typed))?;
    Some(
        Failure::usage(format!("`cub {typed}` is a command of the Python cub that was dropped"))
            .hint(*instead),
    )
}
