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
