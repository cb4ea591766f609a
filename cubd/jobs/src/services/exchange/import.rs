//! Applies other backlogs to ours, in one write.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::v1::{
    BacklogFile, BacklogFormat, Caller, ImportIssuesRequest, ImportRequest, ImportResponse,
    ImportedFile, Skipped, StagedAction,
};
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::clashes;
use super::compare::{DELETED_HERE, NEWER_HERE, Ours, Verdict, came_from_beads, compare};
use super::lists::{self, Incoming};
use super::losses::Losses;
use super::sources::{self, Source};
use crate::base::{Project, decode, files};
use crate::model::formats::reader_for_import;
use crate::model::task::origin::Origin;
use crate::services::backlog;
use crate::services::tasks::{self, Edit};
use crate::store::tasks::{MAX_FILE_BYTES, deleted};

const KNOWN: &str = "backlog of beads, spec-kit, OpenSpec, Kiro, Task Master or Backlog.md, and no TODO.md or prd.json";

#[derive(Default)]
struct Input {
    /// Backlogs whose tasks keep their ids.
    sources: Vec<Source>,
    lists: Vec<Incoming>,
    /// Files that were found by their names, and hold no tasks that cub can read.
    unread: Vec<String>,
}

impl Input {
    /// `None` if there is nothing to import.
    fn gather(project: &Project, sources: Vec<Source>, files: &[PathBuf]) -> Result<Option<Self>> {
        let (lists, unread) = lists::read_files(project, files)?;
        if sources.is_empty() && lists.is_empty() && !unread.is_empty() {
            return Err(Failure::invalid(no_tasks_in(&unread))
                .hint("Name one to see why: `cub import FILE`. For a plan, use `cub stage FILE`"));
        }
        Ok((!sources.is_empty() || !lists.is_empty()).then_some(Self { sources, lists, unread }))
    }

    fn of(list: Incoming) -> Self {
        Self { lists: vec![list], ..Self::default() }
    }
}

fn no_tasks_in(files: &[String]) -> String {
    format!("found no tasks that cub can read in {}", some_of(files, 5, files.len()))
}

pub fn import(
    project: &Project,
    request: &ImportRequest,
    now: Timestamp,
) -> Result<ImportResponse> {
    let input = match &request.file {
        Some(file) if file.is_folder => in_folder(project, file)?,
        Some(file) => in_file(project, file)?,
        None => found(project, &request.caller.clone().unwrap_or_default(), now)?,
    };
    write(project, &request.caller, request.dry_run, input, now)
}

/// It runs `gh`, so only a private daemon may call it.
pub fn import_issues(
    project: &Project,
    request: &ImportIssuesRequest,
    now: Timestamp,
) -> Result<ImportResponse> {
    let issues = lists::github::fetch(project.root(), &request.repository)?;
    write(project, &request.caller, request.dry_run, Input::of(issues), now)
}

fn write(
    project: &Project,
    caller: &Option<Caller>,
    dry_run: bool,
    Input { mut sources, lists, unread }: Input,
    now: Timestamp,
) -> Result<ImportResponse> {
    let caller = caller.clone().unwrap_or_default();
    let apply_all = |edit: &mut Edit| {
        edit.allow_cycles();
        let files = sources.iter_mut().map(|source| apply(project, edit, source));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        let applied = lists::apply(project, edit, &lists)?;
        files.extend(lists.iter().zip(applied).map(|(list, applied)| report(edit, list, applied)));
        Ok(files)
    };
    let edit = if dry_run { tasks::preview } else { tasks::edit };
    let edited = edit(project, &caller, now, apply_all)?;

    let mut warnings = edited.after.warnings.clone();
    let empty = sources.iter().filter(|source| source.records.is_empty());
    warnings.extend(
        empty.map(|source| format!("{} holds no records. Did its export fail?", source.name)),
    );
    warnings.extend((!unread.is_empty()).then(|| no_tasks_in(&unread)));
    let cycles = edited.after.cycles();
    if let Some(cycle) = cycles.first().filter(|_| edited.changed) {
        let ids = cycle.iter().take(8).map(|task| &task.id).join(" -> ");
        let more = (cycles.len() > 1).then(|| format!(" and {} more", cycles.len() - 1));
        let more = more.unwrap_or_default();
        warnings.push(format!("the backlog has a cycle ({ids}){more}, whose tasks stay blocked. Break it with `cub task dep remove`"));
    }
    Ok(ImportResponse { files: edited.value, warnings })
}

fn in_file(project: &Project, file: &BacklogFile) -> Result<Input> {
    let is_markdown = file.name.to_ascii_lowercase().ends_with(".md");
    if file.content.len() as u64 > lists::MAX_BYTES && is_markdown {
        return Err(lists::too_large(&file.name));
    } else if file.content.len() as u64 <= lists::MAX_BYTES {
        let path = Some(Path::new(&file.path)).filter(|path| path.is_absolute());
        let text = decode(&file.content);
        if let Some(list) = Incoming::read(project, &file.name, path, &text, reader_for_import)? {
            return Ok(Input::of(list));
        }
    }
    Ok(Input { sources: vec![sources::read(&file.name, &file.content)?], ..Input::default() })
}

fn in_folder(project: &Project, folder: &BacklogFile) -> Result<Input> {
    let path = Path::new(&folder.path);
    Input::gather(project, read_all(project, path)?, &lists::find::files(path))?.ok_or_else(|| {
        Failure::not_found(format!("found no {KNOWN} in {}", folder.name))
            .hint("Name the file: `cub import FILE`")
    })
}

fn found(project: &Project, caller: &Caller, now: Timestamp) -> Result<Input> {
    let sources = read_all(project, project.root())?;
    let mut places = lists::find::in_project(project.root());
    // Who keeps cub in step with beads has not asked for the TODO.md beside it.
    if !sources.is_empty() && !places.is_empty() {
        let backlog = backlog::load(project, caller, now)?;
        let known: HashSet<_> =
            backlog.tasks().iter().filter_map(Origin::of).map(|it| it.list).collect();
        places.retain(|(_, path)| known.contains(&project.relative(path)));
    }
    let files = places.iter().flat_map(|(_, path)| lists::find::files(path)).collect_vec();
    Input::gather(project, sources, &files)?.ok_or_else(|| {
        Failure::not_found(format!("found no {KNOWN} to import"))
            .hint("Name a file or a folder: `cub import PATH`. For GitHub's issues, add --github")
            .hint("A recent beads writes its file only when asked: `bd export -o .beads/issues.jsonl`")
    })
}

fn read_all(project: &Project, folder: &Path) -> Result<Vec<Source>> {
    sources::with_ids(folder).iter().map(|(_, path)| read(project, path)).collect()
}

fn report(edit: &mut Edit, list: &Incoming, applied: lists::Applied) -> ImportedFile {
    let those = |wanted: StagedAction| {
        let items = applied.items.iter().filter(|(_, action)| *action == wanted);
        items.map(|(id, _)| id.clone()).collect_vec()
    };
    if !applied.dropped.is_empty() {
        let ids = some_of(&applied.dropped, 5, applied.dropped.len());
        edit.warn(format!("{} no longer has these, which stay as they are: {ids}", list.shown));
    }
    let deleted =
        Skipped { reason: DELETED_HERE.to_owned(), records: those(StagedAction::Skipped) };
    ImportedFile {
        name: list.shown.clone(),
        format: list.format.into(),
        created: those(StagedAction::Created),
        updated: those(StagedAction::Updated),
        unchanged: those(StagedAction::Unchanged).len() as u32,
        skipped: Vec::from_iter(Some(deleted).filter(|it| !it.records.is_empty())),
        ..Default::default()
    }
}

pub(super) fn read(project: &Project, path: &Path) -> Result<Source> {
    let name = project.relative(path);
    if fs_err::metadata(path)?.len() > MAX_FILE_BYTES {
        return Err(Failure::invalid(format!("{name} is over the limit of 1 GiB"))
            .hint("Split it, and import each part"));
    }
    sources::read(&name, &files::read_optional(path)?.unwrap_or_default())
}

fn apply(project: &Project, edit: &mut Edit, source: &mut Source) -> Result<ImportedFile> {
    if let Some(clash) = clashes::check(source, edit.before.tasks())? {
        edit.warn(clash);
    }
    let ours = Ours {
        tasks: edit.before.tasks(),
        record: &|id| edit.record(id),
        deleted: &deleted::ids(project)?,
        prefix: &backlog::id_prefix(project, edit.caller, edit.before.tasks())?,
        exported_at: super::export::last_time(project),
    };
    // Read in another way than the last time, a file that is the same would change its tasks.
    if source.format != BacklogFormat::Beads && came_from_beads(source, &ours) {
        source.notice_beads(true);
    }
    let mut file = ImportedFile { name: source.name.clone(), ..Default::default() };
    file.set_format(source.format);
    let mut skipped: IndexMap<String, Vec<String>> = IndexMap::new();
    let mut losses = Losses::default();
    for (id, verdict) in compare(source, &ours, edit.now, &mut losses.doubts)? {
        match verdict {
            Verdict::Create(record) => {
                losses.note(source, None, &record);
                edit.put(record);
                file.created.push(id);
            }
            Verdict::Update { record, decisions } => {
                losses.decisions.extend(decisions);
                losses.note(source, edit.record(&id).as_ref(), &record);
                edit.put(record);
                file.updated.push(id);
            }
            Verdict::Delete => {
                edit.remove(&id);
                file.deleted.push(id);
            }
            Verdict::Unchanged(remembering) | Verdict::NothingNew(remembering) => {
                remembering.into_iter().for_each(|record| edit.put(record));
                file.unchanged += 1;
            }
            Verdict::NewerHere(remembering) => {
                remembering.into_iter().for_each(|record| edit.put(record));
                skipped.entry(NEWER_HERE.to_owned()).or_default().push(id);
            }
            Verdict::Skip(reason) => skipped.entry(reason).or_default().push(id),
        }
    }
    losses.warn(source, edit);
    file.skipped =
        skipped.into_iter().map(|(reason, records)| Skipped { reason, records }).collect();
    Ok(file)
}
