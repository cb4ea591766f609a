//! Copilot CLI's `events.jsonl`: a usage record for each call, its subagents' too. Older versions
//! wrote only totals, as they left.

use std::path::PathBuf;

use cub_proto::harnesses;
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::reading::{count, text};
use crate::agents::transcript::{Format, Found, first_texts};
use crate::base::files::paths_in;
use crate::model::cost::transcript::{Call, Cursor, Subagent, Transcript};
use crate::model::cost::{Tokens, Usd};

pub const FORMAT: Format = Format {
    read_line,
    side_files: |_| Vec::new(),
    finish: |_, _| (),
    read_document: None,
    find,
    database: None,
};

/// An AI credit is a cent.
const NANO_CREDITS_PER_DOLLAR: f64 = 1e11;
const MAX_CALLS_IN_A_TOTAL: u64 = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    timestamp: Timestamp,
    agent_id: Option<String>,
    data: Value,
}

fn find(_roots: &[PathBuf]) -> Vec<Found> {
    let identify = |folder: PathBuf| {
        let (id, path) = (folder.file_name()?.to_str()?.to_owned(), folder.join("events.jsonl"));
        let [cwd] = first_texts(&path, ["cwd"], 1);
        Some(Found { id, cwd: cwd?.into(), path, is_main: true })
    };
    harnesses::copilot_sessions().iter().flat_map(|it| paths_in(it)).filter_map(identify).collect()
}

fn read_line(transcript: &mut Transcript, cursor: &mut Cursor, _agent: Option<&str>, line: &[u8]) {
    // Most lines are messages and tools' output, and are not worth parsing.
    let has = |word: &[u8]| memmem::find(line, word).is_some();
    transcript.has_output = transcript.has_output || has(b"\"assistant.message\"");
    let is_wanted = has(b"\"session.")
        || has(b"\"subagent.")
        || has(b"\"user.message\"")
        || has(b"\"tool.execution_start\"") && has(b"commit");
    let record = is_wanted.then(|| serde_json::from_slice(line));
    let Some(Ok(Record { kind, id, timestamp, agent_id, data })) = record else { return };
    // A fork has a start of its own, and then a copy of its parent's history, with the old times.
    let copied_from = (Some(timestamp) < cursor.began).then(String::new);
    let usage = match kind.as_str() {
        "session.start" => {
            cursor.began.get_or_insert(timestamp);
            return;
        }
        "subagent.started" => {
            let parent = data["parentId"].as_str().map(str::to_owned);
            let subagent = Subagent { started: Some(timestamp), parent };
            return transcript.subagents.extend(agent_id.map(|id| (id, subagent)));
        }
        "user.message" if agent_id.is_none() && data["delivery"] != "steering" => {
            return transcript.note_turn(id, timestamp);
        }
        "tool.execution_start" => {
            let command = text(&data["arguments"]["command"]);
            return transcript.note_command(timestamp, agent_id.as_deref(), command);
        }
        "session.shutdown" => {
            let like = Call { at: timestamp, copied_from, ..Call::default() };
            return note_totals(transcript, &id, &like, &data);
        }
        "session.compaction_complete" => &data["compactionTokensUsed"],
        "session.usage_record" if !text(&data["usage"]["interactionType"]).contains("compact") => {
            &data["usage"]
        }
        _ => return,
    };
    let took = SignedDuration::from_millis(count(&usage["duration"]) as i64);
    let call = Call {
        at: timestamp.checked_sub(took).unwrap_or(timestamp),
        agent: agent_id,
        model: text(&usage["model"]).to_owned(),
        tokens: tokens(usage),
        cost: dollars(&usage["copilotUsage"]["totalNanoAiu"]),
        copied_from,
        ..Call::default()
    };
    if call.tokens.total() > 0 {
        transcript.note_call(id, call);
    }
}

/// Adds what the totals hold beyond the known calls, as that many calls of equal size: one large
/// call would get a long prompt's price.
fn note_totals(transcript: &mut Transcript, id: &str, like: &Call, totals: &Value) {
    let since = totals["sessionStartTime"].as_i64().map(Timestamp::from_millisecond);
    let since = since.and_then(Result::ok);
    for (model, metrics) in totals["modelMetrics"].as_object().into_iter().flatten() {
        let is_counted = |call: &&Call| call.model == *model && Some(call.at) >= since;
        let known = || transcript.calls.values().filter(is_counted);
        let mut rest = tokens(&metrics["usage"]).less(known().map(|call| call.tokens).sum());
        let calls = count(&metrics["requests"]["count"]).saturating_sub(known().count() as u64);
        for left in (1..=calls.min(MAX_CALLS_IN_A_TOTAL)).rev() {
            let tokens = Tokens {
                input: rest.input / left,
                output: rest.output / left,
                cache_read: rest.cache_read / left,
                cache_write: rest.cache_write / left,
                cache_write_1h: 0,
            };
            rest = rest.less(tokens);
            if tokens.total() > 0 {
                let call = Call { model: model.clone(), tokens, ..like.clone() };
                transcript.note_call(format!("{id}/{model}/{left}"), call);
            }
        }
    }
}

/// Its input includes the cached tokens, and its output the reasoning.
fn tokens(usage: &Value) -> Tokens {
    let (cache_read, cache_write) =
        (count(&usage["cacheReadTokens"]), count(&usage["cacheWriteTokens"]));
    Tokens {
        input: count(&usage["inputTokens"]).saturating_sub(cache_read + cache_write),
        output: count(&usage["outputTokens"]),
        cache_read,
        cache_write,
        cache_write_1h: if count(&usage["cacheTtlSeconds"]) >= 3600 { cache_write } else { 0 },
    }
}

fn dollars(nano_credits: &Value) -> Option<Usd> {
    nano_credits.as_f64().filter(|&it| it > 0.0).map(|it| (it / NANO_CREDITS_PER_DOLLAR).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::cost::{Lifetime, Prices, Spend, charges};

    fn spend(records: &[(&str, Value)]) -> Spend {
        let (mut transcript, mut cursor) = Default::default();
        // Twice, as a file that was replaced is read.
        for (id, (kind, data)) in records.iter().enumerate().cycle().take(2 * records.len()) {
            let second = data["second"].as_i64().unwrap_or(id as i64);
            let at = Timestamp::from_second(1_790_000_000 + second).unwrap();
            let line = json!({"type": kind, "id": id.to_string(), "timestamp": at, "data": data});
            read_line(&mut transcript, &mut cursor, None, line.to_string().as_bytes());
        }
        let charges = charges(&transcript, &Lifetime::default(), &Prices::default());
        charges.iter().map(|charge| &charge.spend).collect()
    }

    fn call() -> (&'static str, Value) {
        let usage = json!({
            "model": "claude-sonnet-4.5", "inputTokens": 1400, "outputTokens": 50,
            "cacheReadTokens": 1000, "cacheWriteTokens": 300,
        });
        ("session.usage_record", json!({"usage": usage}))
    }

    fn totals(calls: u64) -> (&'static str, Value) {
        let usage = json!({
            "inputTokens": 1400 * calls, "outputTokens": 50 * calls,
            "cacheReadTokens": 1000 * calls, "cacheWriteTokens": 300 * calls,
        });
        let metrics = json!({"claude-sonnet-4.5": {"requests": {"count": calls}, "usage": usage}});
        ("session.shutdown", json!({"sessionStartTime": 0, "modelMetrics": metrics}))
    }

    #[test]
    fn a_call_counts_once_whether_it_has_a_record_or_is_only_in_the_totals() {
        let cost = |records: &[(&str, Value)]| spend(records).cost();
        assert_eq!(cost(&[call(), totals(1), call(), totals(2)]), 0.00495.into());
        // As one call, these would be a long prompt.
        assert_eq!(cost(&[totals(400), totals(1000)]), 2.475.into());
        // Only the last call is the fork's own.
        let fork = ("session.start", json!({"second": 3}));
        assert_eq!(cost(&[fork, call(), totals(2), call(), totals(3)]), 0.002_475.into());
    }

    #[test]
    fn a_compaction_costs_the_credits_that_github_charged() {
        let usage =
            json!({"model": "unlisted", "inputTokens": 9, "copilotUsage": {"totalNanoAiu": 25e9}});
        let spent =
            spend(&[("session.compaction_complete", json!({"compactionTokensUsed": usage}))]);
        assert_eq!((spent.cost(), spent.tokens().input), (0.25.into(), 9));
    }
}
