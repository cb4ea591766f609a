//! Ticks the box that a task came from when it is closed, and clears it when it is reopened.
//!
//! It looks only at what an edit did to statuses, so no way of closing a task can forget it.

use std::path::PathBuf;

use cub_proto::words::some_of;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::Edit;
use crate::base::Ordered;
use crate::base::files::{Draft, read_optional};
use crate::model::formats::matching::Known;
use crate::model::task::origin::Origin;
use crate::model::task::{Field, Task};
use crate::store::boxes::{self, Checklist};

/// A file's new content, which waits for the tasks to be saved.
pub struct Ticked {
    name: String,
    path: PathBuf,
    /// What the file held when its boxes were found.
    read: Vec<u8>,
    draft: Draft,
}

/// A task, where it came from, and whether it is closed now.
type Moved<'a> = (&'a Task, Origin, bool);

pub fn prepare(edit: &mut Edit) -> Vec<Ticked> {
    let before = edit.before.tasks();
    let moved = edit.staged.iter().filter(|_| !edit.leaves_boxes).filter_map(|(id, record)| {
        let (old, record) = (before.get(id)?, record.as_ref()?);
        let origin = Origin::in_record(record).filter(|origin| origin.has_box)?;
        // A new status in the origin is an import's, or that of its undoing. The file has not changed.
        let was = Origin::of(old).filter(|was| was.status == origin.status)?;
        let origin = Origin { steps_done: was.steps_done, ..origin };
        (old.is_closed() != record.is_closed()).then(|| (old, origin, record.is_closed()))
    });
    let by_file = moved.into_group_map_by(|(_, origin, _)| origin.list.clone());
    let mut files = Vec::new();
    for (name, moved) in by_file.into_iter().ordered_by_key(|(name, _)| name.clone()) {
        match prepare_file(edit, &name, &moved) {
            Ok(ticked) => files.extend(ticked),
            Err(why) => edit.warn(left_alone(&name, &moved.iter().collect_vec(), &why.message)),
        }
    }
    files
}

fn prepare_file(edit: &mut Edit, name: &str, moved: &[Moved]) -> Result<Option<Ticked>> {
    let path = boxes::file(edit.project.root(), name).map_err(Failure::invalid)?;
    let bytes = read_optional(&path)?.unwrap_or_default();
    let known = moved.iter().map(|(task, origin, _)| Known::of(task, origin)).collect_vec();
    let list = Checklist::read(&bytes, &known).map_err(Failure::invalid)?;
    let (found, lost): (Vec<_>, Vec<_>) =
        (0..moved.len()).partition(|at| list.is_ticked(*at).is_some());
    let ticked = list.with(&found.iter().map(|&at| (at, moved[at].2)).collect_vec());
    let write = || Draft::write(&path, |file| std::io::Write::write_all(file, &ticked));
    let draft = (ticked != bytes).then(write).transpose()?;
    if !lost.is_empty() {
        let why = "cub cannot tell which line it is by now";
        edit.warn(left_alone(name, &lost.iter().map(|&at| &moved[at]).collect_vec(), why));
    }
    for at in found {
        let (task, origin, _) = &moved[at];
        if let Some(Some(record)) = edit.staged.get_mut(&task.id) {
            record
                .set(Field::CameFrom, Origin { steps_done: list.steps_done(at), ..origin.clone() });
        }
    }
    Ok(draft.map(|draft| Ticked { name: name.to_owned(), path, read: bytes, draft }))
}

fn left_alone(name: &str, tasks: &[&Moved], why: &str) -> String {
    let ids = some_of(tasks.iter().map(|(task, ..)| &task.id), 5, tasks.len());
    format!("left the box of {ids} in {name} as it is: {why}. Change it by hand")
}

impl Ticked {
    /// Returns a warning if the file could not be written.
    pub fn publish(self) -> Option<String> {
        let why = match read_optional(&self.path) {
            Ok(Some(now)) if now == self.read => self.draft.publish().err()?.message,
            _ => "it was edited at the same moment".to_owned(),
        };
        Some(format!("left the boxes in {} as they are: {why}. Change them by hand", self.name))
    }
}
