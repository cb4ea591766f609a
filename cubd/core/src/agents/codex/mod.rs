//! Codex: `codex exec --json`.

mod quota;
mod rules;
mod transcript;

use std::path::PathBuf;
use std::process::Command;

use cub_proto::{Result, env, harnesses};
use serde_json::Value;

use super::harness::{Driver, owned};
use super::hooks::{Hooks, always, for_tools};
use super::reading::{Reading, count, entries, file_ending_in, items, text};
use super::{Fault, Harness, Job, Permissions, Start};
use crate::model::cost::Tokens;

pub(super) static HARNESS: Harness = Harness {
    identity: &harnesses::CODEX,
    aliases: &[],
    npm_package: "@openai/codex",
    instruction_files: &["AGENTS.md"],
    project_settings: &[".codex"],
    short_models: &[],
    // It has a sandbox in place of a list.
    denial_hints: &[],
    hooks: Some(&HOOKS),
    transcript: Some(&transcript::FORMAT),
    driver: || Box::new(Codex),
};

static HOOKS: Hooks = Hooks {
    harness: &HARNESS,
    title: "Codex",
    settings: ".codex/hooks.json",
    plugin: None,
    local_settings: None,
    user_settings: None,
    events: &[
        always("SessionStart"),
        always("UserPromptSubmit"),
        // A command that outlasts its yield has no other event, unless the model asks how it went.
        for_tools("PreToolUse", "Bash"),
        always("PostToolUse"),
        always("Stop"),
        always("SessionEnd"),
    ],
    trust: Some(
        "Codex skips hooks until you trust them: start `codex` here and approve them under /hooks",
    ),
    signs: &[".codex"],
    history: || Some(home()?.join("sessions")),
    ticks_per_second: 1,
};

struct Codex;

impl Driver for Codex {
    fn interactive_args(&self, start: Start) -> Vec<String> {
        match start {
            Start::Prompt { text, .. } => owned(&["--", text]),
            // A JSON string is a TOML string too.
            Start::Context { text, .. } => {
                owned(&["--config", &format!("developer_instructions={}", Value::from(text))])
            }
            Start::Resume(id) => owned(&["resume", id]),
            Start::Pick => owned(&["resume"]),
            Start::Latest => owned(&["resume", "--last"]),
        }
    }

    /// Its sandbox makes `.git` read-only.
    fn can_commit(&self, permissions: &Permissions) -> bool {
        *permissions == Permissions::Skip
    }

    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        // A login shell may reset PATH, and lose `cub` and the project's tools.
        command.args(["exec", "--json", "--skip-git-repo-check", "-c", "allow_login_shell=false"]);
        // What a subagent spends is in neither the stream nor this session's transcript.
        command.args(["-c", "features.multi_agent=false", "-c", "features.multi_agent_v2=false"]);
        command.args(job.model_args());
        rules::apply(job, command)?;
        command.args(&job.extra_args).arg("-");
        Ok(())
    }

    fn read(&mut self, record: &Value, reading: &mut Reading) {
        let item = &record["item"];
        match (text(&record["type"]), text(&item["type"])) {
            ("thread.started", _) => reading.session_id = text(&record["thread_id"]).to_owned(),
            ("item.started", "command_execution") => reading.call("shell", item),
            ("item.started", "mcp_tool_call") => {
                reading.call(text(&item["tool"]), &item["arguments"])
            }
            ("item.started", "web_search") => reading.call("search", item),
            ("item.completed", "file_change") => {
                items(&item["changes"]).iter().for_each(|change| reading.call("edit", change));
            }
            ("item.completed", "command_execution") if item["status"] == "declined" => {
                reading.deny("shell", item)
            }
            ("item.completed", "agent_message") => reading.say(text(&item["text"])),
            ("error", _) if text(&record["message"]).starts_with("Reconnecting") => {
                reading.retry = Some(fault(&record["message"]));
            }
            // It may recover, so a completed turn clears this.
            ("error", _) => reading.fault = Some(fault(&record["message"])),
            ("turn.failed", _) => reading.fault = Some(fault(&record["error"]["message"])),
            ("turn.completed", _) => {
                reading.tokens = [(String::new(), tokens(&record["usage"]))].into();
                (reading.fault, reading.finished, reading.has_totals) = (None, true, true);
            }
            _ => {}
        }
    }

    /// Rollouts are filed by year, month and day.
    fn read_transcript_line(&self, line: &[u8], reading: &mut Reading) {
        reading.note_quota(quota::windows(line));
    }

    fn find_transcript(&self, session_id: &str) -> Option<PathBuf> {
        entries(&home()?.join("sessions"))
            .into_iter()
            .flat_map(|year| entries(&year))
            .flat_map(|month| entries(&month))
            .take(3)
            .find_map(|day| file_ending_in(&day, &format!("{session_id}.jsonl")))
    }
}

/// The status is among its words. For a 400, they are the provider's answer as it came.
fn fault(message: &Value) -> Fault {
    let message = text(message);
    let status = ["unexpected status ", "last status: "]
        .into_iter()
        .find_map(|words| message.split_once(words)?.1.get(..3)?.parse().ok());
    Fault::classify(message.starts_with('{').then_some(400).or(status), message)
}

fn home() -> Option<PathBuf> {
    env::path("CODEX_HOME").or_else(|| Some(env::path("HOME")?.join(".codex")))
}

/// Codex's input includes the cached tokens, and its output the reasoning.
fn tokens(usage: &Value) -> Tokens {
    let cache_read = count(&usage["cached_input_tokens"]);
    let cache_write = count(&usage["cache_write_input_tokens"]);
    Tokens {
        input: count(&usage["input_tokens"]).saturating_sub(cache_read + cache_write),
        output: count(&usage["output_tokens"]),
        cache_read,
        cache_write,
        ..Tokens::default()
    }
}
