//! The `cub` command line: arguments, calls, rendering and exit codes.

mod args;
pub mod commands;
mod guesses;
mod help;
mod mistakes;

use std::process::ExitCode;

use clap::FromArgMatches;
use cub_client_core::{context, output, report};
use cub_proto::{Failure, Result};

use crate::args::Cli;
use crate::context::Context;
pub use crate::help::command;
use crate::output::Format;

pub fn main() -> ExitCode {
    let parser =
        args::parser_for(&std::env::args_os().nth(1).unwrap_or_default().to_string_lossy());
    let typed = parser.try_get_matches().and_then(|mut it| Cli::from_arg_matches_mut(&mut it));
    let cli = match typed.or_else(|_| guesses::parse()) {
        Ok(cli) => cli,
        Err(exit_code) => return ExitCode::from(exit_code),
    };
    ExitCode::from(run(cli).unwrap_or_else(|failure| {
        output::print_failure(&failure);
        failure.exit_code()
    }))
}

fn run(cli: Cli) -> Result<u8> {
    if let Some(folder) = &cli.options.folder {
        std::env::set_current_dir(folder).map_err(|error| {
            Failure::not_found(format!("cannot go to {}: {error}", folder.display()))
                .hint("Give -C a folder. `cub projects` lists yours")
        })?;
    }
    let whole = cli.options.whole;
    let mut context = Context::new(cli.format());
    context.report_only = context.format != Format::Json;
    let output = cub_client_core::finish(Box::pin(cli.run(&context)));
    output.map(|output| if whole { output.whole() } else { output })?.print(context.format)
}
