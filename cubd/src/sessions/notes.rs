//! What people and other commands tell a session outright.

use std::path::Path;

use cub_proto::v1::{AddFilesRequest, AddFilesResponse, Caller, LogNoteResponse};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use super::event::{Delivery, Event, Kind, TaskMove};
use super::forensics::{Forensics, project_file};
use super::moves::is_in_run;
use crate::files::append_line;
use crate::ledger::{self, Finish, Update};
use crate::secrets::{self, redact};
use crate::{Project, tasks};

/// Adds a line to `session.log`, and to the forensics of the caller's session.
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
    if !session_id.is_empty() {
        Forensics::of(project, &session_id).append(&[Event::new(
            &session_id,
            now,
            Kind::Note { message },
        )])?;
    }
    let warnings = Vec::from_iter(secrets::warning(&typed));
    Ok(LogNoteResponse { log_path: project.relative(&path), session_id, warnings })
}

/// From the start of the current turn until [`end_charge`] or the session's next claim, whatever
/// it does for no task goes to the ledger entry `entry_id`, which need not be a task's.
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

/// Makes the current turn the last one that [`charge_to`] covers.
pub fn end_charge(
    project: &Project,
    session_id: &str,
    delivery: Delivery,
    now: Timestamp,
) -> Result<()> {
    let forensics = Forensics::of(project, session_id);
    if session_id.is_empty() || forensics.size() == 0 {
        return Ok(());
    }
    forensics.append(&[Event::new(session_id, now, Kind::ChargeEnd(delivery))])
}

/// Adds files to a task's entry, which is made if the task was closed without one.
pub fn add_files(
    project: &Project,
    request: AddFilesRequest,
    now: Timestamp,
) -> Result<AddFilesResponse> {
    let caller = request.caller.unwrap_or_default();
    let lock = project.lock()?;
    let backlog = tasks::backlog(project, &caller, now)?;
    let task = backlog.resolve(&request.task_id)?;
    let mut update = Update::about(&backlog, &task.id, now);
    let at = task.closed_at.unwrap_or(now);
    update.finish =
        task.is_closed().then(|| Finish { at, by: "cli".to_owned(), reason: String::new() });
    let mut warnings = Vec::new();
    for file in request.files {
        match project_file(project, &Path::new(&caller.cwd).join(&file)) {
            Some(file) => update.files.push(file),
            None => {
                warnings.push(format!("{file} is not a file of this project, and was left out"))
            }
        }
    }
    ledger::record(project, &lock, update)?;
    Ok(AddFilesResponse { entry: Some(ledger::show(project, &task.id)?), warnings })
}
