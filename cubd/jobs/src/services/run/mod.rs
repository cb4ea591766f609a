//! The loop that works through ready tasks with an agent, and closes each only on evidence.
//!
//! `machine`, `verdict` and `budget` decide, and do no I/O. `scheduler` and `attempt` act on
//! their decisions, each attempt on a thread of its own. The agent works in a `lane`, and its
//! commits land through the `gate`.

mod again;
mod attempt;
mod attempt_state;
mod backlog;
mod branch;
mod budget;
mod by_person;
pub mod change;
mod failed_branches;
mod gate;
mod heartbeat;
mod history;
mod lane;
mod machine;
mod message;
mod notices;
mod notify;
mod preview;
mod prompt;
mod pull_request;
mod recover;
mod reporter;
mod roster;
mod scheduler;
mod scripts;
mod settings;
mod start;
mod team;
mod verdict;
mod workspace;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cub_proto::Result;
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{RunEpicClosed, Task};
use jiff::Timestamp;

pub use crate::store::runs::{list, stop};
pub use budget::Used;
pub use by_person::{Branch, with_branch};
pub use history::last_output;
pub use lane::{list as list_lanes, remove as remove_lanes};
pub use preview::preview;
pub use recover::journal_old_attempts;
pub use reporter::Sink;
pub use settings::Settings;
pub use start::start;
pub use verdict::{Cause, NotDone};

use crate::base::Project;
use crate::base::files::FileLock;
use crate::base::process::{Finished, TICK, Tag, Variables};
use crate::services::checks::Check;
use crate::store::runs::{RunFolder, Stop};
use backlog::Tasks;
use gate::RedCheck;
use lane::Borrowed;
use reporter::Reporter;
use workspace::Checkout;

/// What all of a run's attempts share.
struct Run<'a> {
    project: &'a Project,
    settings: &'a Settings,
    checkout: &'a Checkout,
    folder: RunFolder,
    /// Keeps the run and its claims alive. A dead run that is being recovered has none.
    life: Mutex<Option<FileLock>>,
    tasks: Tasks<'a>,
    reporter: Reporter<'a>,
    /// The branch that verified work is added to.
    branch: String,
    borrowed: Borrowed,
    /// Its place in a team.
    member: Option<team::Member<'a>>,
    /// Marks the processes of its agents and checks.
    tag: Tag,
    /// Set when its client has gone, or it was sent a signal.
    aborted: &'a AtomicBool,
    /// Set once no agent can succeed, as after a login error.
    agents_halted: AtomicBool,
    learned: Mutex<Learned>,
}

/// What one attempt finds out for the others.
#[derive(Default)]
struct Learned {
    /// Empty once a task has landed.
    red_checks: Vec<RedCheck>,
    /// The packages that a control has shown the checks to read.
    seen_by_checks: HashSet<String>,
    /// Sets of files, in each of which the checks read at least one.
    read_by_checks: HashSet<Vec<PathBuf>>,
    /// The tests and the like that landed work has changed.
    changed_judges: BTreeSet<PathBuf>,
    /// Until when each agent is at its limit.
    limits: HashMap<String, Timestamp>,
}

impl Run<'_> {
    fn asked_stop(&self) -> Stop {
        if self.aborted.load(Ordering::Relaxed) { Stop::Now } else { self.folder.asked_stop() }
    }

    fn must_stop_now(&self) -> bool {
        self.asked_stop() == Stop::Now
    }

    fn must_end_agents(&self) -> bool {
        self.agents_halted.load(Ordering::Relaxed) || self.must_stop_now()
    }

    /// Waits for the right to change the checkout, which every run in it shares. `None` if the
    /// run must stop first.
    fn take_turn(&self, task_id: &str) -> Result<Option<FileLock>> {
        let (path, start) =
            (self.project.store().create_local()?.join("checkout.lock"), Instant::now());
        let mut is_told = false;
        loop {
            let lock = FileLock::within(&path, TICK)?;
            if lock.is_some() || self.must_stop_now() {
                return Ok(lock);
            }
            if !is_told && start.elapsed() > Duration::from_secs(1) {
                self.reporter.step(task_id, "waiting for the gate");
                is_told = true;
            }
        }
    }

    /// Where the run's branch is now.
    fn tip(&self) -> Result<String> {
        self.checkout.git.ask("rev-parse --verify", &[&format!("refs/heads/{}", self.branch)])
    }

    /// Runs a check or `setup` as one of the run's processes.
    fn execute(&self, check: &Check, folder: &Path, mut variables: Variables) -> Result<Finished> {
        variables.push((self.tag.variable(), Some("1".into())));
        check.run(folder, &variables, &|| self.must_stop_now())
    }

    fn report_closed_epics(&self, epics: &[Task]) {
        for Task { id, title, .. } in epics {
            let detail = Detail::EpicClosed(RunEpicClosed { title: title.clone() });
            self.reporter.emit(id, format!("Closed the epic {id}: {title}"), [], detail);
        }
    }

    /// Commits the tasks and the ledger, and says whether it could. The caller has its turn in
    /// the checkout.
    fn commit_records(&self, what: &str) -> bool {
        let message = self.settings.messages.for_records(what, &self.folder.id);
        let committed = self.checkout.commit_records(&self.branch, &message);
        if let Err(failure) = &committed {
            self.reporter.warn(
                "",
                format!("the tasks and the ledger are saved, but not committed: {failure}"),
                failure.hints.clone(),
            );
        }
        committed.is_ok()
    }
}
