//! Takes in hook events, and tells the model what it needs.

mod context;
pub mod history;
mod outbox;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use cub_proto::Result;
use cub_proto::guesses::usual_words;
use cub_proto::v1::{
    Caller, CubCall, DeliverEventRequest, DeliverEventResponse, HookEvent, HookEventKind,
    Suggestion,
};
use jiff::Timestamp;

use crate::base::{Project, clock, locked};
use crate::model::routes::shell;
use crate::services::sessions::Delivery;
use crate::services::{backlog, routes, sessions};
use crate::store::journal::Journal;

pub struct Delivered {
    pub response: DeliverEventResponse,
    /// Whether [`finish_turn`] should run, once the hook has its answer.
    pub turn_ended: bool,
}

/// The quick part of an event. It reads no transcript.
pub fn deliver(
    project: &Project,
    request: DeliverEventRequest,
    now: Timestamp,
    top_suggestion: impl FnOnce() -> Option<Suggestion>,
) -> Delivered {
    // Older events go first.
    let turn_ended = outbox::apply_own(project);
    let Some(mut event) = request.event else {
        return Delivered { response: DeliverEventResponse::default(), turn_ended };
    };
    let caller = request.caller.unwrap_or_default();
    let (kind, session_id) = (event.kind(), event.session_id.clone());
    let turn_ended = turn_ended || ends_turn(&event);

    let mut context = String::new();
    if !request.possible_ids.is_empty() {
        let described = describe_mentions(project, &caller, &request.possible_ids, now);
        (event.mentioned_tasks, context) =
            logged("describe a prompt's tasks", described).unwrap_or_default();
    }
    // Copilot CLI runs the hook once for each file that names it, and gives the model every answer.
    let is_new_start = kind == HookEventKind::SessionStart
        && !Journal::open(project).and_then(|journal| journal.has(&event.id)).unwrap_or(false);
    let recorded = logged("record a hook event", record(project, event, Delivery::Live)).is_some();
    // After recording, which hands a cleared conversation's claims to the new one.
    if is_new_start
        && let Some(backlog) = logged("read the tasks", backlog::load(project, &caller, now))
    {
        let top = top_suggestion();
        context = context::at_session_start(&project.name(), &backlog, &session_id, top.as_ref());
    }
    Delivered { response: DeliverEventResponse { context, recorded }, turn_ended }
}

/// The ids of the tasks that a prompt's words name, and what to tell the model about them.
fn describe_mentions(
    project: &Project,
    caller: &Caller,
    words: &[String],
    now: Timestamp,
) -> Result<(Vec<String>, String)> {
    let backlog = backlog::load(project, caller, now)?;
    let named =
        context::mentioned(&backlog, &backlog::id_prefix(project, caller, backlog.tasks())?, words);
    let is_wanted =
        project.config(caller)?.get::<Option<bool>>("task.inject_context")? != Some(false);
    let context = if is_wanted { context::for_prompt(&named) } else { String::new() };
    Ok((named.iter().map(|task| task.id.clone()).collect(), context))
}

/// Applies the events that no daemon acknowledged, in every worktree. With none waiting, it costs
/// a look at one folder in each.
pub fn drain(project: &Project) {
    if outbox::apply_all(project) {
        logged("compile the routes", routes::compile_quietly(project));
    }
}

#[derive(Default)]
struct Finishing {
    running: Mutex<()>,
    queued: AtomicBool,
}

/// The slow part of a turn's end. One pass serves every turn that ended before it began, so
/// however fast turns end, one runs and one waits.
pub fn finish_turn(project: &Project) {
    let finishing = project.cache::<Finishing>();
    if finishing.queued.swap(true, Ordering::SeqCst) {
        return;
    }
    let _running = locked(&finishing.running);
    finishing.queued.store(false, Ordering::SeqCst);
    logged("compile the routes", routes::compile_quietly(project));
    if let Some(journal) = logged("open the journal", Journal::open(project)) {
        sessions::bring_up_to_date(&journal);
        logged("compact the journal", journal.compact_daily(clock::now()));
    }
}

fn record(project: &Project, mut event: HookEvent, delivery: Delivery) -> Result<()> {
    if let Some(tool) = &mut event.tool {
        let calls = shell::invocations(&std::mem::take(&mut tool.command));
        tool.cub_calls = calls.iter().map(|words| CubCall { words: usual_words(words) }).collect();
        for file in &mut tool.files {
            *file = project.root().join(&*file).to_string_lossy().into_owned();
        }
    }
    // Neither is kept from its part by the other's failure, and both skip a repeat.
    let recorded = Journal::open(project).and_then(|it| sessions::apply(&it, &event, delivery));
    recorded.and(routes::record(project, &event))
}

fn ends_turn(event: &HookEvent) -> bool {
    use HookEventKind::{PreCompact, SessionEnd, Stop, SubagentStop};
    matches!(event.kind(), Stop | SubagentStop | PreCompact | SessionEnd)
}

/// A hook has nobody to report a failure to, so it goes to the daemon's log.
fn logged<T>(attempt: &str, result: Result<T>) -> Option<T> {
    result.inspect_err(|failure| tracing::warn!(%failure, "cannot {attempt}")).ok()
}
