//! The commands about the project as a whole.

mod config;
mod init;
mod projects;
mod trust;

use cub_proto::Result;

use super::status;
use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Set up a project, or adopt one of the Python cub. It is safe to repeat
    Init(init::Args),
    /// Show progress, epics and the health of the graph
    Status(status::Args),
    /// Show where each of your projects stands
    Projects {
        /// With --agent, show every row
        #[arg(long)]
        all: bool,
    },
    /// Show each setting, and where its value comes from
    Config(config::Args),
    /// Let the project's settings widen what an agent may do. It shows them, and holds until they change
    Trust(trust::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    match command {
        Command::Init(args) => init::run(args, context).await,
        Command::Status(args) => status::run(args, context).await,
        Command::Projects { all } => projects::run(all, context).await,
        Command::Config(args) => config::run(args, context).await,
        Command::Trust(args) => trust::run(args, context).await,
    }
}
