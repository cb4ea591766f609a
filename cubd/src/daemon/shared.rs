//! The daemon that all clients of a store share, on a Unix socket.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use cub_proto::endpoint::{Endpoint, own_uid};
use cub_proto::{Failure, Result, Store, env};
use interprocess::local_socket::tokio::{Listener, prelude::*};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::codegen::http;
use tonic::service::Routes;
use tower::ServiceExt;

use super::connection::{self, Connection};
use super::{detach, log};
use crate::base::Project;
use crate::base::files::FileLock;
use crate::rpc::{self, Backend, Life};

const IDLE: Duration = Duration::from_secs(30 * 60);
/// How often it looks around even if no notification came.
const ROUND: Duration = Duration::from_secs(30);
/// How long calls in flight get once the daemon is leaving.
const FAREWELL: Duration = Duration::from_secs(10);
/// A client that only tests the lifetime lock holds it for an instant.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

pub fn run_in_foreground(store: Store) -> Result<()> {
    log::to(std::io::stderr);
    super::block_on(async {
        match Lifetime::take(store)? {
            Some((lifetime, listener)) => serve(lifetime, listener).await,
            None => Err(Failure::conflict("a daemon already serves this store")
                .hint("Stop it with `cub daemon stop`")),
        }
    })
}

/// Tells its starter why it failed on standard output, or closes that once it listens.
pub fn run_detached(store: Store) -> Result<()> {
    detach::leave_caller()?;
    let outcome = super::block_on(async {
        let Some((lifetime, listener)) = Lifetime::take(store)? else {
            return Ok(());
        };
        log::to_file(lifetime.endpoint.log());
        detach::silence_standard_streams()?;
        serve(lifetime, listener).await
    });
    if let Err(failure) = &outcome {
        tracing::error!(%failure, "cannot go on");
        let _ = writeln!(std::io::stdout(), "{failure}");
    }
    outcome
}

/// The right to be the store's daemon, and what that depends on.
struct Lifetime {
    store: Store,
    program: PathBuf,
    endpoint: Endpoint,
    socket_inode: u64,
    lock: FileLock,
}

impl Lifetime {
    /// `None` if another daemon serves the store.
    fn take(store: Store) -> Result<Option<(Self, Listener)>> {
        if !store.path().is_dir() {
            return Err(Failure::not_found(format!("{} is not a folder", store.path().display()))
                .hint("Start a project with `cub init`"));
        }
        let program = std::env::current_exe()?;
        let endpoint = Endpoint::of(&store, &program)?;
        endpoint.secure_folder()?;
        let Some(lock) = FileLock::within(&endpoint.lock(), LOCK_PATIENCE)? else {
            return Ok(None);
        };
        // Holding the lock proves that nobody listens on a socket found here.
        let socket = endpoint.socket();
        let _ = std::fs::remove_file(&socket);
        let listener = socket
            .as_path()
            .to_fs_name::<GenericFilePath>()
            .and_then(|name| ListenerOptions::new().name(name).reclaim_name(false).create_tokio())
            .map_err(|error| {
                let _ = std::fs::remove_file(endpoint.lock());
                Failure::unavailable(format!("cannot listen on {}: {error}", socket.display()))
            })?;
        let socket_inode = fs_err::metadata(&socket)?.ino();
        Ok(Some((Self { store, program, endpoint, socket_inode, lock }, listener)))
    }

    fn reason_to_leave(&self) -> Option<&'static str> {
        if !self.store.path().is_dir() {
            Some("its store is gone")
        } else if !self.endpoint.socket().metadata().is_ok_and(|it| it.ino() == self.socket_inode) {
            Some("its socket is gone")
        } else if Endpoint::of(&self.store, &self.program).ok().as_ref() != Some(&self.endpoint) {
            Some("its executable is gone or was replaced, or the time zone has changed")
        } else {
            None
        }
    }

    /// Makes way for a successor at once, even while calls finish.
    fn give_up(self) {
        if self.lock.is_at(&self.endpoint.lock()) {
            let _ = std::fs::remove_file(self.endpoint.socket());
            let _ = std::fs::remove_file(self.endpoint.lock());
        }
    }
}

async fn serve(lifetime: Lifetime, listener: Listener) -> Result<()> {
    let backend = Backend::new(Project::new(lifetime.store.clone()), false);
    let life = &backend.life;
    tracing::info!(pid = std::process::id(), store = %lifetime.store.path().display(), "started");
    let surroundings = [Some(lifetime.endpoint.folder()), lifetime.program.parent()];
    backend.watcher.start(surroundings.into_iter().flatten().map(PathBuf::from).collect());
    backend.background(crate::services::hooks::drain);

    let (sender, connections) = mpsc::channel(64);
    let server = connection::serve(public_routes(&backend), connections, life.stopped());
    let mut server = std::pin::pin!(server);
    let reason = tokio::select! {
        served = &mut server => return served.map(|()| lifetime.give_up()),
        reason = leave_when(&lifetime, &backend) => reason?,
        () = accept(listener, sender, life) => "it cannot accept",
    };
    tracing::info!("leaving: {reason}");
    lifetime.give_up();
    life.stop();
    let _ = timeout(FAREWELL, async {
        let _ = server.await;
        life.quiet().await;
    })
    .await;
    Ok(())
}

fn public_routes(backend: &Backend) -> Routes {
    // Built for each call, since the decoded API takes more memory than a small backlog.
    let reflection = tower::service_fn(async |request: http::Request<_>| {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(cub_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
        let routes = match request.uri().path().starts_with("/grpc.reflection.v1alpha.") {
            true => builder.build_v1alpha().map(Routes::new),
            false => builder.build_v1().map(Routes::new),
        };
        match routes {
            Ok(routes) => routes.oneshot(request).await,
            Err(error) => Ok(Status::internal(error.to_string()).into_http()),
        }
    });
    let (_, health) = tonic_health::server::health_reporter();
    let router = rpc::routes(backend).add_service(health).into_axum_router();
    router
        .route_service("/grpc.reflection.v1.ServerReflection/{*method}", reflection)
        .route_service("/grpc.reflection.v1alpha.ServerReflection/{*method}", reflection)
        .into()
}

async fn accept(listener: Listener, connections: mpsc::Sender<Connection>, life: &Life) {
    loop {
        match listener.accept().await {
            Ok(stream) if stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(own_uid())) => {
                if connections.send(Connection::new(stream, life.busy())).await.is_err() {
                    return;
                }
            }
            Ok(_) => tracing::warn!("refused a client of another user"),
            Err(error) => {
                // Most likely out of descriptors, which passes as clients leave.
                tracing::warn!(%error, "cannot accept");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn leave_when(lifetime: &Lifetime, backend: &Backend) -> Result<&'static str> {
    let idle = env::text(env::IDLE_SECONDS)
        .and_then(|seconds| seconds.parse().ok())
        .map_or(IDLE, Duration::from_secs);
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let abandoned = async {
        loop {
            if let Some(reason) = lifetime.reason_to_leave() {
                return reason;
            }
            let _ = timeout(ROUND, backend.watcher.stirred.notified()).await;
        }
    };
    Ok(tokio::select! {
        reason = abandoned => reason,
        () = backend.life.idle_for(idle) => "it is idle",
        () = backend.life.stopped() => "it was asked to stop",
        _ = terminate.recv() => "it was told to terminate",
        _ = interrupt.recv() => "it was interrupted",
    })
}
