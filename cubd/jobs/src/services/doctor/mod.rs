//! Finds what is wrong with a project's setup and data, and fixes what needs no decision.

pub mod daemon;
mod finding;
mod graph;
mod hooks;
mod prices;
mod programs;
mod repair;
mod setup;
mod store;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use cub_proto::v1::{Caller, DiagnoseRequest, DiagnoseResponse, Diagnosis, Severity};
use jiff::Timestamp;

use self::finding::Finding;
pub use self::graph::closable_epics;
use self::repair::Repair;
use crate::base::Project;
use crate::services::backlog;

/// Runs every check. Only a private daemon may, since it fires the hook. `daemon` is what
/// [`daemon::check`] found beforehand.
pub fn diagnose(
    project: &Project,
    request: &DiagnoseRequest,
    daemon: Finding,
    now: Timestamp,
) -> DiagnoseResponse {
    let caller = request.caller.clone().unwrap_or_default();
    let examine = || {
        let mut findings = hooks::settings(project);
        findings.extend(hooks::activity(project, now));
        if !request.hooks_only {
            findings.extend(programs::check());
            findings.push(daemon.clone());
            findings.extend(data(project, &caller, now));
            findings.extend(setup::check(project));
        }
        findings
    };
    let mut findings = examine();
    let mut fixed = Vec::new();
    let repairs: BTreeSet<_> =
        findings.iter().filter_map(|finding| finding.repair).filter(|_| request.fix).collect();
    if !repairs.is_empty() {
        let attempt =
            |repair: Repair| Some(repair.failed(repair.apply(project, &caller, now).err()?));
        let failures: Vec<_> = repairs.into_iter().filter_map(attempt).collect();
        fixed = std::mem::replace(&mut findings, examine());
        let remaining: BTreeSet<_> = findings.iter().map(|finding| &finding.message).collect();
        fixed.retain(|finding| finding.repair.is_some() && !remaining.contains(&finding.message));
        findings.extend(failures);
    }
    let [checks, fixed] = [findings, fixed].map(|findings| report(findings, project, &caller));
    DiagnoseResponse { checks, fixed }
}

/// The warnings and errors that take only a few small files to find. It starts no program.
pub fn passive(project: &Project, caller: &Caller, now: Timestamp) -> Vec<Diagnosis> {
    let mut findings = hooks::settings(project);
    findings.extend(setup::skills(project));
    findings.push(store::config(project, caller));
    if let Ok(backlog) = backlog::load(project, caller, now) {
        findings.extend(store::lines(project, &backlog));
    }
    findings.retain(|finding| finding.severity >= Severity::Warning);
    report(findings, project, caller)
}

fn data(project: &Project, caller: &Caller, now: Timestamp) -> Vec<Finding> {
    let mut findings = vec![store::config_for_runs(project, caller)];
    findings.extend(store::vain_settings(project, caller));
    findings.extend(store::unset_setup(project, caller));
    findings.extend(prices::check(project, caller, now));
    match backlog::load(project, caller, now) {
        Ok(backlog) => {
            findings.extend(store::check(project, &backlog));
            findings.extend(store::undeleted(project, &backlog));
            findings.extend(store::beads_drift(project, caller, now));
            findings.extend(graph::check(&backlog));
        }
        Err(failure) => findings.push(Finding::failed("store", failure)),
    }
    findings.extend(store::ledger(project));
    findings
}

/// Worst first, with commands that work in the caller's folder.
fn report(mut findings: Vec<Finding>, project: &Project, caller: &Caller) -> Vec<Diagnosis> {
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let at_root = caller.cwd.is_empty() || project.root() == Path::new(&caller.cwd);
    let placed = |finding: Finding| if at_root { finding } else { finding.run_in(project.root()) };
    findings.into_iter().map(placed).map(Diagnosis::from).collect()
}
