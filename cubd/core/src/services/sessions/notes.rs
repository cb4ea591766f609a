//! What people and other commands tell a session outright.

use cub_proto::v1::{Caller, LogNoteResponse};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::moves::is_in_run;
use crate::base::Project;
use crate::base::files::append_line;
use crate::base::secrets::{self, redact};
use crate::model::event::{Event, Kind};
use crate::store::forensics;
use crate::store::journal::Journal;

/// Without a session, there is nobody to tell.
pub fn tell(project: &Project, session_id: &str, now: Timestamp, kind: Kind) -> Result<()> {
    if !session_id.is_empty() {
        let added = Journal::open(project)?.append([Event::new(session_id, now, kind)])?;
        forensics::append(project, &added);
    }
    Ok(())
}

/// Adds a line to `session.log`, and to the caller's session.
pub fn log_note(
    project: &Project,
    caller: &Caller,
    message: &str,
    now: Timestamp,
) -> Result<LogNoteResponse> {
    let typed = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = redact(&typed, project.root());
    if message.is_empty() {
        return Err(Failure::usage("the note is empty")
            .hint("Say what happened: cub session log \"Found the cause\""));
    }
    let path = project.path("session.log");
    append_line(&path, &format!("[{} UTC] {message}", now.strftime("%Y-%m-%d %H:%M:%S")))?;
    let session_id = if is_in_run(caller) { String::new() } else { caller.session_id.clone() };
    tell(project, &session_id, now, Kind::Note { message })?;
    let warnings = Vec::from_iter(secrets::warning(&typed));
    Ok(LogNoteResponse { log_path: project.relative(&path), session_id, warnings })
}
