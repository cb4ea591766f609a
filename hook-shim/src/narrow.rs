//! Turns a payload into the event that cub acts on, or into nothing.

use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use cub_proto::harnesses::{COPILOT, Identity};
use cub_proto::v1::{HookEvent, HookEventKind, ToolKind, ToolUse};
use sha2::{Digest, Sha256};

use crate::payload::Payload;
use crate::{copilot, harness, mentions};

/// The event that `cub doctor` sends to see whether the hook reaches a daemon.
const PROBE: &str = "CubProbe";
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Delivery {
    /// The harness's own name for the event, which the output must repeat.
    pub event_name: String,
    pub cwd: String,
    /// None for a probe.
    pub event: Option<HookEvent>,
    pub possible_ids: Vec<String>,
}

pub(crate) fn narrow(payload: Payload, harness: Option<&Identity>) -> Option<Delivery> {
    let event_name = payload.hook_event_name.0.clone();
    let cwd = absolute(Path::new(""), &payload.cwd.0)?;
    if event_name == PROBE {
        return Some(Delivery { event_name, cwd, event: None, possible_ids: Vec::new() });
    }
    let kind = harness::event_kind(&event_name)?;
    let harness = harness.unwrap_or_else(|| harness::guess(&payload));
    let mut payload =
        if harness.name == COPILOT.name { copilot::translate(payload)? } else { payload };
    if payload.transcript_path.0.is_empty()
        && let Some(path) = harness.transcript.and_then(|find| find(&payload.session_id.0))
    {
        payload.transcript_path.0 = path.to_string_lossy().into_owned();
    }
    let tool = match kind {
        HookEventKind::ToolUse => Some(tool_use(&payload, Path::new(&cwd))?),
        _ => None,
    };
    let (running_commands, ended_command) = commands(&payload, kind);
    if kind == HookEventKind::CommandStart && running_commands.is_empty() {
        return None;
    }
    let possible_ids = match kind {
        HookEventKind::Prompt => {
            mentions::possible_ids(harness::typed_text(cut(&payload.prompt.0, MAX_TEXT_BYTES)))
        }
        _ => Vec::new(),
    };
    // A failed tool's `error` is its output.
    let cause = match kind {
        HookEventKind::SessionStart => &payload.source.0,
        HookEventKind::SessionEnd => &payload.reason.0,
        HookEventKind::PreCompact => &payload.trigger.0,
        HookEventKind::Stop => &payload.error.0,
        _ => "",
    };
    let event = HookEvent {
        id: event_id(&payload, kind),
        at: Some(SystemTime::now().into()),
        kind: kind.into(),
        harness: harness.name.to_owned(),
        session_id: name(&payload.session_id.0),
        turn_id: name(either(&payload.prompt_id.0, &payload.turn_id.0)),
        agent_id: name(&payload.agent_id.0),
        agent_type: name(&payload.agent_type.0),
        transcript_path: name(&payload.transcript_path.0),
        agent_transcript_path: name(&payload.agent_transcript_path.0),
        cwd: cwd.clone(),
        model: name(&payload.model.0),
        harness_pid: harness.process_id(),
        cause: name(cause),
        tool,
        running_commands,
        ended_command,
        ..HookEvent::default()
    };
    Some(Delivery { event_name, cwd, event: Some(event), possible_ids })
}

fn tool_use(payload: &Payload, cwd: &Path) -> Option<ToolUse> {
    let (input, response) = (&payload.tool_input.0, &payload.tool_response.0);
    let kind = harness::tool_kind(&payload.tool_name.0)?;
    let mut tool = ToolUse {
        kind: kind.into(),
        name: name(&payload.tool_name.0),
        use_id: name(&payload.tool_use_id.0),
        failed: payload.hook_event_name.0 == "PostToolUseFailure" || response.error.0,
        duration_ms: payload.duration_ms.0,
        ..ToolUse::default()
    };
    let mut files = Vec::new();
    match kind {
        ToolKind::Shell => {
            let line = &input.command.0;
            tool.mentions_git = may_commit(line);
            files.extend(response.bash_edit_diff.0.changed_files.iter().map(String::as_str));
            if may_run_cub(line) {
                tool.command = cut(line, MAX_TEXT_BYTES).to_owned();
            }
        }
        ToolKind::PlanApproval => files.push(response.file_path.0.as_str()),
        ToolKind::Cub | ToolKind::Unspecified => {}
        ToolKind::FileWrite => {
            tool.failed |= response.patch_failed;
            files.push(either(&input.file_path.0, &input.notebook_path.0));
            files.extend(harness::patched_files(&input.command.0));
        }
    }
    let files = files.into_iter().filter(|file| !file.is_empty());
    tool.files = files.filter_map(|file| absolute(cwd, file)).collect();
    Some(tool)
}

/// The ids of the commands that go on after this event, and of one that has ended. Only lines that
/// mention a commit are followed: a server runs for hours, and the user commits meanwhile.
fn commands(payload: &Payload, kind: HookEventKind) -> (Vec<String>, String) {
    let commits = |line: &str| line.contains("commit");
    let is_followed = harness::tool_kind(&payload.tool_name.0) == Some(ToolKind::Shell)
        && commits(&payload.tool_input.0.command.0);
    let (call, response) = (&*payload.tool_use_id.0, &payload.tool_response.0);
    let (running, ended) = match kind {
        HookEventKind::CommandStart if is_followed => (vec![call], ""),
        HookEventKind::ToolUse if is_followed => {
            match either(&response.background_task_id.0, &response.task_id.0) {
                // Claude Code says how long a call took, and is not asked for its start.
                "" if payload.duration_ms.0 > 0 => (Vec::new(), ""),
                "" => (Vec::new(), call),
                id => (vec![id], ""),
            }
        }
        HookEventKind::Stop => {
            let tasks = payload.background_tasks.0.iter().filter(|task| commits(&task.command.0));
            (tasks.map(|task| &*task.id.0).collect(), "")
        }
        HookEventKind::Prompt => {
            (Vec::new(), harness::ended_command(&payload.prompt.0).unwrap_or_default())
        }
        _ => (Vec::new(), ""),
    };
    (running.into_iter().map(name).collect(), name(ended))
}

/// Whether the line runs git or jj in a way that can make a commit. Any command that is not listed
/// may be an alias.
fn may_commit(line: &str) -> bool {
    let harmless = "add blame branch checkout clean config diff fetch grep log ls-files mv push \
        remote restore rev-parse rm show stash status switch tag worktree";
    let words =
        Vec::from_iter(line.split(|it: char| it.is_whitespace() || ";&|()`'\"".contains(it)));
    let acts = |(place, word): (usize, &&str)| match word.rsplit('/').next().unwrap_or_default() {
        "git" | "jj" => {
            let command = words[place + 1..].iter().find(|it| !["", "--no-pager"].contains(it));
            command.is_some_and(|command| harmless.split(' ').all(|it| it != *command))
        }
        // A script, such as `git-save`, and not `.gitignore` or `github`.
        name => name.starts_with("git") && !name.starts_with("github"),
    };
    words.iter().enumerate().any(acts)
}

/// Whether the line has `cub` as a word, and not only in `incubate`, `.cub/` or `cub-42`.
fn may_run_cub(line: &str) -> bool {
    let joins = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    line.match_indices("cub").any(|(at, word)| {
        let after = &line[at + word.len()..];
        !line[..at].ends_with(joins) && !after.starts_with(joins) && !after.starts_with('/')
    })
}

/// Derived from the payload where that tells one event from the next, so that a hook which is set
/// up twice (by a plugin, say) still counts once. Two Stops of one turn can be alike, and are not.
fn event_id(payload: &Payload, kind: HookEventKind) -> String {
    let distinct = match kind {
        _ if !payload.timestamp.0.is_empty() => &payload.timestamp.0,
        HookEventKind::ToolUse | HookEventKind::CommandStart => &payload.tool_use_id.0,
        HookEventKind::Prompt => either(&payload.prompt_id.0, &payload.turn_id.0),
        _ => "",
    };
    if distinct.is_empty() {
        return format!("{:016x}{:08x}", fastrand::u64(..), std::process::id());
    }
    let input = &payload.tool_input.0;
    let mut hash = Sha256::new();
    for part in [
        distinct,
        &payload.session_id.0,
        &payload.agent_id.0,
        &payload.hook_event_name.0,
        &payload.prompt_id.0,
        &input.command.0,
        &input.file_path.0,
    ] {
        hash.update(cut(part, MAX_NAME_BYTES));
        hash.update([0]);
    }
    let number =
        hash.finalize()[..12].iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
    format!("{number:024x}")
}

/// Resolves `..` in the text alone, since the file may be gone.
fn absolute(base: &Path, path: &str) -> Option<String> {
    if path.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(base.join(either(path, "."))).ok()?.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved.into_os_string().into_string().ok()
}

fn either<'a>(first: &'a str, second: &'a str) -> &'a str {
    if first.is_empty() { second } else { first }
}

fn cut(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

fn name(text: &str) -> String {
    cut(text, MAX_NAME_BYTES).to_owned()
}

#[cfg(test)]
mod tests;
