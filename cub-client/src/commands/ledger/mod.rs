//! `cub ledger`: what was done for each task, and what it cost.

mod entry;
mod export;
pub mod figures;
pub mod forecast;
pub mod json;
mod list;
mod stats;
pub mod value;

use cub_proto::Result;
use cub_proto::methods::{GET_LEDGER_ENTRY, SET_LEDGER_STAGE};
use cub_proto::v1::{GetLedgerEntryRequest, LedgerFilter, SetLedgerStageRequest};

use crate::context::Context;
use crate::output::Output;
use crate::report::Report;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// See what was done for each task, and what it cost
    #[command(subcommand)]
    Ledger(Action),
    /// Add up what the work cost, what was wasted, and what each model got done. The same as `cub ledger stats`
    Cost(stats::Args),
    /// Estimate the cost and the agent time of the tasks that are left
    Forecast {
        /// Only the tasks beneath this epic
        epic: Option<String>,
    },
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Show one task's entry, or list the latest entries
    #[command(disable_help_flag = true)]
    Show(Show),
    /// Add up cost, tokens and time, with waste and each model's value
    Stats(stats::Args),
    /// Find entries by their id, title, files, spec or commits
    Search(list::Search),
    /// Write whole entries as JSON or CSV
    Export(export::Args),
    /// Move an entry to another workflow stage
    Update {
        /// The task's id
        id: String,
        /// dev_complete, needs_review, validated or released
        #[arg(short, long)]
        stage: String,
        /// Why, for the entry's history
        #[arg(short, long)]
        reason: Option<String>,
    },
}

#[derive(Debug, clap::Args)]
pub struct Show {
    /// The task's id. Without one, the latest entries are listed
    id: Option<String>,
    /// Show this attempt alone, counting from 1
    #[arg(short, long, value_name = "N", requires = "id")]
    attempt: Option<u32>,
    /// Show every file and commit, and how the task was edited meanwhile
    #[arg(short, long, requires = "id")]
    changes: bool,
    /// Show the entry's workflow history
    #[arg(short = 'h', long, requires = "id")]
    history: bool,
    /// Leave nothing out
    #[arg(long, visible_alias = "full")]
    all: bool,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

// The filters that several commands share.
#[derive(Debug, clap::Args)]
pub struct Scope {
    /// Only work on that day or later
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<String>,
    /// Only this epic, with its tasks and its planning
    #[arg(short, long, value_name = "ID")]
    epic: Option<String>,
}

impl Scope {
    fn filter(self) -> LedgerFilter {
        LedgerFilter { since: self.since, epic: self.epic, ..LedgerFilter::default() }
    }
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    let action = match command {
        Command::Ledger(action) => action,
        Command::Cost(args) => Action::Stats(args),
        Command::Forecast { epic } => return forecast::run(epic, context).await,
    };
    match action {
        Action::Show(show) => match show.id.clone() {
            Some(id) => {
                let request = GetLedgerEntryRequest { id };
                entry::describe(&context.read(GET_LEDGER_ENTRY, request).await?, &show)
            }
            None => list::latest(context, show.all).await,
        },
        Action::Stats(args) => stats::run(args, context).await,
        Action::Search(search) => list::search(search, context).await,
        Action::Export(args) => export::run(args, context).await,
        Action::Update { id, stage, reason } => {
            let request = SetLedgerStageRequest { id, stage, reason, caller: context.caller() };
            let entry = context.call(SET_LEDGER_STAGE, request).await?;
            let report =
                Report::new("cub ledger update", format!("{} is now {}.", entry.id, entry.stage));
            Ok(Output::new(report, json::entry(&entry)).warnings(entry.warnings))
        }
    }
}
