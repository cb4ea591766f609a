//! What a run does to tasks, and what its agent has asked of it.

use std::collections::HashSet;
use std::path::Path;

use cub_proto::v1::{Task, TaskStatus};
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::Tasks;
use crate::base::clock;
use crate::base::files::read_optional;
use crate::model::claims::Holder;
use crate::model::ledger::Update;
use crate::model::task::waiting::{KeptWork, Need, Remark, Waiting};
use crate::model::task::{Field, Record};
use crate::services::backlog::{Backlog, TaskView};
use crate::services::run::verdict::Request;
use crate::services::tasks::{self, Edit, Edited};
use crate::store::journal::Journal;
use crate::store::ledger::tracked_entry;
use crate::store::runs::RunFolder;
use crate::store::tasks::TaskFile;

impl Tasks<'_> {
    fn holder(&self) -> Holder {
        Holder::Run { id: self.caller.run_id.clone() }
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Edit) -> Result<T>) -> Result<Edited<T>> {
        tasks::edit(self.project, &self.caller, clock::now(), change)
    }

    pub fn add_work_to_wait(&self, id: &str, work: KeptWork) -> Result<()> {
        let edited = self.edit(|edit| match edit.before.get(id).and_then(|task| task.waiting()) {
            Some(waiting) => edit.wait(id, Waiting { work: Some(work), ..waiting }),
            None => Ok(()),
        });
        edited.map(drop)
    }

    /// `None` if it can no longer start, as when someone else was quicker.
    pub fn claim(&self, id: &str) -> Result<Option<Task>> {
        let edited = self.edit(|edit| {
            let can_start = edit.before.get(id).is_some_and(|task| self.can_start(&task));
            can_start.then(|| edit.claim_as(id, self.holder())).transpose()
        })?;
        Ok(edited.value.and_then(|()| edited.after.get(id)).map(|task| task.to_wire()))
    }

    /// The ids that this run has claimed.
    pub fn claimed(&self) -> Result<Vec<String>> {
        let claims = Journal::open(self.project)?.claims()?;
        let own = claims.by_task.iter().filter(|(_, claim)| claim.holder == self.holder());
        Ok(own.map(|(id, _)| id.clone()).collect())
    }

    /// The last version of each task that cub has written here since `id` was claimed, which an
    /// agent's `git restore .` would undo.
    pub fn written_since_claim(&self, id: &str) -> Result<Vec<Record>> {
        let lines = Journal::open(self.project)?.lines_since_claim(id)?;
        let records = lines.iter().filter_map(|line| Record::parse(line.after.as_ref()?).ok());
        let latest: IndexMap<_, _> =
            records.map(|record| (record.text(Field::Id), record)).collect();
        Ok(latest.into_values().collect())
    }

    /// What the agent has asked for since `before`. `copy` is a lane's task file, if it edited that.
    pub fn request(&self, id: &str, before: &Backlog, copy: Option<&Path>) -> Result<Request> {
        let backlog = self.backlog()?;
        let task = backlog.get(id).ok_or_else(|| {
            Failure::conflict(format!(
                "{id} is no longer in the task file, which the agent may have damaged"
            ))
            .hint("See what changed with `git log -p -- .cub/tasks.jsonl`")
        })?;
        let copy = copy
            .map(read_optional)
            .transpose()?
            .flatten()
            .map(|bytes| TaskFile::parse(bytes.into()));
        let edited = copy.as_ref().and_then(|file| file.tasks.get(id));
        let question = task.waiting().filter(|it| it.need == Need::Answer).map(|it| it.reason);
        if let Some(question) = question {
            return Ok(Request::Ask(question));
        }
        Ok(
            match task
                .claim()
                .filter(|claim| claim.holder == self.holder())
                .and_then(|claim| claim.close_request)
            {
                _ if task.hold().is_some() => Request::Hold(why_on_hold(&task, before)),
                Some(reason) => Request::Close(reason),
                None if task.is_closed() || edited.is_some_and(|task| task.is_closed()) => {
                    Request::Close(String::new())
                }
                None => answered_since(&task, before).map_or(Request::Nothing, Request::Ask),
            },
        )
    }

    /// Writes again the tasks that are older than they were `before`, and those `written` since
    /// that are older or gone. Returns their ids.
    pub fn redo(
        &self,
        before: &Backlog,
        mut written: Vec<Record>,
        own: &str,
    ) -> Result<Vec<String>> {
        let now = self.backlog()?;
        let ids: HashSet<String> = written.iter().map(|record| record.text(Field::Id)).collect();
        let is_set_back = |was: &TaskView| {
            now.get(&was.id).is_some_and(|task| {
                let is_request = was.id == own && task.is_closed();
                !is_request
                    && !ids.contains(&was.id)
                    && task.details().updated_at < was.details().updated_at
            })
        };
        written.extend(before.all().filter(is_set_back).map(|was| was.record()));
        if written.is_empty() {
            return Ok(Vec::new());
        }
        let edited = self.edit(|edit| {
            edit.allow_cycles();
            let mut redone = Vec::new();
            for record in written {
                let id = record.text(Field::Id);
                let is_lost = match edit.record(&id) {
                    Some(stored) => stored.time(Field::UpdatedAt) < record.time(Field::UpdatedAt),
                    None => !edit.is_deleted(&id)?,
                };
                if is_lost {
                    edit.put(record);
                    // Any `git restore .` undoes the run's own claim, which needs no warning.
                    redone.extend(Some(id).filter(|id| id != own || ids.contains(id)));
                }
            }
            Ok(redone)
        })?;
        Ok(edited.value)
    }

    /// Brings back the tasks that have vanished since `before`, and opens those but `own` that have
    /// been closed, unless a command of cub's did it. Returns their ids.
    pub fn undo_hand_edits(&self, before: &Backlog, own: &str) -> Result<Vec<String>> {
        let is_suspect = |was: &TaskView, now: &Backlog| {
            now.get(&was.id).is_none_or(|task| {
                let is_claimed = task.claim().is_some_and(|claim| claim.is_by_live_run());
                task.is_closed() && !was.is_closed() && task.id != own && !is_claimed
            })
        };
        let now = self.backlog()?;
        if !before.all().any(|was| is_suspect(&was, &now)) {
            return Ok(Vec::new());
        }
        let edited = self.edit(|edit| {
            edit.allow_cycles();
            let (now, mut undone) = (edit.before, Vec::new());
            for was in before.all().filter(|was| is_suspect(was, now)) {
                if edit.is_deleted(&was.id)?
                    || (edit.exists(&was.id) && self.is_closed_in_ledger(&was.id))
                {
                    continue;
                }
                if edit.exists(&was.id) {
                    edit.change(&was.id, |record| {
                        record.set_status(was.status);
                        record.set_time(Field::ClosedAt, None);
                    })?;
                } else {
                    edit.put(was.record());
                }
                undone.push(was.id.clone());
            }
            Ok(undone)
        })?;
        Ok(edited.value)
    }

    /// A task that came into the file since `before`, by no command of cub's, waits as one that
    /// the agent creates does. A private file is out of its way, and other worktrees add to it.
    pub fn hold_hand_added(&self, before: &Backlog, own: &str) -> Result<()> {
        if self.project.store().is_private() {
            return Ok(());
        }
        let (now, lines) = (self.backlog()?, Journal::open(self.project)?.lines_since_claim(own)?);
        let created = lines.into_iter().filter(|line| line.before.is_none());
        let by_cub = HashSet::<String>::from_iter(created.map(|line| line.task_id));
        let new = now.all().filter(|it| before.get(&it.id).is_none() && !by_cub.contains(&it.id));
        let new = Vec::from_iter(new.filter(|it| !it.is_closed() && it.waiting().is_none()));
        if new.is_empty() {
            return Ok(());
        }
        let reason = format!("it was added to the task file while an agent was on {own}");
        let edited = self.edit(|edit| {
            edit.allow_cycles();
            let waiting = Waiting::new(Need::Approval, &reason, clock::now());
            new.iter().try_for_each(|task| edit.wait(&task.id, waiting.clone()))
        });
        edited.map(drop)
    }

    /// Whether the ledger knows of the task's close, as it does of any that cub made.
    pub fn is_closed_in_ledger(&self, id: &str) -> bool {
        tracked_entry(self.project, id)
            .is_ok_and(|entry| entry.is_some_and(|entry| entry.outcome.is_some()))
    }

    /// Closes the task, and each epic above it that has nothing else left. Returns those epics.
    pub fn close(&self, id: &str, reason: &str) -> Result<Vec<Task>> {
        self.close_at(id, reason, clock::now())
    }

    pub fn close_at(&self, id: &str, reason: &str, at: Timestamp) -> Result<Vec<Task>> {
        let edited = tasks::edit(self.project, &self.caller, at, |edit| {
            edit.allow_cycles();
            let Some(task) = edit.before.get(id) else { return Ok(Vec::new()) };
            let is_claimed = |edit: &Edit, id: &str| {
                edit.claim_here(id).is_some_and(|claim| matches!(claim.holder, Holder::Run { .. }))
            };
            if !task.is_closed() || is_claimed(edit, id) {
                edit.close(id, reason)?;
            }
            let (mut below, mut epics) = (task.position, Vec::new());
            for epic in task.ancestors() {
                let is_done = epic.children().all(|child| {
                    child.position == below || (child.is_closed() && !is_claimed(edit, &child.id))
                });
                if !epic.is_epic() || epic.is_closed() || !is_done {
                    break;
                }
                edit.close(&epic.id, "All of its tasks are closed")?;
                epics.push(epic.id.clone());
                below = epic.position;
            }
            Ok(epics)
        })?;
        Ok(edited
            .value
            .iter()
            .filter_map(|id| edited.after.get(id))
            .map(|epic| epic.to_wire())
            .collect())
    }

    /// Ends the run's claim, and leaves the task as it is.
    pub fn let_go(&self, id: &str) -> Result<()> {
        let edited = self.edit(|edit| {
            edit.let_go(id, &self.holder());
            Ok(())
        });
        edited.map(drop)
    }

    /// Opens the task again, whatever the agent made of it, unless someone else has it by now.
    /// With `waiting`, it then waits for a person.
    pub fn release(&self, id: &str, waiting: Option<Waiting>) -> Result<()> {
        let run_id = &self.caller.run_id;
        let is_live = RunFolder::named(self.project, run_id).is_live();
        let edited = self.edit(|edit| {
            let Some(task) = edit.before.get(id) else {
                edit.let_go(id, &self.holder());
                return Ok(());
            };
            let is_ours = match edit.claim_here(id) {
                Some(claim) => claim.holder == self.holder(),
                // The run's lock went with `local/`, or its claim ended when a killed run's agent edited the task.
                None => {
                    is_live
                        || (task.is_closed() && !self.is_closed_in_ledger(id))
                        || (task.status == TaskStatus::InProgress
                            && task.assignee.as_ref() == Some(run_id))
                }
            };
            if is_ours {
                edit.allow_cycles();
                // With the claim gone, the agent's close went through, and is in the ledger.
                if task.is_closed() && self.is_closed_in_ledger(id) {
                    edit.reopen(id, "")?;
                }
                edit.release(id, TaskStatus::Open)?;
                if let Some(name) = &self.assignee {
                    edit.change(id, |record| record.set(Field::Assignee, name))?;
                }
                if let Some(waiting) = waiting {
                    // The next agent reads the notes, and the wait is over by then.
                    if waiting.need == Need::Help {
                        edit.hold(id, "", &waiting.reason)?;
                    }
                    edit.wait(id, waiting)?;
                }
            }
            Ok(())
        });
        edited.map(drop)
    }

    /// An update for the task's ledger entry, with only its own fields so far.
    pub fn ledger_update(&self, task: &Task) -> Update {
        match self.backlog() {
            Ok(backlog) if backlog.get(&task.id).is_some() => {
                Update::about(&backlog, &task.id, clock::now())
            }
            _ => Update { id: task.id.clone(), title: task.title.clone(), ..Update::default() },
        }
    }
}

/// A question that a person answered before its agent had even ended.
fn answered_since(task: &TaskView, before: &Backlog) -> Option<String> {
    let last = |task: &TaskView| task.record().feedback().pop();
    let earlier = before.get(&task.id).and_then(|was| last(&was));
    match last(task).filter(|it| Some(it) != earlier.as_ref())?.remark {
        Remark::Answer { question, .. } => Some(question),
        Remark::Rejection { .. } => None,
    }
}

fn why_on_hold(task: &TaskView, before: &Backlog) -> String {
    let Some(source) = task.hold_source() else { return task.hold().unwrap_or_default() };
    let old_notes = before.get(&source.id).map(|was| was.details().notes).unwrap_or_default();
    let reason = reason_to_hold(&old_notes, &source.details().notes);
    if source.id == task.id {
        return reason;
    }
    let colon = if reason.is_empty() { "" } else { ": " };
    format!("{} above it was put on hold{colon}{reason}", source.id)
}

/// The reason of the last hold among the notes that were added.
fn reason_to_hold(notes_before: &str, notes: &str) -> String {
    let added = notes.strip_prefix(notes_before).unwrap_or(notes);
    let reason = added.rsplit_once("[Held: ").and_then(|(_, note)| note.split_once("] "));
    reason.and_then(|(_, reason)| reason.lines().next()).unwrap_or_default().to_owned()
}
