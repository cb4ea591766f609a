//! Each harness's stream, read without starting anything.

use cub_proto::harnesses;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::session::Session;
use super::*;
use crate::base::process::{Exit, Seen};
use crate::model::cost::Prices;

fn read_bytes(harness: &str, bytes: &[u8]) -> Session {
    let mut session = Session::new(Harness::named(harness).unwrap(), &Job::default()).unwrap();
    bytes.chunks(97).for_each(|chunk| session.take(Seen::Stdout(chunk)));
    session
}

fn read(harness: &str, records: &[Value]) -> Session {
    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
    read_bytes(harness, text.as_bytes())
}

fn counters(session: &Session) -> [u64; 4] {
    let tokens = session.reading.spend(&Prices::default()).tokens();
    [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write]
}

fn dollars(session: &Session) -> f64 {
    session.reading.spend(&Prices::default()).cost().dollars()
}

fn fault(session: &Session, code: i32) -> Option<FaultKind> {
    match session.ending(Exit::Code(code)) {
        Ending::Failed(fault) => Some(fault.kind),
        _ => None,
    }
}

fn claude_message() -> Value {
    json!({"id": "m1", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 1000, "output_tokens": 1}})
}

#[test]
fn claude_counts_a_call_once_and_with_its_final_output() {
    let session = read(
        "claude",
        &[
            json!({"type": "stream_event", "event": {"type": "message_start", "message": claude_message()}}),
            json!({"type": "assistant", "message": claude_message()}),
            json!({"type": "assistant", "message": claude_message()}),
            json!({"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": 200}}}),
        ],
    );
    assert_eq!((counters(&session), dollars(&session)), ([1000, 200, 0, 0], 0.006));
}

#[test]
fn each_call_of_a_stream_has_its_own_rate_and_a_guess_is_no_price() {
    let call = |id: &str, model: &str, usage: Value| json!({"type": "assistant", "message": {"id": id, "model": model, "usage": usage}});
    let mut records = vec![
        call("1", "claude-opus-5-6", json!({"input_tokens": 1000, "speed": "fast"})),
        call("2", "gpt-5.5", json!({"input_tokens": 300_000})),
        call("3", "gpt-5.5", json!({"input_tokens": 200_000})),
    ];
    assert_eq!(dollars(&read("claude", &records)), 4.008);
    records.push(json!({"type": "result", "total_cost_usd": 2.5, "modelUsage": {
        "claude-opus-5-6": {"inputTokens": 1000, "costUSD": 0.5, "costBasis": "list"},
        "gpt-5.5": {"inputTokens": 500_000, "costUSD": 2.0, "costBasis": "unknown"},
    }}));
    assert_eq!(dollars(&read("claude", &records)), 4.5);
}

#[test]
fn claudes_last_result_replaces_the_estimate() {
    let result = |cost: f64, input: u64| {
        json!({"type": "result", "total_cost_usd": cost, "usage": {"input_tokens": 1},
               "modelUsage": {"a": {"inputTokens": input}, "b": {"outputTokens": 5}}})
    };
    let first = json!({"type": "assistant", "message": claude_message()});
    let session = read("claude", &[first, result(0.1, 10), result(0.25, 30)]);
    assert_eq!((counters(&session), dollars(&session)), ([30, 5, 0, 0], 0.25));
}

#[test]
fn claudes_error_counts_even_with_exit_0_and_the_subtype_success() {
    let result = json!({"type": "result", "subtype": "success", "is_error": true, "result": "no"});
    assert_eq!(fault(&read("claude", &[result]), 0), Some(FaultKind::Other));
}

#[test]
fn an_agent_that_writes_about_rate_limits_has_not_met_one() {
    let result = json!({"type": "result", "is_error": false, "result": "Added a rate limit (429)"});
    assert_eq!(fault(&read("claude", &[result]), 0), None);
}

#[test]
fn claudes_subscription_limit_says_when_it_ends() {
    let session = read(
        "claude",
        &[
            json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1800000000}}),
            json!({"type": "assistant", "error": "rate_limit", "message": {"model": "<synthetic>"}}),
            json!({"type": "result", "is_error": true, "result": "You've hit your limit"}),
        ],
    );
    let fault = session.reading.fault.unwrap();
    assert_eq!(
        (fault.kind, fault.resets_at.unwrap().as_second()),
        (FaultKind::Unavailable, 1_800_000_000)
    );
}

#[test]
fn codex_recovers_from_a_retry_and_its_cache_is_not_counted_twice() {
    let session = read(
        "codex",
        &[
            json!({"type": "error", "message": "Reconnecting... 1/5"}),
            json!({"type": "turn.completed", "usage": {"input_tokens": 900, "cached_input_tokens": 800, "output_tokens": 7}}),
        ],
    );
    assert_eq!((counters(&session), fault(&session, 0)), ([100, 7, 800, 0], None));
    assert_eq!(session.reading.spend(&Prices::default()).unpriced_tokens(), 907);
}

#[test]
fn geminis_thinking_is_output_and_its_exit_code_is_a_status() {
    let stats =
        json!({"input_tokens": 900, "cached": 800, "output_tokens": 7, "total_tokens": 910});
    let error = json!({"message": "check your plan and billing details"});
    let session = read(
        "gemini",
        &[json!({"type": "result", "status": "error", "error": error, "stats": stats})],
    );
    assert_eq!(
        (counters(&session), fault(&session, 173)),
        ([100, 10, 800, 0], Some(FaultKind::Unavailable))
    );
}

#[test]
fn an_empty_account_is_not_a_rate_limit() {
    let data = json!({"statusCode": 429, "message": "no", "responseBody": "{\"code\":\"insufficient_quota\"}"});
    let session = read("opencode", &[json!({"type": "error", "error": {"data": data}})]);
    assert_eq!(fault(&session, 1), Some(FaultKind::Billing));
}

#[test]
fn each_way_that_codex_words_a_refusal_is_sorted() {
    use FaultKind::*;
    for (message, expected) in [
        ("Selected model is at capacity. Please try a different model.", Unavailable),
        (
            "We’re currently experiencing high demand, which may cause temporary errors.",
            Unavailable,
        ),
        ("unexpected status 520 <unknown status code>: check your API key", Unavailable),
        ("exceeded retry limit, last status: 504 Gateway Timeout", Unavailable),
        ("stream disconnected before completion: error sending request", Unavailable),
        ("request timed out", Unavailable),
        ("You’ve hit your usage limit. Upgrade to Pro, or purchase more credits", Unavailable),
        ("Quota exceeded. Check your plan and billing details.", Billing),
        ("Your workspace is out of credits. Add credits to continue.", Billing),
        ("You hit your spend cap set in your workspace.", Billing),
        ("To use Codex with your ChatGPT plan, upgrade to Plus", Billing),
        ("unexpected status 403 Forbidden: no", Login),
        ("unexpected status 404 Not Found: no model named overloaded", Other),
        (r#"{"error": {"message": "Bad schema for the tool rate_limit"}}"#, Other),
        ("Codex ran out of room in the model's context window.", Other),
    ] {
        let record = json!({"type": "turn.failed", "error": {"message": message}});
        assert_eq!(fault(&read("codex", &[record]), 1), Some(expected), "{message}");
    }
}

#[test]
fn a_failed_connection_is_an_outage() {
    let report = json!({"type": "assistant", "error": "server_error"});
    let result = json!({"type": "result", "is_error": true, "result": "Connection refused"});
    let error =
        json!({"message": "[API Error: exception TypeError: fetch failed sending request]"});
    let data = json!({"message": "ECONNREFUSED", "isRetryable": true});
    for (harness, records) in [
        ("claude", vec![report, result]),
        ("gemini", vec![json!({"type": "result", "status": "error", "error": error})]),
        ("opencode", vec![json!({"type": "error", "error": {"data": data}})]),
    ] {
        assert_eq!(fault(&read(harness, &records), 1), Some(FaultKind::Unavailable), "{harness}");
    }
}

#[test]
fn a_failure_after_talk_of_a_limit_is_no_limit() {
    let words = "Next is the usage limit for an overloaded server";
    let said =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}});
    let result = json!({"type": "result", "is_error": true, "result": words});
    assert_eq!(fault(&read("claude", &[said, result]), 1), Some(FaultKind::Other));
}

#[test]
fn a_reset_time_belongs_only_to_the_limit_that_named_it() {
    let session = read(
        "claude",
        &[
            json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1800000000}}),
            json!({"type": "assistant", "error": "server_error"}),
            json!({"type": "result", "is_error": true, "api_error_status": 500}),
        ],
    );
    assert_eq!(session.reading.fault.unwrap().resets_at, None);
}

#[test]
fn a_retry_explains_a_trip_or_a_crash_only_until_the_agent_goes_on() {
    let job = Job { silence_limit: Some(std::time::Duration::ZERO), ..Job::default() };
    let waiting = "Reconnecting... waiting for network (Connection failed: error sending request)";
    for (harness, retry) in [
        ("claude", json!({"type": "system", "subtype": "api_retry", "error": "unknown"})),
        ("codex", json!({"type": "error", "message": waiting})),
        ("opencode", json!({"type": "cub_retry", "message": "No"})),
    ] {
        let endings = |records: &[Value]| {
            let session = read(harness, records);
            assert!(!session.reading.hopeless);
            let trip = std::iter::repeat_with(|| session.must_end(&job)).flatten().next();
            (trip == Some(Ending::Tripped(Trip::Silence)), fault(&session, 1).unwrap())
        };
        let records = [retry, json!({"type": "anything else"})];
        assert_eq!(endings(&records[..1]), (false, FaultKind::Unavailable), "{harness}");
        assert_eq!(endings(&records), (true, FaultKind::Other), "{harness}");
    }
}

#[test]
#[ignore = "needs the recorded streams in CUB_CORPUS"]
fn the_recorded_streams_are_understood() {
    use FaultKind::*;
    let samples = cub_proto::env::path("CUB_CORPUS").expect("CUB_CORPUS").join("harness-samples");
    let open = |name: &str| {
        let harness = name.split('/').next().unwrap();
        read_bytes(harness, &fs_err::read(samples.join(format!("{name}.jsonl"))).unwrap())
    };
    for (name, code, expected) in [
        ("claude/streams/success", 0, None),
        ("claude/streams/background-agent-two-results", 0, None),
        ("claude/streams/permission-denied", 0, None),
        ("claude/streams/rate-limit-429", 1, Some(Unavailable)),
        ("claude/streams/overloaded-529", 1, Some(Unavailable)),
        ("claude/streams/auth-401", 1, Some(Login)),
        ("claude/streams/not-logged-in", 1, Some(Login)),
        ("claude/streams/billing-400", 1, Some(Billing)),
        ("claude/streams/max-budget", 1, Some(Budget)),
        ("claude/streams/max-turns", 1, Some(Other)),
        ("claude/streams/sigint", 0, Some(Other)),
        ("claude/streams/sigterm", 143, Some(Other)),
        ("codex/stream-success", 0, None),
        ("codex/stream-rate-limit-429", 1, Some(Unavailable)),
        ("gemini/stream-success", 0, None),
        ("gemini/stream-rate-limit-429", 173, Some(Unavailable)),
        ("opencode/stream-success", 0, None),
        ("opencode/stream-auth-401", 1, Some(Login)),
    ] {
        assert_eq!(fault(&open(name), code), expected, "{name}");
    }
    let denied = open("claude/streams/permission-denied");
    assert_eq!((counters(&denied), dollars(&denied)), ([200, 100, 2000, 600], 0.0068));
    assert_eq!(denied.reading.denied[1], "Bash cub task close x");
    assert_eq!(counters(&open("codex/stream-success")), [400, 200, 4000, 0]);
    assert_eq!(counters(&open("gemini/stream-success")), [400, 240, 4000, 0]);
    let opencode = open("opencode/stream-success");
    assert_eq!((counters(&opencode), dollars(&opencode)), ([400, 200, 4000, 1200], 0.0099));
}

#[test]
fn each_harness_in_the_shared_table_has_a_folder() {
    let folders = ALL.iter().map(|harness| (harness.name(), harness.hooks.is_some()));
    assert!(folders.eq(harnesses::ALL.iter().map(|it| (it.name, true))));
}

/// A sentence may mention one. A string that is its name or its file, or an identifier, may not.
#[test]
fn no_code_outside_this_folder_names_a_harness() {
    let names = harnesses::names().join("|");
    let pattern = format!(r#"(?i)"\.?({names})["/._]|\b({names})(::|_)|(::|&|_)({names})\b"#);
    let (pattern, mut found) = (regex::Regex::new(&pattern).unwrap(), Vec::new());
    let mut paths = reading::entries(concat!(env!("CARGO_MANIFEST_DIR"), "/..").as_ref());
    assert!(["core", "jobs", "src"].iter().all(|name| paths.iter().any(|it| it.ends_with(name))));
    while let Some(path) = paths.pop() {
        if ["src/agents", "tests", "tests.rs"].iter().any(|name| path.ends_with(name)) {
            continue;
        }
        paths.extend(reading::entries(&path));
        if path.extension().is_some_and(|kind| kind == "rs") {
            let text = fs_err::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            let named = code.filter(|line| pattern.is_match(line));
            found.extend(named.map(|line| format!("{}: {line}", path.display())));
        }
    }
    assert!(found.is_empty(), "move this into the harness's folder: {found:#?}");
}

/// Records with the right keys and the wrong values.
fn garbage() -> impl Strategy<Value = Value> {
    let words = "result|assistant|system|stream_event|message_start|message_delta|init|error|text|tool_use|\
                 tool_result|step_finish|message|turn\\.completed|turn\\.failed|item\\.completed|\\PC{0,4}";
    let keys = "type|subtype|event|message|content|usage|modelUsage|inputTokens|input_tokens|output_tokens|\
                cached|total_cost_usd|is_error|part|tokens|input|cost|stats|models|item|error|command";
    let leaf = prop_oneof![
        words.prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(3, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((keys, inner), 0..6).prop_map(Value::from_iter),
        ]
    });
    (words, prop::collection::vec((keys, value), 0..6)).prop_map(|(kind, mut fields)| {
        fields.push(("type".to_owned(), kind.into()));
        Value::from_iter(fields)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..crate::base::testing::seeded(5) })]

    #[test]
    fn garbage_never_hides_a_crash(records in prop::collection::vec(garbage(), 0..8), noise: Vec<u8>) {
        for harness in harnesses::names() {
            let mut session = read(harness, &records);
            session.take(Seen::Stdout(&noise));
            prop_assert!(dollars(&session) >= 0.0);
            prop_assert!(fault(&session, 1).is_some());
        }
    }
}
