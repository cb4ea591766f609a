//! An index of a large task file, so that a process with no cache reads only the lines that it shows.
//!
//! It is kept in `local/`, and counts only while the file has the stamp that it was made from.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use cub_proto::v1::{TaskStatus, TaskType};
use prost::Message;

use super::file::Piece;
use super::{FILE_NAME, TaskFile};
use crate::base::Project;
use crate::base::files::{Stamp, cached};
use crate::model::graph::Links;
use crate::model::task::{OnDemand, Outline, Task, Tasks};

const FILE: &str = "tasks-index.bin";
/// Some 250 tasks, which take less time to parse than a second file takes to read.
const SMALL_FILE_BYTES: u64 = 200_000;
const NO_PARENT: u32 = u32::MAX;

/// Its lists go by position, unless they say otherwise.
#[derive(Message)]
struct Stored {
    /// Four bytes for each.
    #[prost(bytes = "vec", tag = 1)]
    outlines: Vec<u8>,
    /// Pairs of an offset and a length.
    #[prost(fixed64, repeated, tag = 2)]
    lines: Vec<u64>,
    /// Pairs of an id's hash and its position, in order.
    #[prost(fixed64, repeated, tag = 3)]
    ids: Vec<u64>,
    #[prost(fixed32, repeated, tag = 4)]
    parents: Vec<u32>,
    /// This and the rest are as in [`Links`].
    #[prost(fixed64, repeated, tag = 5)]
    written: Vec<u64>,
    #[prost(uint32, repeated, tag = 6)]
    naming_unknown: Vec<u32>,
    #[prost(string, repeated, tag = 7)]
    unknown: Vec<String>,
}

#[derive(Debug)]
pub struct Index {
    path: PathBuf,
    file: File,
    stamp: Stamp,
    outlines: Vec<Outline>,
    lines: Vec<u64>,
    ids: Vec<u64>,
    read: Vec<OnceLock<Option<Box<Task>>>>,
    read_count: AtomicUsize,
    whole: OnceLock<Tasks>,
    has_failed: AtomicBool,
}

impl Index {
    /// `None` unless there is one of the file as it is now.
    pub fn open(project: &Project) -> Option<(Arc<Self>, Links)> {
        let path = project.path(FILE_NAME);
        let stamp = Stamp::of(&path).ok()?.filter(|stamp| stamp.size > SMALL_FILE_BYTES)?;
        let stored: Stored =
            cached::load(&project.store().local().join(FILE), cached::origin(stamp))?;
        let outline = |&[status, kind, priority, is_plain]: &[u8; 4]| Outline {
            status: TaskStatus::try_from(i32::from(status)).unwrap_or_default(),
            kind: TaskType::try_from(i32::from(kind)).unwrap_or_default(),
            priority,
            is_plain: is_plain == 1,
        };
        let links = Links {
            parents: stored.parents.iter().map(|it| (*it != NO_PARENT).then_some(*it)).collect(),
            written: stored.written.into_iter().map(halves).collect(),
            unknown: stored
                .naming_unknown
                .iter()
                .map(|it| *it as usize)
                .zip(stored.unknown)
                .collect(),
        };
        let index = Self {
            file: File::open(&path).ok()?,
            outlines: stored.outlines.as_chunks().0.iter().map(outline).collect(),
            read: stored.lines.iter().map(|_| OnceLock::new()).collect(),
            lines: stored.lines,
            ids: stored.ids,
            read_count: AtomicUsize::new(0),
            whole: OnceLock::new(),
            has_failed: AtomicBool::new(false),
            path,
            stamp,
        };
        Some((Arc::new(index), links))
    }

    /// A file with any problem gets none, so that each read goes on warning of it.
    pub fn save(project: &Project, file: &TaskFile, stamp: Stamp, links: &Links) {
        if stamp.size <= SMALL_FILE_BYTES || !file.problems.is_empty() || file.unconverted.is_some()
        {
            return;
        }
        let Ok(local) = project.store().create_local() else { return };
        let (tasks, mut offset) = (&file.tasks, 0);
        let (mut lines, mut ids) = (vec![0; tasks.len()], Vec::with_capacity(tasks.len()));
        for piece in &file.pieces {
            let length = piece.bytes().len() as u32;
            if let Piece::Task(task) = piece
                && let Some(position) = tasks.position(&task.id)
            {
                lines[position] = pair((offset, length));
                ids.push(pair((id_hash(&task.id), position as u32)));
            }
            offset += length;
        }
        ids.sort_unstable();
        let bytes = |it: Outline| [it.status as u8, it.kind as u8, it.priority, it.is_plain.into()];
        let stored = Stored {
            outlines: tasks.outlines().flat_map(bytes).collect(),
            lines,
            ids,
            parents: links.parents.iter().map(|parent| parent.unwrap_or(NO_PARENT)).collect(),
            written: links.written.iter().copied().map(pair).collect(),
            naming_unknown: links.unknown.iter().map(|(task, _)| *task as u32).collect(),
            unknown: links.unknown.iter().map(|(_, id)| id.clone()).collect(),
        };
        cached::save(&local.join(FILE), cached::origin(stamp), &stored);
    }

    /// It has no text, so it must never be written. Nor does what is made of it count unless the
    /// index [`Self::is_current`] afterwards, since an editor can change the file under it.
    pub fn task_file(self: &Arc<Self>) -> TaskFile {
        TaskFile::without_text(Tasks::on_demand(Arc::clone(self) as _))
    }

    pub fn is_current(&self) -> bool {
        !self.has_failed.load(Ordering::Relaxed)
            && Stamp::of(&self.path).is_ok_and(|stamp| stamp == Some(self.stamp))
    }

    fn bytes(&self, (offset, length): (u32, u32)) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset.into()).ok().map(|()| bytes)
    }

    fn read(&self, position: usize) -> Option<&Task> {
        let slot = &self.read[position];
        // Past this, it is quicker to parse them all in one go.
        if slot.get().is_none()
            && self.read_count.load(Ordering::Relaxed) > 200 + self.read.len() / 32
        {
            let all = || self.bytes((0, self.stamp.size as u32)).unwrap_or_default();
            let whole = self.whole.get_or_init(|| TaskFile::parse(all().into()).tasks);
            return (position < whole.len()).then(|| &whole[position]);
        }
        let parse = || {
            self.read_count.fetch_add(1, Ordering::Relaxed);
            Task::parse(self.bytes(halves(self.lines[position]))?.into()).ok().map(Box::new)
        };
        slot.get_or_init(parse).as_deref()
    }
}

impl OnDemand for Index {
    fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    fn task(&self, position: usize) -> &Task {
        static GONE: LazyLock<Task> = LazyLock::new(Task::default);
        self.read(position).unwrap_or_else(|| {
            self.has_failed.store(true, Ordering::Relaxed);
            &GONE
        })
    }

    fn position(&self, id: &str) -> Option<usize> {
        let wanted = id_hash(id);
        let from = self.ids.partition_point(|found| *found < pair((wanted, 0)));
        let alike = self.ids[from..].iter().copied().map(halves).take_while(|it| it.0 == wanted);
        alike.map(|(_, position)| position as usize).find(|position| self.task(*position).id == id)
    }
}

fn id_hash(id: &str) -> u32 {
    cached::hash(id) as u32
}

fn pair((high, low): (u32, u32)) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn halves(pair: u64) -> (u32, u32) {
    ((pair >> 32) as u32, pair as u32)
}

#[cfg(test)]
mod tests {
    use cub_proto::Store;

    use super::*;

    #[test]
    fn it_reads_only_what_is_asked_for_and_notices_an_edit_under_it() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::new(Store::at(&folder.path().join(".cub")));
        let line = |number| format!("{{\"id\":\"t{number}\",\"title\":\"{number:>300}\"}}\r\n\n");
        let (path, text) = (project.path(FILE_NAME), String::from_iter((0..1000).map(line)));
        std::fs::create_dir(project.store().path()).unwrap();
        std::fs::write(&path, &text).unwrap();
        let file = TaskFile::parse(text.into());
        Index::save(&project, &file, Stamp::of(&path).unwrap().unwrap(), &Links::of(&file.tasks));

        let (index, _) = Index::open(&project).unwrap();
        let tasks = index.task_file().tasks;
        assert_eq!(
            (tasks.get("t700").unwrap().title.trim(), tasks.position("t1000")),
            ("700", None)
        );
        assert_eq!((index.read_count.load(Ordering::Relaxed), index.is_current()), (1, true));

        std::fs::write(&path, "cut short").unwrap();
        assert_eq!(tasks.iter().count(), 1000);
        assert!(tasks.get("t900").is_none() && !index.is_current());
    }
}
