//! Knows whether the daemon has work, and whether it was asked to stop.

use std::time::Duration;

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Life {
    /// Open connections and unfinished work.
    busy: watch::Sender<usize>,
    /// The same, without the work that only answers a call.
    needed: watch::Sender<usize>,
    stopping: watch::Sender<bool>,
}

/// Counts as work until it is dropped.
pub struct Busy(Vec<watch::Sender<usize>>);

impl Life {
    pub fn busy(&self) -> Busy {
        Busy::counted_in(vec![self.busy.clone(), self.needed.clone()])
    }

    /// For work that has no use once its caller has gone.
    pub fn answering(&self) -> Busy {
        Busy::counted_in(vec![self.busy.clone()])
    }

    /// Waits until nothing is busy.
    pub async fn quiet(&self) {
        let _ = self.busy.subscribe().wait_for(|count| *count == 0).await;
    }

    /// Waits until nothing has been busy for `period`.
    pub async fn idle_for(&self, period: Duration) {
        at_zero_for(&self.busy, period).await;
    }

    /// Waits until, for `period`, there has been no client, and no work but answers for them.
    pub async fn only_answering_for(&self, period: Duration) {
        at_zero_for(&self.needed, period).await;
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}

async fn at_zero_for(count: &watch::Sender<usize>, period: Duration) {
    let mut count = count.subscribe();
    loop {
        let _ = count.wait_for(|count| *count == 0).await;
        if tokio::time::timeout(period, count.changed()).await.is_err() {
            return;
        }
    }
}

impl Busy {
    fn counted_in(counts: Vec<watch::Sender<usize>>) -> Self {
        counts.iter().for_each(|count| count.send_modify(|count| *count += 1));
        Self(counts)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.iter().for_each(|count| count.send_modify(|count| *count -= 1));
    }
}
