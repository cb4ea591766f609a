//! The environment variables that cub defines.

use std::path::PathBuf;

/// The store to use, in place of the nearest `.cub`.
pub const DIR: &str = "CUB_DIR";
/// `auto`, `off` or `require`: whether to use the shared daemon.
pub const DAEMON: &str = "CUB_DAEMON";
/// The folder for sockets, lifetime locks and daemon logs.
pub const RUNTIME_DIR: &str = "CUB_RUNTIME_DIR";
/// Seconds without a client after which the shared daemon leaves.
pub const IDLE_SECONDS: &str = "CUB_IDLE_SECONDS";
/// Seconds that git gets to answer a question.
pub const GIT_SECONDS: &str = "CUB_GIT_SECONDS";
/// How much the daemon logs: `error`, `warn`, `info`, `debug` or `trace`.
pub const LOG: &str = "CUB_LOG";
/// The name under which a person claims tasks, in place of the login name.
pub const ACTOR: &str = "CUB_ACTOR";
/// The name under which a team knows this machine, in place of the host's.
pub const MACHINE: &str = "CUB_MACHINE";
/// `1` applies the project's settings without `cub trust`, as in CI.
pub const TRUST: &str = "CUB_TRUST";
/// Set by `cub run` for its agents. It silences the hooks.
pub const RUN_ACTIVE: &str = "CUB_RUN_ACTIVE";
/// Set by `cub run` for its agents: the run's id.
pub const RUN_ID: &str = "CUB_RUN_ID";
/// Set by `cub run` for its agents and scripts: the task at hand.
pub const TASK_ID: &str = "CUB_TASK_ID";
/// Set by `cub run` for a reviewer, whose commands then change no task.
pub const REVIEWING: &str = "CUB_REVIEWING";
/// Days after which doctor calls the price table old.
pub const PRICES_DAYS: &str = "CUB_PRICES_DAYS";
/// An RFC 3339 time at which the daemon's clock stands still, for tests.
pub const NOW: &str = "CUB_NOW";

/// Set when cub is called from a git hook, where they would point git at the wrong place.
pub const GIT_LOCATION: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// The value of a variable, unless it is unset or empty.
pub fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The path in a variable, unless it is unset or empty.
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
