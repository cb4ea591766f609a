//! Serves `SuggestService`.

use cub_proto::v1::suggest_service_server::{SuggestService, SuggestServiceServer};
use cub_proto::v1::{SuggestRequest, SuggestResponse};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, suggest};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(SuggestServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl SuggestService for Backend {
    async fn suggest(
        &self,
        request: Request<SuggestRequest>,
    ) -> Result<Response<SuggestResponse>, Status> {
        self.answer(move |project| suggest::suggest(project, request.get_ref(), clock::now())).await
    }
}
