//! Reduces an invocation to its route: the path of subcommands, without arguments.

/// Every command that the client lists, with its subcommands. A test holds this against the real parser.
#[rustfmt::skip]
pub const COMMANDS: &[(&str, &[&str])] = &[
    ("audit", &[]),
    ("branch", &[]),
    ("branches", &[]),
    ("completions", &[]),
    ("config", &[]),
    ("daemon", &["logs", "start", "status", "stop"]),
    ("dashboard", &[]),
    ("doctor", &[]),
    ("export", &[]),
    ("graph", &[]),
    ("hooks", &["check", "install", "log", "uninstall"]),
    ("import", &[]),
    ("init", &[]),
    ("ledger", &["export", "search", "show", "stats", "update"]),
    ("man", &[]),
    ("mcp", &[]),
    ("plan", &[
        "architect", "brief", "complete-stage", "ensure", "itemize", "list", "orient", "run",
        "status",
    ]),
    ("pr", &[]),
    ("reconcile", &[]),
    ("routes", &["clear", "compile", "show"]),
    ("run", &["logs", "status", "stop"]),
    ("session", &["done", "list", "log", "show", "wip"]),
    ("stage", &[]),
    ("status", &[]),
    ("statusline", &[]),
    ("suggest", &[]),
    ("task", &[
        "blocked", "claim", "close", "counts", "create", "delete", "dep", "dep add", "dep list",
        "dep remove", "hold", "label", "label add", "label list", "label remove", "list", "ready",
        "reopen", "search", "show", "unhold", "update",
    ]),
    ("update", &[]),
    ("version", &[]),
];

/// The only flags that make a different route, all of them `run`'s, with their short forms.
const RUN_FLAGS: [(&str, &str); 3] = [("--task", "-t"), ("--epic", "-e"), ("--once", "-1")];

/// From the words after `cub`, such as `task show cub-1 --full`, a route such as `cub task show`.
/// A mistyped command and a request for help have none.
pub fn route(words: &[String]) -> Option<String> {
    let words = words.iter().map(String::as_str).take_while(|word| *word != "--");
    if words.clone().any(|word| matches!(word, "-h" | "--help" | "-V" | "--version")) {
        return None;
    }
    let mut names = words.clone().filter(|word| !word.starts_with('-'));
    let Some(first) = names.next() else {
        return Some("cub".to_owned());
    };
    let (command, subcommands) = COMMANDS.iter().find(|(command, _)| *command == first)?;
    let mut route = format!("cub {command}");
    let below_command = route.len() + 1;
    for name in names {
        let deeper = format!("{route} {name}");
        if !subcommands.contains(&&deeper[below_command..]) {
            break;
        }
        route = deeper;
    }
    if route == "cub run" {
        for (long, short) in RUN_FLAGS {
            if words
                .clone()
                .any(|word| word.split('=').next() == Some(long) || word.starts_with(short))
            {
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
