//! Serves `BranchService`.

use cub_proto::v1::branch_service_server::{BranchService, BranchServiceServer};
use cub_proto::v1::{
    BindBranchRequest, BindBranchResponse, BranchBinding, ListBranchesRequest,
    ListBranchesResponse, OpenPullRequestRequest, OpenPullRequestResponse, SyncBranchesRequest,
    SyncBranchesResponse, UnbindBranchRequest,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::branches;

type Answer<T> = Result<Response<T>, Status>;

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(BranchServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl BranchService for Backend {
    async fn bind_branch(&self, request: Request<BindBranchRequest>) -> Answer<BindBranchResponse> {
        self.require_private()?;
        self.answer(move |project| branches::bind(project, request.into_inner())).await
    }

    async fn list_branches(
        &self,
        request: Request<ListBranchesRequest>,
    ) -> Answer<ListBranchesResponse> {
        self.answer(move |project| branches::list(project, request.into_inner())).await
    }

    async fn unbind_branch(&self, request: Request<UnbindBranchRequest>) -> Answer<BranchBinding> {
        self.answer(move |project| branches::unbind(project, request.into_inner())).await
    }

    async fn sync_branches(
        &self,
        request: Request<SyncBranchesRequest>,
    ) -> Answer<SyncBranchesResponse> {
        self.require_private()?;
        self.answer(move |project| branches::sync(project, request.into_inner())).await
    }

    async fn open_pull_request(
        &self,
        request: Request<OpenPullRequestRequest>,
    ) -> Answer<OpenPullRequestResponse> {
        self.require_private()?;
        self.answer(move |project| branches::open_pull_request(project, request.into_inner())).await
    }
}
