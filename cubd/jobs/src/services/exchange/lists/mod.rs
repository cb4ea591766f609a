//! Imports the lists of tools whose tasks have no ids of cub's: checklists, Task Master, Backlog.md
//! and GitHub.

mod apply;
pub mod find;
pub mod github;
mod identity;

use std::path::{Path, PathBuf};

use cub_proto::v1::BacklogFormat;
use cub_proto::{Failure, Result};

use crate::base::{Project, files};
use crate::model::digest::digest;
use crate::model::formats::{Document, List, Problem, Reader, reader_for, reader_for_import};
use crate::model::task::links::Links;

pub use apply::{Applied, apply};

pub const MAX_BYTES: u64 = 64 << 20;

/// A list that has been read, and where it is.
pub struct Incoming {
    pub format: BacklogFormat,
    /// For messages.
    pub shown: String,
    /// What its tasks remember it by. No path outside the project gets into the backlog.
    pub name: String,
    /// `name` is a file of the project.
    pub is_ours: bool,
    /// It came through a pipe, so it may be another list than the last one that did.
    pub is_nameless: bool,
    pub links: Links,
    /// Its name before OpenSpec archived it.
    pub formerly: Option<String>,
    pub list: List,
    pub warnings: Vec<String>,
}

impl Incoming {
    /// `None` if `choose` finds no reader for it. A pipe has no `path`.
    pub fn read(
        project: &Project,
        shown: &str,
        path: Option<&Path>,
        text: &str,
        choose: fn(&Document) -> Option<&'static dyn Reader>,
    ) -> Result<Option<Self>> {
        let inside = path.and_then(|path| project.own_file(path));
        let whole = path.map_or(shown.into(), Path::to_string_lossy);
        let place = inside.as_deref().unwrap_or(&whole);
        let document = Document::new(place, text);
        let Some(reader) = choose(&document) else { return Ok(None) };
        let format = reader.format();
        let list = reader.read(&document).map_err(|problem| {
            Failure::invalid(at(&format!("{shown} ({})", format.name()), &problem))
                .hint("Fix that, then try again. Nothing was changed")
        })?;
        let name = list.name.as_deref().unwrap_or(place);
        let is_foreign = path.is_some() && inside.is_none() && format != BacklogFormat::Github;
        let last_part = name.rsplit('/').next().unwrap_or_default();
        let name =
            if is_foreign { format!("{last_part}@{}", digest(&[name])) } else { name.into() };
        let beside = |file: &str| {
            let spec = Path::new(inside.as_ref()?).with_file_name(file);
            project.root().join(&spec).is_file().then(|| spec.display().to_string())
        };
        // A run's prompt has the linked plan, and the rest of a to-do list is no concern of a task's.
        let is_plan = list.plan.is_some() && format != BacklogFormat::Todo;
        let links =
            Links { plan: inside.clone().filter(|_| is_plan), spec: list.spec.and_then(beside) };
        let archived = regex::regex!(r"/archive/[0-9]{4}-[0-9]{2}-[0-9]{2}-").replace(&name, "/");
        let formerly = Some(archived.into_owned()).filter(|old| !project.root().join(old).exists());
        Ok(Some(Self {
            is_ours: inside.as_ref() == Some(&name),
            is_nameless: path.is_none(),
            formerly,
            links,
            ..Self::new(format, shown, name, list)
        }))
    }

    fn new(format: BacklogFormat, shown: &str, name: String, list: List) -> Self {
        Self {
            format,
            shown: shown.to_owned(),
            name,
            is_ours: false,
            is_nameless: false,
            links: Links::default(),
            formerly: None,
            warnings: list.doubts.iter().map(|doubt| at(shown, doubt)).collect(),
            list,
        }
    }
}

pub fn too_large(name: &str) -> Failure {
    Failure::invalid(format!("{name} is over the limit of 64 MiB for another tool's list"))
        .hint("Split it, and import each part")
}

fn at(file: &str, problem: &Problem) -> String {
    format!("{file}{} {problem}", if problem.line == 0 { ":" } else { "," })
}

/// The lists in these files, and the files that have a list's name and none that cub can read.
/// Backlog.md has a file for each task, and those become one list.
pub fn read_files(project: &Project, paths: &[PathBuf]) -> Result<(Vec<Incoming>, Vec<String>)> {
    let (mut lists, mut unread) = (Vec::<Incoming>::new(), Vec::new());
    for path in paths {
        let shown = project.relative(path);
        if fs_err::metadata(path)?.len() > MAX_BYTES {
            return Err(too_large(&shown));
        }
        let text = files::read_text(path)?.unwrap_or_default();
        let choose = if find::is_named_as_list(path) { reader_for_import } else { reader_for };
        let Some(mut next) = Incoming::read(project, &shown, Some(path), &text, choose)? else {
            let is_missed = find::is_named_as_list(path) || find::is_named_as_task(&shown);
            unread.extend(is_missed.then_some(shown));
            continue;
        };
        let is_part = next.format == BacklogFormat::BacklogMd;
        match lists.iter_mut().rev().take_while(|_| is_part).find(|list| list.name == next.name) {
            Some(whole) => {
                whole.list.items.append(&mut next.list.items);
                whole.warnings.append(&mut next.warnings);
            }
            None if is_part => {
                next.shown = next.list.name.clone().filter(|it| !it.is_empty()).unwrap_or(shown);
                lists.push(next);
            }
            None => lists.push(next),
        }
    }
    Ok((lists, unread))
}
