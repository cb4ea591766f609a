//! Applies edits to the task file so that each task is a one-line diff and no line moves.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use itertools::Itertools;

use super::file::Piece;
use super::{MAX_FILE_BYTES, TaskFile};
use crate::model::task::{BYTE_ORDER_MARK, Record, Task, Tasks};

/// The new record for each id, or `None` to delete it.
pub type Staged = IndexMap<String, Option<Record>, foldhash::fast::RandomState>;

impl TaskFile {
    pub fn spliced(&self, staged: &Staged) -> Result<Self> {
        let first_line = self.pieces.iter().map(Piece::bytes).find(|bytes| bytes.ends_with(b"\n"));
        let ending =
            if first_line.is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        // By address: of two lines with one id, the one that does not count is left alone.
        let mut replacements = foldhash::HashMap::<*const Task, Arc<Task>>::default();
        let (mut added, mut deleted) = (Vec::new(), foldhash::HashSet::<&str>::default());
        let mut keeps_order = true;
        let mut clean = self.problems.is_empty();
        for (id, record) in staged {
            let task = record.as_ref().map(|record| task_of(id, record, ending)).transpose()?;
            clean &= task.as_ref().is_none_or(|task| !task.odd_status && !task.odd_priority);
            match (task, self.tasks.get(id)) {
                (Some(task), Some(old)) => {
                    keeps_order &= task.created_at == old.created_at;
                    replacements.insert(old, task);
                }
                (Some(task), None) => added.push(task),
                (None, _) => drop(deleted.insert(id)),
            }
        }
        keeps_order &= added.is_empty() && deleted.is_empty();
        let mut added_after = self.anchor(added);

        let mut pieces = Vec::with_capacity(self.pieces.len() + staged.len());
        let mut rest = &self.pieces[..];
        if let [mark @ Piece::Other(bytes), after @ ..] = rest
            && bytes == BYTE_ORDER_MARK
        {
            pieces.push(mark.clone());
            rest = after;
        }
        append(&mut pieces, added_after.remove(&None).unwrap_or_default(), ending);
        for piece in rest {
            let Piece::Task(task) = piece else {
                pieces.push(piece.clone());
                continue;
            };
            if !deleted.contains(task.id.as_str()) {
                let current = replacements.get(&Arc::as_ptr(task)).unwrap_or(task);
                pieces.push(Piece::Task(Arc::clone(current)));
            }
            if !added_after.is_empty() {
                let added = added_after.remove(&Some(task.id.as_str())).unwrap_or_default();
                append(&mut pieces, added, ending);
            }
        }

        // Replacing is cheaper, since no other id is hashed again.
        let mut tasks =
            if keeps_order { self.tasks.clone() } else { Tasks::with_capacity(pieces.len()) };
        if keeps_order {
            replacements.into_values().for_each(|task| tasks.replace(task));
        } else {
            for piece in &pieces {
                if let Piece::Task(task) = piece {
                    tasks.insert(Arc::clone(task));
                }
            }
            tasks.sort();
        }
        let file = self.edited(pieces, tasks);
        if file.chunks().map(|chunk| chunk.len() as u64).sum::<u64>() > MAX_FILE_BYTES {
            return Err(Failure::invalid("tasks.jsonl would pass its limit of 1 GiB")
                .hint("Delete old closed tasks first"));
        }
        // Problems name their lines, which have shifted.
        Ok(if clean { file } else { Self::parse(Vec::from_iter(file.chunks()).concat().into()) })
    }

    /// Groups new tasks by the id whose [`place`] is just before theirs, or `None` for the top of the
    /// file. That spreads them out whatever order the file is in.
    fn anchor(&self, added: Vec<Arc<Task>>) -> HashMap<Option<&str>, Vec<Arc<Task>>> {
        let added = added.into_iter().map(|task| (place(&task.id), task));
        let added = added.sorted_by_key(|(place, _)| *place).collect_vec();
        let mut nearest: Vec<Option<(u64, &str)>> = vec![None; added.len()];
        for task in self.tasks.iter().take_while(|_| !added.is_empty()) {
            let old = place(&task.id);
            if let Some(slot) = nearest.get_mut(added.partition_point(|(new, _)| *new < old)) {
                *slot = (*slot).max(Some((old, &task.id)));
            }
        }
        let mut added_after: HashMap<_, Vec<_>> = HashMap::new();
        let mut anchor = None;
        for ((_, task), nearest) in added.into_iter().zip(nearest) {
            anchor = nearest.map(|(_, id)| id).or(anchor);
            added_after.entry(anchor).or_default().push(task);
        }
        added_after
    }
}

/// Where an id belongs in the file, the same in every clone. git cannot merge changes to lines that
/// touch, and a plan's next task is the likeliest to change on another branch. Steps of the golden
/// ratio put each number far from the next.
fn place(id: &str) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let (stem, digits) = id.split_at(id.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    let mix =
        |sum: u64, byte: u8| (sum.rotate_left(29) ^ u64::from(byte)).wrapping_mul(GOLDEN_RATIO);
    let number: u64 = digits.parse().unwrap_or_default();
    stem.bytes().fold(0, mix).wrapping_add(number.wrapping_mul(GOLDEN_RATIO))
}

fn append(pieces: &mut Vec<Piece>, tasks: Vec<Arc<Task>>, ending: &str) {
    if let Some(Piece::Task(last)) = pieces.last_mut()
        && !tasks.is_empty()
        && !last.line.ends_with(b"\n")
    {
        Arc::make_mut(last).line = [&last.line[..], ending.as_bytes()].concat().into();
    }
    pieces.extend(tasks.into_iter().map(Piece::Task));
}

fn task_of(id: &str, record: &Record, ending: &str) -> Result<Arc<Task>> {
    let line = (record.to_line() + ending).into_bytes().into_boxed_slice();
    match Task::parse(Bytes::from(line)) {
        Ok(task) if task.id == id => Ok(Arc::new(task)),
        Ok(_) => Err(Failure::invalid(format!("cannot store {id}: an edit may not change an id"))),
        Err(reason) => Err(Failure::invalid(format!("cannot store {id}: {reason}"))
            .hint("A task needs an id and a title. Keep long material in a file, and name that in the task")),
    }
}
