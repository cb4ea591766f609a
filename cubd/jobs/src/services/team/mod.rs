//! One backlog on many machines. Their git remote keeps the leases, by the rules in `model::leases`.
//!
//! Only a private daemon talks to the remote, with its caller's credentials. Everything else reads
//! what the last [`Visit`] stored.

mod claim;
mod keeper;
mod local;
mod setup;
mod status;
mod visit;

use std::sync::OnceLock;
use std::time::Duration;

use cub_proto::v1::Caller;
use cub_proto::{Failure, Result};
use jiff::SignedDuration;

pub use claim::{claim, one, publishing, tell, update};
pub use keeper::keep_leases;
pub use setup::{disable, enable};
pub use status::{status, sync};
pub use visit::{Push, Visit};

use crate::base::Project;
use crate::base::config::Config;
use crate::base::git::Git;
use crate::model::digest::digest;

pub struct Team<'a> {
    project: &'a Project,
    caller: Caller,
    git: Git,
    pub remote: String,
    /// The folder of this project's leases, both on the remote and here.
    refs: String,
    /// How long one call of the remote may take.
    pub wait: Duration,
    /// How often a run looks for what other machines have done.
    pub poll: Duration,
    /// How long a run waits for a remote that it cannot reach.
    pub offline: Duration,
    /// How long the lease of a run, a session and a person lasts.
    lasts: [SignedDuration; 3],
    /// Whether the clone has that remote.
    has_remote: OnceLock<Result<()>>,
}

impl<'a> Team<'a> {
    /// `None` for a project that has none.
    pub fn of(project: &'a Project, caller: &Caller) -> Result<Option<Self>> {
        let config = project.config(caller)?;
        let remote: Option<String> = config.get("team.remote")?;
        // A copy of the files, as in an archive, is on its own.
        let remote = remote.filter(|_| project.shared_repository().is_some());
        remote.map(|remote| Self::through(remote, project, caller, &config)).transpose()
    }

    fn through(
        remote: String,
        project: &'a Project,
        caller: &Caller,
        config: &Config,
    ) -> Result<Self> {
        let repository = project.shared_repository().ok_or_else(|| {
            Failure::conflict("a team needs git, and this project is in no repository")
                .hint("Run `git init`, commit, and add a remote with `git remote add origin URL`")
        })?;
        if project.store().is_private() {
            return Err(Failure::conflict(
                "a private project has no team, since no other clone has its tasks",
            )
            .hint("To share them, move the private folder to .cub and commit it"));
        }
        let store = project.store().path();
        let store = store.strip_prefix(&repository.worktree).unwrap_or(".cub".as_ref());
        let span = |key: &str, unit: f64| {
            let seconds = config.get::<f64>(key)? * unit;
            let span = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds < 1e9);
            span.filter(|span| !span.is_zero()).ok_or_else(|| {
                Failure::invalid(format!("the setting {key} is no length of time"))
                    .hint("Give it a number above 0. `cub config` shows where it is set")
            })
        };
        let lasts = |holder: &str| {
            let span = span(&format!("team.lease_minutes.{holder}"), 60.0)?;
            Ok::<_, Failure>(SignedDuration::try_from(span).unwrap_or_default())
        };
        // git does not run in a jj workspace.
        let folder = project.repository().map_or(repository.common_dir, |it| it.worktree);
        Ok(Self {
            project,
            caller: caller.clone(),
            git: Git::in_checkout(&folder),
            remote,
            refs: format!("refs/cub/leases/{}/", digest(&[&store.to_string_lossy()])),
            wait: span("team.wait_seconds", 1.0)?,
            poll: span("team.poll_seconds", 1.0)?,
            offline: span("team.offline_minutes", 60.0)?,
            lasts: [lasts("run")?, lasts("session")?, lasts("person")?],
            has_remote: OnceLock::new(),
        })
    }

    /// The setting comes with a clone, so it must not be able to name a URL or a command.
    fn require_remote(&self) -> Result<()> {
        let check = || {
            let all = self.git.ask("remote", &[])?;
            if all.lines().any(|name| name == self.remote) && !self.remote.starts_with('-') {
                return Ok(());
            }
            Err(Failure::not_found(format!("this clone has no remote named {:?}", self.remote))
                .hint("See its remotes with `git remote -v`, and add one with `git remote add NAME URL`"))
        };
        self.has_remote.get_or_init(check).clone()
    }

    pub fn run_lease(&self) -> Duration {
        self.lasts[0].unsigned_abs()
    }
}

fn no_team() -> Failure {
    Failure::conflict("this project has no team").hint("Start one with `cub team enable`")
}
