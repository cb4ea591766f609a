//! What a command needs to reach its daemon.

use std::sync::Arc;

use cub_proto::connect::{self, Mode};
use cub_proto::v1::{Caller, FailureKind};
use cub_proto::{Failure, Result, Store};
use tokio::sync::Mutex;
use tonic::transport::Channel;
use tonic::{Response, Status};

use crate::output::Format;
use crate::report::WHOLE_ROWS;

/// Clones share one connection.
#[derive(Clone)]
pub struct Context {
    pub format: Format,
    pub caller: Caller,
    channel: Arc<Mutex<Option<Channel>>>,
}

/// Makes a call that changes nothing, again if the daemon dies meanwhile:
/// `read!(context, TaskServiceClient, get_task, request).await?`.
#[macro_export]
macro_rules! read {
    ($context:expr, $client:ident, $method:ident, $request:expr) => {
        $context.read($request, |channel, request| async move {
            cub_proto::client!($client, channel).$method(request).await
        })
    };
}

/// Makes a call once: `call!(context, TaskServiceClient, create_task, request).await?`.
#[macro_export]
macro_rules! call {
    ($context:expr, $client:ident, $method:ident, $request:expr) => {
        $context.call($request, |channel, request| async move {
            cub_proto::client!($client, channel).$method(request).await
        })
    };
}

impl Context {
    pub fn new(format: Format) -> Self {
        Self { format, caller: Caller::from_environment(), channel: Arc::default() }
    }

    /// The `caller` field of a request.
    pub fn caller(&self) -> Option<Caller> {
        Some(self.caller.clone())
    }

    pub fn store(&self) -> Result<Store> {
        let folder = std::env::current_dir().map_err(|error| {
            Failure::other(format!("cannot tell which folder this is: {error}"))
                .hint("Change to a folder that exists")
        })?;
        Store::find(&folder)
    }

    /// How many rows to ask for. 0 means all.
    pub fn limit(&self, all: bool) -> u32 {
        if self.format == Format::Agent && !all { WHOLE_ROWS as u32 } else { 0 }
    }

    /// The shared daemon where it can be reached, else a private one.
    pub async fn channel(&self) -> Result<Channel> {
        let mut slot = self.channel.lock().await;
        match &*slot {
            Some(channel) => Ok(channel.clone()),
            None => Ok(slot
                .insert(connect::any(&self.store()?, Mode::from_environment()?).await?)
                .clone()),
        }
    }

    /// Makes the next call connect afresh. A client that lives long does this between its jobs.
    pub async fn disconnect(&self) {
        *self.channel.lock().await = None;
    }

    /// A context whose calls go to a new private daemon, which may run programs.
    pub async fn private(&self) -> Result<Self> {
        Ok(self.over(connect::private(&self.store()?).await?))
    }

    /// A context whose calls go over `channel`.
    pub fn over(&self, channel: Channel) -> Self {
        Self { channel: Arc::new(Mutex::new(Some(channel))), ..self.clone() }
    }

    /// See [`call!`].
    pub async fn call<Q, A, F>(&self, request: Q, send: impl FnOnce(Channel, Q) -> F) -> Result<A>
    where
        F: Future<Output = Result<Response<A>, Status>>,
    {
        let answer = send(self.channel().await?, request)
            .await
            .map(Response::into_inner)
            .map_err(Failure::from);
        if is_lost(&answer) {
            self.disconnect().await;
        }
        answer
    }

    /// See [`read!`].
    pub async fn read<Q: Clone, A, F>(
        &self,
        request: Q,
        send: impl Fn(Channel, Q) -> F,
    ) -> Result<A>
    where
        F: Future<Output = Result<Response<A>, Status>>,
    {
        self.channel().await?;
        match self.call(request.clone(), &send).await {
            answer if is_lost(&answer) => self.call(request, &send).await,
            answer => answer,
        }
    }
}

fn is_lost<A>(answer: &Result<A>) -> bool {
    answer.as_ref().is_err_and(|failure| failure.kind == FailureKind::Unavailable)
}
