//! Gemini CLI: `gemini -o stream-json`.

mod rules;
mod transcript;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use cub_proto::{Result, env, harnesses};
use serde_json::Value;
use tempfile::TempDir;

use super::harness::{Driver, WAIT, owned};
use super::hooks::{Hooks, always, for_tools};
use super::permissions::ALLOW_COMMANDS;
use super::reading::{Reading, count, entries, file_ending_in, text};
use super::{Fault, Harness, Job, Start};
use crate::model::cost::Tokens;

pub(super) static HARNESS: Harness = Harness {
    identity: &harnesses::GEMINI,
    aliases: &["gemini-cli"],
    npm_package: "@google/gemini-cli",
    instruction_files: &["GEMINI.md"],
    project_settings: &[".gemini", ".geminiignore"],
    short_models: &[],
    denial_hints: &[ALLOW_COMMANDS],
    hooks: Some(&HOOKS),
    transcript: Some(&transcript::FORMAT),
    driver: || Box::<Gemini>::default(),
};

static HOOKS: Hooks = Hooks {
    harness: &HARNESS,
    title: "Gemini CLI",
    settings: ".gemini/settings.json",
    plugin: None,
    local_settings: None,
    user_settings: None,
    events: &[
        always("SessionStart"),
        always("BeforeAgent"),
        for_tools("BeforeTool", "^run_shell_command$"),
        for_tools("AfterTool", "^(run_shell_command|write_file|replace|mcp_cub_.*)$"),
        always("AfterAgent"),
        always("SessionEnd"),
    ],
    trust: Some(
        "Gemini CLI runs a project's hooks only in a trusted folder: start `gemini` here and trust it",
    ),
    signs: &[".gemini", "GEMINI.md"],
    history: || Some(home()?.join(".gemini/tmp")),
    ticks_per_second: 1000,
};

const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_OPEN_CALLS: usize = 1000;

#[derive(Default)]
struct Gemini {
    /// Must exist for as long as the session.
    policies: Option<TempDir>,
    /// The pieces of the message that is being streamed.
    message: String,
    /// Tool calls that have no result yet.
    open_calls: HashMap<String, (String, Value)>,
}

impl Driver for Gemini {
    fn interactive_args(&self, start: Start) -> Vec<String> {
        match start {
            Start::Prompt { id, text } => {
                owned(&["--session-id", id, &format!("--prompt-interactive={text}")])
            }
            Start::Context { id, text } => {
                self.interactive_args(Start::Prompt { id, text: &format!("{text}\n{WAIT}") })
            }
            Start::Resume(id) => owned(&["--resume", id]),
            Start::Pick => owned(&["--resume"]),
            Start::Latest => owned(&["--resume", "latest"]),
        }
    }

    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        // It refuses to work headless in a folder that nobody has trusted.
        command.args(["--output-format", "stream-json"]).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        command.args(job.model_args());
        self.policies = rules::apply(job, command)?;
        command.args(&job.extra_args);
        Ok(())
    }

    fn read(&mut self, record: &Value, reading: &mut Reading) {
        if record["type"] == "message" && record["role"] == "assistant" {
            if self.message.len() < MAX_MESSAGE_BYTES {
                self.message.push_str(text(&record["content"]));
            }
            return;
        }
        reading.say(&std::mem::take(&mut self.message));
        match text(&record["type"]) {
            "init" => {
                reading.session_id = text(&record["session_id"]).to_owned();
                reading.model = text(&record["model"]).to_owned();
            }
            "tool_use" => {
                let (name, input) = (text(&record["tool_name"]), &record["parameters"]);
                reading.call(name, input);
                if self.open_calls.len() < MAX_OPEN_CALLS {
                    self.open_calls.insert(
                        text(&record["tool_id"]).to_owned(),
                        (name.to_owned(), input.clone()),
                    );
                }
            }
            "tool_result" => {
                if let Some((name, input)) = self.open_calls.remove(text(&record["tool_id"]))
                    && matches!(
                        text(&record["error"]["type"]),
                        "policy_violation" | "tool_not_registered"
                    )
                {
                    reading.deny(&name, &input);
                }
            }
            "result" => read_result(record, reading),
            _ => {}
        }
    }

    /// A chat file is named for the first eight characters of its session's id.
    fn find_transcript(&self, session_id: &str) -> Option<PathBuf> {
        let ending = format!("{}.jsonl", session_id.get(..8)?);
        let projects = entries(&home()?.join(".gemini/tmp"));
        projects.iter().find_map(|project| file_ending_in(&project.join("chats"), &ending))
    }

    /// It exits with the status of a failed request, modulo 256, and with 41 for no login.
    fn status_of_exit(&self, code: i32) -> Option<u64> {
        let statuses = [400, 401, 402, 403, 408, 429, 499, 500, 502, 503, 504];
        if code == 41 {
            Some(401)
        } else {
            statuses.into_iter().find(|&status| status as i32 % 256 == code)
        }
    }
}

fn home() -> Option<PathBuf> {
    env::path("GEMINI_CLI_HOME").or_else(|| env::path("HOME"))
}

fn read_result(record: &Value, reading: &mut Reading) {
    let stats = &record["stats"];
    if tokens(stats).total() > 0 {
        reading.has_totals = true;
        reading.tokens = match stats["models"].as_object().filter(|models| !models.is_empty()) {
            Some(models) => {
                models.iter().map(|(model, stats)| (model.clone(), tokens(stats))).collect()
            }
            None => [(String::new(), tokens(stats))].into(),
        };
    }
    reading.finished = true;
    if record["status"] != "success" {
        let message = record["error"]["message"].as_str().unwrap_or("an error with no message");
        reading.fault = Some(Fault::classify(None, message));
    }
}

/// Gemini's input includes the cached tokens. Its thinking is billed as output, but shows only
/// in the total.
fn tokens(stats: &Value) -> Tokens {
    let (input, cache_read) = (count(&stats["input_tokens"]), count(&stats["cached"]));
    Tokens {
        input: input.saturating_sub(cache_read),
        output: count(&stats["output_tokens"])
            .max(count(&stats["total_tokens"]).saturating_sub(input)),
        cache_read,
        ..Tokens::default()
    }
}
