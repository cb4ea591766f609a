//! Copilot CLI's payloads, which look like Claude Code's and differ in what they mean.

use cub_proto::harnesses::COPILOT;

use crate::payload::Payload;

/// Restates a payload in Claude Code's terms. `None` for a subagent's subagent, which names no session.
pub(crate) fn translate(mut payload: Payload) -> Option<Payload> {
    if !payload.parent_agent_id.0.is_empty() {
        if payload.transcript_path.0.is_empty() {
            COPILOT.transcript?(&payload.parent_agent_id.0)?;
        }
        // `SubagentStop` follows, and the turn goes on.
        if payload.hook_event_name.0 == "Stop" {
            return None;
        }
        if payload.session_id.0 == payload.agent_id.0 {
            payload.session_id.0 = std::mem::take(&mut payload.parent_agent_id.0);
        }
    }
    let input = &mut payload.tool_input.0;
    input.file_path.0 = std::mem::take(&mut input.path.0);
    if let Some(tool) = payload.tool_name.0.strip_prefix("cub-") {
        payload.tool_name.0 = format!("mcp__cub__{tool}");
    }
    if payload.tool_name.0 == "Bash" && payload.hook_event_name.0 == "PostToolUse" {
        let result = payload.tool_result.0.text_result_for_llm.0.trim_end();
        let response = &mut payload.tool_response.0;
        match result.rsplit_once("exit code ").filter(|_| result.ends_with('>')) {
            Some((_, code)) => response.error.0 = code != "0>",
            // It goes on, and nothing reports its end but the turn's.
            None => response.background_task_id.0.clone_from(&payload.timestamp.0),
        }
    }
    Some(payload)
}
