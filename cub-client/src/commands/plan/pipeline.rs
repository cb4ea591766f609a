//! Drives an agent through one stage, or through all that remain.

use std::io::IsTerminal;

use cub_proto::methods::{
    BEGIN_STAGE, COMPLETE_STAGE, ENSURE_PLAN, GET_PLAN, RUN_STAGE, STAGE_PLAN,
};
use cub_proto::v1::run_stage_event::Event;
use cub_proto::v1::{
    BeginStageRequest, CompleteStageRequest, Plan, PlanRequest, PlanStage, PlanStatus,
    RunStageRequest, StagePlanRequest,
};
use cub_proto::{Failure, Result};
use tokio::signal::unix::{SignalKind, signal};

use super::args::{AgentOptions, Guidance, Run};
use super::{request, stage, views};
use crate::commands::ledger::figures::cost_of;
use crate::context::Context;
use crate::output::{Output, note};
use crate::report::text::{count, shell_word};

struct Pipeline<'a> {
    /// Over a private daemon.
    context: Context,
    guidance: &'a Guidance,
    options: &'a AgentOptions,
}

pub async fn one_stage(
    context: &Context,
    plan: PlanRequest,
    stage: PlanStage,
    guidance: &Guidance,
    options: &AgentOptions,
) -> Result<Output> {
    let pipeline = Pipeline { context: context.private().await?, guidance, options };
    let plan = pipeline.stage(plan, stage).await?;
    Ok(views::status(&format!("cub plan {}", views::stage_name(stage)), &plan))
}

pub async fn run(context: &Context, args: Run) -> Result<Output> {
    let context = context.private().await?;
    let pipeline = Pipeline {
        context: context.clone(),
        guidance: &args.guidance,
        options: &args.agent_options,
    };
    let mut plan = match args.resume {
        Some(plan) => context.read(GET_PLAN, request(&context, Some(plan), None)).await?,
        None => {
            let plan = request(&context, args.slug, args.spec);
            context.call(ENSURE_PLAN, PlanRequest { for_agent: true, ..plan }).await?
        }
    };
    if plan.status() == PlanStatus::Staged {
        note(&format!("{} is staged already, so no stage is left to do", plan.slug));
    }
    while plan.next_stage() != PlanStage::Unspecified {
        let resume = format!("Resume with `cub plan run {}`", shell_word(&plan.slug));
        let next =
            pipeline.stage(request(&context, Some(views::folder(&plan)), None), plan.next_stage());
        plan = next.await.map_err(|failure| failure.hint(resume))?;
    }
    if args.no_stage {
        return Ok(views::status("cub plan run", &plan));
    }
    let request = StagePlanRequest {
        caller: context.caller(),
        target: views::folder(&plan),
        ..Default::default()
    };
    Ok(stage::output("cub plan run", context.call(STAGE_PLAN, request).await?, false, false))
}

impl Pipeline<'_> {
    async fn stage(&self, plan: PlanRequest, stage: PlanStage) -> Result<Plan> {
        let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        if has_terminal && !self.options.non_interactive && self.context.caller.harness.is_empty() {
            self.interactive(plan, stage).await
        } else {
            self.headless(plan, stage).await
        }
    }

    async fn headless(&self, plan: PlanRequest, stage: PlanStage) -> Result<Plan> {
        let name = views::stage_name(stage);
        let request = RunStageRequest {
            plan: Some(plan),
            stage: stage.into(),
            options: Some(self.guidance.options()),
            harness: self.options.harness.clone().unwrap_or_default(),
            model: self.options.model.clone().unwrap_or_default(),
        };
        let mut events = self.context.call(RUN_STAGE, request).await?;
        while let Some(message) = events.message().await? {
            match message.event {
                Some(Event::Started(harness)) => note(&format!("{name}: {harness} is working")),
                Some(Event::Activity(activity)) if self.options.verbose => {
                    note(&format!("{name}:   {activity}"))
                }
                Some(Event::Refused(refusal)) => {
                    note(&format!(
                        "{name}: sending the document back with {}",
                        count(refusal.problems.len(), "problem")
                    ));
                    refusal
                        .problems
                        .iter()
                        .take(5)
                        .for_each(|problem| note(&format!("  {problem}")));
                }
                Some(Event::Done(done)) => {
                    note(&format!("{name}: complete (cost: {})", cost_of(done.spend.as_ref())));
                    return Ok(done.plan.unwrap_or_default());
                }
                Some(Event::Activity(_)) | None => {}
            }
        }
        Err(Failure::unavailable(format!("the daemon went away during the {name} stage")))
    }

    async fn interactive(&self, plan: PlanRequest, stage: PlanStage) -> Result<Plan> {
        let context = &self.context;
        let begin = BeginStageRequest {
            plan: Some(plan),
            stage: stage.into(),
            options: Some(self.guidance.options()),
            launch: true,
            harness: self.options.harness.clone().unwrap_or_default(),
            model: self.options.model.clone().unwrap_or_default(),
        };
        let begun = context.call(BEGIN_STAGE, begin).await?;
        note(&format!(
            "{}: leave the agent when its document is written",
            views::stage_name(stage)
        ));
        // Ctrl-C reaches the whole foreground group, and is meant for the agent.
        let _interrupts = signal(SignalKind::interrupt())?;
        let mut agent = tokio::process::Command::new(&begun.program);
        agent.args(&begun.arguments).current_dir(context.store()?.root());
        let status = agent
            .status()
            .await
            .map_err(|error| Failure::other(format!("cannot start {}: {error}", begun.program)))?;

        let plan =
            Some(request(context, Some(views::folder(&begun.plan.unwrap_or_default())), None));
        if !status.success() {
            return Err(Failure::other(format!("{} ended with {status}", begun.program))
                .hint("If the document is finished, hand it in with `cub plan complete-stage`"));
        }
        context.call(COMPLETE_STAGE, CompleteStageRequest { plan, stage: stage.into() }).await
    }
}
