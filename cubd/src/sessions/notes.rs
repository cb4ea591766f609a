//! What people and other commands tell a session outright.

use cub_proto::v1::{Caller, LogNoteResponse};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::event::{Event, Kind, TaskMove};
use super::forensics::Forensics;
use crate::Project;
use crate::files::append_line;
use crate::ledger::redact;

/// Adds a line to `session.log`, and to the forensics of the caller's session.
pub fn log_note(
    project: &Project,
    caller: &Caller,
    message: &str,
    now: Timestamp,
) -> Result<LogNoteResponse> {
    let message = redact(&message.split_whitespace().collect::<Vec<_>>().join(" "), project.root());
    if message.is_empty() {
        return Err(Failure::usage("the note is empty")
            .hint("Say what happened: cub session log \"Found the cause\""));
    }
    let path = project.path("session.log");
    append_line(&path, &format!("[{} UTC] {message}", now.strftime("%Y-%m-%d %H:%M:%S")))?;
    let session_id =
        if caller.run_id.is_empty() { caller.session_id.clone() } else { String::new() };
    if !session_id.is_empty() {
        Forensics::of(project, &session_id).append(&[Event::new(
            &session_id,
            now,
            Kind::Note { message },
        )])?;
    }
    Ok(LogNoteResponse { log_path: project.relative(&path), session_id })
}

/// From the start of the current turn until the session's next claim, whatever it does for no
/// task goes to the ledger entry `entry_id`, which need not be a task's.
pub fn charge_to(
    project: &Project,
    session_id: &str,
    entry_id: &str,
    title: &str,
    now: Timestamp,
) -> Result<()> {
    if session_id.is_empty() {
        return Ok(());
    }
    let entry =
        TaskMove { task_id: entry_id.to_owned(), title: title.to_owned(), ..TaskMove::default() };
    Forensics::of(project, session_id).append(&[Event::new(
        session_id,
        now,
        Kind::TaskCharge(entry),
    )])
}
