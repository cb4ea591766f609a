//! Reads a recorded stream, as the fuzzer needs to, without starting anything.

use cub_proto::Result;

use super::session::Session;
use super::{Ending, Harness, Job};
use crate::cost::{Prices, Spend};
use crate::process::{Exit, Seen};

/// What a run of `harness` that printed `stream` and exited 0 spent, and how it ended.
pub fn replay(harness: Harness, stream: &[u8]) -> Result<(Spend, Ending)> {
    let mut session = Session::new(harness, &Job::default())?;
    session.take(Seen::Stdout(stream));
    Ok((session.reading.spend(&Prices::default()), session.ending(Exit::Code(0))))
}
