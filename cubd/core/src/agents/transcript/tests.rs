//! Reading transcripts, and squaring their calls with the totals that they state.

use std::io::Write;

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::model::cost::{Lifetime, Prices, Usd, charges};

const OPUS: &str = "claude-opus-5-6";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// At list price, 250,000 tokens of input cost a dollar.
fn call(second: i64, model: &str, dollars: u64) -> Value {
    let message = json!({ "id": format!("msg{second}"), "model": model, "usage": { "input_tokens": dollars * 250_000 } });
    json!({ "type": "assistant", "timestamp": at(second), "sessionId": "own", "message": message })
}

fn copied(mut call: Value) -> Value {
    call["requestSessionId"] = json!("parent");
    call
}

/// A total over tokens that are worth `listed` dollars.
fn total(since: i64, model: &str, listed: u64, cost: f64) -> Value {
    let usage = json!({ model: { "inputTokens": listed * 250_000, "costUSD": cost } });
    json!({ "type": "cost-state", "totalCostUSD": cost, "startTime": since * 1000, "modelUsage": usage })
}

struct Files(TempDir);

impl Files {
    fn new(records: &[Value]) -> Self {
        let files = Self(tempfile::tempdir().unwrap());
        files.add("own.jsonl", records);
        files
    }

    fn add(&self, name: &str, records: &[Value]) -> u64 {
        self.add_text(name, &records.iter().map(|record| format!("{record}\n")).collect::<String>())
    }

    fn add_text(&self, name: &str, text: &str) -> u64 {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        text.len() as u64
    }

    fn read_into(&self, transcript: &mut Transcript) -> u64 {
        read(transcript, "claude", &self.0.path().join("own.jsonl"))
    }

    /// The cost of each charge in turn, or -1 where it has no price.
    fn costs(&self, starts: &[i64]) -> Vec<f64> {
        let mut transcript = Transcript::default();
        self.read_into(&mut transcript);
        let lifetime =
            Lifetime { starts: starts.iter().copied().map(at).collect(), forked_at: None };
        let charges = charges(&transcript, &lifetime, &Prices::default());
        charges.iter().map(|charge| charge.spend.cost.map_or(-1.0, Usd::dollars)).collect()
    }
}

#[test]
fn a_message_counts_once_with_its_first_time_and_its_final_usage() {
    let mut last = call(1, OPUS, 1);
    last["timestamp"] = json!(at(5));
    last["message"]["usage"]["output_tokens"] = json!(70);
    let mut transcript = Transcript::default();
    Files::new(&[call(1, OPUS, 1), last, call(1, OPUS, 1), call(6, "<synthetic>", 1)])
        .read_into(&mut transcript);
    let calls: Vec<_> =
        transcript.calls.values().map(|call| (call.at, call.tokens.output)).collect();
    assert_eq!(calls, [(at(1), 70)]);
}

#[test]
fn counts_that_a_gateway_leaves_null_do_not_lose_the_call() {
    let mut call = call(1, OPUS, 1);
    call["message"]["usage"]["cache_read_input_tokens"] = Value::Null;
    call["message"]["usage"]["cache_creation"] = json!({ "ephemeral_5m_input_tokens": null });
    assert_eq!(Files::new(&[call]).costs(&[0]), [1.0]);
}

#[test]
fn only_what_is_new_is_read_and_a_replaced_file_is_read_again() {
    let (files, mut transcript) = (Files::new(&[call(1, OPUS, 1)]), Transcript::default());
    files.read_into(&mut transcript);
    assert_eq!(files.read_into(&mut transcript), 0);
    let added = files.add("own.jsonl", &[call(2, OPUS, 1)])
        + files.add("own/subagents/agent-x.jsonl", &[call(3, OPUS, 1)]);
    assert_eq!(files.read_into(&mut transcript), added);
    assert_eq!(transcript.calls["msg3"].agent.as_deref(), Some("x"));

    std::fs::write(files.0.path().join("own.jsonl"), call(4, OPUS, 1).to_string()).unwrap();
    files.read_into(&mut transcript);
    assert_eq!(transcript.calls.len(), 4);
}

#[test]
fn overlapping_compactions_keep_their_own_model_and_agent() {
    let record = |id: &str, parent: &str, attachment: Value| json!({ "type": "attachment", "uuid": id, "parentUuid": parent, "timestamp": at(1), "attachment": attachment });
    let sent = |model: &str, run: Value| json!({ "type": "model_call", "sent": { "model": model, "from": { "runs": [run] } } });
    let came = json!({ "type": "model_call", "came": { "usage": { "input_tokens": 1 } } });
    let (files, mut transcript) = (Files::new(&[]), Transcript::default());
    let records = [
        record("a1", "", sent("small", json!({ "agentId": "x" }))),
        record("b1", "", sent("large", json!({}))),
        json!({ "type": "user", "uuid": "a2", "parentUuid": "a1", "promptId": "p" }),
        record("a3", "a2", came.clone()),
        record("b2", "b1", came),
    ];
    files.add("own/subagents/model-calls/calls.jsonl.record", &records);
    files.read_into(&mut transcript);
    let calls: Vec<_> =
        transcript.calls.values().map(|call| (&*call.model, call.agent.as_deref())).collect();
    assert_eq!(calls, [("small", Some("x")), ("large", None)]);
}

#[test]
fn a_stated_total_is_the_truth_for_the_calls_before_it() {
    let calls = [call(1, OPUS, 1), call(2, OPUS, 3)];
    let costs = |total: Value| {
        Files::new(&[&calls[..], &[total, call(9, OPUS, 5)]].concat()).costs(&[0, 8])
    };
    assert_eq!(costs(total(0, OPUS, 4, 8.0)), [2.0, 6.0, 5.0], "a dearer rate is shared out");
    assert_eq!(
        costs(total(0, OPUS, 6, 6.0)),
        [1.0, 3.0, 5.0, 2.0],
        "a call in no file stands alone"
    );
    assert_eq!(costs(total(0, "claude-opus-5-6[1m]", 4, 2.0)), [0.5, 1.5, 5.0]);
    assert_eq!(costs(total(0, "gateway-name", 4, 7.0)), [1.0, 3.0, 5.0, 3.0]);
}

#[test]
fn a_model_that_only_the_harness_knows_gets_its_price_unless_that_is_a_guess() {
    let mut stated = total(0, "new-model", 4, 8.0);
    let costs = |stated: &Value| {
        Files::new(&[call(1, "new-model", 1), call(2, "new-model", 3), stated.clone()]).costs(&[0])
    };
    assert_eq!(costs(&stated), [2.0, 6.0]);
    stated["hasUnknownModelCost"] = json!(true);
    assert_eq!(costs(&stated), [-1.0, -1.0]);
}

#[test]
fn the_calls_of_a_killed_process_keep_their_list_price() {
    let records = [
        call(1, OPUS, 1),
        total(0, OPUS, 1, 1.0),
        call(11, OPUS, 2),
        call(21, OPUS, 4),
        total(0, OPUS, 5, 9.0),
    ];
    assert_eq!(Files::new(&records).costs(&[0, 10, 20]), [1.0, 2.0, 8.0]);
}

#[test]
fn a_total_that_is_far_short_of_the_calls_takes_none_of_them_away() {
    // Without hooks nothing says where the killed process ended and the next began.
    assert_eq!(
        Files::new(&[call(1, OPUS, 2), call(21, OPUS, 4), total(20, OPUS, 4, 4.0)]).costs(&[]),
        [2.0, 4.0]
    );
}

#[test]
fn a_fork_pays_for_nothing_that_it_inherited() {
    let fork = Files::new(&[copied(call(1, OPUS, 1)), call(11, OPUS, 2), total(0, OPUS, 9, 9.0)]);
    assert_eq!(fork.costs(&[10]), [2.0], "without the parent's file, the total says nothing");
    fork.add(
        "parent.jsonl",
        &[call(1, OPUS, 1), total(0, OPUS, 4, 4.0), call(30, OPUS, 1), total(0, OPUS, 5, 5.0)],
    );
    assert_eq!(fork.costs(&[10]), [2.0, 3.0]);
}

#[test]
fn an_advisor_is_a_call_of_its_own_however_often_it_is_written() {
    let mut advised = call(1, "claude-sonnet-5-6", 0);
    advised["message"]["usage"] = json!({ "output_tokens": 100_000, "iterations": [
        { "type": "message", "output_tokens": 100_000 },
        { "type": "advisor_message", "model": OPUS, "input_tokens": 500_000 },
    ] });
    assert_eq!(Files::new(&[advised.clone(), advised]).costs(&[0]), [2.0, 1.0]);
}

#[test]
fn a_line_is_whole_wherever_a_buffer_ends() {
    let mut random = fastrand::Rng::with_seed(3);
    let long = |second| {
        let mut record = call(second, OPUS, 1);
        record["text"] = json!("x".repeat(random.usize(..300_000)));
        record
    };
    assert_eq!(Files::new(&Vec::from_iter((0..20).map(long))).costs(&[0]), [1.0; 20]);
}

fn read_as(harness: &str, name: &str, text: &str) -> Transcript {
    let (files, mut transcript) = (Files::new(&[]), Transcript::default());
    files.add_text(name, text);
    read(&mut transcript, harness, &files.0.path().join(name));
    transcript
}

fn codex(second: i64, kind: &str, payload: Value) -> String {
    format!("{}\n", json!({ "timestamp": at(second), "type": kind, "payload": payload }))
}

fn codex_count(second: i64, total: u64, last: u64) -> String {
    let [total, last] = [total, last].map(|tokens| json!({ "input_tokens": tokens }));
    let info = json!({ "total_token_usage": total, "last_token_usage": last });
    codex(second, "event_msg", json!({ "type": "token_count", "info": info }))
}

/// The input of each call that is the rollout's own.
fn codex_inputs(lines: &[String]) -> Vec<u64> {
    let calls = read_as("codex", "rollout.jsonl", &lines.concat()).calls.into_values();
    calls.filter(|call| call.copied_from.is_none()).map(|call| call.tokens.input).collect()
}

#[test]
fn each_codex_response_counts_once_in_any_mix_of_counts_and_records() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let mut lines = vec![codex(0, "session_meta", json!({ "id": "own" }))];
        let (mut inputs, mut total) = (Vec::new(), 0);
        for second in 1..random.i64(2..12) {
            let input = random.u64(1..4);
            total += input;
            inputs.push(input);
            if random.bool() {
                let usage = json!({ "usage": { "input_tokens": input } });
                lines.push(codex(second, "token_usage_record", usage));
            }
            lines.extend((0..random.usize(1..4)).map(|_| codex_count(second, total, input)));
        }
        assert_eq!(codex_inputs(&lines), inputs, "{lines:#?}");
    }
}

#[test]
fn an_old_codex_fork_pays_for_no_count_that_it_inherited() {
    let [own, parent] = ["own", "parent"].map(|id| codex(9, "session_meta", json!({ "id": id })));
    let (first, second, new) = (codex_count(9, 1, 1), codex_count(9, 3, 2), codex_count(20, 7, 4));
    assert_eq!(codex_inputs(&[own.clone(), parent, first, second.clone(), new.clone()]), [4]);
    assert_eq!(codex_inputs(&[own, second, new]), [4]);
}

#[test]
fn a_gemini_document_is_read_again_when_it_changes() {
    let (files, mut transcript) = (Files::new(&[]), Transcript::default());
    let (path, mut messages) = (files.0.path().join("chat.json"), vec![json!({ "type": "user" })]);
    for id in 1..4 {
        messages
            .push(json!({ "id": id.to_string(), "timestamp": at(id), "tokens": { "input": 5 } }));
        std::fs::write(&path, format!("{:#}", json!({ "messages": messages }))).unwrap();
        assert!(read(&mut transcript, "gemini", &path) > 0);
        assert_eq!(read(&mut transcript, "gemini", &path), 0);
        assert_eq!(transcript.calls.len() as i64, id);
    }
}

#[test]
fn output_without_usage_is_unread_and_no_output_is_not() {
    let claude =
        |message| json!({ "type": "assistant", "uuid": "a", "message": message }).to_string();
    let said = json!({ "type": "message", "role": "assistant" });
    for (harness, name, text, is_unread) in [
        ("claude", "a.jsonl", claude(json!({ "model": OPUS })), true),
        ("claude", "a.jsonl", claude(json!({ "usage": { "tokens_in": 5 } })), true),
        ("claude", "a.jsonl", claude(json!({ "usage": { "input_tokens": "5" } })), true),
        ("claude", "a.jsonl", claude(json!({ "model": "<synthetic>" })), false),
        ("claude", "a.jsonl", json!({ "type": "user", "text": "assistant" }).to_string(), false),
        ("claude", "a.jsonl", call(1, OPUS, 1).to_string(), false),
        ("codex", "a.jsonl", said.to_string(), true),
        ("codex", "a.jsonl", codex(1, "response_item", said.clone()), true),
        ("codex", "a.jsonl", codex(1, "response_item", said) + &codex_count(2, 1, 1), false),
        ("gemini", "a.jsonl", json!({ "type": "gemini" }).to_string(), true),
        ("gemini", "a.json", json!({ "messages": [{ "type": "gemini" }] }).to_string(), true),
        ("gemini", "a.json", r#"{"messages": [{"type": "gem"#.to_owned(), true),
        ("gemini", "a.json", json!({ "messages": [{ "type": "user" }] }).to_string(), false),
    ] {
        assert_eq!(read_as(harness, name, &text).is_unread(), is_unread, "{harness} {text}");
    }
}

#[test]
fn garbage_never_panics_and_hides_no_good_line() {
    let seeds = [
        call(1, OPUS, 1).to_string(),
        total(0, OPUS, 1, 1.0).to_string(),
        json!({ "type": "token_usage_record", "timestamp": at(2), "payload": { "usage": { "input_tokens": 1, "cached_input_tokens": u64::MAX } } }).to_string(),
        json!({ "id": "g", "timestamp": at(3), "tokens": { "output": u64::MAX, "thoughts": u64::MAX } }).to_string(),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..60 {
        let files = Files::new(&[]);
        for _ in 0..30 {
            let mut line = seeds[random.usize(..seeds.len())].clone();
            let place = random.usize(..line.len());
            let junk = ["", "\0", "99999999999", "-", "null", "\"", "{", "e300", "\n", "é"]
                [random.usize(..10)];
            line.replace_range(place..line.len().min(place + random.usize(..3)), junk);
            files.add_text("own.jsonl", &format!("{line}\n"));
        }
        files.add("own.jsonl", &[call(77, OPUS, 1)]);
        for harness in ["codex", "gemini", "claude", "opencode", "cursor", ""] {
            let mut transcript = Transcript::default();
            read(&mut transcript, harness, &files.0.path().join("own.jsonl"));
            charges(&transcript, &Lifetime::default(), &Prices::default());
            assert_eq!(transcript.calls.contains_key("msg77"), harness == "claude");
        }
    }
}

#[test]
fn a_users_line_that_is_not_parsed_says_what_a_parsed_one_does() {
    let user = |second: i64| {
        let message = json!({"content": "\"timestamp\":\"1970-01-01T00:09:00Z\""});
        json!({"promptId": "p", "type": "user", "message": message, "timestamp": at(second)})
    };
    let lines = [call(1, OPUS, 1), total(0, OPUS, 1, 1.0), user(5), user(3), user(9)];
    let text = lines.map(|line| format!("{line}\n")).concat();
    let [quick, parsed] = [text.clone(), text.replace(r#""type":"user""#, r#""type": "user""#)]
        .map(|text| read_as("claude", "one.jsonl", &text));
    assert_eq!(quick.totals[0].before, Some(at(3)));
    assert_eq!((quick.totals, quick.turns), (parsed.totals, parsed.turns));
}
