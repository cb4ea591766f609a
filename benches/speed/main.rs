//! Times whole processes, and prints each figure as a ratio to a baseline from the same run.
//!
//! `cargo bench` runs every group, and `cargo bench -- warm hook` only those.

#![allow(clippy::print_stdout)]

mod fleet;
mod footprint;
mod import;
mod latency;
mod lists;
mod rivals;
mod scale;
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../../tests/cli/support/mod.rs"]
mod support;
mod timing;
mod transcript;
mod work;

fn main() {
    let groups: [(&str, fn()); 15] = [
        ("warm", latency::warm),
        ("pipe", latency::without_a_daemon),
        ("hook", latency::hook),
        ("transcript", transcript::long_conversation),
        ("import", import::against_ccusage),
        ("write", work::close_then_ready),
        ("ledger", work::ledger_stats),
        ("growth", work::growth),
        ("lists", lists::growth),
        ("run", work::run_overhead),
        ("fleet", fleet::all),
        ("memory", footprint::memory),
        ("scale", scale::all),
        ("size", footprint::size),
        ("rivals", rivals::compare),
    ];
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if !std::env::args().any(|word| word == "--no-heading") {
        println!("| Case | Measured | Baseline | Ratio | Target | |\n|---|--:|--:|--:|--:|---|");
    }
    for (name, group) in groups {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            group();
        }
    }
}
