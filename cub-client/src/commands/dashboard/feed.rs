//! Follows the daemon's watcher on behalf of every open page, and outlives any one daemon.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use cub_proto::methods::WATCH;
use cub_proto::v1::{Change, WatchRequest};
use cub_proto::{Failure, Result};
use tokio::sync::{broadcast, watch};

use crate::context::Context;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
const QUEUED_CHANGES: usize = 16;

pub const EVERYTHING: Change = Change { tasks: true, ledger: true, other: true };

pub struct Feed {
    changes: broadcast::Sender<Change>,
    outage: watch::Sender<Option<String>>,
}

impl Feed {
    pub fn new() -> Self {
        Self { changes: broadcast::Sender::new(QUEUED_CHANGES), outage: watch::Sender::new(None) }
    }

    /// Also reports an empty change when the daemon is lost.
    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    /// Why no daemon is being followed, if none is.
    pub fn outage(&self) -> Option<String> {
        self.outage.borrow().clone()
    }

    pub async fn follow(&self, context: &Context) -> Infallible {
        let mut pause = FIRST_RETRY;
        loop {
            let began = Instant::now();
            let Err(loss) = self.relay(context).await;
            context.disconnect().await;
            self.outage.send_replace(Some(loss.message));
            let _ = self.changes.send(Change::default());

            // A daemon that dies as soon as it starts must not be restarted in a tight loop.
            if began.elapsed() > SLOWEST_RETRY {
                pause = FIRST_RETRY;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(SLOWEST_RETRY);
        }
    }

    async fn relay(&self, context: &Context) -> Result<Infallible> {
        let stopped = || Failure::unavailable("the daemon stopped");
        let mut changes = context.call(WATCH, WatchRequest {}).await?;
        self.outage.send_replace(None);
        // The first change names everything, which covers the time when nobody watched.
        while let Some(change) = changes.message().await.map_err(|_| stopped())? {
            let _ = self.changes.send(change);
        }
        Err(stopped())
    }
}
