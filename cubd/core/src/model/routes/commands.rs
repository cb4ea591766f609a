//! Reduces an invocation to its route: the path of subcommands, without arguments.

use std::collections::HashSet;
use std::sync::LazyLock;

/// A line for each command, such as `cub task dep add`. It is generated from the client's parser,
/// together with `docs/commands.md`.
const COMMANDS: &str = include_str!("commands.txt");

/// The only flags that make a different route, all of them `run`'s, with their short forms.
const RUN_FLAGS: [(&str, &str); 3] = [("--task", "-t"), ("--epic", "-e"), ("--once", "-1")];

/// From the words after `cub`, such as `task show cub-1 --full`, a route such as `cub task show`.
/// A mistyped command and a request for help have none.
pub fn route(words: &[String]) -> Option<String> {
    let words = words.iter().map(String::as_str).take_while(|word| *word != "--");
    if words.clone().any(|word| matches!(word, "-h" | "--help" | "-V" | "--version")) {
        return None;
    }
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMANDS.lines().collect());
    let mut route = "cub".to_owned();
    for name in words.clone().filter(|word| !word.starts_with('-')) {
        let deeper = format!("{route} {name}");
        match KNOWN.contains(&*deeper) {
            true => route = deeper,
            false if route == "cub" => return None,
            false => break,
        }
    }
    if route == "cub run" {
        for (long, short) in RUN_FLAGS {
            let is_it =
                |word: &str| word.split('=').next() == Some(long) || word.starts_with(short);
            if words.clone().any(is_it) {
                route.extend([" ", long]);
            }
        }
    }
    Some(route)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_and_flags_fall_away() {
        for (typed, expected) in [
            ("task show cub-r6s.1 --full", Some("cub task show")),
            ("--agent task ready", Some("cub task ready")),
            ("task dep add a b", Some("cub task dep add")),
            ("task close ready", Some("cub task close")),
            ("status", Some("cub status")),
            ("run --task cub-042 --stream", Some("cub run --task")),
            ("run -1 --epic=e", Some("cub run --epic --once")),
            ("task ready --epic e", Some("cub task ready")),
            ("", Some("cub")),
            ("frobnicate", None),
            ("task ready --help", None),
        ] {
            let words: Vec<String> = typed.split_whitespace().map(str::to_owned).collect();
            assert_eq!(route(&words).as_deref(), expected, "{typed}");
        }
    }
}
