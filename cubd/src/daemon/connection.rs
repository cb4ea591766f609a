//! Serves gRPC over connections of either transport.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use cub_proto::{Failure, Result};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::Connected;

use crate::rpc::Busy;

trait Duplex: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Duplex for T {}

/// A socket or a pair of pipes. The daemon is busy while one is open.
pub struct Connection {
    io: Pin<Box<dyn Duplex>>,
    _busy: Busy,
}

impl Connection {
    pub fn new(io: impl AsyncRead + AsyncWrite + Send + 'static, busy: Busy) -> Self {
        Self { io: Box::pin(io), _busy: busy }
    }
}

/// Serves until `stop` resolves, then lets the calls in flight finish.
pub async fn serve(
    routes: Routes,
    connections: mpsc::Receiver<Connection>,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let incoming =
        ReceiverStream::new(connections).map(Ok::<_, io::Error>).chain(tokio_stream::pending());
    Server::builder()
        .serve_with_incoming_shutdown(routes.prepare(), incoming, stop)
        .await
        .map_err(|error| Failure::other(format!("cannot serve: {error}")))
}

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
