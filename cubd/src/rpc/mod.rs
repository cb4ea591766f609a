//! The gRPC layer. It moves messages to and from the services, and holds no rules.

mod backend;
mod daemon;
mod hooks;
mod life;
mod reads;
mod run;
mod table;
mod watcher;

use std::sync::Arc;

use cub_proto::Result;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::body::Body;
use tonic::codegen::http;
use tonic::service::Routes;

pub use backend::Backend;
pub use life::{Busy, Life};
use table::Table;

type Events<T> = UnboundedReceiverStream<Result<T>>;

fn table() -> Table {
    let mut table = Table::default();
    table.extend(cubd_jobs::rpc::calls());
    for add in [daemon::add, hooks::add, reads::add, run::add] {
        add(&mut table);
    }
    table
}

pub fn routes(backend: &Backend) -> Routes {
    let (table, backend) = (Arc::new(table()), backend.clone());
    let service = tower::service_fn(move |request: http::Request<_>| {
        Arc::clone(&table).serve(backend.clone(), request.map(Body::new))
    });
    Routes::default().into_axum_router().fallback_service(service).into()
}
