//! Serves `AuditService`.

use cub_proto::v1::audit_event::Event;
use cub_proto::v1::audit_service_server::AuditService;
use cub_proto::v1::{AuditEvent, RunAuditRequest};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status};

use super::Backend;
use crate::base::clock;
use crate::services::audit;

#[tonic::async_trait]
impl AuditService for Backend {
    type RunAuditStream = UnboundedReceiverStream<Result<AuditEvent, Status>>;

    async fn run_audit(
        &self,
        request: Request<RunAuditRequest>,
    ) -> Result<Response<Self::RunAuditStream>, Status> {
        self.require_private()?;
        let (sender, receiver) = mpsc::unbounded_channel();
        self.background(move |project| {
            let send = |event: Result<Event, Status>| {
                drop(sender.send(event.map(|event| AuditEvent { event: Some(event) })))
            };
            let listener = audit::Listener {
                tell: &|event| send(Ok(event)),
                has_left: &|| sender.is_closed(),
            };
            send(
                audit::run(project, request.get_ref(), &listener, clock::now())
                    .map(Event::Report)
                    .map_err(Status::from),
            );
        });
        Ok(Response::new(UnboundedReceiverStream::new(receiver)))
    }
}
