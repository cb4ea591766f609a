//! Collects the facts from the other capabilities, local files and git.

mod git;
mod ledger;
mod tasks;

use std::collections::{BTreeMap, BTreeSet};

use cub_proto::Result;
use cub_proto::time::from_wire;
use cub_proto::v1::{Caller, Plan, PlanStage, PlanStatus, StageState};
use jiff::Timestamp;

use super::facts::{BoundEpic, Facts, Inbox, OpenPlan, Spec, UnmergedRun};
use super::version::Changelog;
use crate::base::{Project, files};
use crate::services::backlog::Backlog;
use crate::services::ledger::Ledger;
use crate::services::{branches, doctor, exchange, inbox, plan};
use crate::store::ledger::summary::Summary;
use crate::store::runs::RunFolder;

const CHANGELOGS: [&str; 6] =
    ["CHANGELOG.md", "Changelog.md", "changelog.md", "CHANGELOG", "CHANGES.md", "HISTORY.md"];

/// Also returns warnings. Only the tasks are indispensable: any other source that cannot be read
/// gives a warning and no advice.
pub fn facts(
    project: &Project,
    ledger: &Ledger,
    summary: Result<&Summary>,
    caller: &Caller,
    now: Timestamp,
) -> Result<(Facts, Vec<String>)> {
    let backlog = crate::services::backlog::load(project, caller, now)?;
    let mut warnings = backlog.warnings.clone();
    let items = inbox::items(project, &backlog, summary.as_ref().map_or(&[], |it| &it.waiting));
    let costs = summary.map(|it| ledger::facts(ledger, &it.figures(), &backlog, now));
    let (ledger, daily_costs) = or_warn(costs, &mut warnings);
    let mut git = or_warn(git::facts(project), &mut warnings);
    if let Some(git) = &mut git {
        git.awaiting_pull_request =
            or_warn(awaiting_pull_request(project, &backlog), &mut warnings);
        git.unmerged_runs = or_warn(unmerged_runs(project, &backlog), &mut warnings);
    }
    let plans = plan::list(project);
    let spec = |path: String| Spec { modified: files::modified(&project.root().join(&path)), path };
    let facts = Facts {
        tasks: tasks::facts(&backlog, now),
        git,
        ledger,
        daily_costs,
        inbox: Inbox {
            counts: inbox::counts(&items),
            first: items.first().map(|it| tasks::work(it.task)),
        },
        changelog: changelog(project),
        plans: plans.plans.iter().filter_map(open_plan).collect(),
        unplanned_specs: plans.specs_without_plan.into_iter().map(spec).collect(),
        importable: (exchange::sources::find(project.root()).iter())
            .find(|(_, path)| path.metadata().is_ok_and(|file| file.len() > 0))
            .map(|(_, path)| project.relative(path)),
        faults: doctor::passive(project, caller, now),
    };
    Ok((facts, warnings))
}

fn or_warn<T: Default>(source: Result<T>, warnings: &mut Vec<String>) -> T {
    source.map_err(|failure| warnings.push(failure.message)).unwrap_or_default()
}

fn awaiting_pull_request(project: &Project, backlog: &Backlog) -> Result<Vec<BoundEpic>> {
    let (git, mut awaiting) = (project.git(), Vec::new());
    for binding in branches::load(project)? {
        let is_wanted = awaiting.len() < 3 && binding.is_active() && binding.pr_number.is_none();
        let epic = backlog.get(&binding.epic_id).filter(|epic| {
            is_wanted && epic.progress().closed > 0 && epic.progress().unclosed() == 0
        });
        let (base, branch) = (binding.base().to_owned(), binding.branch_name);
        let tip = format!("refs/heads/{branch}");
        if let Some(epic) = epic
            && let Some(commits @ 1..) = git.commits_ahead(&base, &tip)?
            && !git.was_squashed(&tip, &base)?
            && !git.was_squashed(&tip, &format!("origin/{base}"))?
        {
            awaiting.push(BoundEpic { epic: tasks::finished_epic(epic), branch, base, commits });
        }
    }
    Ok(awaiting)
}

fn unmerged_runs(project: &Project, backlog: &Backlog) -> Result<Vec<UnmergedRun>> {
    let mut closed = BTreeMap::<String, BTreeSet<String>>::new();
    for run in RunFolder::all(project).iter().filter_map(RunFolder::status) {
        let Some(ended) = run.ended_at.and_then(from_wire) else { continue };
        // One that has changed since may have been merged and reopened.
        let is_open_here = |id: &String| {
            let task = backlog.get(id);
            task.is_some_and(|task| !task.is_closed() && task.details().updated_at < Some(ended))
        };
        closed.entry(run.branch).or_default().extend(run.closed.into_iter().filter(is_open_here));
    }
    let mut unmerged = Vec::new();
    for (branch, closed) in closed.into_iter().filter(|(_, closed)| !closed.is_empty()) {
        if project.git().commits_ahead("HEAD", &format!("refs/heads/{branch}"))? > Some(0) {
            unmerged.push(UnmergedRun { branch, closed: Vec::from_iter(closed) });
        }
    }
    Ok(unmerged)
}

fn open_plan(plan: &Plan) -> Option<OpenPlan> {
    let next_stage = match plan.next_stage() {
        PlanStage::Unspecified if plan.status() == PlanStatus::Complete => None,
        PlanStage::Unspecified => return None,
        stage => Some(plan::stage_name(stage)),
    };
    Some(OpenPlan {
        name: plan.slug.clone(),
        next_stage,
        stages_done: plan.stages.iter().filter(|it| it.state() == StageState::Complete).count(),
        tasks: plan.tasks,
        updated: plan.updated_at.and_then(from_wire),
    })
}

fn changelog(project: &Project) -> Option<Changelog> {
    CHANGELOGS.into_iter().find_map(|name| {
        let text = files::read_text(&project.root().join(name)).ok()??;
        Some(Changelog::parse(name, &text))
    })
}
