//! The program that agent harnesses call on every event: filter, forward, or keep for later.
//!
//! It never hurts the agent: whatever happens, it exits 0 within a deadline, and prints valid
//! output or nothing.

mod copilot;
mod forward;
mod harness;
mod input;
mod mentions;
mod narrow;
mod outbox;
mod payload;
mod stopwatch;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use cub_proto::v1::{Caller, DeliverEventRequest};
use cub_proto::{Store, env, harnesses};
use serde_json::json;

use crate::narrow::Delivery;
use crate::payload::Payload;

/// How long the agent waits for the payload to be read and for a sign of life from the daemon.
const DEADLINE: Duration = Duration::from_millis(700);

fn help() -> String {
    format!(
        "Usage: cub-hook [{}] < payload.json\n\n\
         Reports an agent's hook event to cub. Harnesses call it; set that up with `cub hooks install`.",
        harnesses::names().join("|")
    )
}

pub fn main() -> ExitCode {
    // A panic has said its piece on stderr. It must not become an exit code that the harness acts on.
    if let Ok(Some(output)) = std::panic::catch_unwind(respond) {
        let _ = writeln!(io::stdout(), "{output}");
    }
    ExitCode::SUCCESS
}

/// The event that a payload would be forwarded as. It is the fuzzer's way in.
pub fn event_of(payload: &[u8]) -> Option<cub_proto::v1::HookEvent> {
    narrow::narrow(Payload::parse(payload)?, None)?.event
}

/// What to print, if anything.
fn respond() -> Option<String> {
    let deadline = Instant::now() + DEADLINE;
    let argument = std::env::args_os().nth(1).unwrap_or_default();
    let harness = match argument.to_str().unwrap_or_default() {
        "-V" | "--version" => return Some(format!("cub-hook {}", env!("CARGO_PKG_VERSION"))),
        "-h" | "--help" => return Some(help()),
        _ if io::stdin().is_terminal() => return Some(help()),
        name => harnesses::named(name),
    };
    // Read even when silenced, so that the harness never writes to a closed pipe.
    let payload = Payload::parse(&input::read(deadline)?)?;
    if harness.is_none() && !argument.is_empty() {
        // A guess would record its work as another agent's.
        let (name, known) = (argument.display(), harnesses::one_of(&harnesses::names()));
        let _ = writeln!(io::stderr(), "cub-hook: cub has no hooks for {name}. Name {known}");
        return None;
    }
    let is_in_run = env::text(env::RUN_ACTIVE).is_some();
    let timed = if is_in_run { None } else { stopwatch::time(&payload) };
    let Delivery { event_name, cwd, mut event, possible_ids } = narrow::narrow(payload, harness)?;
    if event.is_some() && is_in_run {
        return None;
    }
    if let Some((tool, timed)) = event.as_mut().and_then(|it| it.tool.as_mut()).zip(timed) {
        tool.duration_ms = timed;
    }
    // In a submodule, the agent still works for the project that it was started in.
    let where_started = || Store::find(&env::path("CLAUDE_PROJECT_DIR")?).ok();
    let store = Store::find(Path::new(&cwd)).ok().or_else(where_started)?;

    let caller = Some(Caller::from_environment());
    let request = DeliverEventRequest { caller, event: event.clone(), possible_ids };
    let answer = forward::forward(&store, request, deadline);
    let Some(event) = event else {
        let reason = answer.err().map(|failure| failure.message);
        return Some(json!({"reached": reason.is_none(), "reason": reason}).to_string());
    };
    let answer = answer.unwrap_or_default();
    let is_copilot = event.harness == harnesses::COPILOT.name;
    if !answer.recorded {
        // Where even this fails, as in a read-only checkout, there is nowhere to record anything.
        let _ = outbox::keep(&store, event);
    }
    let output = json!({"hookEventName": event_name, "additionalContext": answer.context});
    // Each drops the other's form.
    let output = if is_copilot { output } else { json!({"hookSpecificOutput": output}) };
    (!answer.context.is_empty()).then(|| output.to_string())
}
