//! Serves `PlanService`.

use std::ops::ControlFlow;

use cub_proto::v1::plan_service_server::{PlanService, PlanServiceServer};
use cub_proto::v1::run_stage_event::Event;
use cub_proto::v1::{
    BeginStageRequest, BeginStageResponse, CompleteStageRequest, ListPlansRequest,
    ListPlansResponse, Plan, PlanRequest, RunStageEvent, RunStageRequest, StagePlanRequest,
    StagePlanResponse,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, plan};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(PlanServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl PlanService for Backend {
    async fn list_plans(
        &self,
        _: Request<ListPlansRequest>,
    ) -> Result<Response<ListPlansResponse>, Status> {
        self.answer(|project| Ok(plan::list(project))).await
    }

    async fn get_plan(&self, request: Request<PlanRequest>) -> Result<Response<Plan>, Status> {
        self.answer(move |project| plan::get(project, request.get_ref(), clock::now())).await
    }

    async fn ensure_plan(&self, request: Request<PlanRequest>) -> Result<Response<Plan>, Status> {
        self.require_private()?;
        self.answer(move |project| plan::ensure(project, request.get_ref(), clock::now())).await
    }

    async fn begin_stage(
        &self,
        request: Request<BeginStageRequest>,
    ) -> Result<Response<BeginStageResponse>, Status> {
        self.require_private()?;
        self.answer(move |project| plan::begin_stage(project, request.get_ref(), clock::now()))
            .await
    }

    async fn complete_stage(
        &self,
        request: Request<CompleteStageRequest>,
    ) -> Result<Response<Plan>, Status> {
        self.require_private()?;
        self.answer(move |project| plan::complete_stage(project, request.get_ref(), clock::now()))
            .await
    }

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

    async fn stage_plan(
        &self,
        request: Request<StagePlanRequest>,
    ) -> Result<Response<StagePlanResponse>, Status> {
        self.require_private()?;
        self.answer(move |project| plan::stage::run(project, request.get_ref(), clock::now())).await
    }
}
