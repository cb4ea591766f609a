//! The gRPC layer. It moves messages to and from the services, and holds no rules.

mod backend;
mod calls;
mod daemon;
mod hooks;
mod life;
mod review;
mod run;
mod service;
mod watcher;

use cub_proto::{MAX_MESSAGE_BYTES, v1};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::service::RoutesBuilder;
use tonic::{Response, Status};

pub use backend::Backend;
pub use life::{Busy, Life};

type Answer<T> = Result<Response<T>, Status>;
type Events<T> = UnboundedReceiverStream<Result<T, Status>>;

pub fn routes(backend: &Backend) -> RoutesBuilder {
    let mut routes = RoutesBuilder::default();
    macro_rules! add {
        ($($module:ident::$server:ident $(up to $limit:expr)?;)*) => {$(
            let server = v1::$module::$server::new(backend.clone());
            routes.add_service(server $(.max_decoding_message_size($limit))?);
        )*};
    }
    add! {
        audit_service_server::AuditServiceServer;
        branch_service_server::BranchServiceServer;
        daemon_service_server::DaemonServiceServer;
        doctor_service_server::DoctorServiceServer;
        graph_service_server::GraphServiceServer;
        history_service_server::HistoryServiceServer;
        ledger_service_server::LedgerServiceServer;
        plan_service_server::PlanServiceServer;
        project_service_server::ProjectServiceServer;
        review_service_server::ReviewServiceServer;
        route_service_server::RouteServiceServer;
        run_service_server::RunServiceServer;
        session_service_server::SessionServiceServer;
        skill_service_server::SkillServiceServer;
        suggest_service_server::SuggestServiceServer;
        team_service_server::TeamServiceServer;
        welcome_service_server::WelcomeServiceServer;
        hook_service_server::HookServiceServer up to 64 << 20;
        // So that an oversized record meets the store's limit, which is refused by name.
        exchange_service_server::ExchangeServiceServer up to MAX_MESSAGE_BYTES;
        merge_service_server::MergeServiceServer up to MAX_MESSAGE_BYTES;
        task_service_server::TaskServiceServer up to MAX_MESSAGE_BYTES;
    }
    routes
}
