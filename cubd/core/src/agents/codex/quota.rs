//! A subscription's windows, which are in the rollout and not in the stream.

use serde::Deserialize;
use serde_json::Value;

use crate::model::quota::Window;

#[derive(Deserialize)]
struct Record {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    rate_limits: Value,
}

pub fn windows(line: &[u8]) -> Vec<Window> {
    let Ok(Record { payload: Payload { rate_limits } }) = serde_json::from_slice(line) else {
        return Vec::new();
    };
    let window = |name| {
        let window: &Value = &rate_limits[name];
        let minutes = window["window_minutes"].as_u64()?.try_into().ok()?;
        Window::new(minutes, window["used_percent"].as_f64()?, window["resets_at"].as_i64()?)
    };
    // Some models have a limit of their own beside the plan's.
    let is_plans = rate_limits["limit_id"].as_str().is_none_or(|id| id == "codex");
    ["primary", "secondary"].into_iter().filter(|_| is_plans).filter_map(window).collect()
}
