//! Starting a plan, beginning a stage, and handing its document in.

use cub_proto::v1::{
    BeginStageRequest, BeginStageResponse, Caller, CompleteStageRequest, ListPlansResponse, Plan,
    PlanOptions, PlanRequest, PlanStage, StageState,
};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::brief::{self, Reader};
use super::document::{self, STAGES};
use super::folder::{self, Folder};
use super::{locate, specs, stage};
use crate::agents::{Setup, Start};
use crate::base::{Project, files, machine};
use crate::model::event::{Delivery, Kind, TaskMove};
use crate::model::ledger::planning_entry;
use crate::model::task::links::Links;
use crate::services::sessions;

/// A failure travels in headers, which have little room.
const PROBLEMS_SHOWN: usize = 12;

pub fn list(project: &Project) -> ListPlansResponse {
    let plans: Vec<Plan> =
        Folder::all_with_loose(project).iter().map(|folder| folder.describe(project)).collect();
    let specs = specs::all(project).into_iter().filter(|spec| specs::wants_plan(project, spec));
    let has_plan = |spec: &std::path::Path| {
        let slug = locate::slug(&locate::name_of(project, spec));
        plans.iter().any(|plan| {
            plan.spec == project.relative(spec) || (plan.spec.is_empty() && plan.slug == slug)
        })
    };
    let unplanned = specs.filter(|spec| !has_plan(spec)).map(|spec| project.relative(&spec));
    let staged = std::cell::LazyCell::new(|| specs::with_tasks(project));
    let specs_without_plan = unplanned.filter(|spec| !staged.contains(spec)).collect();
    ListPlansResponse { plans, specs_without_plan }
}

/// A fault that only the backlog shows leaves the next step as it is: to send an agent back over
/// the document would cost money, and the user's edits.
pub fn get(project: &Project, request: &PlanRequest, now: Timestamp) -> Result<Plan> {
    let mut plan = existing(project, request)?.describe(project);
    let caller = request.caller.clone().unwrap_or_default();
    if let Some(itemize) = plan.stages.last_mut()
        && let Some(faults) =
            stage::faults_in_backlog(project, &caller, &project.root().join(&itemize.document), now)
    {
        itemize.set_state(StageState::Invalid);
        itemize.problems = faults.iter().map(ToString::to_string).collect();
    }
    Ok(plan)
}

fn existing(project: &Project, request: &PlanRequest) -> Result<Folder> {
    match locate::plan(project, request)? {
        (folder, _) if Folder::is_at(&folder.path) || Folder::is_loose(&folder.path) => Ok(folder),
        (folder, _) => Err(locate::no_plan(project, &folder.slug)),
    }
}

pub fn ensure(project: &Project, request: &PlanRequest, now: Timestamp) -> Result<Plan> {
    let (mut folder, spec) = locate::plan(project, request)?;
    if request.for_agent && !Folder::is_at(&folder.path) {
        project.config(&request.caller.clone().unwrap_or_default())?.require_trust("harness")?;
    }
    folder.update(project, now, |manifest| folder::set_spec(manifest, project, spec.as_deref()))?;
    Ok(folder.describe(project))
}

/// Marks a stage as begun, once the one before it is complete. Only a spec starts a new plan here.
pub(super) fn begin(
    project: &Project,
    request: &PlanRequest,
    stage: PlanStage,
    options: &PlanOptions,
    now: Timestamp,
) -> Result<Folder> {
    let at = STAGES.iter().position(|known| *known == stage).ok_or_else(no_stage)?;
    let (mut folder, spec) = locate::plan(project, request)?;
    if spec.is_none() && !Folder::is_at(&folder.path) {
        return Err(locate::no_plan(project, &folder.slug)
            .hint(format!("To plan without a spec, run `cub plan ensure {}` first", folder.slug)));
    }
    let progress = folder.describe(project).stages;
    if let Some(before) =
        at.checked_sub(1).filter(|&before| progress[before].state() != StageState::Complete)
    {
        let (slug, written) = (&folder.slug, &progress[before].document);
        let (name, before) = (document::name(stage), document::name(STAGES[before]));
        let why = format!("{name} needs the {before} stage of {slug}, which is not complete");
        let mut failure = Failure::conflict(why)
            .hint(format!("Run `cub plan {before} {slug}`, or /cub:{before} in a conversation"));
        if project.root().join(written).exists() {
            failure = failure.hint(format!("If {written} is finished, hand it in with `cub plan complete-stage {slug} {before}`"));
        }
        return Err(failure);
    }
    folder.update(project, now, |manifest| {
        folder::set_spec(manifest, project, spec.as_deref());
        folder::set_stage(manifest, stage, false);
        let PlanOptions { depth, mindset, scale } = options;
        let named = [("depth", depth), ("mindset", mindset), ("scale", scale)];
        for (name, value) in named.into_iter().filter(|(_, value)| !value.is_empty()) {
            manifest.insert(name.to_owned(), value.as_str().into());
        }
    })?;
    Ok(folder)
}

pub fn begin_stage(
    project: &Project,
    request: &BeginStageRequest,
    now: Timestamp,
) -> Result<BeginStageResponse> {
    let plan = request.plan.clone().unwrap_or_default();
    let caller = plan.caller.clone().unwrap_or_default();
    let setup = || Setup::new(&project.config(&caller)?, &request.harness, &request.model);
    let setup = request.launch.then(setup).transpose()?;
    let folder =
        begin(project, &plan, request.stage(), &request.options.clone().unwrap_or_default(), now)?;
    let id = stage::id_stem(project, &caller, &folder.slug, now)?;
    let brief = brief::write(project, &folder, request.stage(), &id, &Reader::InConversation)?;

    let mut reply =
        BeginStageResponse { plan: Some(folder.describe(project)), ..Default::default() };
    let session_id = match setup {
        Some(setup) => {
            let session_id = uuid::Uuid::new_v4().to_string();
            reply.program = setup.installed.program.display().to_string();
            reply.arguments.extend(setup.model(&[]).map(|model| format!("--model={model}")));
            let start = Start::Prompt { id: &session_id, text: &brief };
            reply.arguments.extend(setup.installed.harness.interactive_args(start)?);
            Some(session_id).filter(|id| reply.arguments.contains(id)).unwrap_or_default()
        }
        None => caller.session_id.clone(),
    };
    charge(project, &caller, &folder, &session_id, now);
    Ok(BeginStageResponse { brief, ..reply })
}

pub fn complete_stage(
    project: &Project,
    request: &CompleteStageRequest,
    now: Timestamp,
) -> Result<Plan> {
    let plan = request.plan.clone().unwrap_or_default();
    let caller = plan.caller.clone().unwrap_or_default();
    let stage =
        Some(request.stage()).filter(|stage| STAGES.contains(stage)).ok_or_else(no_stage)?;
    let mut folder = existing(project, &plan)?;
    charge(project, &caller, &folder, &caller.session_id, now);
    let path = project.relative(&folder.document(stage));
    let again = format!("`cub plan complete-stage {} {}`", folder.slug, document::name(stage));
    let text = files::read_text(&folder.document(stage))?.ok_or_else(|| {
        Failure::not_found(format!("{path} is not written yet"))
            .hint(format!("Write it, then run {again}"))
    })?;
    let problems = problems(project, &caller, &folder, stage, &text, now)?;
    if !problems.is_empty() {
        return Err(refusal(&format!("{path} is not valid"), &problems)
            .hint(format!("Fix it, then run {again}")));
    }
    folder.update(project, now, |manifest| folder::set_stage(manifest, stage, true))?;
    end_charge(project, &caller, &folder.slug, &folder.links(project), path, now);
    Ok(folder.describe(project))
}

/// Everything that is wrong with a document. An itemized plan must be one that would stage.
pub(super) fn problems(
    project: &Project,
    caller: &Caller,
    folder: &Folder,
    stage: PlanStage,
    text: &str,
    now: Timestamp,
) -> Result<Vec<String>> {
    let problems = match stage {
        PlanStage::Itemize => stage::rehearse(project, caller, &folder.slug, text, now)?,
        _ => document::problems(stage, text),
    };
    Ok(problems.iter().map(ToString::to_string).collect())
}

pub(super) fn refusal(what: &str, problems: &[impl std::fmt::Display]) -> Failure {
    let mut message = format!("{what}:");
    message.extend(problems.iter().take(PROBLEMS_SHOWN).map(|problem| format!("\n  {problem}")));
    if let more @ 1.. = problems.len().saturating_sub(PROBLEMS_SHOWN) {
        message += &format!("\n  and {more} more");
    }
    Failure::invalid(message)
}

/// From the start of this turn until [`end_charge`] or the session's next claim, whatever the
/// session does for no task goes to the plan's ledger entry.
fn charge(project: &Project, caller: &Caller, folder: &Folder, session_id: &str, now: Timestamp) {
    let (task_id, title) = planning_entry(&folder.slug);
    let kind = Kind::TaskCharge(TaskMove {
        task_id,
        title,
        user: caller.user.clone(),
        machine: machine::name_in_ledger(project, caller),
        ..TaskMove::default()
    });
    if let Err(failure) = sessions::tell(project, session_id, now, kind) {
        tracing::warn!(%failure, "the session's cost will not reach the plan");
    }
}

/// The turn that hands `document` in is the last that the plan pays for, until a stage begins.
pub(super) fn end_charge(
    project: &Project,
    caller: &Caller,
    slug: &str,
    links: &Links,
    document: String,
    now: Timestamp,
) {
    let (entry_id, files) = (planning_entry(slug).0, vec![document]);
    let Links { spec: spec_file, plan: plan_file } = links.clone();
    let kind = Kind::ChargeEnd(Delivery { entry_id, files, spec_file, plan_file });
    if let Err(failure) = sessions::tell(project, &caller.session_id, now, kind) {
        tracing::warn!(%failure, "the session's cost goes on reaching the plan");
    }
}

fn no_stage() -> Failure {
    Failure::usage("no stage was named").hint("The stages are orient, architect and itemize")
}
