//! Serves `LedgerService`.

use cub_proto::v1::ledger_service_server::{LedgerService, LedgerServiceServer};
use cub_proto::v1::{
    Caller, ExportLedgerRequest, ExportLedgerResponse, GetLedgerEntryRequest,
    GetLedgerStatsRequest, LedgerEntry, LedgerStats, ListLedgerRequest, ListLedgerResponse,
    SetLedgerStageRequest,
};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::hooks::catch_up;
use crate::{clock, ledger, tasks};

pub fn add_to(routes: &mut RoutesBuilder, backend: &Backend) {
    routes.add_service(LedgerServiceServer::new(backend.clone()));
}

#[tonic::async_trait]
impl LedgerService for Backend {
    async fn get_ledger_entry(
        &self,
        request: Request<GetLedgerEntryRequest>,
    ) -> Result<Response<LedgerEntry>, Status> {
        self.answer(move |project| {
            let warnings = Vec::from_iter(catch_up(project));
            Ok(LedgerEntry { warnings, ..ledger::show(project, &request.get_ref().id)? })
        })
        .await
    }

    async fn list_ledger(
        &self,
        request: Request<ListLedgerRequest>,
    ) -> Result<Response<ListLedgerResponse>, Status> {
        self.answer(move |project| {
            let behind = catch_up(project);
            let mut list = ledger::list(project, request.get_ref())?;
            list.warnings.extend(behind);
            Ok(list)
        })
        .await
    }

    async fn get_ledger_stats(
        &self,
        request: Request<GetLedgerStatsRequest>,
    ) -> Result<Response<LedgerStats>, Status> {
        self.answer(move |project| {
            let behind = catch_up(project);
            let mut stats = ledger::stats(project, request.get_ref().filter.as_ref())?;
            stats.warnings.extend(behind);
            if let Ok(backlog) = tasks::backlog(project, &Caller::default(), clock::now()) {
                ledger::name_epics(&mut stats, &backlog);
            }
            Ok(stats)
        })
        .await
    }

    async fn export_ledger(
        &self,
        request: Request<ExportLedgerRequest>,
    ) -> Result<Response<ExportLedgerResponse>, Status> {
        self.answer(move |project| {
            let behind = catch_up(project);
            let mut export = ledger::export(project, request.get_ref().filter.as_ref())?;
            export.warnings.extend(behind);
            Ok(export)
        })
        .await
    }

    async fn set_ledger_stage(
        &self,
        request: Request<SetLedgerStageRequest>,
    ) -> Result<Response<LedgerEntry>, Status> {
        self.answer(move |project| {
            catch_up(project);
            ledger::set_stage(project, request.get_ref(), clock::now())
        })
        .await
    }
}
