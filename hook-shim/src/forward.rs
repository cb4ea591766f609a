//! Hands one event to a daemon, within a deadline.

use std::process::Stdio;
use std::time::{Duration, Instant};

use cub_proto::connect::{self, Mode, Probe};
use cub_proto::endpoint::{Endpoint, daemon_program};
use cub_proto::methods::DELIVER_EVENT;
use cub_proto::v1::{DeliverEventRequest, DeliverEventResponse, HookEventKind};
use cub_proto::{Failure, Result, Store};
use tokio::time::timeout_at;
use tonic::transport::Channel;

/// Context cannot be spooled, so a daemon that is starting or working gets this much longer for it.
/// One that shows no sign of life does not.
const TIME_FOR_CONTEXT: Duration = Duration::from_secs(3);

/// After a failure the event may or may not have been applied.
pub(crate) fn forward(
    store: &Store,
    request: DeliverEventRequest,
    deadline: Instant,
) -> Result<DeliverEventResponse> {
    let answer_matters = !request.possible_ids.is_empty()
        || request.event.as_ref().is_none_or(|event| event.kind() == HookEventKind::SessionStart);
    let answer_deadline = if answer_matters { deadline + TIME_FOR_CONTEXT } else { deadline };
    let is_tool_use = request.event.as_ref().is_some_and(|event| event.tool.is_some());
    let deliver = async {
        let channel = reach(store, deadline, is_tool_use).await?;
        DELIVER_EVENT.call(channel, &request).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(async { timeout_at(answer_deadline.into(), deliver).await });
    runtime.shutdown_background();
    answer.unwrap_or_else(|_| Err(no_answer()))
}

/// As `connect::any`, except that a frozen daemon is not waited out: it may hold the store's locks.
/// A tool call is the event that comes at every step, and the outbox has it if the daemon fails.
async fn reach(store: &Store, deadline: Instant, is_tool_use: bool) -> Result<Channel> {
    let mode = Mode::from_environment().unwrap_or(Mode::Auto);
    if mode != Mode::Off {
        let endpoint = Endpoint::of(store, &daemon_program()?)?;
        let found = async {
            if is_tool_use {
                connect::dial(&endpoint).await
            } else {
                connect::probe(&endpoint).await
            }
        };
        let shared = match timeout_at(deadline.into(), found).await {
            Ok(Ok(Probe::Serving(channel))) => Ok(channel),
            Ok(Ok(Probe::Absent)) => connect::shared(store).await,
            Ok(Ok(Probe::Frozen)) | Err(_) => return Err(no_answer()),
            Ok(Err(refused)) => Err(refused),
        };
        if shared.is_ok() || mode == Mode::Require {
            return shared;
        }
    }
    // The harness waits for the hook's stderr to close, and the daemon outlives the hook.
    connect::private_command(store, |command| {
        command.stderr(Stdio::null());
    })
    .await
}

fn no_answer() -> Failure {
    Failure::unavailable("the daemon did not answer in time")
}
