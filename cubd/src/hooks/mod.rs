//! Takes in hook events, tells the model what it needs, and installs the hooks.

pub mod history;
pub mod install;
pub mod spool;

use cub_proto::Result;
use cub_proto::v1::{CubCall, DeliverEventRequest, DeliverEventResponse, HookEvent, HookEventKind};

use crate::{Project, routes, sessions};

pub struct Delivered {
    pub response: DeliverEventResponse,
    /// Whether [`finish_turn`] should run, once the hook has its answer.
    pub turn_ended: bool,
}

/// The quick part of an event. It reads no transcript.
pub fn deliver(project: &Project, request: DeliverEventRequest) -> Delivered {
    // Older events go first.
    let mut turn_ended = spool::apply_all(project, |event| record(project, event));
    let mut response = DeliverEventResponse::default();
    if let Some(event) = request.event {
        turn_ended |= ends_turn(&event);
        response.recorded = logged("record a hook event", record(project, event)).is_some();
    }
    Delivered { response, turn_ended }
}

/// Applies the events that no daemon acknowledged. With none waiting, it costs one look at a folder.
/// The caller must not hold the store's lock.
pub fn drain(project: &Project) {
    if spool::apply_all(project, |event| record(project, event)) {
        logged("compile the routes", routes::compile_quietly(project));
    }
}

/// The slow part of a turn's end.
pub fn finish_turn(project: &Project) {
    logged("compile the routes", routes::compile_quietly(project));
    logged("read the transcripts", sessions::catch_up(project));
}

fn record(project: &Project, mut event: HookEvent) -> Result<()> {
    if let Some(tool) = &mut event.tool {
        let calls = routes::shell::invocations(&std::mem::take(&mut tool.command));
        tool.cub_calls = calls.into_iter().map(|words| CubCall { words }).collect();
    }
    // Neither is kept from its part by the other's failure, and both skip a repeat.
    sessions::apply(project, &event).and(routes::record(project, &event))
}

fn ends_turn(event: &HookEvent) -> bool {
    use HookEventKind::{PreCompact, SessionEnd, Stop, SubagentStop};
    matches!(event.kind(), Stop | SubagentStop | PreCompact | SessionEnd)
}

/// A hook has nobody to report a failure to, so it goes to the daemon's log.
fn logged<T>(attempt: &str, result: Result<T>) -> Option<T> {
    result.inspect_err(|failure| tracing::warn!(%failure, "cannot {attempt}")).ok()
}
