//! Lines of the task file that could not be taken at their word.

use std::fmt;

use cub_proto::{Failure, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// From 1.
    pub line: usize,
    pub kind: ProblemKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProblemKind {
    /// With the reason.
    NoTask(String),
    ConflictMarker,
    /// Another line has this id and counts instead.
    Duplicate(String),
    UnknownStatus(String),
    UnknownPriority(String),
}

impl super::TaskFile {
    /// Of all problems, only a conflict marker stops writes.
    pub fn require_no_conflict(&self) -> Result<()> {
        let marker = self.problems.iter().find(|it| it.kind == ProblemKind::ConflictMarker);
        let Some(Problem { line, .. }) = marker else { return Ok(()) };
        let why =
            format!("tasks.jsonl has a merge conflict at line {line}, so nothing was changed");
        Err(Failure::conflict(why)
            .hint("Run `cub doctor --fix` to merge both sides, or resolve it by hand"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match &self.kind {
            ProblemKind::NoTask(reason) => &format!(" is no task and is left as it is: {reason}"),
            ProblemKind::ConflictMarker => {
                " is a merge conflict marker; `cub doctor --fix` merges both sides"
            }
            ProblemKind::Duplicate(id) => &format!(
                " repeats {id}, and the later update counts; `cub doctor --fix` merges the two"
            ),
            ProblemKind::UnknownStatus(id) => &format!(
                ": {id} has an unknown status and counts as on hold; set one with `cub task update {id} -s open`"
            ),
            ProblemKind::UnknownPriority(id) => &format!(
                ": {id} has an unknown priority and counts as P2; set one with `cub task update {id} -p 2`"
            ),
        };
        write!(formatter, "tasks.jsonl line {}{what}", self.line)
    }
}
