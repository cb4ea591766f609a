//! Puts an edit into the journal's terms.

use cub_proto::Result;

use super::Edit;
use crate::base::given;
use crate::base::project::WriteLock;
use crate::model::claims::{Claim, Holder};
use crate::model::event::{ChangedLine, Event, Kind};
use crate::model::task::{Record, Tasks};
use crate::services::backlog::Backlog;
use crate::services::{ledger, sessions};
use crate::store::journal::Journal;

/// The edit's claims, closes and so on, each with the session that made it.
pub fn effects(journal: &Journal, edit: &Edit) -> Result<Vec<Event>> {
    let event = |kind: &Kind| {
        let ended = kind.task_id().filter(|_| !matches!(kind, Kind::TaskClaim(_)));
        let ended = ended.and_then(|id| edit.recorded.by_task.get(id));
        let mut event = journal.completed(Event::new("", edit.now, kind.clone()));
        if let Some(given_back) = event.task_move().filter(|task| task.from_outside) {
            let holder = given_back.actor.as_ref().and_then(Holder::session_id);
            event.session_id = holder.unwrap_or_default().to_owned();
        } else if event.task_move().is_some() {
            event.session_id = sessions::session_of(journal, edit.caller, ended)?;
            event.harness = given(&edit.caller.harness);
        }
        Ok(event)
    };
    edit.effects.iter().map(event).collect()
}

/// Records that the task file is about to become `after`. Returns that [`Kind::TaskWrite`].
pub fn announce(journal: &Journal, edit: &Edit, after: &Tasks, effects: &[Event]) -> Result<Event> {
    let before = edit.before.tasks();
    let updated_at = |tasks: &Tasks, id| tasks.get(id).and_then(|task| task.details().updated_at);
    let ids = || edit.staged.keys();
    let telling = ids().find(|id| updated_at(before, id) != updated_at(after, id)).or(ids().next());
    let proof = telling.map(|id| (id.clone(), updated_at(after, id))).unwrap_or_default();
    let write = Kind::TaskWrite { proof, effects: effects.to_vec() };
    let write =
        journal.completed(Event { id: edit.write_id.clone(), ..Event::new("", edit.now, write) });
    let lines = Kind::TaskLines {
        write_id: write.id.clone(),
        actor: Holder::acting_for(edit.caller),
        user: Some(edit.caller.user.clone()),
        undoes: edit.undoes.clone(),
        lines: edit.changed_lines(),
    };
    journal.append([write.clone(), write.with_kind(lines)])?;
    Ok(write)
}

impl Edit<'_> {
    pub(super) fn changed_lines(&self) -> Vec<ChangedLine> {
        let line = |(id, record): (&String, &Option<Record>)| {
            let task = self.before.tasks().get(id);
            let is_borne = |claim: &&Claim| task.is_some_and(|it| claim.is_borne_by(&it.into()));
            ChangedLine {
                task_id: id.clone(),
                before: task.map(|task| task.record().to_line()),
                after: record.as_ref().map(Record::to_line),
                claim: self.recorded.by_task.get(id).filter(is_borne).cloned(),
            }
        };
        self.staged.iter().map(line).collect()
    }
}

/// The writer before may have been killed between the task file and the ledger.
pub fn finish_last_write(journal: &Journal, lock: &WriteLock, backlog: &Backlog) -> Result<()> {
    let claims = journal.claims()?;
    if let Some(write) = claims.last_writes.get(&journal.worktree)
        && write.saved
        && write.changes_entries
        && let Some(Kind::TaskWrite { effects, .. }) = journal.event(&write.id)?.map(|it| it.kind)
    {
        // That writer was told of a damaged entry, and every report names it.
        let _ = ledger::show_moves(journal.project, lock, backlog, &effects);
    }
    Ok(())
}
