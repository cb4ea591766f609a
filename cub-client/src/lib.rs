//! The `cub` command line: arguments, calls, rendering and exit codes.

mod args;
pub mod commands;
mod guesses;
mod help;
mod mistakes;

use std::process::ExitCode;

use clap::FromArgMatches;
use cub_client_core::{context, output, report, start};
use cub_proto::Failure;

use crate::args::Cli;
pub use crate::help::command;

pub fn main() -> ExitCode {
    start::quickly().unwrap_or_else(parse_and_run)
}

fn parse_and_run() -> ExitCode {
    let parser =
        args::parser_for(&std::env::args_os().nth(1).unwrap_or_default().to_string_lossy());
    let typed = parser.try_get_matches().and_then(|mut it| Cli::from_arg_matches_mut(&mut it));
    let cli = match typed.or_else(|_| guesses::parse()) {
        Ok(cli) => cli,
        Err(exit_code) => return ExitCode::from(exit_code),
    };
    if let Some(folder) = &cli.options.folder
        && let Err(error) = std::env::set_current_dir(folder)
    {
        let failure = Failure::not_found(format!("cannot go to {}: {error}", folder.display()));
        return start::fail(failure.hint("Give -C a folder. `cub projects` lists yours"));
    }
    let whole = cli.options.whole;
    start::run(cli.options.format.format(), |context| {
        Box::pin(async move {
            cli.run(context).await.map(|output| if whole { output.whole() } else { output })
        })
    })
}
