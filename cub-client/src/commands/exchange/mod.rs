//! `cub import` and `cub export`.

mod export;
mod import;

use cub_proto::Result;

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Bring in tasks from beads, spec-kit, OpenSpec, Kiro, Task Master, Backlog.md, a TODO.md or GitHub
    ///
    /// It imports everything or nothing, and can be repeated: changes are merged field by field, and
    /// a task that was deleted here stays deleted. Closing a task that came from a check box ticks it.
    Import(import::Args),
    /// Write the backlog as beads JSONL or cub JSONL
    Export(export::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    match command {
        Command::Import(args) => import::run(args, context).await,
        Command::Export(args) => export::run(args, context).await,
    }
}
