//! Serves `ExchangeService`.

use cub_proto::v1::exchange_service_server::ExchangeService;
use cub_proto::v1::{ExportChunk, ExportRequest, ImportRequest, ImportResponse};
use tonic::{Request, Response, Status};

use super::Backend;
use crate::base::clock;
use crate::services::exchange;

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
