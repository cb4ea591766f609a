//! What the agent asks for, and what becomes of its edits to the task file.

use std::path::{Path, PathBuf};

use cub_proto::v1::TaskStatus;
use cub_proto::words::{clip, some_of};
use cub_proto::{Result, disk};

use super::Attempt;
use crate::base::secrets;
use crate::model::task::Record;
use crate::services::backlog::Backlog;
use crate::services::run::roster::Agent;
use crate::services::run::verdict::{self, Cause, NotDone};
use crate::services::run::workspace::{Workspace, name_some};

const LAST_WORDS_CHARS: usize = 2000;

impl Attempt<'_> {
    /// Runs the agent. Returns its reason for the close, if it ended well and asked for one.
    pub(super) fn run_agent_for_request(
        &mut self,
        agent: &Agent,
        has_relief: bool,
        prompt: String,
        workspace: &Workspace,
    ) -> Result<String, NotDone> {
        let before = self.run.tasks.backlog()?;
        // With the agent in a lane, an edit of the checkout's task file is the user's.
        let is_in_place = workspace.place.worktree.is_none();
        let stashes = workspace.stashes()?;
        // One that was under way is the user's.
        let may_end_bisection = !workspace.is_bisecting()?;
        let session = self.run_agent(agent, has_relief, prompt, workspace);
        self.keep_last_words();
        workspace.remove_stale_locks()?;
        if may_end_bisection && workspace.is_bisecting()? {
            let _ = workspace.quit_bisecting();
        }
        for stash in workspace.stashes()?.iter().filter(|stash| !stashes.contains(stash)) {
            self.stashes.push(format!("the stash {stash:.12}"));
            let message = format!(
                "the agent of {} left changes in a stash, where they are neither checked nor committed",
                self.task.id
            );
            let hint = format!("See them with `git stash show --patch {stash:.12}`");
            self.run.reporter.warn(&self.task.id, message, [hint]);
        }
        if is_in_place {
            self.restore_records(workspace)?;
            self.redo_lost_writes(&before, self.run.tasks.written_since_claim(&self.task.id)?)?;
            self.run.tasks.hold_hand_added(&before, &self.task.id)?;
            self.undo_edits_of_others(&before)?;
        }
        let request = self.run.tasks.request(
            &self.task.id,
            &before,
            workspace
                .edited_task_file(&self.run.branch)?
                .and_then(|file| self.keep_copy(&file))
                .as_deref(),
        )?;
        verdict::of_session(session, request).map_err(|not_done| match not_done.cause {
            Cause::NoCloseRequest => NotDone {
                output: clip(self.last_words.trim(), LAST_WORDS_CHARS).into(),
                ..not_done
            },
            _ => not_done,
        })
    }

    /// For `cub task show`, which does without them if this fails.
    fn keep_last_words(&self) {
        let words = secrets::clean(self.last_words.trim());
        let file = self.run.folder.last_words_file(&self.task.id);
        let _ = disk::write(&file, &*clip(&words, LAST_WORDS_CHARS));
    }

    /// Fails if a person has closed the task, here or in a commit that was merged. That is no
    /// request of the agent's, whose own closes never reach the ledger.
    pub(super) fn require_open_task(&self) -> Result<(), NotDone> {
        let (run, id) = (self.run, &self.task.id);
        let is_closed = self.state.place.as_ref().is_some_and(|place| place.worktree.is_some())
            && run.tasks.get(id).is_ok_and(|task| task.status() == TaskStatus::Closed)
            && run.tasks.is_closed_in_ledger(id);
        if is_closed { Err(NotDone::new(Cause::Stopped, "a person closed it")) } else { Ok(()) }
    }

    /// Brings forward what the agent of a killed run had set back in the checkout.
    pub(super) fn recover_records(&self, workspace: &Workspace) -> Result<()> {
        self.restore_records(workspace)?;
        let mut written = self.run.checkout.tasks_in(&workspace.place.base)?;
        written.extend(self.run.tasks.written_since_claim(&self.task.id)?);
        self.redo_lost_writes(&self.run.tasks.backlog()?, written)
    }

    fn restore_records(&self, workspace: &Workspace) -> Result<()> {
        let restored = workspace.restore_records()?;
        if !restored.is_empty() {
            let message = format!(
                "records that were removed or set back during the attempt were restored: {}",
                name_some(&restored)
            );
            self.run.reporter.warn(&self.task.id, message, []);
        }
        Ok(())
    }

    fn redo_lost_writes(&self, before: &Backlog, written: Vec<Record>) -> Result<()> {
        let redone = self.run.tasks.redo(before, written, &self.task.id)?;
        if !redone.is_empty() {
            let message = format!(
                "the task file was set back during the attempt, so the changes to {} were made again",
                some_of(&redone, 5, redone.len())
            );
            self.run.reporter.warn(&self.task.id, message, []);
        }
        Ok(())
    }

    fn undo_edits_of_others(&self, before: &Backlog) -> Result<()> {
        let undone = self.run.tasks.undo_hand_edits(before, &self.task.id)?;
        if !undone.is_empty() {
            let message = format!(
                "an edit of the task file closed or removed {} during the attempt, and was undone",
                some_of(&undone, 5, undone.len())
            );
            let hint = "If that was you, use `cub task close` or `cub task delete`";
            self.run.reporter.warn(&self.task.id, message, [hint.to_owned()]);
        }
        Ok(())
    }

    /// Copies the task file that the agent edited in its lane, which is never merged.
    fn keep_copy(&self, edited: &Path) -> Option<PathBuf> {
        let copy = self.state.file(&self.run.folder, ".tasks.jsonl");
        disk::write(&copy, fs_err::read(edited).ok()?).ok()?;
        let message = format!(
            "the agent edited its lane's task file; an edit of any task but {} does not count",
            self.task.id
        );
        self.run.reporter.warn(
            &self.task.id,
            message,
            [format!("Its version is in {}", self.run.project.relative(&copy))],
        );
        Some(copy)
    }
}
