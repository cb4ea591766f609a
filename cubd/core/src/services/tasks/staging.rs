//! Collects the changes of one write.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use cub_proto::v1::{Caller, TaskStatus};
use cub_proto::{Failure, Result};
use jiff::{SignedDuration, Timestamp};

use crate::base::{Project, given, machine, secrets};
use crate::model::claims::{Claim, Claims, CurrentClaim, Holder};
use crate::model::event::{Kind, TaskMove};
use crate::model::task::{Field, Record, Task, last_note};
use crate::services::backlog::{Backlog, ids};
use crate::services::sessions;
use crate::store::journal::Journal;
use crate::store::tasks::{Staged, deleted};

/// Exists only while the store is locked and freshly read, so no edit starts from stale tasks.
/// Its methods take whole ids, and leave it to the caller to decide whether a step is allowed.
pub struct Edit<'a> {
    /// The tasks as they were before this edit.
    pub before: &'a Backlog,
    pub caller: &'a Caller,
    pub now: Timestamp,
    /// The journal's claims, which a task file need not bear.
    pub(super) recorded: Arc<Claims>,
    pub(super) worktree: &'a str,
    pub(super) project: &'a Project,
    pub(super) staged: Staged,
    /// What the journal gets once the task file bears the edit.
    pub(super) effects: Vec<Kind>,
    /// The tasks whose claims those have ended.
    pub(super) freed: BTreeSet<String>,
    pub(super) cycles_allowed: bool,
    pub(super) leaves_boxes: bool,
    pub(super) warnings: Vec<String>,
    pub(super) prefix: String,
    pub(super) machine: OnceLock<String>,
    pub(super) deleted: Option<BTreeSet<String>>,
    pub(super) journal: &'a Journal<'a>,
    /// The id that the journal will know it by.
    pub(super) write_id: String,
    /// The write that it takes back.
    pub(super) undoes: Option<String>,
    /// Whether no import or plan may bring back the tasks that it removes.
    pub(super) remembers_deletions: bool,
}

impl Edit<'_> {
    /// The record with the changes so far.
    pub fn record(&self, id: &str) -> Option<Record> {
        self.staged.get(id).cloned().unwrap_or_else(|| Some(self.before.get(id)?.record()))
    }

    pub fn exists(&self, id: &str) -> bool {
        self.staged.get(id).map_or_else(|| self.before.get(id).is_some(), Option::is_some)
    }

    /// Whether this project deleted the task, and does not have it again.
    pub fn is_deleted(&mut self, id: &str) -> Result<bool> {
        if self.deleted.is_none() {
            self.deleted = Some(deleted::ids(self.project)?);
        }
        Ok(!self.exists(id) && self.deleted.as_ref().is_some_and(|deleted| deleted.contains(id)))
    }

    /// An id that no task has or had.
    pub fn new_id(&mut self) -> Result<String> {
        if self.prefix.is_empty() {
            self.prefix = ids::id_prefix(self.project, self.caller, self.before.tasks())?;
        }
        loop {
            let id = ids::random_id(&self.prefix, self.before.tasks().len() + self.staged.len());
            if !self.exists(&id) && !self.is_deleted(&id)? {
                return Ok(id);
            }
        }
    }

    /// Adds a record or replaces the one with its id. Its times stay as they are, and the ledger
    /// hears nothing of it.
    pub fn put(&mut self, mut record: Record) {
        record.normalise();
        self.staged.insert(record.text(Field::Id), Some(record));
    }

    /// Changes a record and stamps it as updated. Returns false if `change` left it as it was.
    pub fn change(&mut self, id: &str, change: impl FnOnce(&mut Record)) -> Result<bool> {
        let mut record =
            self.record(id).ok_or_else(|| Failure::not_found(format!("there is no task {id}")))?;
        record.normalise();
        let unchanged = record.clone();
        change(&mut record);
        // Every reason and note comes this way.
        let notes = record.text(Field::Notes);
        if notes != unchanged.text(Field::Notes) {
            record.set(Field::Notes, self.without_secrets(&notes));
        }
        if record == unchanged {
            return Ok(false);
        }
        // Merges go by this time, so it must advance even if another machine's clock ran ahead.
        let stored = self.before.tasks().get(id).and_then(|task| task.details().updated_at);
        let next =
            stored.and_then(|stored| stored.checked_add(SignedDuration::from_micros(1)).ok());
        record.set_time(Field::UpdatedAt, next.max(Some(self.now)));
        record.normalise();
        self.staged.insert(id.to_owned(), Some(record));
        Ok(true)
    }

    /// Deletes a task, and remembers that it was deleted.
    pub fn remove(&mut self, id: &str) {
        if self.is_releasable(id) {
            self.end_claim(Kind::TaskRelease, TaskMove::of(id));
        }
        self.staged.insert(id.to_owned(), None);
    }

    /// Lets this edit bring in cycles, as a file from outside may.
    pub fn allow_cycles(&mut self) {
        self.cycles_allowed = true;
    }

    /// Keeps this edit from ticking or clearing check boxes, since it follows what they say.
    pub fn leave_boxes(&mut self) {
        self.leaves_boxes = true;
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// `text` as it may be stored. The caller is told once if that differs.
    pub(super) fn without_secrets(&mut self, text: &str) -> String {
        self.cleaned(text, secrets::clean)
    }

    /// The same for a title, a description or a criterion that was typed.
    pub(super) fn without_tokens(&mut self, text: &str) -> String {
        self.cleaned(text, secrets::clean_tokens)
    }

    fn cleaned(&mut self, text: &str, clean: fn(&str) -> Cow<'_, str>) -> String {
        let Cow::Owned(cleaned) = clean(text) else { return text.to_owned() };
        let warning = secrets::warning(text).filter(|it| !self.warnings.contains(it));
        self.warnings.extend(warning);
        cleaned
    }

    /// Gives the task to `holder`, whoever had it. [`Self::check_claimable`] comes first.
    pub fn claim_as(&mut self, id: &str, holder: Holder) -> Result<()> {
        let assignee = match &holder {
            Holder::Run { id } => given(id),
            _ => given(&self.caller.user),
        };
        let now = self.now;
        self.change(id, |record| {
            record.set_status(TaskStatus::InProgress);
            record.set_time(Field::ClaimedAt, Some(now));
            if let Some(assignee) = &assignee {
                record.set(Field::Assignee, assignee);
            }
        })?;
        let claim = TaskMove { actor: Some(holder), assignee, ..self.describe(TaskMove::of(id)) };
        self.effects.push(Kind::TaskClaim(claim));
        Ok(())
    }

    /// Closes the task, whatever its status and whoever holds it.
    pub fn close(&mut self, id: &str, reason: &str) -> Result<()> {
        let reason = &self.without_secrets(reason);
        let now = self.now;
        self.change(id, |record| {
            record.set_status(TaskStatus::Closed);
            record.set_time(Field::ClosedAt, Some(now));
            if !reason.is_empty() {
                record.add_event_note("Closed", now, reason);
            }
        })?;
        let reason = secrets::redact(reason, self.project.root());
        self.end_claim(Kind::TaskClose, TaskMove { reason, ..TaskMove::of(id) });
        Ok(())
    }

    /// Ends any claim and gives the task `status`, which is open or retry, whatever it had.
    pub fn release(&mut self, id: &str, status: TaskStatus) -> Result<()> {
        let was_held = self.is_releasable(id);
        self.change(id, |record| {
            record.set_status(status);
            if was_held {
                record.set(Field::Assignee, ());
            }
            if !record.text(Field::ClosedAt).is_empty() {
                record.set_time(Field::ClosedAt, None);
            }
        })?;
        if was_held {
            self.end_claim(Kind::TaskRelease, TaskMove::of(id));
        }
        Ok(())
    }

    /// Opens a closed task again.
    pub fn reopen(&mut self, id: &str, reason: &str) -> Result<()> {
        let now = self.now;
        self.change(id, |record| {
            record.set_status(TaskStatus::Open);
            record.set_time(Field::ClosedAt, None);
            record.add_event_note("Reopened", now, reason);
        })?;
        self.effects.push(Kind::TaskReopen(self.describe(TaskMove::of(id))));
        Ok(())
    }

    /// Labels the task as on hold, with no end if `until` is empty. It leaves any claim alone.
    pub fn hold(&mut self, id: &str, until: &str, reason: &str) -> Result<()> {
        let now = self.now;
        let colon = if until.is_empty() { "" } else { ":" };
        let label = format!("{}{colon}{until}", Task::HOLD_LABEL);
        self.change(id, |record| {
            // An earlier hold's reason must not pass for this one's.
            let is_new =
                record.list(Field::Labels).iter().all(|it| Task::hold_suffix(it).is_none());
            let outdates = is_new && last_note(&record.text(Field::Notes), "Held").is_some();
            record.remove_from_list(Field::Labels, |other| {
                other != label && Task::hold_suffix(other).is_some()
            });
            record.add_to_list(Field::Labels, [label]);
            if !reason.is_empty() || outdates {
                record.add_event_note("Held", now, reason);
            }
        })?;
        Ok(())
    }

    /// Whether the task is in progress here. So is one whose claim a reset has discarded, as far as
    /// its session's calls go.
    pub(super) fn is_releasable(&self, id: &str) -> bool {
        let is_ours = |claim: &Claim| {
            claim.worktree == self.worktree
                || self.project.store().is_private()
                || claim.holder.session_id() == Some(&self.caller.session_id)
        };
        !self.freed.contains(id)
            && (self.before.get(id).is_some_and(|task| task.status == TaskStatus::InProgress)
                || self.recorded.by_task.get(id).is_some_and(is_ours))
    }

    /// The task's claim, if the journal has one for this worktree that this edit has not ended.
    pub fn claim_here(&self, id: &str) -> Option<&CurrentClaim> {
        let claim = self.before.claims.get(&self.before.tasks().position(id)?)?;
        Some(claim).filter(|claim| claim.elsewhere.is_none() && !self.freed.contains(id))
    }

    /// Ends `holder`'s claim, and leaves the task as it is.
    pub fn let_go(&mut self, id: &str, holder: &Holder) {
        if self.recorded.by_task.get(id).is_some_and(|claim| claim.holder == *holder) {
            self.end_claim(Kind::TaskRelease, TaskMove::of(id));
        }
    }

    /// Work that someone else does in another worktree goes on, whatever becomes of the task here.
    pub(super) fn end_claim(&mut self, kind: fn(TaskMove) -> Kind, moved: TaskMove) {
        let id = moved.task_id.clone();
        let leaves_claim = self.recorded.by_task.get(&id).is_some_and(|claim| {
            claim.worktree != self.worktree
                && self.claim_here(&id).is_none()
                && claim.holder.session_id() != Some(&self.caller.session_id)
        });
        self.effects.push(kind(TaskMove { leaves_claim, ..self.describe(moved) }));
        self.freed.insert(id);
    }

    pub(super) fn describe(&self, moved: TaskMove) -> TaskMove {
        let (id, caller) = (&moved.task_id, self.caller);
        let task = self.before.get(id);
        let is_claimed = task.is_some_and(|task| task.claim().is_some());
        let claim = self.recorded.by_task.get(id).filter(|_| is_claimed);
        TaskMove {
            title: self.record(id).map(|record| record.text(Field::Title)).unwrap_or_default(),
            epic_id: task.and_then(|task| task.epic()).map(|epic| epic.id.clone()),
            is_epic: task.is_some_and(|task| task.is_epic()),
            actor: Some(given(&caller.run_id).map_or(Holder::of(caller), |id| Holder::Run { id })),
            user: caller.user.clone(),
            machine: self
                .machine
                .get_or_init(|| machine::name_in_ledger(self.project, caller))
                .clone(),
            in_run: sessions::is_in_run(caller),
            claimed_at: claim.map(|claim| claim.since),
            ..moved
        }
    }
}
