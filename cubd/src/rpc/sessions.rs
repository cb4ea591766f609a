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
use crate::hooks::catch_up;
use crate::{clock, sessions};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(SessionServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl SessionService for Backend {
    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Result<Response<ListSessionsResponse>, Status> {
        self.answer(move |project| {
            let warnings = Vec::from_iter(catch_up(project));
            let list = sessions::list(project, request.get_ref(), clock::now())?;
            Ok(ListSessionsResponse { warnings, ..list })
        })
        .await
    }

    async fn get_session(
        &self,
        request: Request<GetSessionRequest>,
    ) -> Result<Response<Session>, Status> {
        let GetSessionRequest { caller, id } = request.into_inner();
        self.answer(move |project| {
            let warnings = Vec::from_iter(catch_up(project));
            let session = sessions::get(project, &caller.unwrap_or_default(), &id, clock::now())?;
            Ok(Session { warnings, ..session })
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
        self.answer(move |project| sessions::add_files(project, request.into_inner(), clock::now()))
            .await
    }

    async fn reconcile(
        &self,
        request: Request<ReconcileRequest>,
    ) -> Result<Response<ReconcileResponse>, Status> {
        self.answer(move |project| {
            catch_up(project);
            sessions::reconcile(project, request.get_ref(), clock::now())
        })
        .await
    }
}
