//! Lines of the task file that could not be taken at their word.

use std::fmt;

use cub_proto::Failure;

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

impl Problem {
    /// Why a write is refused, if this problem stops writes.
    pub fn refusal(&self) -> Option<Failure> {
        (self.kind == ProblemKind::ConflictMarker).then(|| {
            Failure::conflict(format!(
                "tasks.jsonl has a merge conflict at line {}, so nothing was changed",
                self.line
            ))
            .hint("Run `cub doctor --fix` to merge both sides, or resolve it by hand")
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "tasks.jsonl line {}", self.line)?;
        match &self.kind {
            ProblemKind::NoTask(reason) => {
                write!(formatter, " is no task and is left as it is: {reason}")
            }
            ProblemKind::ConflictMarker => {
                write!(
                    formatter,
                    " is a merge conflict marker; `cub doctor --fix` merges both sides"
                )
            }
            ProblemKind::Duplicate(id) => {
                write!(
                    formatter,
                    " repeats {id}, and the later update counts; `cub doctor --fix` merges the two"
                )
            }
            ProblemKind::UnknownStatus(id) => {
                write!(
                    formatter,
                    ": {id} has an unknown status and counts as on hold; set one with `cub task update {id} -s open`"
                )
            }
            ProblemKind::UnknownPriority(id) => {
                write!(
                    formatter,
                    ": {id} has an unknown priority and counts as P2; set one with `cub task update {id} -p 2`"
                )
            }
        }
    }
}
