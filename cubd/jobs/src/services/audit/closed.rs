//! Finds closed tasks that left no commit, or whose verification failed.

use std::collections::{HashMap, HashSet};

use cub_proto::v1::{AuditFindingKind, AuditReport, ListLedgerRequest, TaskType};
use cub_proto::words::clip;
use cub_proto::{Failure, Result};

use super::{finding, todos};
use crate::base::Project;
use crate::services::backlog::Backlog;
use crate::services::ledger;

/// A run's records and the work that it left on a branch name a task, and are not its work.
const RUNS_OWN_COMMITS: &str = "--grep=^(Cub-Run: |Unfinished work on )";

/// A commit that the ledger recorded counts without asking git, since a squash may have removed it.
pub fn check(project: &Project, backlog: &Backlog, report: &mut AuditReport) -> Result<()> {
    let mut closed: Vec<_> = (backlog.all())
        .filter(|task| task.is_closed() && !matches!(task.kind, TaskType::Epic | TaskType::Gate))
        .collect();
    if closed.is_empty() {
        return Ok(());
    }
    closed.sort_by_key(|task| std::cmp::Reverse(task.closed_at));
    report.closed_tasks = closed.len() as u32;
    let ledger = ledger::Ledger::current(project).list(&ListLedgerRequest::default())?;
    report.warnings.extend(ledger.warnings);
    let rows: HashMap<_, _> = ledger.rows.iter().map(|row| (row.id.as_str(), row)).collect();
    let messages = commit_messages(project).map_err(|why| {
        report.skipped.push(format!("Closed tasks were not matched with commits: {why}."))
    });
    let ids_in = |text| todos::words(text).filter(|word| backlog.get(word).is_some()).collect();
    let named: Option<HashSet<_>> = messages.as_deref().ok().map(ids_in);

    for task in closed {
        let row = rows.get(task.id.as_str());
        let mut add = |kind| {
            report.findings.push(finding(kind, &task.id, 0, clip(&task.title, 120).into_owned()))
        };
        if row.is_some_and(|row| ["fail", "error"].contains(&row.verification.as_str())) {
            add(AuditFindingKind::FailedVerification);
        }
        if row.is_none_or(|row| row.commit.is_empty())
            && named.as_ref().is_some_and(|named| !named.contains(task.id.as_str()))
        {
            add(AuditFindingKind::ClosedWithoutCommit);
        }
    }
    Ok(())
}

/// The messages of all commits, or why they would prove nothing.
fn commit_messages(project: &Project) -> Result<String> {
    let (git, none) = (project.git(), |why| Err(Failure::conflict(why)));
    if project.repository().is_none() {
        return none("there are no commits, since git finds no repository");
    } else if git.ask("rev-parse --is-shallow-repository", &[])? == "true" {
        return none("the clone is shallow");
    }
    // On a branch with no commit yet, HEAD names nothing.
    let log = "log --format=%B -E --invert-grep --ignore-missing HEAD --branches --remotes";
    let messages = git.ask(log, &[RUNS_OWN_COMMITS, "--"])?;
    if messages.is_empty() { none("there are no commits") } else { Ok(messages) }
}
