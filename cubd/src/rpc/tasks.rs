//! Serves `TaskService` and `GraphService`.

use cub_proto::v1::graph_service_server::{GraphService, GraphServiceServer};
use cub_proto::v1::task_service_server::{TaskService, TaskServiceServer};
use cub_proto::v1::{self, Caller};
use cub_proto::{MAX_MESSAGE_BYTES, Result};
use jiff::Timestamp;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::tasks::{Backlog, backlog, read, write};
use crate::{Project, clock};

type Answer<T> = Result<Response<T>, Status>;

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    // So that an oversized record meets the store's limit, which is refused by name.
    routes.add_service(
        TaskServiceServer::new(backend.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
    );
    routes.add_service(GraphServiceServer::new(backend.clone()));
}

impl Backend {
    async fn read_tasks<Q: Send + 'static, A: Send + 'static>(
        &self,
        request: Request<Q>,
        caller: fn(&mut Q) -> Option<Caller>,
        answer: fn(&Backlog, &Q) -> Result<A>,
    ) -> Answer<A> {
        let mut request = request.into_inner();
        let caller = caller(&mut request).unwrap_or_default();
        self.answer(move |project| answer(&backlog(project, &caller, clock::now())?, &request))
            .await
    }

    async fn write_tasks<Q: Send + 'static, A: Send + 'static>(
        &self,
        request: Request<Q>,
        caller: fn(&mut Q) -> Option<Caller>,
        apply: fn(&Project, &Caller, Timestamp, &Q) -> Result<A>,
    ) -> Answer<A> {
        let mut request = request.into_inner();
        let caller = caller(&mut request).unwrap_or_default();
        self.answer(move |project| apply(project, &caller, clock::now(), &request)).await
    }
}

#[tonic::async_trait]
impl TaskService for Backend {
    async fn get_task(&self, request: Request<v1::GetTaskRequest>) -> Answer<v1::GetTaskResponse> {
        self.read_tasks(request, |request| request.caller.take(), read::get_task).await
    }

    async fn list_tasks(
        &self,
        request: Request<v1::ListTasksRequest>,
    ) -> Answer<v1::ListTasksResponse> {
        self.read_tasks(request, |request| request.caller.take(), read::list_tasks).await
    }

    async fn list_ready(
        &self,
        request: Request<v1::ListReadyRequest>,
    ) -> Answer<v1::ListReadyResponse> {
        self.read_tasks(request, |request| request.caller.take(), read::list_ready).await
    }

    async fn list_blocked(
        &self,
        request: Request<v1::ListBlockedRequest>,
    ) -> Answer<v1::ListBlockedResponse> {
        self.read_tasks(request, |request| request.caller.take(), read::list_blocked).await
    }

    async fn count_tasks(
        &self,
        request: Request<v1::CountTasksRequest>,
    ) -> Answer<v1::CountTasksResponse> {
        self.read_tasks(
            request,
            |request| request.caller.take(),
            |backlog, request| Ok(read::count_tasks(backlog, request)),
        )
        .await
    }

    async fn list_labels(
        &self,
        request: Request<v1::ListLabelsRequest>,
    ) -> Answer<v1::ListLabelsResponse> {
        self.read_tasks(
            request,
            |request| request.caller.take(),
            |backlog, _| Ok(read::list_labels(backlog)),
        )
        .await
    }

    async fn create_task(
        &self,
        request: Request<v1::CreateTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::create_task).await
    }

    async fn update_task(
        &self,
        request: Request<v1::UpdateTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::update_task).await
    }

    async fn claim_task(&self, request: Request<v1::ClaimTaskRequest>) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::claim_task).await
    }

    async fn close_tasks(
        &self,
        request: Request<v1::CloseTasksRequest>,
    ) -> Answer<v1::CloseTasksResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::close_tasks).await
    }

    async fn reopen_task(
        &self,
        request: Request<v1::ReopenTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::reopen_task).await
    }

    async fn release_task(
        &self,
        request: Request<v1::ReleaseTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::release_task).await
    }

    async fn hold_task(&self, request: Request<v1::HoldTaskRequest>) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::hold_task).await
    }

    async fn unhold_task(
        &self,
        request: Request<v1::UnholdTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::unhold_task).await
    }

    async fn delete_task(
        &self,
        request: Request<v1::DeleteTaskRequest>,
    ) -> Answer<v1::TaskResponse> {
        self.write_tasks(request, |request| request.caller.take(), write::delete_task).await
    }
}

#[tonic::async_trait]
impl GraphService for Backend {
    async fn get_graph(
        &self,
        request: Request<v1::GetGraphRequest>,
    ) -> Answer<v1::GetGraphResponse> {
        self.read_tasks(request, |request| request.caller.take(), read::get_graph).await
    }
}
