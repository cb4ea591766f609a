//! What every service is given.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cub_proto::{Failure, Result};
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinError, JoinHandle};

use super::Events;
use super::life::{Busy, Life};
use super::watcher::Watcher;
use crate::base::Project;
use crate::services::hooks;

#[derive(Clone)]
pub struct Backend {
    pub project: Arc<Project>,
    pub life: Life,
    pub watcher: Arc<Watcher>,
    pub started_at: Timestamp,
}

impl Backend {
    pub fn new(mut project: Project, private: bool) -> Self {
        project.is_shared = !private;
        let project = Arc::new(project);
        let watcher = Watcher::new(Arc::clone(&project));
        Self { project, life: Life::default(), watcher, started_at: Timestamp::now() }
    }

    /// Answers a call with `work`, on a thread where it may block on files and locks. The hook
    /// events that wait in an outbox are applied first, so that no answer lacks them. A private
    /// daemon whose client has gone does not wait for it.
    pub async fn answer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.answer_hook(|project| {
            hooks::drain(project);
            work(project)
        })
        .await
    }

    /// As [`Self::answer`], for a hook, which has no time for other worktrees' events.
    pub async fn answer_hook<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        let work = Box::new(move |project: &Project| drop(sender.send(work(project))));
        self.start(self.life.answering(), work).await.map_err(crashed)?;
        answer.await.expect("work that ends has answered")
    }

    /// Answers with the messages that `work` sends, and last with its failure. It is given a flag
    /// that is set when the client has left.
    pub(super) fn progress(
        &self,
        work: impl FnOnce(&Project, &(dyn Fn(Vec<u8>) + Sync), &AtomicBool) -> Result<()>
        + Send
        + 'static,
    ) -> Result<Events<Vec<u8>>> {
        // Ctrl-C and a hangup reach the client too. To die with it would leave a check running.
        for kind in [SignalKind::interrupt(), SignalKind::hangup()] {
            drop(signal(kind)?);
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        let has_left = Arc::new(AtomicBool::new(false));
        let (events, leave) = (sender.clone(), Arc::clone(&has_left));
        let working = self.background(move |project| {
            if let Err(failure) = work(project, &|it| drop(events.send(Ok(it))), &has_left) {
                let _ = events.send(Err(failure));
            }
        });
        spawn(async move {
            tokio::select! {
                ended = working => if let Err(panic) = ended {
                    let _ = sender.send(Err(crashed(panic)));
                },
                () = sender.closed() => leave.store(true, Ordering::Relaxed),
            }
        });
        Ok(Events::new(receiver))
    }

    /// Starts `work` on its own thread. The daemon does not leave before it has finished.
    pub fn background(&self, work: impl FnOnce(&Project) + Send + 'static) -> JoinHandle<()> {
        self.start(self.life.busy(), Box::new(work))
    }

    /// Boxed, since tokio compiles its machinery again for each type of work.
    fn start(&self, busy: Busy, work: Box<dyn FnOnce(&Project) + Send>) -> JoinHandle<()> {
        let project = Arc::clone(&self.project);
        tokio::task::spawn_blocking(move || {
            let _busy = busy;
            work(&project);
        })
    }

    /// Guards a call that runs programs or writes outside the store: the shared daemon is outside
    /// its caller's sandbox.
    pub fn require_private(&self) -> Result<()> {
        if !self.project.is_shared {
            return Ok(());
        }
        Err(Failure::conflict("the shared daemon does not serve this call")
            .hint("Start `cubd --stdio` and make the call over its pipes"))
    }
}

/// Boxed, as in [`Backend::start`].
pub fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(Box::pin(task) as Pin<Box<dyn Future<Output = ()> + Send>>);
}

pub fn crashed(panic: JoinError) -> Failure {
    tracing::error!(%panic, "a call failed");
    Failure::other(format!("cubd hit a fault of its own: {panic}"))
        .hint("Please report it, with the command that you ran")
}
