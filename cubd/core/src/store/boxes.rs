//! The check boxes that tasks came from, in other tools' files.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use itertools::Itertools;

use crate::base::Order;
use crate::model::formats::markdown::is_ticked;
use crate::model::formats::matching::{self, Known};
use crate::model::formats::{self, Document};
use crate::model::task::origin::Origin;
use crate::model::task::{Task, Tasks};

/// The file that a task names. A clone's task could name any, and so could its symlinks.
pub fn file(root: &Path, name: &str) -> Result<PathBuf, &'static str> {
    let path = root.join(name).canonicalize().map_err(|_| "the file is gone")?;
    let inside = root.canonicalize().ok().and_then(|root| path.strip_prefix(root).ok());
    let is_ours = inside.is_some_and(|it| !it.iter().any(|part| part.eq_ignore_ascii_case(".git")));
    if is_ours && path.is_file() { Ok(path) } else { Err("it is not a file of this project") }
}

/// A file with its tasks' boxes found.
pub struct Checklist {
    text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
    /// For each task, unless its place is not sure.
    boxes: Vec<Option<Vec<std::ops::Range<usize>>>>,
    /// For each task, the boxes that are never cleared.
    steps_done: Vec<Vec<usize>>,
}

impl Checklist {
    /// `tasks` all came from this file.
    pub fn read(bytes: &[u8], tasks: &[Known]) -> Result<Self, String> {
        let plain = str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8);
        let (encoding, length) = Encoding::for_bom(bytes).unwrap_or((plain, 0));
        let text = encoding.decode_without_bom_handling(&bytes[length..]).0.into_owned();
        let origin = tasks.first().ok_or("no task came from it")?.origin;
        let reader = formats::reader_named(&origin.format).ok_or("its format is unknown")?;
        let list = reader.read(&Document::new(&origin.list, &text)).map_err(|it| it.to_string())?;
        let boxes = matching::surely(&list.items, tasks).into_iter();
        let boxes = boxes.map(|at| Some(list.items[at?].boxes.clone()).filter(|it| !it.is_empty()));
        let steps_done = tasks.iter().map(|task| task.origin.steps_done.clone()).collect();
        let read = Self {
            boxes: boxes.collect(),
            steps_done,
            text,
            encoding,
            mark: bytes[..length].to_vec(),
        };
        if read.with(&[]) == bytes { Ok(read) } else { Err("its encoding is damaged".to_owned()) }
    }

    /// `None` if the task's box cannot be told for sure.
    pub fn is_ticked(&self, task: usize) -> Option<bool> {
        Some(self.boxes[task].as_ref()?.iter().all(|mark| is_ticked(&self.text[mark.clone()])))
    }

    /// The ticked boxes of a task that has empty ones too.
    pub fn steps_done(&self, task: usize) -> Vec<usize> {
        let marks =
            self.boxes[task].iter().flatten().filter(|_| self.is_ticked(task) == Some(false));
        marks.positions(|mark| is_ticked(&self.text[mark.clone()])).collect()
    }

    /// The file, with each of these tasks ticked or not.
    pub fn with(&self, wanted: &[(usize, bool)]) -> Vec<u8> {
        let mut changes = Vec::new();
        for &(task, tick) in
            wanted.iter().filter(|(task, tick)| self.is_ticked(*task) != Some(*tick))
        {
            let stays = |step: &usize| !tick && self.steps_done[task].binary_search(step).is_ok();
            let marks = self.boxes[task].iter().flatten().zip(0..).filter(|(_, step)| !stays(step));
            let marks = marks
                .map(|(mark, _)| mark)
                .filter(|mark| is_ticked(&self.text[(*mark).clone()]) != tick);
            changes.extend(marks.map(|mark| (mark.start, mark.end, if tick { "x" } else { " " })));
        }
        changes.order();
        changes.dedup_by_key(|(start, ..)| *start);
        let (mut text, mut next) = (String::with_capacity(self.text.len()), 0);
        for (start, end, mark) in changes {
            text.extend([&self.text[next..start], mark]);
            next = end;
        }
        text.push_str(&self.text[next..]);
        let units = text.encode_utf16();
        let mut bytes = self.mark.clone();
        match self.encoding {
            it if it == UTF_16LE => bytes.extend(units.flat_map(u16::to_le_bytes)),
            it if it == UTF_16BE => bytes.extend(units.flat_map(u16::to_be_bytes)),
            other => bytes.extend_from_slice(&other.encode(&text).0),
        }
        bytes
    }
}

/// Whether `new` is `old` with nothing changed but boxes, each to agree with its task.
pub fn has_only_ticks(tasks: &Tasks, name: &str, old: &[u8], new: &[u8]) -> bool {
    let own = from_list(tasks, name);
    let known = Vec::from_iter(own.iter().map(|(task, origin)| Known::of(task, origin)));
    let (Ok(before), Ok(after)) = (Checklist::read(old, &known), Checklist::read(new, &known))
    else {
        return false;
    };
    let states = known.iter().map(|task| task.is_closed).enumerate();
    let agreed =
        Vec::from_iter(states.filter(|(at, closed)| after.is_ticked(*at) == Some(*closed)));
    // git may store other line ends than the checkout has.
    let plain = |bytes: &[u8]| crate::base::decode(bytes).replace('\r', "").replace("[X]", "[x]");
    plain(&before.with(&agreed)) == plain(new)
}

/// The merge of two versions of a checklist, if both have only ticked or cleared boxes. git takes
/// neighbouring lines for a conflict.
pub fn merge_ticks(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let is_box = |text: &[u8], at: usize| {
        matches!(text.get(at.wrapping_sub(1)..at + 2), Some(b"[ ]" | b"[x]" | b"[X]"))
    };
    let mut merged = base.to_vec();
    for side in [ours, theirs] {
        if side.len() != base.len() {
            return None;
        }
        for at in (0..base.len()).filter(|&at| side[at] != base[at]) {
            merged[at] = (is_box(base, at) && is_box(side, at)).then_some(side[at])?;
        }
    }
    Some(merged)
}

/// Whether someone has ticked an open task's box since it was imported.
pub fn is_ticked_by_hand(root: &Path, task: &Task) -> bool {
    let is_ticked = || {
        let origin = Origin::of(task).filter(|origin| origin.has_box && !origin.was_done())?;
        let bytes = fs_err::read(file(root, &origin.list).ok()?).ok()?;
        Checklist::read(&bytes, &[Known::of(task, &origin)]).ok()?.is_ticked(0)
    };
    is_ticked() == Some(true)
}

/// The unclosed tasks whose boxes `new` has ticked, and `old` has not.
pub fn newly_ticked(tasks: &Tasks, name: &str, old: &[u8], new: &[u8]) -> Vec<String> {
    let own = from_list(tasks, name);
    let known = Vec::from_iter(own.iter().map(|(task, origin)| Known::of(task, origin)));
    let [old, new] = [old, new].map(|bytes| Checklist::read(bytes, &known).ok());
    let is_ticked =
        |list: &Option<Checklist>, at| list.as_ref().and_then(|it| it.is_ticked(at)) == Some(true);
    let ticked = (0..own.len()).filter(|&at| is_ticked(&new, at) && !is_ticked(&old, at));
    ticked
        .map(|at| own[at].0)
        .filter(|task| !task.is_closed())
        .map(|task| task.id.clone())
        .collect()
}

fn from_list<'a>(tasks: &'a Tasks, name: &str) -> Vec<(&'a Task, Origin)> {
    let own = tasks.iter().filter_map(|task| Some((task, Origin::of(task)?)));
    own.filter(|(_, origin)| origin.has_box && origin.list == name).collect()
}
