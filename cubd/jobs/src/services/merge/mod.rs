//! Merges cub's tracked files: as git's merge driver, and after a merge that ran without it.

mod history;
mod keyed;
pub mod markers;
mod renumbered;
pub mod repair;
mod routes;
pub mod setup;
mod task;
#[cfg(test)]
mod tests;

use std::path::Path;

use cub_proto::v1::{MergeFileRequest, MergeFileResponse};
use cub_proto::{Failure, Result};

use crate::base::decode;
use crate::base::git::Git;
use crate::model::merge::{Versions, merge_documents};
use crate::store::ledger::merge_entries;
use crate::store::tasks::text_of;
use history::History;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Side {
    Ours,
    Theirs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Tasks,
    /// Lines with an `id`: the deleted tasks, and the ledger's index.
    Records,
    LedgerEntry,
    Json,
    Routes,
}

/// Whether the version of a task that only one side has is one that the other side deleted.
type WasDeleted<'a> = &'a dyn Fn(Side, &str, &str) -> bool;

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let in_by_task = path.parent().is_some_and(|folder| folder.ends_with("by-task"));
        Some(match path.file_name()?.to_str()? {
            "tasks.jsonl" => Self::Tasks,
            "learned-routes.md" => Self::Routes,
            name if name.ends_with(".jsonl") => Self::Records,
            name if name.ends_with(".json") && in_by_task => Self::LedgerEntry,
            name if name.ends_with(".json") => Self::Json,
            _ => return None,
        })
    }

    /// Markers that someone committed are resolved on the way.
    fn merge(
        self,
        texts: Versions<&str>,
        was_deleted: WasDeleted,
        decisions: &mut Vec<String>,
    ) -> Result<String> {
        let mut clean = |text: &str| match markers::split(text)? {
            Some(sides) => self.merge_clean(sides.as_deref(), was_deleted, decisions),
            None => Ok(text.to_owned()),
        };
        let base = texts.base.map(&mut clean).transpose()?.filter(|base| !base.trim().is_empty());
        let texts = Versions { base, ours: clean(texts.ours)?, theirs: clean(texts.theirs)? };
        self.merge_clean(texts.as_deref(), was_deleted, decisions)
    }

    fn merge_clean(
        self,
        texts: Versions<&str>,
        was_deleted: WasDeleted,
        decisions: &mut Vec<String>,
    ) -> Result<String> {
        match self {
            Self::Tasks => Ok(keyed::merge(texts, &task::Tasks, was_deleted, decisions)),
            Self::Records => Ok(keyed::merge(texts, &keyed::Plain, &|_, _, _| false, decisions)),
            Self::Routes => Ok(routes::merge(texts)),
            Self::Json => merge_documents(texts),
            Self::LedgerEntry => {
                let Versions { base, ours, theirs } = texts.map(str::as_bytes);
                Ok(decode(&merge_entries(base, ours, theirs)?).into_owned())
            }
        }
    }
}

/// `git` runs at the top of the worktree, as the driver does.
pub fn merge_file(git: &Git, request: &MergeFileRequest) -> Result<MergeFileResponse> {
    let path = Path::new(&request.path);
    let kind = Kind::of(path).ok_or_else(|| {
        Failure::usage(format!("{} is not one of cub's files", request.path))
            .hint("Take `merge=cub` off it in .gitattributes")
    })?;
    let [base, ours, theirs] =
        [&request.base, &request.ours, &request.theirs].map(|bytes| text_of(bytes));
    if kind == Kind::LedgerEntry && base.is_empty() && renumbered::are_of_two_tasks(&ours, &theirs)
    {
        return Err(Failure::conflict("each side wrote it for a different task")
            .hint("Give each task its own with `cub doctor --fix`, then run `git add .cub`"));
    }
    let history = History::new(git, path, &request.their_commit);
    let mut decisions = Vec::new();
    let texts = Versions { base: Some(&*base), ours: &*ours, theirs: &*theirs };
    // Reading lines by id would drop markers that someone committed.
    let can_search = kind == Kind::Tasks && markers::first(&base).is_none();
    let shared = can_search.then(|| history.shared_base(texts)).flatten();
    let texts = Versions { base: shared.as_deref().or(texts.base), ..texts };
    let merged =
        kind.merge(texts, &|side, id, line| history.was_deleted(side, id, line), &mut decisions)?;
    decisions.extend(history.warning());
    Ok(MergeFileResponse { merged: merged.into_bytes(), decisions })
}
