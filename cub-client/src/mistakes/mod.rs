//! Answers a command line that does not parse, with what to type instead.

mod dropped;
mod guesses;

use clap::error::{ContextKind, ContextValue, Error};

use crate::output;

/// Prints the error, or the help that was asked for.
pub fn report(mut error: Error) {
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .filter(|word| !["--debug", "--json", "--agent", "help"].contains(&word.as_str()))
        .collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if let Some(failure) = dropped::explain(&error, &words) {
        return output::print_failure(&failure);
    }
    if let Some(tip) = guesses::tip(&error, &words) {
        // clap's own tip goes by spelling, and would point elsewhere.
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    let _ = error.print();
}
