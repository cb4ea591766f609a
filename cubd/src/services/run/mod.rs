//! The loop that works through ready tasks with an agent, and closes each only on evidence.
//!
//! `machine`, `verdict` and `budget` decide, and do no I/O. `scheduler` and `attempt` act on
//! their decisions, each attempt on a thread of its own.

mod again;
mod attempt;
mod attempt_state;
mod backlog;
mod branch;
mod budget;
mod history;
mod machine;
mod message;
mod notices;
mod preview;
mod prompt;
mod recover;
mod reporter;
mod scheduler;
mod scripts;
mod settings;
mod start;
mod verdict;
mod workspace;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use cub_proto::{Result, disk};

use crate::store::runs::RunFolder;
pub use crate::store::runs::{list, stop};
pub use preview::preview;
pub use start::start;

use crate::base::Project;
use crate::base::files::FileLock;
use crate::base::locked;
use crate::base::process::{TICK, Tag};
use crate::store::runs::Stop;
use backlog::Tasks;
use reporter::Reporter;
pub use settings::Settings;
use workspace::Checkout;

/// Long enough for whoever waits for a lock to see that it is free.
const LOCK_HANDOVER: Duration = Duration::from_millis(50);

/// The head of the checkout's queue, which the tasks of one run that wait together share.
struct QueuePlace {
    _lock: FileLock,
    /// Set once one task has had its turn. No more join then, or a busy run would starve another.
    is_served: AtomicBool,
}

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
    in_worktrees: bool,
    /// Another run's agents work in the checkout itself.
    shares_checkout: bool,
    /// Its place at the head of the checkout's queue, while any of its tasks waits there.
    queue: Mutex<Weak<QueuePlace>>,
    /// Marks the processes of its agents and checks.
    tag: Tag,
    /// Set when its client has gone, or it was sent a signal.
    aborted: &'a AtomicBool,
    /// Set once no agent can succeed, as after a login error.
    agents_halted: AtomicBool,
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
        let (local, start) = (self.project.store().create_local()?, Instant::now());
        let mut told = task_id.is_empty();
        let mut wait_for = |name: &str| -> Result<_> {
            loop {
                let lock = FileLock::within(&local.join(name), TICK)?;
                if lock.is_some() || self.must_stop_now() {
                    return Ok(lock);
                }
                if !told && start.elapsed() > Duration::from_secs(1) {
                    self.reporter.step(task_id, "waiting for its turn in the checkout");
                    told = true;
                }
            }
        };
        // Without the queue, a run that lets go and asks again at once would always win.
        // Its tasks share one place, or each would wait out another attempt of the other run.
        let mut queue = locked(&self.queue);
        let place = match queue.upgrade().filter(|place| !place.is_served.load(Ordering::SeqCst)) {
            Some(place) => place,
            None => {
                // The other run goes first, if it has waited behind the tasks before this one.
                let mut is_behind_own = self.shares_checkout;
                while is_behind_own {
                    is_behind_own = queue.strong_count() > 0;
                    std::thread::sleep(LOCK_HANDOVER);
                }
                let Some(lock) = wait_for("checkout-queue.lock")? else { return Ok(None) };
                Arc::new(QueuePlace { _lock: lock, is_served: AtomicBool::new(false) })
            }
        };
        *queue = Arc::downgrade(&place);
        drop(queue);
        let turn = wait_for("checkout.lock");
        place.is_served.store(true, Ordering::SeqCst);
        turn
    }

    /// Git cannot add one worktree while it adds or removes another.
    fn lock_worktrees(&self) -> Result<Option<FileLock>> {
        FileLock::within(
            &self.project.store().create_local()?.join("worktrees.lock"),
            Duration::from_secs(600),
        )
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

    /// Shows that the run was alive at this time, and brings back a lock that `git clean` took.
    fn heartbeat(&self) {
        let (mut life, path) = (locked(&self.life), self.folder.lock_file());
        if !life.as_ref().is_some_and(|lock| lock.is_at(&path)) {
            *life = self.folder.lock(self.project).ok();
        }
        let _ = disk::touch(&path);
    }
}
