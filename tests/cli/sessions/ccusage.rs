//! The same files give the same figures as in ccusage.

use std::collections::BTreeMap;

use serde_json::Value;

use super::project;
use crate::support::history::{self, ccusage, claude_folder, codex_folder, gemini_folder};
use crate::support::{Sandbox, Transport, corpus, finish};

/// Returns each model whose dollars differ by over 1%, with cub's and ccusage's.
fn compare(sandbox: &Sandbox) -> BTreeMap<String, (Option<f64>, f64)> {
    let ours = sandbox.cub("session import --json").json();
    let theirs = finish(&mut ccusage(sandbox), b"").json();
    let count = |value: &Value| value.as_u64().unwrap();
    let tokens = ours["tokens"].as_object().unwrap().values().map(count).sum::<u64>();
    assert_eq!(tokens, count(&theirs["totals"]["totalTokens"]));
    for (our_kind, their_kind) in [
        ("input_tokens", "inputTokens"),
        ("cache_read_tokens", "cacheReadTokens"),
        ("cache_creation_tokens", "cacheCreationTokens"),
    ] {
        assert_eq!(ours["tokens"][our_kind], theirs["totals"][their_kind], "{our_kind}");
    }

    let mut dollars = BTreeMap::<String, (Option<f64>, f64)>::new();
    for part in ours["models"].as_array().unwrap() {
        dollars
            .insert(part["model"].as_str().unwrap().to_owned(), (part["cost_usd"].as_f64(), 0.0));
    }
    let days = theirs["daily"].as_array().unwrap();
    for part in days.iter().flat_map(|day| day["modelBreakdowns"].as_array().unwrap()) {
        let model = part["modelName"].as_str().unwrap().trim_end_matches("-fast");
        dollars.entry(model.to_owned()).or_default().1 += part["cost"].as_f64().unwrap();
    }
    dollars.retain(|_, (ours, theirs)| ours.is_none_or(|ours| (ours / *theirs - 1.0).abs() > 0.01));
    dollars
}

#[test]
#[ignore = "needs ccusage and the corpus"]
fn public_transcripts_cost_what_ccusage_says() {
    let sandbox = project(Transport::Pipe);
    // ccusage guesses the model from a gateway's name for it.
    super::prices::configure(
        &sandbox,
        "cost",
        serde_json::json!({ "aliases": { "aide-gpt-5": "gpt-5" } }),
    );
    for (name, path) in [
        ("claude-sonnet-4.jsonl", claude_folder(&sandbox, &sandbox.root).join("a.jsonl")),
        ("codex-token-count.jsonl", codex_folder(&sandbox).join("rollout-b.jsonl")),
        ("gemini-3.jsonl", gemini_folder(&sandbox).join("session-c.jsonl")),
        ("gemini-one-document.json", gemini_folder(&sandbox).join("session-d.json")),
    ] {
        let text = std::fs::read_to_string(corpus().join("other-tools/transcripts").join(name));
        sandbox.write(
            path,
            text.unwrap().replace("/home/dev/project", sandbox.root.to_str().unwrap()),
        );
    }
    assert_eq!(compare(&sandbox), BTreeMap::new());
    assert_eq!(sandbox.cub("session import --json").json()["sessions"], 4);
}

#[test]
#[ignore = "needs ccusage"]
fn generated_histories_cost_what_ccusage_says() {
    for seed in 0..3 {
        let sandbox = project(Transport::Pipe);
        let billed = history::generate(&sandbox, seed, 60, 100_000);
        let mut differing = compare(&sandbox);
        // ccusage does not reprice the whole of this model's call when its prompt is long.
        let (ours, theirs) = differing.remove(history::SONNET).unwrap();
        assert!((ours.unwrap() - billed.sonnet_usd).abs() < 1e-5 && theirs < billed.sonnet_usd);
        assert_eq!(differing, BTreeMap::new(), "{seed}");
    }
}
