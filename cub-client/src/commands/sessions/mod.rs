//! `cub session`, `cub reconcile` and `cub statusline`: work done directly in a harness.

pub mod import;
mod reconcile;
mod report;
mod statusline;
mod work;

use cub_proto::Result;

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// See the conversations that worked here, and what each spent on which task
    #[command(subcommand)]
    Session(Action),
    /// Count sessions' costs again, and write what the journal has into the ledger's entries
    Reconcile(reconcile::Args),
    /// Print the held task, its cost so far and the quota used, for Claude Code's status line
    Statusline,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// List the latest sessions
    List {
        /// Leave nothing out
        #[arg(long)]
        all: bool,
    },
    /// Show a session's cost by task, and how to resume it
    Show {
        /// The session's id or its beginning. Without one: this session, or else the latest
        id: Option<String>,
        /// Leave nothing out
        #[arg(long, visible_alias = "full")]
        all: bool,
    },
    /// Count this project's earlier conversations, from the agents' own files
    Import,
    /// Add a note to .cub/session.log and to this session
    Log {
        /// The note
        #[arg(required = true)]
        message: Vec<String>,
    },
    /// Claim a task, and note that in the log
    Wip {
        /// The task's id
        id: String,
    },
    /// Close a task, and add files that no hook saw to its ledger entry
    Done {
        /// The task's id
        id: String,
        /// How it was done
        #[arg(short, long)]
        reason: Option<String>,
        /// A file that was changed. May be repeated
        #[arg(short, long = "file", value_name = "FILE")]
        files: Vec<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    match command {
        Command::Session(Action::List { all }) => report::list(context, all).await,
        Command::Session(Action::Show { id, all }) => {
            report::show(context, id.unwrap_or_default(), all).await
        }
        Command::Session(Action::Import) => import::run(context).await,
        Command::Session(Action::Log { message }) => work::log(context, message.join(" ")).await,
        Command::Session(Action::Wip { id }) => work::wip(context, id).await,
        Command::Session(Action::Done { id, reason, files }) => {
            work::done(context, id, reason.unwrap_or_default(), files).await
        }
        Command::Reconcile(args) => reconcile::run(args, context).await,
        Command::Statusline => Ok(statusline::run(context).await),
    }
}
