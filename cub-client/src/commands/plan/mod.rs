//! `cub plan …` and `cub stage`.

mod args;
mod pipeline;
mod stage;
mod views;

use cub_proto::Result;
use cub_proto::methods::{BEGIN_STAGE, COMPLETE_STAGE, ENSURE_PLAN, GET_PLAN, LIST_PLANS};
use cub_proto::v1::{
    BeginStageRequest, CompleteStageRequest, ListPlansRequest, PlanRequest, PlanStage, PlanStatus,
};
use serde_json::json;

use crate::context::Context;
use crate::output::Output;
use args::{Place, PlanCommand};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Take a spec through requirements, design and an itemized plan to tasks
    Plan(args::Plan),
    /// Turn an itemized plan into epics and tasks
    ///
    /// It stages everything or nothing. Staging a plan again brings over what changed in it, and
    /// never duplicates, reopens or restores a task.
    Stage(stage::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    match command {
        Command::Stage(args) => stage::run(args, context).await,
        Command::Plan(args::Plan { place, command }) => {
            place.enter()?;
            plan(command, context).await
        }
    }
}

async fn plan(command: PlanCommand, context: &Context) -> Result<Output> {
    match command {
        PlanCommand::Orient { spec, slug, guidance, agent_options } => {
            let plan = request(context, slug, spec);
            pipeline::one_stage(context, plan, PlanStage::Orient, &guidance, &agent_options).await
        }
        PlanCommand::Architect(args) => later_stage(context, args, PlanStage::Architect).await,
        PlanCommand::Itemize(args) => later_stage(context, args, PlanStage::Itemize).await,
        PlanCommand::Run(args) => pipeline::run(context, args).await,
        PlanCommand::List { all } => list(context, all, |_| true).await,
        PlanCommand::Status { slug } => {
            let plan = context.read(GET_PLAN, request(context, slug, None)).await?;
            Ok(views::status("cub plan status", &plan))
        }
        PlanCommand::Ensure { slug, spec } => {
            let context = context.private().await?;
            let plan = context.call(ENSURE_PLAN, request(&context, slug, spec)).await?;
            Ok(views::status("cub plan ensure", &plan))
        }
        PlanCommand::Brief { stage, plan, guidance } => {
            let context = context.private().await?;
            let request = BeginStageRequest {
                plan: Some(request(&context, plan, None)),
                stage: PlanStage::from(stage).into(),
                options: Some(guidance.options()),
                ..Default::default()
            };
            let reply = context.call(BEGIN_STAGE, request).await?;
            let json = json!({ "plan": views::plan_json(&reply.plan.unwrap_or_default()), "brief": reply.brief });
            Ok(Output::raw(crate::report::text::harmless(&reply.brief)).with_json(json))
        }
        PlanCommand::CompleteStage { slug, stage } => {
            let context = context.private().await?;
            let request = CompleteStageRequest {
                plan: Some(request(&context, Some(slug), None)),
                stage: PlanStage::from(stage).into(),
            };
            let plan = context.call(COMPLETE_STAGE, request).await?;
            Ok(views::status("cub plan complete-stage", &plan))
        }
    }
}

async fn later_stage(
    context: &Context,
    args: args::LaterStage,
    stage: PlanStage,
) -> Result<Output> {
    let plan = request(context, args.slug, args.spec);
    pipeline::one_stage(context, plan, stage, &args.guidance, &args.agent_options).await
}

async fn list(context: &Context, all: bool, wanted: fn(PlanStatus) -> bool) -> Result<Output> {
    let reply = context.read(LIST_PLANS, ListPlansRequest { caller: context.caller() }).await?;
    Ok(views::list(reply, all, wanted))
}

fn request(context: &Context, target: Option<String>, spec: Option<String>) -> PlanRequest {
    PlanRequest {
        caller: context.caller(),
        target: target.unwrap_or_default(),
        spec: spec.unwrap_or_default(),
        for_agent: false,
    }
}

impl Place {
    fn enter(&self) -> Result<()> {
        let Some(root) = &self.project_root else { return Ok(()) };
        std::env::set_current_dir(root).map_err(|error| {
            cub_proto::Failure::usage(format!(
                "cannot use {} as the project: {error}",
                root.display()
            ))
        })
    }
}
