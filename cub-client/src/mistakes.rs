//! Answers a command line that does not parse, with what to type instead.

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};

use crate::args::Cli;
use crate::report::text::shell_word;

/// Other words for what `cub task` does.
const SYNONYMS: [(&[&str], &str); 11] = [
    (&["add", "new"], "create"),
    (&["done", "finish", "complete", "resolve"], "close"),
    (&["edit", "set", "modify"], "update"),
    (&["rm", "remove"], "delete"),
    (&["ls"], "list"),
    (&["view", "get", "info"], "show"),
    (&["start", "take"], "claim"),
    (&["next"], "claim --next"),
    (&["find"], "search"),
    (&["comment", "note"], "update ID --append-notes TEXT"),
    (&["unclaim", "release"], "update ID --status open"),
];

/// Prints the error, or the help that was asked for.
pub fn report(mut error: Error) {
    let words: Vec<String> = std::env::args_os()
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
            return Some(format!("use `cub task {}`", task_command(verb)?));
        }
        (ErrorKind::UnknownArgument, ["update", ..]) if is_stray_word => {
            "to change a task, use `cub task update`"
        }
        (ErrorKind::UnknownArgument, ["task", "create" | "search", ..]) if is_stray_word => {
            "put several words in quotes"
        }
        (ErrorKind::UnknownArgument, ["task", "update", ..]) => {
            match &*error.get(ContextKind::InvalidArg)?.to_string() {
                "--label" | "--labels" | "-l" => "use --add-label or --remove-label",
                "--depends-on" => "use --add-dep or --remove-dep",
                _ => return None,
            }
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

fn task_command(verb: &str) -> Option<&str> {
    let mut cub = Cli::command();
    cub.build();
    if cub.find_subcommand("task")?.find_subcommand(verb).is_some() {
        return Some(verb);
    }
    SYNONYMS.iter().find(|(words, _)| words.contains(&verb)).map(|(_, command)| *command)
}
