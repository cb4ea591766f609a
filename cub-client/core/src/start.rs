//! From a parsed command to its exit code, and the short way there for what agents type most.

use std::process::ExitCode;

use clap::{Args, FromArgMatches, Subcommand};
use cub_proto::call::Pending;
use cub_proto::{Failure, Result};

use crate::commands::{status, tasks};
use crate::context::Context;
use crate::output::{self, Format, Output};

#[derive(Debug, Args)]
pub struct FormatArgs {
    /// Print short Markdown with analysis, for a model to read
    #[arg(long, global = true, help_heading = "Output")]
    agent: bool,
    /// Print JSON, never cut short
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

impl FormatArgs {
    pub fn format(&self) -> Format {
        match (self.agent, self.json) {
            (true, _) => Format::Agent,
            (false, true) => Format::Json,
            (false, false) => Format::Terminal,
        }
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
#[allow(clippy::large_enum_variant)]
enum Quick {
    #[command(flatten)]
    Tasks(tasks::Command),
    Status(status::Args),
}

/// Runs the line if it is a sound `cub task` or `cub status`. Help and mistakes need the whole parser.
pub fn quickly() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|name| name.to_str().is_some_and(Quick::has_subcommand))?;
    let parser = Quick::augment_subcommands(FormatArgs::augment_args(clap::Command::new("cub")));
    let mut typed = parser.try_get_matches().ok()?;
    let format = FormatArgs::from_arg_matches_mut(&mut typed).ok()?.format();
    let command = Quick::from_arg_matches_mut(&mut typed).ok()?;
    Some(run(format, |context| match command {
        Quick::Tasks(command) => tasks::run(command, context),
        Quick::Status(args) => status::run(args, context),
    }))
}

/// Runs a command to its end, on this thread, and prints its result.
pub fn run(format: Format, command: impl FnOnce(&Context) -> Pending<'_, Output>) -> ExitCode {
    let mut context = Context::new(format);
    context.report_only = format != Format::Json;
    let printed = finish(command(&context)).and_then(|output| output.print(format));
    printed.map_or_else(fail, ExitCode::from)
}

pub fn fail(failure: Failure) -> ExitCode {
    output::print_failure(&failure);
    failure.exit_code().into()
}

fn finish(command: Pending<'_, Output>) -> Result<Output> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(command);
    // A read of standard input that is still waiting must not hold up the exit.
    runtime.shutdown_background();
    output
}
