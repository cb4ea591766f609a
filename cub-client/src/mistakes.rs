//! Answers a command line that does not parse, with what to type instead.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, Error, ErrorKind};
use cub_proto::guesses::usual_words;

use crate::report::text::shell_word;

/// Guesses that are not run: they lose something, or need another permission than `cub task`.
const ADVISED: [(&[&str], &str); 4] = [
    (&["delete", "rm", "remove"], "use `cub task delete`"),
    (&["unclaim", "release"], "use `cub task update ID --status open`"),
    (&["log", "history"], "use `cub log`"),
    (&["undo"], "use `cub undo`"),
];

/// Prints the error, or the help that was asked for.
pub fn report(mut error: Error, line: &[OsString]) {
    let words: Vec<String> = line
        .iter()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .filter(|word| !["--json", "--agent", "help"].contains(&word.as_str()))
        .collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if let Some(tip) = tip(&error, &words) {
        // clap's own tip goes by spelling, and would point elsewhere.
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    let _ = error.print();
}

fn tip(error: &Error, words: &[&str]) -> Option<String> {
    let is_stray_word = matches!(
        error.get(ContextKind::InvalidArg),
        Some(ContextValue::String(word)) if !word.starts_with('-')
    );
    let is_refused = |word: &str| {
        error.get(ContextKind::InvalidSubcommand).is_some_and(|refused| refused.to_string() == word)
    };
    let tip = match (error.kind(), words) {
        (ErrorKind::InvalidSubcommand, ["ledger", "list", ..]) => {
            "`cub ledger show` lists the latest entries"
        }
        (ErrorKind::InvalidSubcommand, [group, word, ..])
            if is_refused(word) && is_a_name(word) =>
        {
            return command_for_name(group, &shell_word(word));
        }
        (ErrorKind::InvalidSubcommand, ["task", verb, ..] | [verb, ..]) if is_refused(verb) => {
            if let Some((_, advice)) = ADVISED.iter().find(|(verbs, _)| verbs.contains(verb)) {
                return Some((*advice).to_owned());
            }
            // As after `cub help`, since the command itself would have been run.
            let meant = usual_words(&[(*verb).to_owned()]).join(" ");
            return (meant != *verb).then(|| format!("use `cub {meant}`"));
        }
        (ErrorKind::UnknownArgument, ["task", "create" | "search" | "comment", ..])
            if is_stray_word =>
        {
            "put several words in quotes"
        }
        (ErrorKind::UnknownArgument, ["config", ..]) if is_stray_word => {
            "`cub config KEY` shows a setting; to change one, edit .cub/config.json"
        }
        (ErrorKind::MissingRequiredArgument, ["task", "claim", ..]) => {
            "`cub task claim --next` takes the best ready task"
        }
        _ => return None,
    };
    Some(tip.to_owned())
}

/// An id or a path, where a command is expected.
fn is_a_name(word: &str) -> bool {
    let is_mistyped_command = word.starts_with("complete-");
    word.contains(|letter: char| !letter.is_alphabetic()) && !is_mistyped_command
}

fn command_for_name(group: &str, name: &str) -> Option<String> {
    match group {
        "run" => Some(format!("use `cub run --task {name}` or `cub run --epic {name}`")),
        "plan" => Some(format!("use `cub plan run {name}`")),
        "task" | "ledger" | "session" => Some(format!("use `cub {group} show {name}`")),
        _ => None,
    }
}
