//! Transcripts that the real harnesses wrote.

use serde_json::{Value, json};

use super::session;
use crate::support::{Sandbox, Transport, corpus};

fn add_up(harness: &str, transcript: &str) -> Value {
    let sandbox = Sandbox::new(Transport::Pipe);
    let path = corpus().join("harness-samples").join(harness).join(transcript);
    let event = json!({ "event": "turn_end", "timestamp": "2026-12-26T00:00:00Z", "harness": harness, "transcript_path": path });
    sandbox.write(".cub/ledger/forensics/sample.jsonl", event.to_string());
    session(&sandbox, "sample")
}

#[test]
#[ignore = "needs the corpus"]
fn claude_codes_transcripts_cost_what_it_said() {
    let samples = [
        ("tools-and-subagent", 0.0544, 16, 16),
        ("interactive", 0.051, 11, 15),
        ("resumed-and-compacted", 0.0085, 5, 5),
        // It states $0.0068, of which three calls were its parent's.
        ("forked", 0.0017, 1, 1),
        ("api-error", 0.0, 0, 0),
    ];
    for (name, cost, calls_seen, calls_billed) in samples {
        let session = add_up("claude", &format!("transcripts/{name}.jsonl"));
        let found = [
            &session["cost_usd"],
            &session["no_task"]["calls"],
            &session["tokens"]["output_tokens"],
        ];
        assert_eq!(found, [&json!(cost), &json!(calls_seen), &json!(calls_billed * 50)], "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn codex_and_gemini_transcripts_give_tokens_and_their_list_price() {
    for (harness, model, calls, output, cost) in
        [("codex", "gpt-5.5", 5, 50, 0.0125), ("gemini", "gemini-2.5-pro", 4, 60, 0.0015)]
    {
        let tokens = json!({ "input_tokens": calls * 100, "output_tokens": calls * output, "cache_read_tokens": calls * 1000, "cache_creation_tokens": 0 });
        assert_eq!(
            add_up(harness, "transcript.jsonl")["models"],
            json!([{ "model": model, "tokens": tokens, "cost_usd": cost }])
        );
    }
}
