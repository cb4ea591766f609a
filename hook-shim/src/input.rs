//! Reads the payload, and gives up on an input that stays open.

use std::io::{self, Write};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

const MAX_PAYLOAD_BYTES: usize = 64 << 20;
const CHUNK_BYTES: usize = 16 << 10;

/// All of standard input. `None` if it is over the limit, or has not ended by the deadline.
pub(crate) fn read(deadline: Instant) -> Option<Vec<u8>> {
    let mut payload = Vec::new();
    while read_more(&mut payload, deadline)? > 0 {
        if payload.len() > MAX_PAYLOAD_BYTES {
            let _ =
                writeln!(io::stderr(), "cub-hook: ignored a hook payload over the limit of 64 MiB");
            // The harness must not find its pipe closed.
            loop {
                payload.clear();
                read_more(&mut payload, deadline).filter(|length| *length > 0)?;
            }
        }
    }
    Some(payload)
}

/// Appends what has arrived, and says how much that is: 0 at the end.
fn read_more(payload: &mut Vec<u8>, deadline: Instant) -> Option<usize> {
    let input = rustix::stdio::stdin();
    payload.reserve(CHUNK_BYTES);
    loop {
        let patience = Timespec::try_from(deadline.checked_duration_since(Instant::now())?).ok()?;
        let arrived = match poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&patience)) {
            Ok(0) => return None,
            Ok(_) => rustix::io::read(input, rustix::buffer::spare_capacity(payload)),
            Err(error) => Err(error),
        };
        if !matches!(arrived, Err(Errno::INTR | Errno::AGAIN)) {
            return arrived.ok();
        }
    }
}
