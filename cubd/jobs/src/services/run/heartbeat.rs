//! Keeps a run in sight of other processes, whatever happens to its folder.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};

use cub_proto::{Result, disk};

use super::{Run, attempt_state};
use crate::base::locked;
use crate::base::process::TICK;

/// The lock's time is set this seldom, since each change wakes whoever watches the folder.
const TICKS_TO_A_BEAT: usize = 20;

impl Run<'_> {
    pub fn with_heartbeat<T>(&self, work: impl FnOnce() -> T) -> T {
        let (alive, ended) = mpsc::channel::<()>();
        let (renewing, renewals_end) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let is_alive =
                    |_: &usize| ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
                for tick in (0..).take_while(is_alive) {
                    self.restore_folder();
                    if tick % TICKS_TO_A_BEAT == 0 {
                        let _ = disk::touch(&self.folder.lock_file());
                    }
                }
            });
            if let Some(period) = self.renewal_period() {
                scope.spawn(move || {
                    while renewals_end.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                        self.renew_leases(&|| {
                            renewals_end.try_recv() == Err(TryRecvError::Disconnected)
                        });
                    }
                });
            }
            let _alive = (alive, renewing);
            work()
        })
    }

    /// Brings back what `git clean` took. Without it, nobody could see or stop the run.
    pub fn restore_folder(&self) {
        let mut life = locked(&self.life);
        if self.checkout.is_removed() {
            self.agents_halted.store(true, Ordering::Relaxed);
        } else if !life.as_ref().is_some_and(|lock| lock.is_at(&self.folder.lock_file())) {
            *life = self.folder.lock(self.project).ok();
            let _ = self.describe_in_folder().and_then(|()| self.reporter.restore_files());
        }
    }

    pub fn describe_in_folder(&self) -> Result<()> {
        attempt_state::save(&self.folder.tag_file(), &self.tag)?;
        if self.settings.in_place {
            disk::write(&self.folder.in_place_file(), "")?;
        }
        Ok(())
    }
}
