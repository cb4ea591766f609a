//! Starts and ends a team.

use cub_proto::v1::{Caller, DisableTeamResponse, TeamStatus};
use cub_proto::{Failure, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::visit::FETCHED;
use super::{Push, Team, Visit, no_team, status};
use crate::base::config::project_file;
use crate::base::files::{jsonc, read_text, write_if_changed};
use crate::base::{Project, given};
use crate::model::leases::{Lease, Write};

/// A first connection may be slow, and somebody is waiting for this one.
const LEAST_WAIT: std::time::Duration = std::time::Duration::from_secs(10);

pub fn enable(
    project: &Project,
    caller: &Caller,
    remote: &str,
    now: Timestamp,
) -> Result<TeamStatus> {
    let config = project.config(caller)?;
    let remote = match given(remote).or(config.get("team.remote")?) {
        Some(remote) => remote,
        None => usual_remote(project)?,
    };
    let mut team = Team::through(remote, project, caller, &config)?;
    team.wait = team.wait.max(LEAST_WAIT);
    test(&mut team.visit()?, now).map_err(|failure| failure.hint("Nothing was changed"))?;
    set_remote(project, Some(&team.remote))?;
    status::sync(project, caller, now)
}

/// `origin`, or the only one.
fn usual_remote(project: &Project) -> Result<String> {
    let all = project.repository().map(|_| project.git().ask("remote", &[])).transpose()?;
    match &Vec::from_iter(all.iter().flat_map(|all| all.lines()))[..] {
        [] => Err(Failure::not_found("a team needs a git remote, and this project has none")
            .hint("Add one with `git remote add origin URL`")),
        [only] => Ok((*only).to_owned()),
        all if all.contains(&"origin") => Ok("origin".to_owned()),
        all => Err(Failure::usage(format!("this clone has the remotes {}", all.join(", ")))
            .hint("Name the one that the team shares: `cub team enable REMOTE`")),
    }
}

/// Makes, reads back, replaces and removes a ref, as leases need.
fn test(visit: &mut Visit, now: Timestamp) -> Result<()> {
    let (remote, key) = (&visit.team.remote, format!("test{}", uuid::Uuid::new_v4().simple()));
    let unfit = |why: &str| {
        Failure::conflict(format!("{remote} cannot keep a team's leases: {why}"))
            .hint("It must let you push and fetch refs under refs/cub/. Any other remote that all of you share will do")
    };
    for lease in [Some(Lease::default()), Some(Lease { since: now, ..Lease::default() }), None] {
        let expected = visit.leases.seen.get(&key).map(|seen| seen.object.clone());
        let is_first = expected.is_none();
        if let Push::Refused(why) =
            visit.push(&[Write { key: key.clone(), expected, lease }], None)?
        {
            return Err(unfit(&why));
        }
        if is_first {
            visit.fetch()?;
            if !visit.leases.seen.contains_key(&key) {
                return Err(unfit("a ref that was pushed to it does not come back in a fetch"));
            }
        }
    }
    Ok(())
}

pub fn disable(project: &Project, caller: &Caller) -> Result<DisableTeamResponse> {
    let mut team = Team::of(project, caller)?.ok_or_else(no_team)?;
    team.wait = team.wait.max(LEAST_WAIT);
    let mut visit = team.visit().map_err(by_hand)?;
    visit.fetch().map_err(by_hand)?;
    let removed = visit.leases.seen.len() as u32;
    let removals = |leases: &mut crate::model::leases::Leases| {
        let all = leases.seen.iter().take(super::visit::WRITES_TO_A_PUSH);
        let removal = |(key, object): (&String, &String)| Write {
            key: key.clone(),
            expected: Some(object.clone()),
            lease: None,
        };
        all.map(|(key, seen)| removal((key, &seen.object))).collect()
    };
    while visit.write_until_done(removals).map_err(by_hand)? {}
    visit.leases = Default::default();
    visit.save()?;
    team.git.remove_refs(&team.refs)?;
    team.git.remove_refs(FETCHED)?;
    set_remote(project, None)?;
    let warnings = Vec::from_iter(Team::of(project, caller)?.map(|_| {
        "team.remote is also set outside the project. `cub config` shows where".to_owned()
    }));
    Ok(DisableTeamResponse { remote: team.remote.clone(), removed, warnings })
}

fn by_hand(failure: Failure) -> Failure {
    failure.hint("To leave its refs where they are, take team.remote out of .cub/config.json")
}

fn set_remote(project: &Project, remote: Option<&str>) -> Result<()> {
    let _lock = project.lock()?;
    let (path, mut values) = project_file(project.store())?;
    let mut team = values.get("team").and_then(Value::as_object).cloned().unwrap_or_default();
    match remote {
        Some(remote) => team.insert("remote".to_owned(), json!(remote)),
        None => team.shift_remove("remote"),
    };
    if team.is_empty() {
        values.shift_remove("team");
    } else {
        values.insert("team".to_owned(), team.into());
    }
    let text = jsonc::rewrite(&read_text(&path)?.unwrap_or_default(), &values)
        .map_err(|error| Failure::invalid(format!("cannot read {}: {error}", path.display())))?;
    write_if_changed(&path, text.as_bytes()).map(drop)
}
