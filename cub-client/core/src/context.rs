//! What a command needs to reach its daemon.

use std::sync::Arc;

use cub_proto::call::{self, Answer, Method, Pending, Replies};
use cub_proto::connect::{self, Mode};
use cub_proto::v1::{Caller, FailureKind};
use cub_proto::{Failure, Result, Store};
use prost::Message;
use prost::bytes::Bytes;
use tokio::sync::Mutex;
use tonic::transport::Channel;

use crate::output::Format;
use crate::report::WHOLE_ROWS;

/// Clones share one connection.
#[derive(Clone)]
pub struct Context {
    pub format: Format,
    pub caller: Caller,
    /// Only the report of a result will be used, and not its JSON.
    pub report_only: bool,
    channel: Arc<Mutex<Option<Channel>>>,
}

impl Context {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            caller: Caller::from_environment(),
            report_only: false,
            channel: Arc::default(),
        }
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

    /// Makes a call once.
    pub async fn call<Q: Message, A: Answer>(&self, method: Method<Q, A>, request: Q) -> Result<A> {
        A::of(self.replies(method.path, request.encode_to_vec().into(), A::AHEAD, false).await?)
    }

    /// Makes a call that changes nothing, again if the daemon dies meanwhile.
    pub async fn read<Q: Message, A: Answer>(&self, method: Method<Q, A>, request: Q) -> Result<A> {
        A::of(self.replies(method.path, request.encode_to_vec().into(), A::AHEAD, true).await?)
    }

    fn replies(
        &self,
        path: &'static str,
        request: Bytes,
        ahead: usize,
        mut may_repeat: bool,
    ) -> Pending<'_, Replies> {
        Box::pin(async move {
            loop {
                // A daemon that cannot be reached is not tried twice.
                let replies = self.send(self.channel().await?, path, &request, ahead).await;
                if !replies.as_ref().is_err_and(is_lost) {
                    return replies;
                }
                self.disconnect().await;
                if !std::mem::take(&mut may_repeat) {
                    return replies;
                }
            }
        })
    }

    /// In a team, a claim needs this process's credentials, which only a private daemon has.
    async fn send(
        &self,
        channel: Channel,
        path: &'static str,
        request: &Bytes,
        ahead: usize,
    ) -> Result<Replies> {
        match call::send(channel, path, request.clone(), ahead).await {
            Err(failure) if failure.kind == FailureKind::NeedsPrivate => {
                call::send(connect::private(&self.store()?).await?, path, request.clone(), ahead)
                    .await
            }
            replies => replies,
        }
    }
}

fn is_lost(failure: &Failure) -> bool {
    failure.kind == FailureKind::Unavailable
}
