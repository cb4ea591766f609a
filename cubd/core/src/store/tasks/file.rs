//! The task file as it was read: every byte of it, and the tasks in it.

use std::sync::Arc;

use bytes::Bytes;
use cub_proto::words::count;

use super::encoding::converted;
use super::{Problem, ProblemKind};
use crate::base::side_by_side;
use crate::model::task::{BYTE_ORDER_MARK, Task, Tasks};

const MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];
/// A file that is no task file at all must not fill memory with complaints.
const MAX_PROBLEMS: usize = 1000;
const MAX_WARNINGS: usize = 5;
/// In bytes, which come to some 250 tasks.
const WORTH_A_THREAD: usize = 200_000;

#[derive(Debug, Default)]
pub struct TaskFile {
    pub tasks: Tasks,
    /// The first thousand, and the first conflict marker.
    pub problems: Vec<Problem>,
    problem_count: usize,
    pub(super) pieces: Vec<Piece>,
    /// The text that was parsed, which most lines still point into after any number of edits.
    base: Bytes,
    /// The pieces, joined wherever they are neighbours in `base`.
    spans: Vec<Bytes>,
    /// The bytes on disk, where they had to be converted before they could be split into lines.
    pub(super) unconverted: Option<Bytes>,
}

#[derive(Debug, Clone)]
pub(super) enum Piece {
    Task(Arc<Task>),
    /// A run of lines that are no tasks, or the byte order mark.
    Other(Bytes),
}

impl Piece {
    pub fn bytes(&self) -> &Bytes {
        match self {
            Self::Task(task) => &task.line,
            Self::Other(bytes) => bytes,
        }
    }
}

impl TaskFile {
    /// Never fails: what is no task becomes a problem, and is kept.
    pub fn parse(on_disk: Bytes) -> Self {
        let text = converted(&on_disk).map(Bytes::from);
        let mut file =
            Self { unconverted: text.is_some().then(|| on_disk.clone()), ..Self::default() };
        let bytes = text.unwrap_or(on_disk);
        let mut start = 0;
        if bytes.starts_with(BYTE_ORDER_MARK) {
            // A piece of its own, so that a new first line can follow it.
            start = BYTE_ORDER_MARK.len();
            file.pieces.push(Piece::Other(bytes.slice(..start)));
        }
        let mut other_from = start;
        let mut line_numbers = Vec::new();
        let mut tasks = tasks_in(&bytes.slice(start..)).into_iter().peekable();
        for (line, number) in lines(&bytes[start..]).zip(1..) {
            let end = start + line.len();
            if let Some(task) = tasks.next_if(|task| task.line.as_ptr() == line.as_ptr()) {
                if other_from < start {
                    file.pieces.push(Piece::Other(bytes.slice(other_from..start)));
                }
                other_from = end;
                file.add(task, number, &mut line_numbers);
            } else if let Some(kind) = problem_of(bytes.slice(start..end)) {
                file.report(number, kind);
            }
            start = end;
        }
        if other_from < bytes.len() {
            file.pieces.push(Piece::Other(bytes.slice(other_from..)));
        }
        file.tasks.sort();
        Self { spans: vec![bytes.clone()], base: bytes, ..file }
    }

    pub(super) fn without_text(tasks: Tasks) -> Self {
        Self { tasks, ..Self::default() }
    }

    /// The file after an edit, for pieces that are known to have no problem.
    pub(super) fn edited(&self, pieces: Vec<Piece>, tasks: Tasks) -> Self {
        let spans = joined(&pieces, &self.base);
        Self { tasks, pieces, base: self.base.clone(), spans, ..Self::default() }
    }

    /// The first few problems, in words.
    pub fn warnings(&self) -> Vec<String> {
        let shown = || self.problems.iter().take(MAX_WARNINGS);
        let mut warnings: Vec<String> = shown().map(Problem::to_string).collect();
        if self.problem_count > MAX_WARNINGS {
            let more = count(self.problem_count - MAX_WARNINGS, "more line");
            let mut rest = format!("tasks.jsonl has {more} like those");
            // Each other kind of problem comes with advice of its own.
            if shown().all(|problem| matches!(problem.kind, ProblemKind::NoTask(_))) {
                rest += ". It takes one JSON object a line; `cub import FILE` reads other formats";
            }
            warnings.push(rest);
        }
        warnings
    }

    /// The file's content, in pieces.
    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        self.spans.iter().map(|span| &span[..])
    }

    fn add(&mut self, task: Arc<Task>, number: usize, line_numbers: &mut Vec<usize>) {
        if task.odd_status {
            self.report(number, ProblemKind::UnknownStatus(task.id.clone()));
        }
        if task.odd_priority {
            self.report(number, ProblemKind::UnknownPriority(task.id.clone()));
        }
        self.pieces.push(Piece::Task(Arc::clone(&task)));
        let (index, new) = self.tasks.insert(Arc::clone(&task));
        if new {
            line_numbers.push(number);
            return;
        }
        let (id, mut loser) = (task.id.clone(), number);
        if task.details().updated_at >= self.tasks[index].details().updated_at {
            self.tasks.replace(task);
            std::mem::swap(&mut loser, &mut line_numbers[index]);
        }
        self.report(loser, ProblemKind::Duplicate(id));
    }

    fn report(&mut self, line: usize, kind: ProblemKind) {
        self.problem_count += 1;
        let last_is_marker =
            self.problems.last().is_some_and(|last| last.kind == ProblemKind::ConflictMarker);
        if self.problems.len() < MAX_PROBLEMS
            || (kind == ProblemKind::ConflictMarker && !last_is_marker)
        {
            self.problems.push(Problem { line, kind });
        }
    }
}

/// Each with its line ending.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// The lines that are tasks. Without a daemon this is half of a read, so two threads share it.
fn tasks_in(text: &Bytes) -> Vec<Arc<Task>> {
    let parse = |part: &[u8]| {
        let filled = lines(part).filter(|line| !line.trim_ascii().is_empty());
        Vec::from_iter(
            filled.filter_map(|line| Task::parse(text.slice_ref(line)).ok().map(Arc::new)),
        )
    };
    if text.len() < WORTH_A_THREAD {
        return parse(text);
    }
    let middle = memchr::memrchr(b'\n', &text[..text.len() / 2]).map_or(0, |at| at + 1);
    let (second, mut first) = side_by_side(|| parse(&text[middle..]), || parse(&text[..middle]));
    first.extend(second);
    first
}

fn problem_of(line: Bytes) -> Option<ProblemKind> {
    if line.trim_ascii().is_empty() {
        return None;
    }
    if MARKERS.iter().any(|marker| line.starts_with(marker)) {
        return Some(ProblemKind::ConflictMarker);
    }
    Task::parse(line).err().map(ProblemKind::NoTask)
}

fn joined(pieces: &[Piece], base: &Bytes) -> Vec<Bytes> {
    let mut spans = Vec::new();
    let mut run = 0..0;
    for bytes in pieces.iter().map(Piece::bytes) {
        let offset = bytes.as_ptr().addr().wrapping_sub(base.as_ptr().addr());
        if offset < base.len() && offset == run.end {
            run.end += bytes.len();
            continue;
        }
        spans.push(base.slice(std::mem::take(&mut run)));
        if offset < base.len() {
            run = offset..offset + bytes.len();
        } else {
            spans.push(bytes.clone());
        }
    }
    spans.push(base.slice(run));
    spans.retain(|span| !span.is_empty());
    spans
}
