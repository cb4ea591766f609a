//! Serves `MergeService`.

use cub_proto::MAX_MESSAGE_BYTES;
use cub_proto::v1::merge_service_server::{MergeService, MergeServiceServer};
use cub_proto::v1::{MergeFileRequest, MergeFileResponse};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::merge;

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(
        MergeServiceServer::new(backend.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
    );
}

#[tonic::async_trait]
impl MergeService for Backend {
    async fn merge_file(
        &self,
        request: Request<MergeFileRequest>,
    ) -> Result<Response<MergeFileResponse>, Status> {
        self.answer(move |project| merge::merge_file(&project.git(), request.get_ref())).await
    }
}
