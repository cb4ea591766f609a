//! Claude Code: `claude -p --output-format stream-json`.

mod earlier;
mod quota;
mod rules;
mod transcript;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use cub_proto::{Result, env, harnesses};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::harness::{Driver, owned};
use super::hooks::{Hooks, always, for_tools};
use super::permissions::ALLOW_COMMANDS;
use super::reading::{Reading, count, items, text};
use super::{Fault, FaultKind, Harness, Job, Start};
use crate::model::cost::Tokens;

pub(super) static HARNESS: Harness = Harness {
    identity: &harnesses::CLAUDE,
    aliases: &["claude-cli", "claude-sdk", "claude-code"],
    npm_package: "@anthropic-ai/claude-code",
    instruction_files: &["CLAUDE.md", "AGENTS.md"],
    project_settings: &[".claude/settings.json", ".claude/settings.local.json", "CLAUDE.local.md"],
    short_models: &["haiku", "sonnet", "opus", "fable"],
    denial_hints: &[
        ALLOW_COMMANDS,
        r#"Allow other tools with "harness": {"args": {"claude": ["--allowedTools", "WebFetch"]}}"#,
    ],
    hooks: Some(&HOOKS),
    transcript: Some(&transcript::FORMAT),
    driver: || Box::<Claude>::default(),
};

static HOOKS: Hooks = Hooks {
    harness: &HARNESS,
    title: "Claude Code",
    settings: ".claude/settings.json",
    plugin: None,
    local_settings: Some(".claude/settings.local.json"),
    user_settings: Some(|| Some(home()?.join("settings.json"))),
    events: &[
        always("SessionStart"),
        always("UserPromptSubmit"),
        for_tools(
            "PostToolUse",
            "^(Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|ExitPlanMode|mcp__cub.*)$",
        ),
        for_tools("PostToolUseFailure", "Bash|PowerShell"),
        always("SubagentStart"),
        always("SubagentStop"),
        always("Stop"),
        always("StopFailure"),
        always("PreCompact"),
        always("SessionEnd"),
    ],
    trust: None,
    signs: &[".claude", "CLAUDE.md"],
    history: || Some(home()?.join("projects")),
    ticks_per_second: 1,
};

/// Where a project's slash commands are.
pub const SKILLS_FOLDER: &str = ".claude/commands";

#[derive(Default)]
struct Claude {
    /// The latest model call of the agent and of each subagent, by the tool use that started it.
    calls: HashMap<String, Call>,
    /// Why the last model call failed.
    api_error: String,
    /// The last message is the model's own, and no report of Claude Code's.
    model_spoke_last: bool,
    /// When the subscription's limit ends, while it is reached.
    resets_at: Option<Timestamp>,
}

struct Call {
    id: String,
    /// Its place among the reading's calls.
    index: usize,
}

impl Driver for Claude {
    fn interactive_args(&self, start: Start) -> Vec<String> {
        match start {
            Start::Prompt { id, text } => owned(&["--session-id", id, "--", text]),
            Start::Context { id, text } => {
                owned(&["--session-id", id, "--append-system-prompt", text])
            }
            Start::Resume(id) => owned(&["--resume", id]),
            Start::Pick => owned(&["--resume"]),
            Start::Latest => owned(&["--continue"]),
        }
    }

    fn prices(&self, model: Option<&str>) -> bool {
        model.is_none_or(|model| HARNESS.short_models.iter().any(|short| model.starts_with(short)))
    }

    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        // Only the partial messages carry a call's true output tokens before the session ends.
        command.args(["-p", "--output-format", "stream-json", "--verbose"]);
        command.arg("--include-partial-messages").env_remove("CLAUDE_CODE_ENTRYPOINT");
        command.args(job.model_args());
        if let Some(limit) = job.max_cost {
            command.args(["--max-budget-usd", &format!("{:.6}", limit.dollars().max(1e-6))]);
        }
        rules::apply(job, command)?;
        command.args(&job.extra_args);
        Ok(())
    }

    fn read(&mut self, record: &Value, reading: &mut Reading) {
        let agent = text(&record["parent_tool_use_id"]);
        match (text(&record["type"]), text(&record["subtype"])) {
            ("system", "init") => {
                reading.session_id = text(&record["session_id"]).to_owned();
                reading.model = text(&record["model"]).to_owned();
            }
            // It would retry ten times, over minutes. One retry may be a token being refreshed.
            ("system", "api_retry")
                if record["error"] == "authentication_failed" && count(&record["attempt"]) > 1 =>
            {
                reading.fault =
                    Some(Fault::new(FaultKind::Login, "the API rejected its credentials"));
                reading.hopeless = true;
            }
            ("system", "api_retry") => {
                let (error, status) = (text(&record["error"]), record["error_status"].as_u64());
                let delay = SignedDuration::from_millis(count(&record["retry_delay_ms"]) as i64);
                let message = format!("it kept retrying a call ({error})");
                // With no status, nothing answered.
                let fault = Fault::classify(status.or(Some(503)), &message);
                let resets_at = Timestamp::now().checked_add(delay).ok();
                reading.retry = Some(Fault { resets_at, ..fault });
            }
            ("rate_limit_event", _) => {
                let limit = &record["rate_limit_info"];
                reading.note_quota(quota::windows(limit));
                let seconds = limit["resetsAt"].as_i64().filter(|_| limit["status"] == "rejected");
                self.resets_at = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
            }
            ("stream_event", _) => match text(&record["event"]["type"]) {
                "message_start" => self.count_call(agent, &record["event"]["message"], reading),
                "message_delta" => {
                    self.count_output(agent, &record["event"]["usage"], reading);
                    reading.finished =
                        agent.is_empty() && record["event"]["delta"]["stop_reason"] == "end_turn";
                }
                _ => {}
            },
            ("assistant", _) => {
                self.api_error = text(&record["error"]).to_owned();
                self.model_spoke_last =
                    self.api_error.is_empty() && record["message"]["model"] != "<synthetic>";
                self.count_call(agent, &record["message"], reading);
                for block in items(&record["message"]["content"]) {
                    match text(&block["type"]) {
                        "text" if agent.is_empty() => reading.say(text(&block["text"])),
                        "tool_use" => reading.call(text(&block["name"]), &block["input"]),
                        _ => {}
                    }
                }
            }
            ("result", _) => self.read_result(record, reading),
            _ => {}
        }
    }
}

impl Claude {
    /// A call is repeated for each of its content blocks, and counts once.
    fn count_call(&mut self, agent: &str, message: &Value, reading: &mut Reading) {
        let (id, model) = (text(&message["id"]), text(&message["model"]));
        if model == "<synthetic>"
            || self.calls.get(agent).is_some_and(|call| call.id == id && !id.is_empty())
        {
            return;
        }
        let usage = api_usage(&message["usage"]);
        let mode = usage.mode();
        let index = reading.add_call(model, usage.into(), mode);
        // A background subagent goes on after a result, whose cost is then out of date.
        (reading.finished, reading.reported_cost) = (false, None);
        self.calls.insert(agent.to_owned(), Call { id: id.to_owned(), index });
    }

    fn count_output(&self, agent: &str, usage: &Value, reading: &mut Reading) {
        if let Some(call) = self.calls.get(agent).and_then(|it| reading.calls.get_mut(it.index)) {
            let output = count(&usage["output_tokens"]).saturating_sub(call.tokens.output);
            call.tokens.output += output;
            reading.tokens.entry(call.model.clone()).or_default().output += output;
            for (model, tokens) in api_usage(usage).take_extras(&call.model) {
                reading.add_call(&model, tokens, None);
            }
        }
    }

    /// There may be several results. Each has the totals so far, and the last one counts.
    fn read_result(&mut self, record: &Value, reading: &mut Reading) {
        reading.finished = true;
        reading.reported_cost = record["total_cost_usd"].as_f64();
        // `usage` leaves out subagents and compaction, so it is only the second choice.
        if let Some(models) = record["modelUsage"].as_object().filter(|models| !models.is_empty()) {
            reading.tokens =
                models.iter().map(|(model, usage)| (model.clone(), model_tokens(usage))).collect();
            let shares = models
                .iter()
                .filter_map(|(model, usage)| Some((model.clone(), usage["costUSD"].as_f64()?)));
            reading.cost_shares = shares.collect();
            let guessed = models.iter().filter(|(_, usage)| usage["costBasis"] == "unknown");
            reading.guessed = guessed.map(|(model, _)| model.clone()).collect();
        } else if api_tokens(&record["usage"]).total() > 0 {
            reading.tokens = [(String::new(), api_tokens(&record["usage"]))].into();
        }
        for denial in items(&record["permission_denials"]) {
            reading.deny(text(&denial["tool_name"]), &denial["tool_input"]);
        }
        let is_models = self.model_spoke_last && record["result"] == *reading.last_text;
        if let Some(result) = record["result"].as_str() {
            result.clone_into(&mut reading.last_text);
        }
        // An API error has the subtype "success".
        let failed = record["is_error"] == true || text(&record["subtype"]).starts_with("error");
        if !reading.hopeless {
            reading.fault = failed.then(|| self.fault(record, is_models));
        }
    }

    /// `is_models` says that the result only repeats the model's last words.
    fn fault(&self, result: &Value, is_models: bool) -> Fault {
        let errors = items(&result["errors"]).iter().map(text).collect::<Vec<_>>().join("; ");
        let message = [text(&result["result"]), &errors, text(&result["subtype"])]
            .into_iter()
            .find(|message| !message.is_empty())
            .unwrap_or("an error with no message");
        let status = result["api_error_status"].as_u64();
        match self.api_error.as_str() {
            _ if result["subtype"] == "error_max_budget_usd" => {
                Fault::new(FaultKind::Budget, message)
            }
            "rate_limit" if self.resets_at.is_some() => {
                Fault { resets_at: self.resets_at, ..Fault::new(FaultKind::Unavailable, message) }
            }
            "rate_limit" => Fault::classify(Some(429), message),
            // A failed connection is one too.
            "server_error" | "overloaded" => Fault::classify(Some(500), message),
            "authentication_failed" => Fault::new(FaultKind::Login, message),
            "billing_error" => Fault::new(FaultKind::Billing, message),
            _ if is_models && status.is_none() => Fault::new(FaultKind::Other, message),
            _ => Fault::classify(status, message),
        }
    }
}

fn api_usage(usage: &Value) -> transcript::Usage {
    transcript::Usage::deserialize(usage).unwrap_or_default()
}

fn home() -> Option<PathBuf> {
    env::path("CLAUDE_CONFIG_DIR").or_else(|| Some(env::path("HOME")?.join(".claude")))
}

fn api_tokens(usage: &Value) -> Tokens {
    api_usage(usage).into()
}

fn model_tokens(usage: &Value) -> Tokens {
    Tokens {
        input: count(&usage["inputTokens"]),
        output: count(&usage["outputTokens"]),
        cache_read: count(&usage["cacheReadInputTokens"]),
        cache_write: count(&usage["cacheCreationInputTokens"]),
        cache_write_1h: count(&usage["cacheCreationEphemeral1hInputTokens"]),
    }
}
