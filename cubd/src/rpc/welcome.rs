//! Serves `WelcomeService`.

use cub_proto::v1::welcome_service_server::{WelcomeService, WelcomeServiceServer};
use cub_proto::v1::{
    GetWelcomeRequest, GetWelcomeResponse, PrepareLaunchRequest, PrepareLaunchResponse,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, welcome};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(WelcomeServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl WelcomeService for Backend {
    async fn get_welcome(
        &self,
        request: Request<GetWelcomeRequest>,
    ) -> Result<Response<GetWelcomeResponse>, Status> {
        self.answer(move |project| welcome::welcome(project, request.get_ref(), clock::now())).await
    }

    async fn prepare_launch(
        &self,
        request: Request<PrepareLaunchRequest>,
    ) -> Result<Response<PrepareLaunchResponse>, Status> {
        self.answer(move |project| welcome::prepare_launch(project, request.get_ref())).await
    }
}
