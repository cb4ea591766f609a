//! Times shell calls for the harnesses that announce one and do not say how long it took. Only a
//! commit made in that time is the agent's.

use std::path::{Path, PathBuf};

use cub_proto::endpoint::{runtime_folder, secure_folder, short_hash};
use cub_proto::v1::{HookEventKind, ToolKind};
use cub_proto::{Store, disk};

use crate::harness;
use crate::payload::Payload;

/// Notes a call's start, and at its end gives the milliseconds since. A turn's end forgets them all.
pub(crate) fn time(payload: &Payload) -> Option<u64> {
    let event = &*payload.hook_event_name.0;
    let is_shell = harness::tool_kind(&payload.tool_name.0) == Some(ToolKind::Shell);
    match harness::event_kind(event) {
        Some(HookEventKind::Stop | HookEventKind::SessionEnd) => {
            let _ = disk::remove_dir_all(&folder(payload)?);
        }
        _ if !is_shell || payload.duration_ms.0 > 0 => {}
        _ if matches!(event, "PreToolUse" | "BeforeTool") => {
            Store::find(Path::new(&payload.cwd.0)).ok()?;
            secure_folder(&runtime_folder()).ok()?;
            let folder = folder(payload)?;
            let _ = disk::create_dir_all(&folder)
                .and_then(|()| disk::write(&folder.join(mark(payload)), ""));
        }
        Some(HookEventKind::ToolUse) => {
            let began = folder(payload)?.join(mark(payload)).metadata().ok()?.modified().ok()?;
            return Some(u64::try_from(began.elapsed().ok()?.as_millis()).ok()? + 1);
        }
        _ => {}
    }
    None
}

fn folder(payload: &Payload) -> Option<PathBuf> {
    let runtime = Some(runtime_folder()).filter(|it| it.exists())?;
    secure_folder(&runtime).ok()?;
    Some(runtime.join("calls").join(short_hash(payload.session_id.0.as_bytes(), 8)))
}

/// Gemini CLI's calls have no id.
fn mark(payload: &Payload) -> String {
    let (id, line) = (&payload.tool_use_id.0, &payload.tool_input.0.command.0);
    short_hash(if id.is_empty() { line } else { id }.as_bytes(), 8)
}
