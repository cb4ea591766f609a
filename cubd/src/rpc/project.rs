//! Serves `ProjectService`.

use cub_proto::v1::project_service_server::{ProjectService, ProjectServiceServer};
use cub_proto::v1::{
    GetConfigRequest, GetConfigResponse, GetStatusRequest, GetStatusResponse, InitProjectRequest,
    InitProjectResponse, TrustProjectRequest, TrustProjectResponse,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, setup, status};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(ProjectServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl ProjectService for Backend {
    async fn get_status(
        &self,
        request: Request<GetStatusRequest>,
    ) -> Result<Response<GetStatusResponse>, Status> {
        let mut request = request.into_inner();
        let caller = request.caller.take().unwrap_or_default();
        self.answer(move |project| status::status(project, &caller, clock::now(), &request)).await
    }

    async fn get_config(
        &self,
        request: Request<GetConfigRequest>,
    ) -> Result<Response<GetConfigResponse>, Status> {
        let caller = request.into_inner().caller.unwrap_or_default();
        self.answer(move |project| {
            Ok(GetConfigResponse {
                settings: project.config(&caller)?.settings(),
                warnings: Vec::new(),
            })
        })
        .await
    }

    async fn init_project(
        &self,
        request: Request<InitProjectRequest>,
    ) -> Result<Response<InitProjectResponse>, Status> {
        self.require_private()?;
        let mut request = request.into_inner();
        let caller = request.caller.take().unwrap_or_default();
        self.answer(move |project| setup::init(project, &caller, clock::now(), &request)).await
    }

    async fn trust_project(
        &self,
        request: Request<TrustProjectRequest>,
    ) -> Result<Response<TrustProjectResponse>, Status> {
        self.require_private()?;
        let TrustProjectRequest { caller, revoke } = request.into_inner();
        let caller = caller.unwrap_or_default();
        self.answer(move |project| {
            let config = project.config(&caller)?;
            if revoke { config.revoke_trust() } else { config.trust(&caller) }
        })
        .await
    }
}
