//! The `cub` command line: arguments, calls, rendering and exit codes.

mod args;
pub mod commands;
pub mod context;
mod help;
mod mistakes;
pub mod output;
pub mod report;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use cub_proto::Result;

use crate::args::Cli;
use crate::context::Context;
pub use crate::help::command;
use crate::output::Format;

pub fn main() -> ExitCode {
    // The help pages are put together only for a line that may need them.
    let cli = match parse(Cli::command()).or_else(|_| parse(command())) {
        Ok(cli) => cli,
        Err(error) => {
            let exit_code = if error.use_stderr() { 2 } else { 0 };
            mistakes::report(error);
            return ExitCode::from(exit_code);
        }
    };
    ExitCode::from(run(cli).unwrap_or_else(|failure| {
        output::print_failure(&failure);
        failure.exit_code()
    }))
}

fn parse(command: clap::Command) -> clap::error::Result<Cli> {
    Cli::from_arg_matches_mut(&mut command.try_get_matches()?)
}

fn run(cli: Cli) -> Result<u8> {
    let mut context = Context::new(cli.format());
    context.report_only = context.format != Format::Json;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(cli.run(&context));
    // A read of standard input that is still waiting must not hold up the exit.
    runtime.shutdown_background();
    output?.print(context.format)
}
