//! A subscription's windows, from a `rate_limit_event`. With an API key there is none.

use serde_json::Value;

use crate::model::quota::Window;

pub fn windows(limit: &Value) -> Vec<Window> {
    let window = |(name, minutes): (&str, u32)| {
        let window = &limit["unifiedWindows"][name];
        Window::new(minutes, window["utilization"].as_f64()? * 100.0, window["resetsAt"].as_i64()?)
    };
    cub_proto::quota::CLAUDE_WINDOWS.into_iter().filter_map(window).collect()
}
