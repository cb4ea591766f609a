//! Serves `SkillService`.

use cub_proto::v1::skill_service_server::{SkillService, SkillServiceServer};
use cub_proto::v1::{UpdateSkillsRequest, UpdateSkillsResponse};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::skills;

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(SkillServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl SkillService for Backend {
    async fn update_skills(
        &self,
        request: Request<UpdateSkillsRequest>,
    ) -> Result<Response<UpdateSkillsResponse>, Status> {
        self.require_private()?;
        self.answer(move |project| skills::update(project, request.get_ref())).await
    }
}
