//! Serves `PlanService`.

use std::ops::ControlFlow;

use cub_proto::v1::run_stage_event::Event;
use cub_proto::v1::{RunStageEvent, RunStageRequest};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status};

use super::service::service;
use crate::services::plan;

service!(plan_service_server::PlanService |project, request, now| {
    list_plans(ListPlansRequest) -> ListPlansResponse = Ok(plan::list(project));
    get_plan(PlanRequest) -> Plan = plan::get(project, &request, now);
    ensure_plan(PlanRequest) -> Plan, private = plan::ensure(project, &request, now);
    begin_stage(BeginStageRequest) -> BeginStageResponse, private =
        plan::begin_stage(project, &request, now);
    complete_stage(CompleteStageRequest) -> Plan, private =
        plan::complete_stage(project, &request, now);
    stage_plan(StagePlanRequest) -> StagePlanResponse, private =
        plan::stage::run(project, &request, now);
} {
    type RunStageStream = UnboundedReceiverStream<Result<RunStageEvent, Status>>;

    async fn run_stage(
        &self,
        request: Request<RunStageRequest>,
    ) -> Result<Response<Self::RunStageStream>, Status> {
        self.require_private()?;
        let (sender, receiver) = mpsc::unbounded_channel();
        self.background(move |project| {
            let tell = |event: Option<Event>| {
                if event.is_some() {
                    let _ = sender.send(Ok(RunStageEvent { event }));
                }
                if sender.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let done = plan::headless::run(project, request.get_ref(), &tell);
            let _ = sender.send(
                done.map(|done| RunStageEvent { event: Some(Event::Done(done)) })
                    .map_err(Status::from),
            );
        });
        Ok(Response::new(UnboundedReceiverStream::new(receiver)))
    }
});
