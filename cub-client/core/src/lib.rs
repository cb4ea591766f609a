//! The part of the command line that must be quick: calls, rendering and `cub task`. `cargo install`
//! does not optimise the rest.

pub mod commands {
    pub mod tasks;
}
pub mod context;
pub mod output;
pub mod report;

use cub_proto::Result;
use cub_proto::call::Pending;

use crate::output::Output;

/// Runs a command to its end, on this thread.
pub fn finish(command: Pending<'_, Output>) -> Result<Output> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(command);
    // A read of standard input that is still waiting must not hold up the exit.
    runtime.shutdown_background();
    output
}
