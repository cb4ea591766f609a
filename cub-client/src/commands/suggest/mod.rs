//! The commands of the suggest capability.

use cub_proto::Result;

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {}

pub async fn run(command: Command, _context: &Context) -> Result<Output> {
    match command {}
}
