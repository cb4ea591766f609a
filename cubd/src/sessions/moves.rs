//! Ties claims and closes to sessions and the ledger.

use cub_proto::Result;
use cub_proto::v1::Caller;

use super::binding::keep_unbound;
use super::changes::{changed_unseen, uncommitted};
use super::commits::last_commit;
use super::event::{Event, Kind, TaskMove};
use super::forensics::Forensics;
use super::{by_hand, live, worktrees};
use crate::Project;
use crate::claims::{self, Claim, Holder};
use crate::ledger::{self, Entry, Finish, Update, waiting};
use crate::project::WriteLock;
use crate::secrets::redact;
use crate::tasks::{ChangeKind, TaskChange, TaskView, TaskWrite};

/// Who made a change.
enum Actor {
    /// A run, or its agent. The run records its own attempts.
    Run,
    Session {
        id: String,
        history: Vec<Event>,
    },
    /// A person, or an agent whose shell does not know its session.
    Unknown,
}

/// Records the write's claims and closes, and folds the waiting figures into the tracked entries.
/// A failure in one step does not keep the others from happening.
pub fn after_task_write(project: &Project, lock: &WriteLock, write: &TaskWrite) -> Result<()> {
    let mut outcome = Ok(());
    for change in &write.changes {
        let actor = Actor::of(project, write, change);
        outcome = outcome.and(tell_sessions(project, write, change, &actor));
        outcome = outcome.and(tell_ledger(project, lock, write, change, &actor));
    }
    outcome = outcome.and(live::catch_up(project));
    if waiting::exists(project) {
        let _figures = live::lock(project)?;
        outcome = outcome.and(ledger::fold_waiting(project, lock, write.backlog, write.now));
    }
    outcome
}

impl Actor {
    fn of(project: &Project, write: &TaskWrite, change: &TaskChange) -> Self {
        let caller = write.caller;
        let holder = match change.kind {
            ChangeKind::Claimed => write
                .backlog
                .get(&change.task.id)
                .and_then(|task| task.held())
                .map(|held| held.claim.holder),
            _ => change.previous_claim.clone().map(|claim| claim.holder),
        };
        let id = match holder {
            _ if is_in_run(caller) => return Self::Run,
            Some(Holder::Run { .. }) => return Self::Run,
            _ if !caller.session_id.is_empty() => caller.session_id.clone(),
            // A hook has already found out which of this harness's sessions holds the task.
            Some(Holder::Session { harness, id: Some(id), .. }) if harness == caller.harness => id,
            _ => return Self::Unknown,
        };
        let forensics = Forensics::of(project, &id);
        worktrees::join(project, &forensics);
        let history = forensics.read().unwrap_or_default();
        // An MCP server outlives `/clear`, and still has the old session's id.
        let last_word = history
            .iter()
            .rfind(|event| event.begins_turn() || matches!(event.kind, Kind::SessionEnd { .. }));
        let was_cleared = last_word.is_some_and(
            |event| matches!(&event.kind, Kind::SessionEnd { reason } if reason == "clear"),
        );
        if was_cleared { Self::Unknown } else { Self::Session { id, history } }
    }
}

pub(super) fn is_in_run(caller: &Caller) -> bool {
    !caller.run_id.is_empty()
        || caller.environment.get(cub_proto::env::RUN_ACTIVE).is_some_and(|value| !value.is_empty())
}

fn tell_sessions(
    project: &Project,
    write: &TaskWrite,
    change: &TaskChange,
    actor: &Actor,
) -> Result<()> {
    let (kind, reason): (fn(TaskMove) -> Kind, &str) = match &change.kind {
        ChangeKind::Claimed => (Kind::TaskClaim, ""),
        ChangeKind::Closed { reason } => (Kind::TaskClose, reason),
        ChangeKind::Released => (Kind::TaskRelease, ""),
        ChangeKind::Reopened => return Ok(()),
    };
    let task = TaskMove {
        task_id: change.task.id.clone(),
        title: change.task.title.clone(),
        epic_id: (write.backlog.get(&change.task.id).as_ref())
            .and_then(TaskView::epic)
            .map(|epic| epic.id.clone()),
        reason: redact(reason, project.root()),
        ..TaskMove::default()
    };
    // It came back since the session's last hook.
    if let Some(Claim { lapsed: true, holder: Holder::Session { id: Some(holder), .. }, .. }) =
        &change.previous_claim
    {
        let back = Kind::ClaimReturn { task_id: task.task_id.clone() };
        Forensics::of(project, holder).append(&[Event::new(holder, write.now, back)])?;
    }
    let is_actor = |holder: &Holder| match (holder, actor) {
        (Holder::Session { id: Some(holder), .. }, Actor::Session { id, .. }) => id == holder,
        _ => false,
    };
    let anothers = change.previous_claim.as_ref().filter(|claim| !is_actor(&claim.holder));
    if let Some(claim) = anothers
        && let Holder::Session { id: Some(holder), .. } = &claim.holder
        && Forensics::of(project, holder).size() > 0
    {
        // A person who closes what a session left vouches for it. Another agent has finished it.
        let is_taken_over =
            change.kind == ChangeKind::Claimed || claim.ended && !write.caller.harness.is_empty();
        let ending = if is_taken_over { Kind::TaskRelease } else { kind };
        let event =
            Event::new(holder, write.now, ending(TaskMove { from_outside: true, ..task.clone() }));
        Forensics::of(project, holder).append(&[event])?;
    }
    let is_close = matches!(change.kind, ChangeKind::Closed { .. });
    let task =
        TaskMove { anothers_since: anothers.filter(|_| is_close).map(|claim| claim.since), ..task };
    let event = |session_id: &str, task| Event {
        harness: Some(write.caller.harness.clone()).filter(|harness| !harness.is_empty()),
        last_commit: last_commit(project, write.now),
        ..Event::new(session_id, write.now, kind(task))
    };
    match actor {
        Actor::Session { id, history } => {
            let held_since = change.previous_claim.as_ref().map(|claim| claim.since);
            let changed = held_since
                .filter(|_| is_close && was_alone(project, write, id))
                .map(|since| changed_unseen(project, history, since));
            let task = TaskMove {
                uncommitted: uncommitted(project, history),
                changed: changed.unwrap_or_default(),
                ..task
            };
            Forensics::of(project, id).append(&[event(id, task)])
        }
        Actor::Unknown if !live::keys(project).is_empty() => keep_unbound(project, event("", task)),
        Actor::Unknown | Actor::Run => Ok(()),
    }
}

fn tell_ledger(
    project: &Project,
    lock: &WriteLock,
    write: &TaskWrite,
    change: &TaskChange,
    actor: &Actor,
) -> Result<()> {
    let by = match actor {
        Actor::Run => "cub-run",
        _ if write.caller.harness.is_empty() => "cli",
        _ => "direct-session",
    };
    match &change.kind {
        ChangeKind::Closed { reason } => {
            // A merge or an editor reopened the task, and no claim has told its entry since. The
            // same close also comes twice: from a run, and after a crash.
            let has_older_close = |entry: Entry| {
                entry.is_finished()
                    && entry.time() < Some(write.now)
                    && entry.approach != redact(reason, project.root())
            };
            if !matches!(actor, Actor::Run)
                && ledger::entry(project, &change.task.id)?.is_some_and(has_older_close)
            {
                ledger::reopen(project, lock, &change.task.id, write.now, by)?;
            }
            let finish = Finish { at: write.now, by: by.to_owned(), reason: reason.clone() };
            let update = Update {
                finish: Some(finish),
                ..Update::about(write.backlog, &change.task.id, write.now)
            };
            let update = if by == "cli" {
                by_hand::with_work(project, write, change, update)
            } else {
                update
            };
            ledger::record(project, lock, update).map(drop)
        }
        // A claim shows that the task was reopened, even if an editor or another tool did that.
        // Neither owes the ledger anything, so a damaged entry is left for the reports to name.
        ChangeKind::Reopened | ChangeKind::Claimed => {
            ledger::reopen(project, lock, &change.task.id, write.now, by).or(Ok(()))
        }
        ChangeKind::Released => Ok(()),
    }
}

/// Whether the write's task was the only one under way in this worktree, with no other session
/// at work. Then whatever changed here was for that task.
pub(super) fn was_alone(project: &Project, write: &TaskWrite, session_id: &str) -> bool {
    let is_over = |(id, claim): (&String, &Claim)| {
        claim.ended || !claim.is_in_force(write.backlog.tasks().get(id), project.store())
    };
    write.changes.len() == 1
        && !live::has_other(project, None, session_id)
        && claims::read(project).is_ok_and(|claims| claims.iter().all(is_over))
}
