//! The daemon as another gRPC client sees it.

use cub_proto::v1::daemon_service_client::DaemonServiceClient;
use cub_proto::v1::project_service_client::ProjectServiceClient;
use cub_proto::v1::task_service_client::TaskServiceClient;
use cub_proto::v1::{CreateTaskRequest, GetTaskRequest, InitProjectRequest, WatchRequest};
use serde_json::json;
use tonic::Code;
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_request::MessageRequest,
};

use crate::support::{Sandbox, Transport};

async fn connect(sandbox: &Sandbox) -> Channel {
    let socket = sandbox.cub("daemon status --json").json()["socket"].take();
    let address = format!("unix://{}", socket.as_str().unwrap());
    Endpoint::from_shared(address).unwrap().connect().await.unwrap()
}

#[tokio::test]
async fn health_reflection_and_typed_calls_work_without_our_client() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.daemon_pid();
    let channel = connect(&sandbox).await;

    let health =
        HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(health.get_ref().status(), ServingStatus::Serving);

    let list = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let mut answers = ServerReflectionClient::new(channel.clone())
        .server_reflection_info(tokio_stream::once(list))
        .await
        .unwrap();
    assert!(
        format!("{:?}", answers.get_mut().message().await.unwrap()).contains("cub.v1.TaskService")
    );

    let mut tasks = TaskServiceClient::new(channel.clone());
    tasks
        .create_task(CreateTaskRequest { title: "Over gRPC".into(), ..Default::default() })
        .await
        .unwrap();
    assert_eq!(sandbox.stored_tasks()[0]["title"], "Over gRPC");
    let missing = tasks.get_task(GetTaskRequest { id: "nope".into(), ..Default::default() }).await;
    assert_eq!(missing.unwrap_err().code(), Code::NotFound);
    let huge = tasks
        .create_task(CreateTaskRequest { title: "x".repeat(5 << 20), ..Default::default() })
        .await;
    assert!(huge.unwrap_err().message().contains("4 MiB"));

    let refused =
        ProjectServiceClient::new(channel).init_project(InitProjectRequest::default()).await;
    assert!(refused.unwrap_err().message().contains("shared daemon"));
}

async fn outside_edit_is_streamed(sandbox: &Sandbox) {
    let mut changes = DaemonServiceClient::new(connect(sandbox).await)
        .watch(WatchRequest {})
        .await
        .unwrap()
        .into_inner();
    assert!(changes.message().await.unwrap().is_some());
    let mut version = 0;
    let seen = async {
        loop {
            // A poller compares whole seconds, and may take its first look after the first edit.
            version += 1;
            sandbox.write_tasks([json!({"id": format!("t-{version}")})]);
            let change =
                tokio::time::timeout(std::time::Duration::from_secs(2), changes.message()).await;
            if change.is_ok_and(|change| change.unwrap().unwrap().tasks) {
                break;
            }
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), seen).await.unwrap();
}

#[tokio::test]
async fn the_watcher_streams_an_outside_edit() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert_eq!(sandbox.cub("daemon start --json").json()["notified"], true);
    outside_edit_is_streamed(&sandbox).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn with_no_inotify_watches_left_answers_stay_true_and_streams_poll() {
    let sandbox = Sandbox::new(Transport::Socket);
    let started = sandbox.cub_with("daemon start --json", |command| {
        crate::support::confine::refuse(command, libc::SYS_inotify_add_watch, libc::ENOSPC);
    });
    assert_eq!(started.json()["notified"], false);
    sandbox.cub("task ready").ok();
    sandbox.write_tasks([json!({"id": "t-0"})]);
    assert_eq!(sandbox.cub("task ready --json").json()[0]["id"], "t-0");
    outside_edit_is_streamed(&sandbox).await;
}
