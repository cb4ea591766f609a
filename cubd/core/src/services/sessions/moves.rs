//! Ties claims and closes to sessions.

use cub_proto::Result;
use cub_proto::v1::Caller;

use super::changes::{changed_unseen, uncommitted};
use super::commits::last_commit;
use crate::model::claims::{Claim, Holder};
use crate::model::event::{Event, Kind, TaskMove};
use crate::services::backlog::Backlog;
use crate::store::forensics;
use crate::store::journal::Journal;

pub fn is_in_run(caller: &Caller) -> bool {
    !caller.run_id.is_empty()
        || caller.environment.get(cub_proto::env::RUN_ACTIVE).is_some_and(|value| !value.is_empty())
}

/// The session in whose shell a task is changed, or "" if only the next hook can tell. `ended` is
/// the claim that the change ends.
pub fn session_of(journal: &Journal, caller: &Caller, ended: Option<&Claim>) -> Result<String> {
    let id = match ended.map(|claim| &claim.holder) {
        _ if is_in_run(caller) => return Ok(String::new()),
        _ if !caller.session_id.is_empty() => &caller.session_id,
        // A hook has already found out which of this harness's sessions holds the task.
        Some(Holder::Session { harness, id: Some(id), .. }) if *harness == caller.harness => id,
        _ => return Ok(String::new()),
    };
    // An MCP server outlives `/clear`, and still has the old session's id.
    let last = journal.last_of(id, &["session_start", "turn_start", "session_end"])?;
    let was_cleared =
        last.is_some_and(|it| matches!(it.kind, Kind::SessionEnd { reason } if reason == "clear"));
    Ok(if was_cleared { String::new() } else { id.clone() })
}

/// Records what git shows at a write's claims and closes. It runs git, so no lock may be held.
pub fn after_moves(journal: &Journal, effects: &[Event], after: &Backlog) -> Result<()> {
    let (project, claims) = (journal.project, journal.claims()?);
    let is_agents = |event: &&Event| {
        !event.session_id.is_empty() || claims.unbound.iter().any(|it| it.id == event.id)
    };
    let moves = effects.iter().filter(is_agents).filter_map(|it| Some((it, it.task_move()?)));
    let (mut seen, mut written) = (Vec::new(), None);
    for (event, task) in moves {
        let (history, uncommitted) = match &written {
            Some(known) => known,
            None => {
                let history = journal.history(&event.session_id)?;
                let uncommitted = uncommitted(project, &history);
                &*written.insert((history, uncommitted))
            }
        };
        let is_own_close = matches!(event.kind, Kind::TaskClose(_)) && !event.session_id.is_empty();
        let changed = match task.claimed_at {
            Some(since) if is_own_close && was_alone(journal, effects, after)? => {
                changed_unseen(project, history, since)
            }
            _ => Vec::new(),
        };
        let is_release = matches!(event.kind, Kind::TaskRelease(_));
        let uncommitted = if is_release { Vec::new() } else { uncommitted.clone() };
        let files = TaskMove { uncommitted, changed, ..TaskMove::of(&task.task_id) };
        let last_commit = last_commit(project, event.timestamp);
        seen.push(Event { last_commit, ..event.with_kind(Kind::FilesChanged(files)) });
    }
    forensics::append(project, effects);
    journal.append(seen).map(drop)
}

/// Whether the write's task was the only one under way in this worktree, with no other session
/// at work. Then whatever changed here was for that task.
pub fn was_alone(journal: &Journal, effects: &[Event], after: &Backlog) -> Result<bool> {
    let [only] = effects else { return Ok(false) };
    Ok(journal.claims()?.others_in(&journal.worktree, &only.session_id).next().is_none()
        && after.claimed().all(|(_, claim)| claim.abandoned || claim.elsewhere.is_some()))
}
