//! Serves `DoctorService`.

use cub_proto::v1::doctor_service_server::DoctorService;
use cub_proto::v1::{DiagnoseRequest, DiagnoseResponse};
use tonic::{Request, Response, Status};

use super::Backend;
use crate::base::clock;
use crate::services::doctor;

#[tonic::async_trait]
impl DoctorService for Backend {
    async fn diagnose(
        &self,
        request: Request<DiagnoseRequest>,
    ) -> Result<Response<DiagnoseResponse>, Status> {
        self.require_private()?;
        let daemon = doctor::daemon::check(self.project.store()).await;
        self.answer(move |project| {
            Ok(doctor::diagnose(project, request.get_ref(), daemon, clock::now()))
        })
        .await
    }
}
