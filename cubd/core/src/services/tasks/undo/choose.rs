//! Finds the write that an undo is about.

use cub_proto::{Failure, Result};

use crate::model::claims::Holder;
use crate::services::history::{Undone, describe};
use crate::services::tasks::Edit;
use crate::store::journal::Write;

const SHORTEST_ID: usize = 4;

/// The caller's writes in this worktree that still stand, newest first. Undos are not among them,
/// so that repeated undos go further back.
fn callers<'a>(edit: &'a Edit) -> impl Iterator<Item = Result<Write>> + 'a {
    let (actor, mut undone) = (Holder::acting_for(edit.caller), Undone::default());
    // The worktrees of a private project have one task file.
    let is_shared = edit.project.store().is_private();
    edit.journal.writes().filter(move |write| {
        let Ok(write) = write else { return true };
        (is_shared || write.place.worktree == edit.worktree)
            && !undone.includes(write)
            && write.undoes.is_none()
            && write.actor == actor
            && write.user.as_ref() == Some(&edit.caller.user)
            && write.lines.iter().any(|line| describe::task(line).is_some())
    })
}

pub fn callers_last(edit: &Edit) -> Result<Write> {
    let Some(write) = callers(edit).next().transpose()? else {
        return Err(Failure::not_found("you have no change to undo in this worktree")
            .hint("`cub log` shows everyone's changes, and `cub undo CHANGE` takes back any one"));
    };
    if let Holder::Session { harness, id: None, .. } = &write.actor {
        let change = describe::write(&write, 0);
        return Err(Failure::conflict(format!(
            "cub cannot tell your changes from those of other {harness} sessions. The last one {}",
            change.summary
        ))
        .hint(format!("If that was you, run `cub undo {}`", change.id)));
    }
    Ok(write)
}

pub fn named(edit: &Edit, typed: &str) -> Result<Write> {
    let is_meant = |write: &Write| typed.len() >= SHORTEST_ID && write.id.starts_with(typed);
    let mut found = edit.journal.writes().filter(|write| write.as_ref().map_or(true, is_meant));
    match (found.next().transpose()?, found.next(), edit.before.resolve(typed)) {
        (Some(write), None, _) => Ok(write),
        (Some(_), Some(_), _) => Err(Failure::usage(format!("{typed} could be several changes"))
            .hint("Type all of it, as `cub log` shows it")),
        (None, _, Ok(task)) => Err(Failure::usage(format!("{typed} is a task, and not a change"))
            .hint(format!("`cub log {}` shows its changes", task.id))),
        (None, _, Err(_)) => Err(Failure::not_found(format!("the journal has no change {typed}"))
            .hint("`cub log` shows the changes. Take back a commit with `git revert`")),
    }
}

/// For a write that this branch does not have.
pub fn made_elsewhere(edit: &Edit, write: &Write) -> Failure {
    let change = describe::write(write, 0);
    let branch = write.place.branch.as_deref().unwrap_or("a detached head");
    let failure = Failure::conflict(format!(
        "change {} ({}) was made on {branch}, and the tasks here do not have it",
        change.id, change.summary
    ))
    .hint(format!("Undo it on {branch}"));
    let here = edit.journal.place();
    let Some(last) = callers(edit).flatten().find(|it| it.place.is_same_branch(&here)) else {
        return failure;
    };
    let last = describe::write(&last, 0);
    failure
        .hint(format!("Your last change on this branch {}: `cub undo {}`", last.summary, last.id))
}

/// Whether the tasks that taking back `write` removes were first removed by a delete. Those that an
/// import or a plan made must be free to come again.
pub fn began_as_a_delete(edit: &Edit, write: &Write) -> Result<bool> {
    let (mut earlier, mut is_undo) = (write.undoes.clone(), false);
    let mut writes = edit.journal.writes();
    while let Some(id) = &earlier
        && let Some(write) = writes.next().transpose()?
    {
        if write.id == *id {
            (earlier, is_undo) = (write.undoes, !is_undo);
        }
    }
    Ok(is_undo)
}
