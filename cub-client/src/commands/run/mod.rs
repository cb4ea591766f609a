//! `cub run`: starts the loop, and looks at or stops one from another terminal.

mod args;
pub mod events;
mod inspect;
mod lanes;
mod live;
mod start;
pub mod views;

use cub_proto::Result;

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Work through ready tasks with an agent, closing each only once its checks pass
    Run(Args),
}

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    start: args::StartArgs,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Action {
    /// Show the live runs, or else the last one
    Status {
        /// A run's id
        run: Option<String>,
        /// Keep it up to date until no run is live
        #[arg(short, long)]
        watch: bool,
        /// List earlier runs too
        #[arg(long, conflicts_with_all = ["run", "watch"])]
        all: bool,
    },
    /// Print what a run has done, tool by tool
    Logs {
        /// A run's id. By default the newest
        run: Option<String>,
        /// Go on printing until the run ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Stop the live runs once their current tasks are finished
    Stop {
        /// Only this run
        run: Option<String>,
        /// End the agents at once, and wait until the runs have tidied up
        #[arg(long)]
        now: bool,
    },
    /// Show the worktrees that runs keep for this project, and their size
    Lanes {
        /// Remove those that are idle. The next run sets them up again
        #[arg(long)]
        remove: bool,
        /// Also remove those that may hold uncommitted work
        #[arg(long, requires = "remove")]
        force: bool,
    },
}

pub async fn run(Command::Run(args): Command, context: &Context) -> Result<Output> {
    match args.action {
        None => start::start(args.start, context).await,
        Some(Action::Status { run, watch, all }) => {
            inspect::status(context, run.unwrap_or_default(), watch, all).await
        }
        Some(Action::Logs { run, follow }) => {
            inspect::logs(context, run.unwrap_or_default(), follow).await
        }
        Some(Action::Lanes { remove, force }) => lanes::show(context, remove, force).await,
        Some(Action::Stop { run, now }) => {
            inspect::stop(context, run.unwrap_or_default(), now).await
        }
    }
}
