//! OpenCode: `opencode run --format json`. It has no final record, so its steps are added up.

mod database;
mod rules;

use std::process::Command;
use std::time::Duration;

use cub_proto::{Result, harnesses};
use jiff::Timestamp;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::harness::{Driver, WAIT, owned};
use super::hooks::Hooks;
use super::permissions::ALLOW_COMMANDS;
use super::reading::{Reading, count, text};
use super::{Fault, Harness, Job, Start};
use crate::base::process::{self, Leftovers};
use crate::model::cost::Tokens;

pub(super) static HARNESS: Harness = Harness {
    identity: &harnesses::OPENCODE,
    aliases: &[],
    npm_package: "opencode-ai",
    instruction_files: &["AGENTS.md"],
    project_settings: &["opencode.json", "opencode.jsonc", ".opencode"],
    short_models: &[],
    denial_hints: &[ALLOW_COMMANDS],
    hooks: Some(&HOOKS),
    transcript: Some(&database::FORMAT),
    driver: || Box::<OpenCode>::default(),
};

static HOOKS: Hooks = Hooks {
    harness: &HARNESS,
    title: "OpenCode",
    settings: ".opencode/plugins/cub.js",
    plugin: Some(include_str!("hooks.js")),
    local_settings: None,
    user_settings: None,
    events: &[],
    trust: None,
    signs: HARNESS.project_settings,
    history: harnesses::opencode_database,
    ticks_per_second: 1,
};

const EXPORT_LIMIT: Duration = Duration::from_secs(10);
/// The status that stands for whatever OpenCode thinks worth a retry.
const UNAVAILABLE: u64 = 503;

#[derive(Default)]
struct OpenCode {
    /// Must exist for as long as the session.
    plugin: Option<NamedTempFile>,
}

impl Driver for OpenCode {
    fn interactive_args(&self, start: Start) -> Vec<String> {
        match start {
            Start::Prompt { text, .. } => vec![format!("--prompt={text}")],
            Start::Context { text, .. } => vec![format!("--prompt={text}\n{WAIT}")],
            Start::Resume(id) => owned(&["--session", id]),
            Start::Pick | Start::Latest => owned(&["--continue"]),
        }
    }

    /// It has a table of its own, and says zero for a model that is not in it.
    fn prices(&self, _model: Option<&str>) -> bool {
        true
    }

    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        // Without a title it asks a model for one, and leaves that call out of its figures.
        command.args(["run", "--format", "json", "--title", "cub"]);
        command.args(job.model_args());
        self.plugin = Some(rules::apply(&job.permissions, command)?);
        command.args(&job.extra_args);
        Ok(())
    }

    fn ask_model(&self, mut command: Command, session_id: &str) -> Option<String> {
        command.args(["export", session_id]);
        let export = process::run_limited(command, EXPORT_LIMIT, Leftovers::End, &|| false).ok()?;
        // Only this one object is parsed, since a long session's export is not kept whole.
        let (_, rest) = export.whole_output.split_once(r#""model":"#)?;
        let model: Value = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
        let id = model["id"].as_str().or(model["modelID"].as_str())?;
        Some(format!("{}/{id}", model["providerID"].as_str()?))
    }

    fn read(&mut self, record: &Value, reading: &mut Reading) {
        if reading.session_id.is_empty() {
            reading.session_id = text(&record["sessionID"]).to_owned();
        }
        let part = &record["part"];
        match text(&record["type"]) {
            "step_start" => reading.finished = false,
            "text" => reading.say(text(&part["text"])),
            "tool_use" => {
                let (tool, state) = (text(&part["tool"]), &part["state"]);
                reading.call(tool, &state["input"]);
                let error = text(&state["error"]);
                if error.contains("rule which prevents") || error.contains("rejected permission") {
                    reading.deny(tool, &state["input"]);
                }
            }
            "step_finish" => {
                reading.add_call("", tokens(&part["tokens"]), None);
                *reading.reported_cost.get_or_insert(0.0) += part["cost"].as_f64().unwrap_or(0.0);
                reading.finished = part["reason"] == "stop";
            }
            "error" => {
                let (name, data) = (text(&record["error"]["name"]), &record["error"]["data"]);
                let message = format!("{name}: {}", text(&data["message"]));
                let evidence = format!("{message} {}", text(&data["responseBody"]));
                // A failed connection has no status.
                let status = (data["statusCode"].as_u64())
                    .or((data["isRetryable"] == true).then_some(UNAVAILABLE));
                let Fault { kind, resets_at, .. } = Fault::classify(status, &evidence);
                reading.fault = Some(Fault { resets_at, ..Fault::new(kind, &message) });
            }
            // From our plugin.
            "cub_retry" => {
                let next = record["next"].as_i64();
                let resets_at = next.and_then(|next| Timestamp::from_millisecond(next).ok());
                let fault = Fault::classify(Some(UNAVAILABLE), text(&record["message"]));
                reading.retry = Some(Fault { resets_at, ..fault });
            }
            _ => {}
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    Tokens {
        input: count(&usage["input"]),
        output: count(&usage["output"]) + count(&usage["reasoning"]),
        cache_read: count(&usage["cache"]["read"]),
        cache_write: count(&usage["cache"]["write"]),
        ..Tokens::default()
    }
}
