//! How plans are shown.

use cub_proto::v1::{ListPlansResponse, Plan, PlanStage, PlanStatus, StageState};
use serde_json::{Value, json};

use crate::output::Output;
use crate::report::text::{count, json_time, shell_word};
use crate::report::{Column, Report, Table};

pub fn stage_name(stage: PlanStage) -> &'static str {
    match stage {
        PlanStage::Orient => "orient",
        PlanStage::Architect => "architect",
        PlanStage::Itemize => "itemize",
        PlanStage::Unspecified => "",
    }
}

fn status_name(status: PlanStatus) -> &'static str {
    match status {
        PlanStatus::Pending | PlanStatus::Unspecified => "pending",
        PlanStatus::InProgress => "in_progress",
        PlanStatus::Complete => "complete",
        PlanStatus::Staged => "staged",
        PlanStatus::Archived => "archived",
    }
}

fn state_name(state: StageState) -> &'static str {
    match state {
        StageState::Pending | StageState::Unspecified => "pending",
        StageState::InProgress => "in_progress",
        StageState::Invalid => "invalid",
        StageState::Complete => "complete",
    }
}

/// The plan's folder, which names it exactly.
pub fn folder(plan: &Plan) -> String {
    let document = plan.stages.first().map(|stage| stage.document.as_str()).unwrap_or_default();
    document.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned()
}

fn next_action(plan: &Plan) -> &'static str {
    if plan.status() == PlanStatus::Complete { "stage" } else { stage_name(plan.next_stage()) }
}

fn next_command(plan: &Plan) -> String {
    match next_action(plan) {
        "" => String::new(),
        "stage" => format!("cub stage {}", shell_word(&plan.slug)),
        stage => format!("cub plan {stage} {}", shell_word(&plan.slug)),
    }
}

pub fn status(command: &str, plan: &Plan) -> Output {
    let status = status_name(plan.status());
    let mut summary = format!("{}: {}", plan.slug, status.replace('_', " "));
    if plan.tasks > 0 {
        summary +=
            &format!(", with {} and {}", count(plan.epics, "epic"), count(plan.tasks, "task"));
    }
    let rows = plan.stages.iter().map(|stage| {
        [
            stage_name(stage.stage()).to_owned(),
            state_name(stage.state()).to_owned(),
            stage.document.clone(),
        ]
    });
    let problems: Vec<String> = plan
        .stages
        .iter()
        .flat_map(|stage| {
            stage.problems.iter().map(|problem| format!("{}, {problem}", stage.document))
        })
        .collect();
    // The lines that skills written for the Python cub look for.
    let keys = [
        format!("plan_dir={}", folder(plan)),
        format!("status={status}"),
        format!("staged={}", plan.status() == PlanStatus::Staged),
        format!("all_complete={}", plan.next_stage() == PlanStage::Unspecified),
        format!(
            "next_action={}",
            Some(next_action(plan)).filter(|action| !action.is_empty()).unwrap_or("none")
        ),
    ];
    let next = Some(next_command(plan)).filter(|next| !next.is_empty());
    let would_be_refused = plan.status() == PlanStatus::Complete && !problems.is_empty();
    let first = if would_be_refused { "fix the problems, then " } else { "" };
    let report = Report::new(command, summary)
        .facts("", [("Spec", plan.spec.clone())])
        .table(
            "",
            Table::new([Column::plain("Stage"), Column::plain("State"), Column::id("Document")])
                .rows(rows),
        )
        .list("Problems", problems, 0)
        .text("", keys.join("\n"))
        .agent_only()
        .insight("Next", next.map(|next| format!("{first}`{next}`")).unwrap_or_default());
    Output::new(report, plan_json(plan)).warnings(plan.warnings.clone())
}

pub fn list(reply: ListPlansResponse, all: bool, wanted: fn(PlanStatus) -> bool) -> Output {
    let ListPlansResponse { plans, specs_without_plan: specs } = reply;
    let waiting = plans.iter().filter(|plan| plan.status() == PlanStatus::Complete).count();
    let summary = format!(
        "{}, {waiting} ready to stage, {} without a plan",
        count(plans.len(), "plan"),
        count(specs.len(), "spec")
    );
    let (plans, others): (Vec<_>, Vec<_>) =
        plans.into_iter().partition(|plan| wanted(plan.status()));
    let row = |plan: &Plan| {
        let number = |number: u32| if plan.tasks == 0 { String::new() } else { number.to_string() };
        let status = status_name(plan.status()).to_owned();
        [
            plan.slug.clone(),
            status,
            number(plan.epics),
            number(plan.tasks),
            next_action(plan).to_owned(),
        ]
    };
    let columns = [
        Column::id("Plan"),
        Column::plain("Status"),
        Column::number("Epics"),
        Column::number("Tasks"),
        Column::plain("Next"),
    ];
    let mut table = Table::new(columns).rows(plans.iter().map(row));
    let next = match plans.iter().chain(&others).find(|plan| !next_action(plan).is_empty()) {
        Some(plan) => {
            if wanted(plan.status()) {
                table = table.pin(row(plan));
            }
            next_command(plan)
        }
        None => format!(
            "cub plan run {}",
            specs.first().map_or("SPEC".to_owned(), |spec| shell_word(spec))
        ),
    };
    let json = json!({ "plans": plans.iter().map(plan_json).collect::<Value>(), "specs_without_plan": specs });
    let report = Report::new("cub plan list", summary)
        .whole(all)
        .table("", table)
        .list("Specs without a plan", specs, 0)
        .insight("Next", format!("`{next}`"));
    Output::new(report, json).warnings(plans.into_iter().flat_map(|plan| plan.warnings).collect())
}

pub fn plan_json(plan: &Plan) -> Value {
    let or_null = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let stages = plan.stages.iter().map(|stage| {
        let details = json!({ "state": state_name(stage.state()), "document": stage.document, "problems": stage.problems });
        (stage_name(stage.stage()), details)
    });
    json!({
        "slug": plan.slug,
        "plan_dir": folder(plan),
        "status": status_name(plan.status()),
        "spec": or_null(&plan.spec),
        "stages": stages.collect::<Value>(),
        "next_action": or_null(next_action(plan)),
        "epics": plan.epics,
        "tasks": plan.tasks,
        "updated": json_time(plan.updated_at),
    })
}
