//! Labels that carry a meaning.

/// The Python cub's `complexity_label` and `model_label`, which its files and its JSON both carry.
pub fn complexity_and_model(labels: &[String]) -> (Option<&str>, Option<&str>) {
    let after = |prefix| labels.iter().find_map(|label| label.strip_prefix(prefix));
    let complexity = after("complexity:");
    let by_complexity = match complexity {
        Some("low") => Some("haiku"),
        Some("medium") => Some("sonnet"),
        Some("high") => Some("opus"),
        _ => None,
    };
    (complexity, after("model:").or(by_complexity))
}

/// The priority that another tracker's word stands for, such as "high".
pub fn priority_named(word: &str) -> Option<u8> {
    match &*word.to_lowercase() {
        "critical" | "urgent" | "highest" => Some(0),
        "high" => Some(1),
        "medium" | "normal" => Some(2),
        "low" => Some(3),
        "lowest" | "backlog" => Some(4),
        _ => None,
    }
}
