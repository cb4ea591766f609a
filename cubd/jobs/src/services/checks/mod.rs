//! Runs the project's checks: the commands that must pass before a task counts as done.

mod propose;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use cub_proto::{Failure, Result};
use indexmap::IndexMap;

pub use self::propose::{Proposal, missing_program, propose_checks, propose_setup};
use crate::base::config::Config;
use crate::base::process::{self, Finished, Leftovers, Variables};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub name: String,
    /// A line for `sh -c`.
    pub command: String,
    pub time_limit: Duration,
}

/// The `checks` of the configuration, in its order. One that is null or blank is switched off.
pub fn configured(config: &Config) -> Result<Vec<Check>> {
    from_commands(config, config.get("checks")?)
}

/// The command that installs the project's packages in a lane. It is run as a check is.
pub fn setup(config: &Config) -> Result<Option<Check>> {
    Ok(from_commands(config, [("setup".to_owned(), config.get("setup")?)].into())?.pop())
}

fn from_commands(
    config: &Config,
    commands: IndexMap<String, Option<String>>,
) -> Result<Vec<Check>> {
    let time_limit = minutes(config, "check_timeout_minutes")?.unwrap_or(Duration::MAX);
    let check = |(name, command): (String, Option<String>)| {
        Some(Check {
            name,
            command: command.filter(|command| !command.trim().is_empty())?,
            time_limit,
        })
    };
    Ok(commands.into_iter().filter_map(check).collect())
}

/// A setting in minutes, which may be a fraction. Null and 0 mean no limit.
pub fn minutes(config: &Config, key: &str) -> Result<Option<Duration>> {
    let minutes: Option<f64> = config.get(key)?;
    let limit = Duration::try_from_secs_f64(minutes.unwrap_or(0.0) * 60.0).map_err(|_| {
        Failure::invalid(format!("the setting {key} is not a number of minutes"))
            .hint("Fix it. `cub config` shows where each setting comes from")
    })?;
    Ok(Some(limit).filter(|limit| !limit.is_zero()))
}

impl Check {
    /// Runs the check in `folder` until it ends, its time is up or `cancelled` says so, and ends
    /// whatever it leaves running.
    pub fn run(
        &self,
        folder: &Path,
        variables: &Variables,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Finished> {
        let mut command = Command::new("/bin/sh");
        // One stream keeps the lines in the order in which they were written.
        command.arg("-c").arg(format!("exec 2>&1\n{}", self.command));
        command.current_dir(folder).env("PWD", folder);
        // The proposed `setup` installs into `.venv`, and the proposed checks count on that.
        let (venv, path) = (folder.join(".venv"), std::env::var_os("PATH").unwrap_or_default());
        if venv.join("bin").is_dir() && std::env::var_os("VIRTUAL_ENV").is_none() {
            let folders = [venv.join("bin")].into_iter().chain(std::env::split_paths(&path));
            command.envs(std::env::join_paths(folders).map(|path| ("PATH", path)));
        }
        process::set_variables(&mut command, variables);
        Ok(process::run_limited(command, self.time_limit, Leftovers::End, cancelled)?)
    }
}
