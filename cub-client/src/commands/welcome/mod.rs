//! Bare `cub`.

use cub_proto::{Failure, Result};

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _context: &Context) -> Result<Output> {
    Err(Failure::usage("no command was given").hint("See `cub --help`"))
}
