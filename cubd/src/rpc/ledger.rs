//! Serves `LedgerService`.

use cub_proto::v1::ledger_service_server::{LedgerService, LedgerServiceServer};
use cub_proto::v1::{
    ExportLedgerRequest, ExportLedgerResponse, GetLedgerEntryRequest, GetLedgerStatsRequest,
    LedgerEntry, LedgerStats, ListLedgerRequest, ListLedgerResponse, SetLedgerStageRequest,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::clock;
use crate::ledger::{self, Ledger};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(LedgerServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl LedgerService for Backend {
    async fn get_ledger_entry(
        &self,
        request: Request<GetLedgerEntryRequest>,
    ) -> Result<Response<LedgerEntry>, Status> {
        self.answer(move |project| Ledger::current(project).show(&request.get_ref().id)).await
    }

    async fn list_ledger(
        &self,
        request: Request<ListLedgerRequest>,
    ) -> Result<Response<ListLedgerResponse>, Status> {
        self.answer(move |project| Ledger::current(project).list(request.get_ref())).await
    }

    async fn get_ledger_stats(
        &self,
        request: Request<GetLedgerStatsRequest>,
    ) -> Result<Response<LedgerStats>, Status> {
        self.answer(move |project| {
            Ledger::current(project).stats(request.get_ref().filter.as_ref())
        })
        .await
    }

    async fn export_ledger(
        &self,
        request: Request<ExportLedgerRequest>,
    ) -> Result<Response<ExportLedgerResponse>, Status> {
        self.answer(move |project| {
            Ledger::current(project).export(request.get_ref().filter.as_ref())
        })
        .await
    }

    async fn set_ledger_stage(
        &self,
        request: Request<SetLedgerStageRequest>,
    ) -> Result<Response<LedgerEntry>, Status> {
        self.answer(move |project| ledger::set_stage(project, request.get_ref(), clock::now()))
            .await
    }
}
