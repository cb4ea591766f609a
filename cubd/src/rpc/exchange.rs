//! Serves `ExchangeService`.

use cub_proto::MAX_MESSAGE_BYTES;
use cub_proto::v1::exchange_service_server::{ExchangeService, ExchangeServiceServer};
use cub_proto::v1::{ExportChunk, ExportRequest, ImportRequest, ImportResponse};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::{clock, exchange};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(
        ExchangeServiceServer::new(backend.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
    );
}

#[tonic::async_trait]
impl ExchangeService for Backend {
    async fn import(
        &self,
        request: Request<ImportRequest>,
    ) -> Result<Response<ImportResponse>, Status> {
        self.answer(move |project| exchange::import(project, request.get_ref(), clock::now())).await
    }

    type ExportStream = tokio_stream::Iter<std::vec::IntoIter<Result<ExportChunk, Status>>>;

    async fn export(
        &self,
        request: Request<ExportRequest>,
    ) -> Result<Response<Self::ExportStream>, Status> {
        let chunks = self
            .answer(move |project| exchange::export(project, request.get_ref(), clock::now()))
            .await?;
        Ok(chunks.map(|chunks| tokio_stream::iter(chunks.into_iter().map(Ok).collect::<Vec<_>>())))
    }
}
