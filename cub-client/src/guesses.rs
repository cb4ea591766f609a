//! Reads a command line that does not parse as what it can only have meant.

use std::ffi::OsString;

use clap::FromArgMatches;
use cub_proto::guesses::usual_words;

use crate::args::Cli;
use crate::{help, mistakes};

/// Flags of other trackers for what is an operand here, in the order of the operands.
fn operand_flags(verb: &str) -> &'static [&'static [&'static str]] {
    match verb {
        "create" => &[&["--title", "--name"]],
        "comment" => &[&["--id"], &["-m", "--message", "-b", "--body", "--text"]],
        "search" => &[&["--query", "-q"]],
        _ => &[&["--id"]],
    }
}

/// For a line that has failed to parse. It prints the help or the mistake, and gives the exit code.
pub fn parse() -> Result<Cli, u8> {
    let typed = Vec::from_iter(std::env::args_os());
    let meant = meant(&typed);
    let line = meant.as_ref().map_or(typed, |words| words.iter().map(OsString::from).collect());
    let error = match parse_with_help(&line) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    if let Some(mut cli) = meant.and_then(without_whole).and_then(|it| parse_with_help(&it).ok()) {
        cli.options.whole = true;
        return Ok(cli);
    }
    let exit_code = if error.use_stderr() { 2 } else { 0 };
    mistakes::report(error, &line);
    Err(exit_code)
}

/// The help pages are put together only for a line that may need them.
fn parse_with_help(line: &[OsString]) -> clap::error::Result<Cli> {
    Cli::from_arg_matches_mut(&mut help::command().try_get_matches_from(line)?)
}

/// With the program's name first.
fn meant(line: &[OsString]) -> Option<Vec<String>> {
    let typed = line.iter().skip(1).map(|word| word.to_str().map(str::to_owned));
    let mut typed = Option::<Vec<_>>::from_iter(typed)?;
    let at = typed.iter().take_while(|word| ["--agent", "--json"].contains(&word.as_str())).count();
    let length = match &typed[at..] {
        [flag, _, ..] if flag == "-C" => 2,
        [flag, ..] => usize::from(flag.starts_with("-C")),
        [] => 0,
    };
    let folder = Vec::from_iter(typed.drain(at..at + length));
    let mut words = usual_words(&typed);
    if let [group, verb, ..] = &words[..]
        && group == "task"
        && !words.iter().any(|word| word == "--")
    {
        let operands =
            Vec::from_iter(operand_flags(verb).iter().filter_map(|it| take(&mut words, it)));
        words.extend((!operands.is_empty()).then(|| "--".to_owned()).into_iter().chain(operands));
    }
    Some([vec!["cub".to_owned()], folder, words].concat())
}

/// Takes one of `flags` out, and returns its value.
fn take(words: &mut Vec<String>, flags: &[&str]) -> Option<String> {
    let at =
        words.iter().position(|word| flags.contains(&word.split('=').next().unwrap_or(word)))?;
    let (value, length) = match words[at].split_once('=') {
        Some((_, value)) => (value.to_owned(), 1),
        None => (words.get(at + 1)?.clone(), 2),
    };
    words.drain(at..at + length);
    Some(value)
}

/// Any report for an agent may advise `--all` or `--full`, whatever its command.
fn without_whole(mut words: Vec<String>) -> Option<Vec<OsString>> {
    let flags = words.iter().take_while(|word| *word != "--");
    let at = flags.clone().position(|word| word == "--all" || word == "--full")?;
    // With an undo, it could only mean every change.
    flags.clone().find(|word| *word == "--agent")?;
    flags.clone().all(|word| word != "undo").then_some(())?;
    words.remove(at);
    Some(words.into_iter().map(OsString::from).collect())
}
