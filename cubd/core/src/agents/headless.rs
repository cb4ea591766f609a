//! One headless session of a harness, from its prompt to its end.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cub_proto::{Failure, Result, env, harnesses};

use super::session::Session;
use super::{Activity, Fault, Installed, Permissions};
use crate::base::process::{self, Leftovers, Variables};
use crate::model::cost::{Prices, Spend, Usd};
use crate::model::quota::Window;

#[derive(Debug, Clone, Default)]
pub struct Job {
    pub prompt: String,
    /// Where the agent works.
    pub folder: PathBuf,
    /// The store that the agent's `cub` commands use.
    pub store: Option<cub_proto::Store>,
    pub model: Option<String>,
    pub permissions: Permissions,
    pub extra_args: Vec<String>,
    pub environment: Variables,
    /// For a harness that can stop itself at a cost.
    pub max_cost: Option<Usd>,
    pub time_limit: Option<Duration>,
    pub silence_limit: Option<Duration>,
    /// The file that its raw output is added to.
    pub log: Option<PathBuf>,
}

impl Job {
    pub(super) fn model_args(&self) -> impl Iterator<Item = &str> {
        self.model.iter().flat_map(|model| ["--model", model])
    }
}

/// Given to the caller at least every tick.
pub struct Progress {
    /// New since the last time.
    pub activity: Vec<Activity>,
    pub spend: Spend,
    /// Empty unless the harness reports it.
    pub quota: Vec<Window>,
    /// The agent has said its last word, so stopping it would save nothing.
    pub finished: bool,
}

/// Why the circuit breaker ended a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trip {
    Silence,
    TimeLimit,
    Flood,
}

impl std::fmt::Display for Trip {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Silence => "the agent was silent for too long",
            Self::TimeLimit => "the agent ran out of time",
            Self::Flood => "the agent flooded its output",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// It exited 0 and reported no error, which says nothing about the work.
    Finished,
    Failed(Fault),
    Tripped(Trip),
    /// The caller stopped it.
    Cancelled,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub ending: Ending,
    pub spend: Spend,
    /// Empty when neither the job nor the harness named one.
    pub model: String,
    pub session_id: String,
    /// The agent's last message.
    pub text: String,
    /// The tool calls that the harness refused.
    pub denied: Vec<String>,
}

impl Installed {
    /// Runs a session, and ends every process that it started. `watch` breaks to stop it.
    /// cub's hooks are silent in it, so recording the spend is up to the caller.
    pub fn run(
        &self,
        job: &Job,
        prices: &Prices,
        watch: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Outcome> {
        if let Some(model) = job.model.as_ref().filter(|model| model.starts_with('-')) {
            return Err(Failure::invalid(format!("{model:?} is not the name of a model")));
        }
        let mut session = Session::new(self.harness, job)?;
        let mut command = self.command(job);
        session.driver.prepare(job, &mut command)?;

        let mut cut_short = None;
        let input = if session.driver.reads_stdin() { job.prompt.as_bytes() } else { b"" };
        let status = process::supervise(command, input, Leftovers::End, &mut |seen| {
            session.take(seen);
            let cancelled = watch(session.progress(prices)).is_break();
            if cut_short.is_none() {
                cut_short =
                    cancelled.then_some(Ending::Cancelled).or_else(|| session.must_end(job));
            }
            if cut_short.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        session.finish();
        let _ = watch(Progress { finished: true, ..session.progress(prices) });
        let reading = &mut session.reading;
        let has_begun = !reading.tokens.is_empty() && !reading.session_id.is_empty();
        // Asking takes seconds, which someone who stops a run should not wait for.
        if has_begun && reading.model.is_empty() && !matches!(cut_short, Some(Ending::Cancelled)) {
            let asked = session.driver.ask_model(self.command(job), &reading.session_id);
            reading.model = asked.unwrap_or_default();
        }

        let ending = cut_short.unwrap_or_else(|| session.ending(status.into()));
        let reading = session.reading;
        Ok(Outcome {
            ending,
            spend: reading.spend(prices),
            model: reading.model,
            session_id: reading.session_id,
            text: reading.last_text,
            denied: reading.denied,
        })
    }

    fn command(&self, job: &Job) -> Command {
        let mut command = Command::new(&self.program);
        // OpenCode believes PWD over its real folder.
        command.current_dir(&job.folder).env("PWD", &job.folder);
        process::set_variables(&mut command, &job.environment);
        let path = job.environment.iter().find(|(name, _)| name == "PATH").map(|it| it.1.clone());
        let path = path.unwrap_or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        command.env("PATH", path_with_cub(path));
        // With these, the new agent would pass for one that cub itself was started from.
        for outer in harnesses::ALL {
            let names = outer.markers.iter().chain(outer.session_ids).chain([&outer.pid]);
            for name in names.filter(|name| !name.is_empty()) {
                command.env_remove(name);
            }
        }
        // A shared daemon that the agent started would be ended along with it.
        command.env(env::RUN_ACTIVE, "1").env(env::DAEMON, "off");
        if let Some(store) = &job.store {
            command.env(env::DIR, store.address());
        }
        command
    }
}

/// `path`, changed only if its `cub` is missing or is not the one beside this program.
fn path_with_cub(path: OsString) -> OsString {
    let Some(ours) = std::env::current_exe().ok().map(|program| program.with_file_name("cub"))
    else {
        return path;
    };
    let found = process::find_program("cub", &path).and_then(|found| found.canonicalize().ok());
    if found.is_some() && found == ours.canonicalize().ok() {
        return path;
    }
    let folders = ours.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&path));
    std::env::join_paths(folders).unwrap_or_else(|_| path.clone())
}
