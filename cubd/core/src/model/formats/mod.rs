//! Reads the task lists of other tools. Each format has one exact reader, and none guesses.

mod backlog_md;
mod checklists;
pub mod github;
pub mod markdown;
pub mod matching;
mod outline;
mod task_master;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;

use cub_proto::v1::{BacklogFormat, TaskStatus, TaskType};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use super::task::{Comment, Field, Task, priority};
use markdown::Line;

/// Begins a criterion that was ticked, in a task that is not done.
pub const MET: &str = "(done) ";

pub trait Reader: Sync {
    fn format(&self) -> BacklogFormat;
    /// Whether the document's place or its content shows that it has this format.
    fn claims(&self, document: &Document) -> bool;
    fn read(&self, document: &Document) -> Result<List, Problem>;
}

/// The first that claims a document reads it.
const READERS: [&dyn Reader; 8] = [
    &task_master::TaskMaster,
    &github::SavedIssues,
    &backlog_md::BacklogMd,
    &checklists::SpecKit,
    &checklists::OpenSpec,
    &checklists::Kiro,
    &checklists::Steps,
    &checklists::Todo,
];

pub fn reader_for(document: &Document) -> Option<&'static dyn Reader> {
    READERS.into_iter().find(|reader| reader.claims(document))
}

/// For a file that a person asks to import, any check boxes will do.
pub fn reader_for_import(document: &Document) -> Option<&'static dyn Reader> {
    let any = || checklists::is_checklist(document).then_some(&checklists::Todo as &dyn Reader);
    reader_for(document).or_else(any)
}

pub fn reader_named(format: &str) -> Option<&'static dyn Reader> {
    READERS.into_iter().find(|reader| reader.format().name() == format)
}

pub struct Document<'a> {
    /// With `/` between its parts. It need not exist.
    path: &'a str,
    text: &'a str,
    /// None if the text is a JSON document.
    lines: Vec<Line<'a>>,
    json: Value,
    /// Why no reader could trust the lines.
    fault: Option<Problem>,
}

impl<'a> Document<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        // A checklist can begin with a box.
        let is_json = regex::regex!(r"^\s*(?:\{|\[\s*(?:[{\[\x22]|\]\s*$))").is_match(text);
        // Most JSON is a backlog of cub or beads, which can be large and has a reader of its own.
        let is_wanted = is_json && ["\"tasks\"", "\"number\""].iter().any(|key| text.contains(key));
        let json = is_wanted.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_default();
        let is_markdown = !is_json || path.to_lowercase().ends_with(".md");
        let (lines, fault) = if is_markdown { markdown::lines(text) } else { Default::default() };
        Self { path, text, lines, json, fault }
    }

    fn folders(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder).split('/')
    }

    fn is_in(&self, folder: &str) -> bool {
        self.folders().any(|part| part == folder)
    }

    /// The file's name in lower case, without its ending.
    fn stem(&self) -> String {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase()
    }

    /// What people call it: a file with a usual name goes by its folder.
    fn name(&self) -> String {
        let stem = self.stem();
        let is_usual = ["tasks", "plan", "itemized-plan"].contains(&&*stem);
        let folder = self.folders().next_back().filter(|folder| is_usual && !folder.is_empty());
        folder.map_or(stem, str::to_owned)
    }
}

#[derive(Debug, Default)]
pub struct List {
    /// A parent comes before its children, unless they name it by its key.
    pub items: Vec<Item>,
    /// What was not understood.
    pub doubts: Vec<Problem>,
    /// What the tool calls it, if several files or none make it up.
    pub name: Option<String>,
    /// For the label of a plan.
    pub plan: Option<String>,
    /// The file beside it that says what its tasks are for.
    pub spec: Option<&'static str>,
    /// The tool never gives a task another key, so a new title means nothing.
    pub has_fixed_keys: bool,
    /// It may leave out tasks that the tool still has.
    pub is_partial: bool,
}

#[derive(Debug, Default, Clone)]
pub struct Item {
    /// 0 where the format has no lines.
    pub line: usize,
    /// What the tool calls it, such as `T014` or `2.1`. It may be empty.
    pub key: String,
    /// Tells it from others with its title or key: what it stands under, or when it was made.
    pub context: String,
    /// The id to give it, if that is free.
    pub id: Option<String>,
    pub title: String,
    pub kind: Option<TaskType>,
    pub status: Status,
    pub priority: Option<u8>,
    pub description: String,
    pub criteria: Vec<String>,
    pub notes: String,
    pub labels: Vec<String>,
    pub assignee: Option<String>,
    pub parent: Option<Link>,
    pub depends_on: Vec<Link>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub due: Option<jiff::civil::Date>,
    pub comments: Vec<Comment>,
    /// Where the text has the marks between its boxes' brackets.
    pub boxes: Vec<Range<usize>>,
    /// Its author, if that is not known to be someone of the project.
    pub outsider: Option<String>,
    /// The fields that this document cannot tell.
    pub unsaid: Vec<Field>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    #[default]
    Open,
    Held,
    Started,
    Done,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Link {
    /// An index into [`List::items`].
    Item(usize),
    Key(String),
}

impl Link {
    pub fn item(&self) -> Option<usize> {
        match self {
            Self::Item(at) => Some(*at),
            Self::Key(_) => None,
        }
    }
}

impl Item {
    pub fn is_epic(&self) -> bool {
        self.kind == Some(TaskType::Epic)
    }

    pub fn task_status(&self) -> TaskStatus {
        match self.status {
            Status::Open | Status::Held => TaskStatus::Open,
            Status::Started => TaskStatus::InProgress,
            Status::Done => TaskStatus::Closed,
        }
    }

    pub fn all_labels(&self) -> impl Iterator<Item = &str> {
        let hold = (self.status == Status::Held).then_some(Task::HOLD_LABEL);
        self.labels.iter().map(String::as_str).chain(hold)
    }

    /// Takes a tracker's word for a status. Returns false, with the item on hold, for an unknown one.
    fn set_status(&mut self, word: &str) -> bool {
        let word = slug(word);
        let (status, is_plain) = match &*word.replace('-', "") {
            "" | "todo" | "pending" | "open" | "new" | "ready" | "backlog" => (Status::Open, true),
            "done" | "complete" | "completed" | "closed" | "finished" => (Status::Done, true),
            "inprogress" | "doing" | "started" => (Status::Started, true),
            "review" | "inreview" | "testing" => (Status::Started, false),
            "cancelled" | "canceled" | "wontdo" | "wontfix" | "notplanned" | "duplicate" => {
                (Status::Done, false)
            }
            "deferred" | "blocked" | "onhold" | "draft" => (Status::Held, false),
            _ => {
                self.status = Status::Held;
                self.labels.push(format!("status:{word}"));
                return false;
            }
        };
        self.status = status;
        self.labels.extend((!is_plain).then(|| format!("status:{word}")));
        true
    }

    /// One that cub lacks is kept as a label. Returns false if it is not even a number.
    fn set_priority(&mut self, word: &str) -> bool {
        self.priority = priority::from_words(word);
        if self.priority.is_some() || word.trim().is_empty() {
            return true;
        }
        self.labels.push(format!("priority:{}", slug(word)));
        self.priority = word.trim().trim_start_matches(['P', 'p']).parse::<u32>().ok().map(|_| 4);
        self.priority.is_some()
    }

    fn set_kind(&mut self, word: &str) {
        self.kind = TaskType::from_name(&word.to_lowercase());
        if self.kind.is_none() && !word.is_empty() {
            self.labels.push(format!("type:{}", slug(word)));
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// 0 where the format has no lines, and the message names the task.
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.message),
            line => write!(f, "line {line}: {}", self.message),
        }
    }
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).join("-").to_lowercase()
}

/// A string or a number, as text.
fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// The items of a list, or the one value that stands in its place.
fn each(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn paragraphs<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    let parts = parts.into_iter().map(|part| part.as_ref().trim().to_owned());
    parts.filter(|part| !part.is_empty()).join("\n\n")
}
