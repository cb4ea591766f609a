//! What every service is given.

use std::sync::Arc;

use cub_proto::{Failure, Result};
use jiff::Timestamp;
use tokio::sync::mpsc::{self, UnboundedSender};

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
        self.start(self.life.answering(), work).await.map_err(|panic| {
            tracing::error!(%panic, "a call failed");
            Failure::other(format!("cubd hit a fault of its own: {panic}"))
                .hint("Please report it, with the command that you ran")
        })?
    }

    /// Answers with the events that `work` sends, and last with what it returns.
    pub(super) fn stream<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project, &UnboundedSender<Result<T>>) -> Result<T> + Send + 'static,
    ) -> Events<T> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.background(move |project| drop(sender.send(work(project, &sender))));
        Events::new(receiver)
    }

    /// Starts `work` on its own thread. The daemon does not leave before it has finished.
    pub fn background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> T + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        self.start(self.life.busy(), work)
    }

    fn start<T: Send + 'static>(
        &self,
        busy: Busy,
        work: impl FnOnce(&Project) -> T + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        let project = Arc::clone(&self.project);
        tokio::task::spawn_blocking(move || {
            let _busy = busy;
            work(&project)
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
