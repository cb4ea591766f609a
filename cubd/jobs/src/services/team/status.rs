//! Who holds what.

use cub_proto::Result;
use cub_proto::time::to_wire;
use cub_proto::v1::{Caller, HoldState, TeamHold, TeamStatus};
use jiff::Timestamp;

use super::{Team, no_team};
use crate::base::{Order, Project, clock, machine};
use crate::model::claims::Reopenings;
use crate::model::leases::{Lease, is_second};
use crate::services::backlog;
use crate::store::leases;

/// From what was last heard, with no network.
pub fn status(project: &Project, caller: &Caller, now: Timestamp) -> Result<TeamStatus> {
    let mut status = TeamStatus { machine: machine::name(), ..TeamStatus::default() };
    let Some(team) = Team::of(project, caller)? else { return Ok(status) };
    let (leases, backlog) = (leases::read(project)?, backlog::load(project, caller, now)?);
    let hold = |lease: &Lease, state: HoldState, here: bool| TeamHold {
        task_id: lease.task.clone(),
        title: backlog.get(&lease.task).map(|task| task.title.clone()).unwrap_or_default(),
        state: state.into(),
        holder: lease.who(),
        person: lease.person.clone(),
        machine: lease.machine.clone(),
        branch: lease.branch.clone(),
        since: Some(to_wire(lease.since)),
        renewed_at: Some(lease.renewed_at).filter(|at| !at.is_zero()).map(to_wire),
        here,
    };
    for (key, seen) in leases.seen.iter().filter(|(_, seen)| !seen.lease.task.is_empty()) {
        let (lease, task) = (&seen.lease, backlog.get(&seen.lease.task));
        let reopenings = task.map(|task| Reopenings::of(&task)).unwrap_or_default();
        let is_live = leases.is_live(seen, reopenings, now);
        let state = match (lease.done, is_live) {
            _ if reopenings.end(lease.reopenings, lease.since) => continue,
            (true, false) => continue,
            (true, _) | (_, false) if task.is_some_and(|task| task.is_closed()) => continue,
            (true, true) => HoldState::Done,
            (false, false) => HoldState::Expired,
            (false, true) if is_second(key) => HoldState::Clash,
            (false, true) => HoldState::Held,
        };
        status.holds.push(hold(lease, state, leases.is_own(lease)));
    }
    let local = team.local(&leases)?;
    let is_news = |lease: &Lease| {
        !leases
            .of_task(&lease.task)
            .any(|(_, it)| leases.is_own(&it.lease) && it.lease.done == lease.done)
    };
    let planned = (*leases).clone().plan(&local, now).into_iter().filter_map(|write| write.lease);
    for lease in planned.filter(is_news) {
        status.holds.retain(|hold| !hold.here || hold.task_id != lease.task);
        status
            .holds
            .push(TeamHold { renewed_at: None, ..hold(&lease, HoldState::Unpublished, true) });
    }
    status
        .holds
        .order_by_key(|hold| (hold.state() == HoldState::Done, hold.task_id.clone(), hold.state));
    Ok(TeamStatus {
        remote: team.remote.clone(),
        heard_at: leases.heard_at.map(to_wire),
        warnings: backlog.warnings.clone(),
        ..status
    })
}

/// Fetches the leases, and publishes and renews this clone's.
pub fn sync(project: &Project, caller: &Caller, now: Timestamp) -> Result<TeamStatus> {
    let team = Team::of(project, caller)?.ok_or_else(no_team)?;
    let mut visit = team.visit()?;
    visit.fetch()?;
    visit.publish()?;
    if team.needs_keeper(&visit.leases)? {
        team.start_keeper();
    }
    status(project, caller, now.max(clock::now()))
}
