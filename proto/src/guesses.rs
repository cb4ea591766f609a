//! Other trackers' names for cub's commands. The client runs what was meant, and the daemon reads
//! an agent's command the same way.
//!
//! Agent CLIs allow and deny a command by its first words. So a guess leads only to `cub task` or
//! `cub log`, one that begins with `task` stays there, and none deletes.

/// Words for what `cub task` does, which work with or without `task` before them.
const TASK_VERBS: &[(&str, &str)] = &[
    ("ready next", "ready"),
    ("blocked", "blocked"),
    ("list ls", "list"),
    ("search find", "search"),
    ("show view get info", "show"),
    ("counts count", "counts"),
    ("create add new", "create"),
    ("set modify", "update"),
    ("claim start take", "claim"),
    ("close done finish complete resolve", "close"),
    ("reopen", "reopen"),
    ("comment note", "comment"),
    ("dep deps", "dep"),
    ("label labels tag", "label"),
];

/// The words after `cub` as the manual spells that command, with `-C` and other leading flags at
/// the end. A command of the manual keeps its meaning.
pub fn usual_words(typed: &[String]) -> Vec<String> {
    let mut words = Vec::from_iter(typed.iter().map(String::as_str));
    let mut leading = take_flags(&mut words, 0);
    if matches!(words.first(), Some(&("task" | "tasks" | "issue" | "issues"))) {
        leading.extend(take_flags(&mut words, 1));
    }
    let (replaced, command) = command_in(&words).unwrap_or_default();
    words.splice(..replaced, command);
    let end = words.iter().position(|word| *word == "--").unwrap_or(words.len());
    words.splice(end..end, leading);
    words.into_iter().map(str::to_owned).collect()
}

/// Takes out the flags that every command has, from `at` on.
fn take_flags<'a>(words: &mut Vec<&'a str>, at: usize) -> Vec<&'a str> {
    let mut end = at;
    while let Some(word) = words.get(end) {
        end += match *word {
            "-C" if end + 1 < words.len() => 2,
            "--agent" | "--json" => 1,
            _ if word.starts_with("-C") => 1,
            _ => break,
        };
    }
    words.drain(at..end).collect()
}

/// How many words to replace, and with what.
fn command_in<'a>(words: &[&'a str]) -> Option<(usize, Vec<&'a str>)> {
    let is_operand = |word: &str| !word.starts_with('-');
    let (group, verb, rest) = match words {
        ["task" | "tasks" | "issue" | "issues", verb, rest @ ..] if is_operand(verb) => {
            (1, *verb, rest)
        }
        ["tasks" | "issues", ..] => return Some((1, vec!["task", "list"])),
        [verb, rest @ ..] => (0, *verb, rest),
        [] => return None,
    };
    let is_field = |word: &&str| {
        !is_operand(word)
            && !["--agent", "--json", "-h", "--help"].contains(word)
            && !word.starts_with("-C")
    };
    let meant = match verb {
        "history" if group == 0 => return Some((1, vec!["log"])),
        "edit" if rest.iter().any(is_field) => "update",
        // Alone, `cub update` is about the skills.
        "update" if group == 0 && !rest.first().is_some_and(|word| is_operand(word)) => {
            return None;
        }
        "edit" | "update" | "hold" | "unhold" => verb,
        _ => match TASK_VERBS.iter().find(|(verbs, _)| verbs.split(' ').any(|it| it == verb)) {
            Some((_, meant)) => meant,
            None if words[0] != "task" && verb == "delete" => return None,
            None if group == 1 => verb,
            None => return None,
        },
    };
    let inner = match (meant, rest.first()) {
        ("dep" | "label", Some(&("rm" | "delete"))) => Some("remove"),
        ("dep" | "label", Some(&"ls")) => Some("list"),
        _ => None,
    };
    let command = ["task"].into_iter().chain([meant]).chain(inner).collect();
    Some((group + 1 + usize::from(inner.is_some()), command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_becomes_the_command_and_a_command_stays() {
        for (typed, meant) in [
            ("ready", "task ready"),
            ("--json -C add task add done", "task create done --json -C add"),
            ("-C x new -- -a", "task create -C x -- -a"),
            ("tasks --all", "task list --all"),
            ("task rm a", "task rm a"),
            ("issue delete a", "issue delete a"),
            ("edit a -p 1", "task update a -p 1"),
            ("task edit a --json", "task edit a --json"),
            ("task label rm a b", "task label remove a b"),
            ("history a", "log a"),
            ("task undo", "task undo"),
            ("update a -p 1", "task update a -p 1"),
            ("update --force", "update --force"),
            ("session done a", "session done a"),
            ("task ask a", "task ask a"),
            ("task --help", "task --help"),
            ("-C", "-C"),
            ("", ""),
        ] {
            let words = Vec::from_iter(typed.split_whitespace().map(str::to_owned));
            assert_eq!(usual_words(&words).join(" "), meant);
        }
    }
}
