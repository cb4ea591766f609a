//! Knows whether the daemon has work, and whether it was asked to stop.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Life {
    pub started_at: Timestamp,
    /// Open connections and unfinished work.
    busy: watch::Sender<usize>,
    stopping: watch::Sender<bool>,
}

/// Counts as work until it is dropped.
pub struct Busy(watch::Sender<usize>);

impl Default for Life {
    fn default() -> Self {
        Self {
            started_at: Timestamp::now(),
            busy: watch::Sender::new(0),
            stopping: watch::Sender::new(false),
        }
    }
}

impl Life {
    pub fn busy(&self) -> Busy {
        self.busy.send_modify(|count| *count += 1);
        Busy(self.busy.clone())
    }

    /// Waits until nothing is busy.
    pub async fn quiet(&self) {
        let _ = self.busy.subscribe().wait_for(|count| *count == 0).await;
    }

    /// Waits until nothing has been busy for `period`.
    pub async fn idle_for(&self, period: Duration) {
        let mut busy = self.busy.subscribe();
        loop {
            let _ = busy.wait_for(|count| *count == 0).await;
            if tokio::time::timeout(period, busy.changed()).await.is_err() {
                return;
            }
        }
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
