//! GitHub Copilot CLI: `copilot --output-format json`. Its stream has no usage, so the session's
//! record is read as it grows.

mod rules;
mod transcript;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use cub_proto::{Result, harnesses};
use serde_json::Value;
use tempfile::TempDir;

use super::harness::{Driver, WAIT, owned};
use super::hooks::{Hooks, always, for_tools};
use super::permissions::ALLOW_COMMANDS;
use super::reading::{Reading, items, text};
use super::{Fault, FaultKind, Harness, Job, Start};

pub(super) static HARNESS: Harness = Harness {
    identity: &harnesses::COPILOT,
    aliases: &["copilot-cli"],
    npm_package: "@github/copilot",
    instruction_files: &["AGENTS.md"],
    project_settings: &[".github/copilot", ".github/hooks"],
    short_models: &[],
    denial_hints: &[
        ALLOW_COMMANDS,
        r#"Allow other tools with "harness": {"args": {"copilot": ["--allow-url=github.com"]}}"#,
    ],
    hooks: Some(&HOOKS),
    transcript: Some(&transcript::FORMAT),
    driver: || Box::<Copilot>::default(),
};

static HOOKS: Hooks = Hooks {
    harness: &HARNESS,
    title: "Copilot CLI",
    settings: ".github/hooks/cub.json",
    plugin: None,
    local_settings: None,
    user_settings: None,
    events: &[
        always("SessionStart"),
        always("UserPromptSubmit"),
        for_tools("PostToolUse", "^(Bash|Write|Edit|cub-.*)$"),
        always("SubagentStop"),
        always("Stop"),
        always("PreCompact"),
        always("SessionEnd"),
    ],
    trust: Some(
        "Copilot CLI runs a project's hooks only in a trusted folder: start `copilot` here and trust it",
    ),
    signs: &[".github/copilot", ".github/copilot-instructions.md"],
    history: harnesses::copilot_sessions,
    ticks_per_second: 1,
};

#[derive(Default)]
struct Copilot {
    /// Ours to choose, since the stream names it only at its end.
    session_id: String,
    /// The name and input of each tool call that is under way.
    calls: HashMap<String, (String, Value)>,
    /// The last model call got no answer at all.
    is_cut_off: bool,
    /// Must exist for as long as the session.
    plugin: Option<TempDir>,
}

impl Driver for Copilot {
    fn interactive_args(&self, start: Start) -> Vec<String> {
        let begin = |id, text| vec![format!("--session-id={id}"), format!("--interactive={text}")];
        match start {
            Start::Prompt { id, text } => begin(id, text),
            Start::Context { id, text } => begin(id, &format!("{text}\n{WAIT}")),
            Start::Resume(id) => vec![format!("--resume={id}")],
            Start::Pick => owned(&["--resume"]),
            Start::Latest => owned(&["--continue"]),
        }
    }

    /// GitHub states what it charges for each call.
    fn prices(&self, _model: Option<&str>) -> bool {
        cub_proto::env::text("COPILOT_PROVIDER_BASE_URL").is_none()
    }

    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        self.session_id = uuid::Uuid::new_v4().to_string();
        command.args(["--output-format", "json", "--no-ask-user"]);
        command.args(["--session-id", &self.session_id]).args(job.model_args());
        self.plugin = rules::apply(job, command)?;
        command.args(&job.extra_args);
        Ok(())
    }

    fn read(&mut self, record: &Value, reading: &mut Reading) {
        reading.session_id.clone_from(&self.session_id);
        let (data, is_main) = (&record["data"], record["agentId"].is_null());
        match text(&record["type"]) {
            "assistant.turn_start" => reading.finished = false,
            "assistant.message" if is_main => {
                reading.say(text(&data["content"]));
                // It got over whatever went wrong before.
                reading.fault = None;
                reading.finished = items(&data["toolRequests"]).is_empty();
            }
            "tool.execution_start" => {
                let (tool, input) = (text(&data["toolName"]), &data["arguments"]);
                reading.call(tool, input);
                self.calls.insert(text(&data["toolCallId"]).into(), (tool.into(), input.clone()));
            }
            "tool.execution_complete" => {
                let call = self.calls.remove(text(&data["toolCallId"]));
                if let Some((tool, input)) = call.filter(|_| data["error"]["code"] == "denied") {
                    reading.deny(&tool, &input);
                }
            }
            "session.error" if is_main => reading.fault = Some(self.fault(data)),
            "model.call_start" if is_main => self.is_cut_off = false,
            "model.call_failure" if is_main => self.is_cut_off = data["failureKind"] == "transport",
            _ => {}
        }
    }

    fn find_transcript(&self, session_id: &str) -> Option<PathBuf> {
        harnesses::COPILOT.transcript?(session_id)
    }
}

impl Copilot {
    fn fault(&self, error: &Value) -> Fault {
        let message = text(&error["message"]);
        match text(&error["errorType"]) {
            "authentication" | "authorization" => Fault::new(FaultKind::Login, message),
            "quota" => Fault::new(FaultKind::Billing, message),
            "rate_limit" => Fault::classify(Some(429), message),
            _ if self.is_cut_off => Fault::new(FaultKind::Unavailable, message),
            _ => Fault::classify(error["statusCode"].as_u64(), message),
        }
    }
}
