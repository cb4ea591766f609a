//! The gRPC layer. It moves messages to and from the services, and holds no rules.

mod audit;
mod backend;
mod calls;
mod daemon;
mod doctor;
mod exchange;
mod hooks;
mod life;
mod plan;
mod run;
mod service;
mod watcher;

use cub_proto::{MAX_MESSAGE_BYTES, v1};
use tonic::service::RoutesBuilder;

pub use backend::Backend;
pub use life::{Busy, Life};

pub fn routes(backend: &Backend) -> RoutesBuilder {
    let mut routes = RoutesBuilder::default();
    routes
        .add_service(v1::audit_service_server::AuditServiceServer::new(backend.clone()))
        .add_service(v1::branch_service_server::BranchServiceServer::new(backend.clone()))
        .add_service(v1::daemon_service_server::DaemonServiceServer::new(backend.clone()))
        .add_service(v1::doctor_service_server::DoctorServiceServer::new(backend.clone()))
        .add_service(v1::graph_service_server::GraphServiceServer::new(backend.clone()))
        .add_service(v1::ledger_service_server::LedgerServiceServer::new(backend.clone()))
        .add_service(v1::plan_service_server::PlanServiceServer::new(backend.clone()))
        .add_service(v1::project_service_server::ProjectServiceServer::new(backend.clone()))
        .add_service(v1::route_service_server::RouteServiceServer::new(backend.clone()))
        .add_service(v1::run_service_server::RunServiceServer::new(backend.clone()))
        .add_service(v1::session_service_server::SessionServiceServer::new(backend.clone()))
        .add_service(v1::skill_service_server::SkillServiceServer::new(backend.clone()))
        .add_service(v1::suggest_service_server::SuggestServiceServer::new(backend.clone()))
        .add_service(v1::welcome_service_server::WelcomeServiceServer::new(backend.clone()))
        .add_service(
            v1::hook_service_server::HookServiceServer::new(backend.clone())
                .max_decoding_message_size(64 << 20),
        )
        // So that an oversized record meets the store's limit, which is refused by name.
        .add_service(
            v1::exchange_service_server::ExchangeServiceServer::new(backend.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(
            v1::merge_service_server::MergeServiceServer::new(backend.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(
            v1::task_service_server::TaskServiceServer::new(backend.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES),
        );
    routes
}
