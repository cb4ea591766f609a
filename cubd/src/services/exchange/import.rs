//! Applies other backlogs to ours, in one write.

use cub_proto::v1::{BacklogFormat, ImportRequest, ImportResponse, ImportedFile, Skipped};
use cub_proto::{Failure, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::clashes;
use super::compare::{NEWER_HERE, Ours, Verdict, came_from_beads, compare};
use super::losses::Losses;
use super::sources::{self, Source};
use crate::base::{Project, files};
use crate::services::backlog;
use crate::services::tasks::{self, Edit};
use crate::store::tasks::{MAX_FILE_BYTES, deleted};

pub fn import(
    project: &Project,
    request: &ImportRequest,
    now: Timestamp,
) -> Result<ImportResponse> {
    let caller = request.caller.clone().unwrap_or_default();
    let mut sources = match &request.file {
        Some(file) => vec![sources::read(&file.name, &file.content)?],
        None => found(project)?,
    };
    let apply_all = |edit: &mut Edit| {
        edit.allow_cycles();
        sources.iter_mut().map(|source| apply(project, edit, source)).collect::<Result<Vec<_>>>()
    };
    let edit = if request.dry_run { tasks::preview } else { tasks::edit };
    let edited = edit(project, &caller, now, apply_all)?;

    let mut warnings = edited.after.warnings.clone();
    let empty = sources.iter().filter(|source| source.records.is_empty());
    warnings.extend(
        empty.map(|source| format!("{} holds no records. Did its export fail?", source.name)),
    );
    let cycles = edited.after.cycles();
    if let Some(cycle) = cycles.first().filter(|_| edited.changed) {
        let ids = cycle.iter().take(8).map(|task| &task.id).join(" -> ");
        let more = (cycles.len() > 1).then(|| format!(" and {} more", cycles.len() - 1));
        let more = more.unwrap_or_default();
        warnings.push(format!("the backlog has a cycle ({ids}){more}, whose tasks stay blocked. Break it with `cub task dep remove`"));
    }
    Ok(ImportResponse { files: edited.value, warnings })
}

fn found(project: &Project) -> Result<Vec<Source>> {
    let paths = sources::find(project.root());
    if paths.is_empty() {
        let message = "found no .beads/issues.jsonl, .cub/tasks.json or prd.json to import";
        return Err(Failure::not_found(message).hint("Name the file: `cub import FILE`").hint(
            "A recent beads writes its file only when asked: `bd export -o .beads/issues.jsonl`",
        ));
    }
    paths.iter().map(|path| read(project, path)).collect()
}

pub(super) fn read(project: &Project, path: &std::path::Path) -> Result<Source> {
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
