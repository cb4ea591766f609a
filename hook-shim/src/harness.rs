//! The adapters: each harness's names for the events and tools that cub cares about.

use cub_proto::harnesses::{self, Identity};
use cub_proto::v1::{HookEventKind, ToolKind};

use crate::payload::Payload;

/// For a hook that names no harness, as Claude Code's does not, and Copilot CLI runs those too. The
/// environment is no guide, since harnesses start each other and set Claude Code's variables.
pub(crate) fn guess(payload: &Payload) -> &'static Identity {
    let transcript = payload.transcript_path.0.rsplit('/').next().unwrap_or_default();
    let gemini_event =
        matches!(&*payload.hook_event_name.0, "BeforeAgent" | "AfterAgent" | "AfterTool");
    if gemini_event || transcript.starts_with("session-") && !payload.timestamp.0.is_empty() {
        &harnesses::GEMINI
    } else if transcript.starts_with("rollout-") || !payload.turn_id.0.is_empty() {
        &harnesses::CODEX
    } else if matches!(transcript, "" | "events.jsonl") && !payload.timestamp.0.is_empty() {
        &harnesses::COPILOT
    } else {
        &harnesses::CLAUDE
    }
}

/// Gemini's `PreCompress` is left out on purpose: it fires before every model call.
pub(crate) fn event_kind(name: &str) -> Option<HookEventKind> {
    Some(match name {
        "SessionStart" => HookEventKind::SessionStart,
        "UserPromptSubmit" | "BeforeAgent" => HookEventKind::Prompt,
        "PreToolUse" => HookEventKind::CommandStart,
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => HookEventKind::ToolUse,
        "Stop" | "StopFailure" | "AfterAgent" => HookEventKind::Stop,
        "PreCompact" => HookEventKind::PreCompact,
        "SessionEnd" => HookEventKind::SessionEnd,
        "SubagentStart" => HookEventKind::SubagentStart,
        "SubagentStop" => HookEventKind::SubagentStop,
        _ => return None,
    })
}

pub(crate) fn tool_kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "Bash" | "PowerShell" | "Monitor" | "run_shell_command" => ToolKind::Shell,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "apply_patch" | "write_file"
        | "replace" => ToolKind::FileWrite,
        "ExitPlanMode" => ToolKind::PlanApproval,
        _ if name.starts_with("mcp__cub") || name.starts_with("mcp_cub_") => ToolKind::Cub,
        _ => return None,
    })
}

/// The files that one of Codex's patches adds, changes, moves or deletes.
pub(crate) fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 4] =
        ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)))
        .map(str::trim)
}

/// The background command whose end a prompt of Claude Code's announces. A monitor also sends its
/// lines this way, with no status.
pub(crate) fn ended_command(prompt: &str) -> Option<&str> {
    let head = prompt.strip_prefix("<task-notification>")?.split("<summary>").next()?;
    let (id, rest) = head.split_once("<task-id>")?.1.split_once("</task-id>")?;
    rest.contains("<status>").then_some(id)
}

/// What the user typed: not Claude Code's own notifications, and not the context that Gemini CLI
/// puts in front of a prompt, which names the tasks that cub itself listed.
pub(crate) fn typed_text(prompt: &str) -> &str {
    if prompt.starts_with("<task-notification>") {
        ""
    } else if prompt.starts_with("<hook_context>") {
        prompt.split_once("</hook_context>").map_or(prompt, |(_, typed)| typed)
    } else {
        prompt
    }
}
