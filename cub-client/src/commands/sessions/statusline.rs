//! `cub statusline`: one line for Claude Code to show under its prompt.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use cub_proto::connect::{self, Mode};
use cub_proto::methods::{GET_LEDGER_ENTRY, GET_SESSION};
use cub_proto::v1::{GetLedgerEntryRequest, GetSessionRequest, QuotaWindow};
use cub_proto::{Result, Store, quota};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::commands::ledger::figures::{cost_of, windows_json, with_spend};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{clip, one_line};

const LARGEST_INPUT: u64 = 1 << 20;

/// What Claude Code sends on standard input.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    session_id: String,
    cwd: Option<PathBuf>,
    /// Only with a subscription, and after the first answer.
    rate_limits: Value,
}

impl Input {
    fn quota(&self) -> Vec<QuotaWindow> {
        let window = |(name, minutes): (&str, u32)| {
            let window = &self.rate_limits[name];
            let reset = window["resets_at"].as_i64();
            let resets_at = reset.map(|seconds| prost_types::Timestamp { seconds, nanos: 0 });
            Some(QuotaWindow {
                minutes,
                used_percent: window["used_percentage"].as_f64()?,
                resets_at,
            })
        };
        quota::CLAUDE_WINDOWS.into_iter().filter_map(window).collect()
    }
}

/// It never fails: a status line has no room for an error, and `cub doctor` explains any.
pub async fn run(context: &Context) -> Output {
    let stdin = io::stdin();
    // One value is read, not the whole stream, which its writer may leave open.
    let read_input = || {
        Input::deserialize(&mut serde_json::Deserializer::from_reader(
            stdin.lock().take(LARGEST_INPUT),
        ))
        .ok()
    };
    let input = (!stdin.is_terminal()).then(read_input).flatten().unwrap_or_default();
    let windows = input.quota();
    let Ok((mut line, mut json)) = describe(context, input).await else {
        return Output::raw(String::new()).with_json(Value::Null);
    };
    if !windows.is_empty() {
        line = format!("{line} · {}", quota::used(&windows));
        json["quota"] = windows_json(&windows);
    }
    Output::raw(line + "\n").with_json(json)
}

async fn describe(context: &Context, input: Input) -> Result<(String, Value)> {
    let store = input
        .cwd
        .and_then(|folder| Store::find(&folder).ok())
        .map_or_else(|| context.store(), Ok)?;
    let context = context.over(connect::any(&store, Mode::from_environment()?).await?);
    let request = GetSessionRequest { caller: context.caller(), id: input.session_id };
    let session = context.read(GET_SESSION, request).await.unwrap_or_default();
    let mut held = session.tasks.iter().filter(|share| share.held);
    let Some(share) = held.next_back() else {
        return Ok(("cub: no task claimed".to_owned(), json!({ "task_id": null })));
    };
    // The entry also has what earlier sessions spent on the task.
    let request = GetLedgerEntryRequest { id: share.task_id.clone() };
    let entry = context.read(GET_LEDGER_ENTRY, request).await.ok();
    let spend = entry
        .filter(|entry| entry.id == share.task_id)
        .and_then(|entry| entry.spend)
        .or_else(|| share.spend.clone());
    let others = Some(held.count())
        .filter(|&more| more > 0)
        .map(|more| format!(" · {more} more held"))
        .unwrap_or_default();
    let line = format!(
        "{} {} · {}{others}",
        share.task_id,
        clip(&share.title, 50),
        cost_of(spend.as_ref())
    );
    let json =
        with_spend(json!({ "task_id": share.task_id, "title": share.title }), spend.as_ref());
    Ok((one_line(&line).to_string(), json))
}
