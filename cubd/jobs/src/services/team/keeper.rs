//! A background process that renews the leases of people and sessions, and publishes what was done
//! offline. Their commands end at once, and neither a hook nor the shared daemon may use the network.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use cub_proto::v1::Caller;
use cub_proto::{Result, disk};
use jiff::Timestamp;

use super::Team;
use crate::base::Project;
use crate::store::journal;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// It is also how soon a holder hears of a clash.
const LONGEST_REST: Duration = Duration::from_secs(5 * 60);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(60);

/// It names the clone's one keeper. The latest wins, since it has the latest credentials.
fn note(project: &Project) -> PathBuf {
    journal::folder(project).join("team-keeper")
}

impl Team<'_> {
    /// Where it cannot start, the next command that reaches the remote does its work.
    pub fn start_keeper(&self) {
        let name = uuid::Uuid::new_v4().to_string();
        let start = || -> Result<()> {
            disk::replace(&note(self.project), name.as_bytes())?;
            let mut command = Command::new(std::env::current_exe()?);
            command.arg("--store").arg(self.project.store().path()).args(["--keep-leases", &name]);
            let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = quiet.spawn()?;
            std::thread::Builder::new().spawn(move || child.wait())?;
            Ok(())
        };
        if let Err(failure) = start() {
            tracing::warn!(%failure, "no keeper of leases was started");
        }
    }

    /// Whether a person or a session still holds a task.
    pub(super) fn needs_keeper(&self, leases: &crate::model::leases::Leases) -> Result<bool> {
        Ok(self.local(leases)?.wishes.values().any(|wish| !wish.done))
    }
}

/// Returns once nothing is held or left to publish, or another keeper has taken over.
pub fn keep_leases(project: &Project, name: &str) -> Result<()> {
    let caller = Caller::from_environment();
    let is_keeper = || {
        project.store().path().is_dir()
            && std::fs::read(note(project)).is_ok_and(|noted| noted == name.as_bytes())
    };
    let mut has_failed = true;
    while let Some(team) = Team::of(project, &caller)? {
        let [_, session, person] = team.lasts;
        let longest = if has_failed { REST_AFTER_FAILURE } else { LONGEST_REST };
        let rest = (session.min(person) / 6).unsigned_abs().min(longest);
        // By the wall clock, which goes on while a laptop sleeps.
        let start = Timestamp::now();
        while Timestamp::now().duration_since(start).unsigned_abs() < rest {
            std::thread::sleep(LOOK_EVERY.min(rest));
            if !is_keeper() {
                return Ok(());
            }
        }
        let Some(team) = Team::of(project, &caller)? else { break };
        let kept = team.visit().and_then(|mut visit| {
            visit.fetch()?;
            visit.publish()?;
            team.needs_keeper(&visit.leases)
        });
        if kept == Ok(false) {
            break;
        }
        has_failed = kept.is_err();
    }
    Ok(())
}
