//! The top of the command line, and the way from there to each capability.

use clap::{Args, CommandFactory, Parser, Subcommand};
use cub_client_core::start::FormatArgs;
use cub_proto::Result;
use cub_proto::call::Pending;

use crate::commands;
use crate::context::Context;
use crate::output::Output;

/// One task graph for coding agents and their people, a ledger of what was done and what it
/// cost, and a loop that works through the graph
#[derive(Debug, Parser)]
#[command(name = "cub", version, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Args)]
pub struct Options {
    #[command(flatten)]
    pub format: FormatArgs,
    /// Run as if cub had been started in this folder
    // Only before the command, or a rule that allows `cub task …` would allow it in every project.
    #[arg(short = 'C', value_name = "DIR")]
    pub folder: Option<std::path::PathBuf>,
    /// It had an `--all` or a `--full` that its command lacks.
    #[arg(skip)]
    pub whole: bool,
    #[command(flatten)]
    welcome: commands::welcome::Args,
}

/// Unoptimised, a caller that did this itself would keep room on its stack for every command's future.
fn start<'a, C, F: Future<Output = Result<Output>> + Send + 'a>(
    run: fn(C, &'a Context) -> F,
    command: C,
    context: &'a Context,
) -> Pending<'a, Output> {
    Box::pin(run(command, context))
}

/// Declares a variant for each capability's commands, and runs the one that was typed.
macro_rules! capabilities {
    ($($variant:ident => $module:ident),+ $(,)?) => {
        #[derive(Debug, Subcommand)]
        #[allow(clippy::large_enum_variant)]
        enum Command {
            $(#[command(flatten)] $variant(commands::$module::Command)),+
        }

        /// Knows only the capability that has the command `name`. To build them all would take
        /// longer than the rest of a read.
        pub fn parser_for(name: &str) -> clap::Command {
            $(if commands::$module::Command::has_subcommand(name) {
                let top = Options::augment_args(clap::Command::new("cub"));
                return commands::$module::Command::augment_subcommands(top);
            })+
            Cli::command()
        }

        impl Command {
            fn run(self, context: &Context) -> Pending<'_, Output> {
                match self {
                    $(Self::$variant(command) => start(commands::$module::run, command, context)),+
                }
            }
        }
    };
}

capabilities! {
    Audit => audit,
    Branches => branches,
    Daemon => daemon,
    Dashboard => dashboard,
    Doctor => doctor,
    Exchange => exchange,
    Graph => graph,
    History => history,
    Hooks => hooks,
    Ledger => ledger,
    Mcp => mcp,
    Merge => merge,
    Plan => plan,
    Project => project,
    Review => review,
    Routes => routes,
    Run => run,
    Sessions => sessions,
    Shell => shell,
    Skills => skills,
    Suggest => suggest,
    Tasks => tasks,
    Team => team,
}

impl Cli {
    pub async fn run(self, context: &Context) -> Result<Output> {
        match self.command {
            Some(command) => {
                self.options.welcome.refuse_before_a_command()?;
                command.run(context).await
            }
            None => start(commands::welcome::run, self.options.welcome, context).await,
        }
    }
}
