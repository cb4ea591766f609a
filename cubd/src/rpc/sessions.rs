//! Serves `SessionService`.

use cub_proto::v1::session_service_server::{SessionService, SessionServiceServer};
use cub_proto::v1::{
    AddFilesRequest, AddFilesResponse, GetSessionRequest, ListSessionsRequest,
    ListSessionsResponse, LogNoteRequest, LogNoteResponse, ReconcileRequest, ReconcileResponse,
    Session,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, ledger, sessions};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(SessionServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl SessionService for Backend {
    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Result<Response<ListSessionsResponse>, Status> {
        self.answer(move |project| sessions::list(project, request.get_ref(), clock::now())).await
    }

    async fn get_session(
        &self,
        request: Request<GetSessionRequest>,
    ) -> Result<Response<Session>, Status> {
        let GetSessionRequest { caller, id } = request.into_inner();
        self.answer(move |project| {
            sessions::get(project, &caller.unwrap_or_default(), &id, clock::now())
        })
        .await
    }

    async fn log_note(
        &self,
        request: Request<LogNoteRequest>,
    ) -> Result<Response<LogNoteResponse>, Status> {
        let LogNoteRequest { caller, message } = request.into_inner();
        self.answer(move |project| {
            sessions::log_note(project, &caller.unwrap_or_default(), &message, clock::now())
        })
        .await
    }

    async fn add_files(
        &self,
        request: Request<AddFilesRequest>,
    ) -> Result<Response<AddFilesResponse>, Status> {
        self.answer(move |project| ledger::add_files(project, request.into_inner(), clock::now()))
            .await
    }

    async fn reconcile(
        &self,
        request: Request<ReconcileRequest>,
    ) -> Result<Response<ReconcileResponse>, Status> {
        self.answer(move |project| ledger::reconcile(project, request.get_ref(), clock::now()))
            .await
    }
}
