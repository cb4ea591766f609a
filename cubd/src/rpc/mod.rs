//! The gRPC layer. It moves messages to and from the capabilities, and holds no rules.

mod audit;
mod backend;
mod branches;
mod daemon;
mod doctor;
mod exchange;
mod hooks;
mod ledger;
mod merge;
mod plan;
mod project;
mod routes;
mod run;
mod sessions;
mod skills;
mod suggest;
mod tasks;
mod welcome;

use tonic::service::RoutesBuilder;

pub use backend::Backend;

pub fn routes(backend: &Backend) -> RoutesBuilder {
    let mut routes = RoutesBuilder::default();
    for add_to in [
        audit::add_to,
        branches::add_to,
        daemon::add_to,
        doctor::add_to,
        exchange::add_to,
        hooks::add_to,
        ledger::add_to,
        merge::add_to,
        plan::add_to,
        project::add_to,
        routes::add_to,
        run::add_to,
        sessions::add_to,
        skills::add_to,
        suggest::add_to,
        tasks::add_to,
        welcome::add_to,
    ] {
        add_to(&mut routes, backend);
    }
    routes
}
