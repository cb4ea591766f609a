//! Follows the daemon's watcher on behalf of every open page, and outlives any one daemon.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use cub_proto::methods::{LIST_RUNS, WATCH};
use cub_proto::v1::{Change, ListRunsRequest, RunState, WatchRequest};
use cub_proto::{Failure, Result};
use tokio::sync::{broadcast, watch};
use tokio::time::MissedTickBehavior;

use crate::commands::run::views::is_live;
use crate::context::Context;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
/// A run that is killed changes no file, so the live ones are looked at this often.
const RUN_CHECK: Duration = Duration::from_secs(1);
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

    pub async fn keep_relaying(&self, context: &Context) -> Infallible {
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
        let mut checks = tokio::time::interval(RUN_CHECK);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut may_be_live, mut killed) = (true, 0);
        loop {
            tokio::select! {
                // The first change names everything, which covers the time when nobody watched.
                change = changes.message() => {
                    let change = change.ok().flatten().ok_or_else(stopped)?;
                    may_be_live |= change.other;
                    let _ = self.changes.send(change);
                }
                _ = checks.tick(), if may_be_live => {
                    let request = ListRunsRequest { past: u32::MAX, ..Default::default() };
                    let runs = context.read(LIST_RUNS, request).await?.runs;
                    may_be_live = runs.iter().any(is_live);
                    let dead = runs.iter().filter(|run| run.state() == RunState::Died).count();
                    if std::mem::replace(&mut killed, dead) != dead {
                        let _ = self.changes.send(EVERYTHING);
                    }
                }
            }
        }
    }
}
