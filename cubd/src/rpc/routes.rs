//! Serves `RouteService`.

use cub_proto::v1::route_service_server::{RouteService, RouteServiceServer};
use cub_proto::v1::{
    ClearRoutesRequest, ClearRoutesResponse, CompileRoutesRequest, GetRoutesRequest, RouteTable,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::routes;

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(RouteServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl RouteService for Backend {
    async fn get_routes(
        &self,
        _: Request<GetRoutesRequest>,
    ) -> Result<Response<RouteTable>, Status> {
        self.answer(|project| routes::show(project)).await
    }

    async fn compile_routes(
        &self,
        request: Request<CompileRoutesRequest>,
    ) -> Result<Response<RouteTable>, Status> {
        self.answer(move |project| {
            routes::compile(project, request.get_ref().min_uses.map(u64::from))
        })
        .await
    }

    async fn clear_routes(
        &self,
        _: Request<ClearRoutesRequest>,
    ) -> Result<Response<ClearRoutesResponse>, Status> {
        self.answer(|project| routes::clear(project)).await
    }
}
