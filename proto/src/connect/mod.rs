//! Reaches a daemon: the shared one on its socket, or a private one on pipes.

mod private;
mod shared;

use std::time::Duration;

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::transport::{Channel, Endpoint};

pub use private::{private, private_command};
pub use shared::{Probe, dial, probe, shared};

use crate::call::Pending;
use crate::{Failure, Result, Store, env};

/// Whether to use the shared daemon.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Use it where it can be reached, and a private daemon otherwise.
    Auto,
    Off,
    /// Fail where it cannot be reached.
    Require,
}

impl Mode {
    pub fn from_environment() -> Result<Self> {
        match env::text(env::DAEMON).map(|mode| mode.to_ascii_lowercase()).as_deref() {
            None | Some("auto") => Ok(Self::Auto),
            Some("off") => Ok(Self::Off),
            Some("require") => Ok(Self::Require),
            Some(other) => Err(Failure::usage(format!("CUB_DAEMON is {other:?}"))
                .hint("Set it to auto, off or require")),
        }
    }
}

/// Reaches whichever daemon `mode` allows. The channel never reconnects: after a failure of the
/// kind `Unavailable`, call this again.
pub fn any(store: &Store, mode: Mode) -> Pending<'_, Channel> {
    Box::pin(async move {
        match mode {
            Mode::Off => private(store).await,
            Mode::Require => shared(store).await,
            Mode::Auto => match shared(store).await {
                Ok(channel) => Ok(channel),
                Err(_) => private(store).await,
            },
        }
    })
}

/// Big enough that a long reply does not stall on flow control.
const WINDOW_BYTES: u32 = 8 << 20;

trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

/// Speaks gRPC over an open connection. With `patience`, calls fail once the daemon has ignored
/// a ping for that long.
fn channel_over(
    connection: Box<dyn Connection>,
    patience: Option<Duration>,
) -> Pending<'static, Channel> {
    let mut endpoint = Endpoint::from_static("http://cubd")
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES);
    if let Some(patience) = patience {
        endpoint = endpoint.http2_keep_alive_interval(patience).keep_alive_timeout(patience);
    }
    let mut connection = Some(TokioIo::new(connection));
    let connector = tower::service_fn(move |_| {
        std::future::ready(
            connection.take().ok_or(std::io::Error::from(std::io::ErrorKind::NotConnected)),
        )
    });
    Box::pin(async move {
        endpoint
            .connect_with_connector(connector)
            .await
            .map_err(|error| Failure::unavailable(format!("cannot talk to the daemon: {error}")))
    })
}
