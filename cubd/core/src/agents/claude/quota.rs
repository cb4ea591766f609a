//! A subscription's windows, from a `rate_limit_event`. With an API key there is none.

use serde_json::Value;

use crate::model::quota::Window;

pub fn windows(limit: &Value) -> Vec<Window> {
    let window = |(name, minutes): (&str, u32)| {
        // The event itself describes the window that is nearest its limit.
        let own = Some(limit).filter(|limit| limit["rateLimitType"] == name);
        let window = limit["unifiedWindows"].get(name).or(own)?;
        Window::new(minutes, window["utilization"].as_f64()? * 100.0, window["resetsAt"].as_i64()?)
    };
    cub_proto::quota::CLAUDE_WINDOWS.into_iter().filter_map(window).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_event_with_no_list_of_windows_gives_its_own() {
        let window = json!({"utilization": 0.85, "resetsAt": 1_800_000_000});
        let mut own = window.clone();
        own["rateLimitType"] = "seven_day".into();
        assert_eq!(windows(&own).len(), 1);
        assert_eq!(windows(&own), windows(&json!({"unifiedWindows": {"seven_day": window}})));
    }
}
