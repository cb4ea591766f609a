//! What every service is given.

use std::sync::Arc;

use cub_proto::{Failure, Result};
use tonic::{Response, Status};

use super::life::{Busy, Life};
use super::watcher::Watcher;
use crate::base::Project;
use crate::services::hooks;

#[derive(Clone)]
pub struct Backend {
    pub project: Arc<Project>,
    pub life: Life,
    pub watcher: Watcher,
    private: bool,
}

impl Backend {
    pub fn new(project: Project, private: bool) -> Self {
        let project = Arc::new(project);
        Self {
            watcher: Watcher::new(Arc::clone(&project)),
            project,
            life: Life::default(),
            private,
        }
    }

    /// Answers a call with `work`, on a thread where it may block on files and locks. The hook
    /// events that wait in an outbox are applied first, so that no answer lacks them. A private
    /// daemon whose client has gone does not wait for it.
    pub async fn answer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> Result<T> + Send + 'static,
    ) -> Result<Response<T>, Status> {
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
    ) -> Result<Response<T>, Status> {
        let answer = self.start(self.life.answering(), work).await.map_err(|panic| {
            tracing::error!(%panic, "a call failed");
            Failure::other(format!("cubd hit a fault of its own: {panic}"))
                .hint("Please report it, with the command that you ran")
        })?;
        Ok(Response::new(answer?))
    }

    /// Starts `work` on its own thread. The daemon does not leave before it has finished.
    pub fn background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> T + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        self.start(self.busy(), work)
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

    /// Keeps the daemon and its runtime alive, even without a client, until it is dropped.
    pub fn busy(&self) -> Busy {
        self.life.busy()
    }

    /// Guards a call that runs programs or writes outside the store: the shared daemon is outside
    /// its caller's sandbox.
    pub fn require_private(&self) -> Result<()> {
        if self.private {
            return Ok(());
        }
        Err(Failure::conflict("the shared daemon does not serve this call")
            .hint("Start `cubd --stdio` and make the call over its pipes"))
    }
}
