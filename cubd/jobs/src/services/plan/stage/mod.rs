//! Turns an itemized plan into epics and tasks, in one write.

mod apply;
mod identity;
mod likeness;
mod listed;
mod source;

use std::path::Path;

use cub_proto::Result;
use cub_proto::v1::{Caller, StagePlanRequest, StagePlanResponse, StagedAction, StagedItem};
use itertools::Itertools;
use jiff::Timestamp;

use super::parse::{self, Plan, Problem};
use super::steps::{end_charge, refusal};
use crate::base::Project;
use crate::model::digest::stable_id;
use crate::model::task::links::Links;
use crate::model::task::priority;
use crate::services::backlog;
use crate::services::tasks::{self, Edit, Edited};
use apply::{Applied, Staging};
use source::Source;

/// What the plan's author has to fix.
type Faults = Vec<Problem>;

pub fn run(
    project: &Project,
    request: &StagePlanRequest,
    now: Timestamp,
) -> Result<StagePlanResponse> {
    let caller = request.caller.clone().unwrap_or_default();
    let mut source = Source::find(project, &caller, request)?;
    let (mut reply, links) = match listed::read(project, &source)? {
        Some(incoming) => {
            if !request.dry_run {
                source.copy_in(project, now)?;
            }
            source.slug = incoming.list.plan.clone().unwrap_or(source.slug);
            let links =
                Links { plan: Some(project.relative(&source.file)), ..incoming.links.clone() };
            (listed::stage(project, &caller, &incoming, request.dry_run, now)?, links)
        }
        None => parse_and_stage(project, &caller, &source, request.dry_run, now)?,
    };
    if !request.dry_run {
        end_charge(project, &caller, &source.slug, &links, project.relative(&source.file), now);
        let marked = source.mark_staged(project, now);
        reply.warnings.extend(marked.err().map(|failure| {
            format!("the tasks are staged, but plan.json does not say so: {failure}")
        }));
    }
    Ok(StagePlanResponse { slug: source.slug, file: links.plan.unwrap_or_default(), ..reply })
}

fn parse_and_stage(
    project: &Project,
    caller: &Caller,
    source: &Source,
    dry_run: bool,
    now: Timestamp,
) -> Result<(StagePlanResponse, Links)> {
    let refuse = |faults: Faults| {
        refusal(&format!("cannot stage {}", source.typed), &faults)
            .hint("Fix those lines, then stage it again. Nothing was changed")
    };
    let plan = parse::parse(&source.text).map_err(refuse)?;
    let links = source.links(project, &plan);
    let staging = Staging { project, plan: &plan, slug: &source.slug, links: &links };

    let mut edited = preview(&staging, caller, now)?.map_err(refuse)?;
    if !dry_run {
        source.copy_in(project, now)?;
        edited = tasks::edit(project, caller, now, |edit| staging.apply(edit)?.map_err(refuse))?;
    }
    let mut reply = report(&plan, edited);
    reply.warnings.extend(plan.warnings.iter().map(|it| format!("{}, {it}", source.typed)));
    Ok((reply, links))
}

/// The lines that `cub stage` would refuse a document for, though it parses. Those take the
/// backlog to find: a reference to nothing, a cycle, an id that is taken.
pub(super) fn faults_in_backlog(
    project: &Project,
    caller: &Caller,
    document: &Path,
    now: Timestamp,
) -> Option<Faults> {
    let request = StagePlanRequest { target: document.display().to_string(), ..Default::default() };
    let source = Source::find(project, caller, &request).ok()?;
    let plan = parse::parse(&source.text).ok()?;
    let links = source.links(project, &plan);
    let staging = Staging { project, plan: &plan, slug: &source.slug, links: &links };
    preview(&staging, caller, now).ok()?.err()
}

/// What would keep an agent's itemized plan from staging. It must name its tasks: a list in
/// some prose is not taken for them, as it is in a plan that a person chose to stage.
pub(super) fn rehearse(
    project: &Project,
    caller: &Caller,
    slug: &str,
    text: &str,
    now: Timestamp,
) -> Result<Faults> {
    let plan = match parse::parse(text) {
        Ok(plan) if plan.is_outline => return Ok(vec![Problem::new(1, parse::NO_TASKS)]),
        Ok(plan) => plan,
        Err(faults) => return Ok(faults),
    };
    let staging = Staging { project, plan: &plan, slug, links: &Links::default() };
    Ok(preview(&staging, caller, now)?.err().unwrap_or_default())
}

/// What a model is told to begin a plan's ids with.
pub(super) fn id_stem(
    project: &Project,
    caller: &Caller,
    slug: &str,
    now: Timestamp,
) -> Result<String> {
    let prefix = backlog::id_prefix(project, caller, backlog::load(project, caller, now)?.tasks())?;
    let mut stem = stable_id(&prefix, &[slug]);
    stem.truncate(stem.len() - 2);
    Ok(stem)
}

/// Lets a cycle through, in order to report it by the plan's lines.
fn preview(
    staging: &Staging,
    caller: &Caller,
    now: Timestamp,
) -> Result<Result<Edited<Applied>, Faults>> {
    let edited = tasks::preview(staging.project, caller, now, |edit: &mut Edit| {
        edit.allow_cycles();
        staging.apply(edit)
    })?;
    let Edited { value: Ok(applied), before, after, changed } = edited else {
        return Ok(Err(edited.value.err().unwrap_or_default()));
    };
    let in_new_cycle = staging.plan.items.iter().zip(&applied.items).find_map(|(item, (id, _))| {
        let was_free = before.get(id).is_none_or(|task| task.cycle().is_empty());
        Some((item, after.get(id)?.cycle())).filter(|(_, cycle)| was_free && !cycle.is_empty())
    });
    if let Some((item, cycle)) = in_new_cycle {
        let mut named = cycle.iter().take(10).map(|task| {
            match applied.items.iter().position(|(id, _)| *id == task.id) {
                Some(at) => format!("`{}` (line {})", task.title, staging.plan.items[at].line),
                None => task.id.clone(),
            }
        });
        let why =
            "these make a cycle, each waiting for the one before (an epic waits for its tasks)";
        return Ok(Err(vec![item.problem(format!("{why}: {}", named.join(" -> ")))]));
    }
    Ok(Ok(Edited { value: applied, before, after, changed }))
}

fn report(plan: &Plan, edited: Edited<Applied>) -> StagePlanResponse {
    let item = |(item, (id, action)): (&parse::Item, (String, _))| StagedItem {
        is_epic: item.is_epic,
        ..staged_item(&edited.after, id, action, &item.title, item.priority)
    };
    StagePlanResponse {
        items: plan.items.iter().zip(edited.value.items).map(item).collect(),
        no_longer_planned: edited.value.no_longer_planned,
        warnings: edited.after.warnings.clone(),
        ..Default::default()
    }
}

/// A task that stays deleted has only the plan's `title` and `priority`.
fn staged_item(
    after: &backlog::Backlog,
    id: String,
    action: StagedAction,
    title: &str,
    priority: Option<u8>,
) -> StagedItem {
    let task = after.get(&id);
    StagedItem {
        title: task.map_or(title, |task| &task.task().title).to_owned(),
        parent: task.and_then(|task| task.parent.clone()).unwrap_or_default(),
        priority: task.map_or(priority.unwrap_or(priority::DEFAULT), |task| task.priority).into(),
        depends_on: task.map(|task| task.depends_on.clone()).unwrap_or_default(),
        state: task.map(|task| task.state()).unwrap_or_default().into(),
        action: action.into(),
        id,
        ..Default::default()
    }
}
