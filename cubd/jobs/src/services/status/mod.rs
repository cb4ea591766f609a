//! `cub status`: the tasks, and on request what the ledger and git say.

mod projects;

use cub_proto::Result;
use cub_proto::v1::{
    Caller, GetStatusRequest, GetStatusResponse, GitSummary, LedgerOrder, ListLedgerRequest,
    ListRunsRequest, RunSpend, RunState, RunStatus, SpendOnTask, SpendSummary,
};
use jiff::Timestamp;

pub use self::projects::list_projects;
use crate::base::Project;
use crate::services::backlog::Backlog;
use crate::services::ledger::Ledger;
use crate::services::{backlog, exchange, inbox, run};
use crate::store::ledger::summary::{Summary, Totals};
use crate::store::ledger::uncommitted;

pub fn status(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    request: &GetStatusRequest,
) -> Result<GetStatusResponse> {
    let gather = |backlog: &Backlog, history: Option<(&Ledger, &Summary)>| {
        let mut status = backlog::read::status(backlog, request.limit);
        status.project = project.name();
        status.branch = project.repository().and_then(|it| it.branch()).unwrap_or_default();
        status.is_private = project.store().is_private();
        status.overdue = backlog.overdue();
        let drift = exchange::drift::find(project, caller, now);
        status.beads_drift = drift.map(|drift| drift.summary).unwrap_or_default();
        let waiting = history.map_or(&[][..], |(_, summary)| &summary.waiting);
        status.inbox = Some(inbox::counts(&inbox::items(project, backlog, waiting)));
        if let Some((ledger, summary)) = history {
            status.warnings.extend_from_slice(ledger.warnings());
            status.ledger = Some(spend(ledger, summary.totals, backlog, request.with_task_costs)?);
            status.git = git_summary(project, &mut status.warnings);
            let runs = run::list(project, &ListRunsRequest { past: 1, ..Default::default() });
            if let Some(run) = runs.unwrap_or_default().into_iter().next() {
                status.latest_run = Some(spend_of(&run));
                if matches!(run.state(), RunState::Running | RunState::Stopping) {
                    status.live_run_id = run.id;
                }
            }
        }
        Ok(status)
    };
    if !request.with_history {
        return backlog::ask(project, caller, now, |backlog| gather(backlog, None));
    }
    let ledger = Ledger::current(project);
    ledger.with_summary(|summary| {
        let history = Some((&ledger, summary?));
        backlog::ask(project, caller, now, |backlog| gather(backlog, history))
    })
}

fn spend(
    ledger: &Ledger,
    totals: Totals,
    backlog: &Backlog,
    with_tasks: bool,
) -> Result<SpendSummary> {
    let Totals { entries, cost_usd, tokens, unpriced_tokens, has_unknown: unknown, .. } = totals;
    let mut spend =
        SpendSummary { entries, cost_usd, tokens, unpriced_tokens, unknown, tasks: Vec::new() };
    if with_tasks {
        let request =
            ListLedgerRequest { order: LedgerOrder::Costliest.into(), ..Default::default() };
        spend.tasks.extend(ledger.list(&request)?.rows.into_iter().map(|row| SpendOnTask {
            status: backlog.get(&row.id).map(|task| task.status).unwrap_or_default().into(),
            id: row.id,
            title: row.title,
            cost_usd: row.cost_usd,
            tokens: row.tokens,
            unpriced_tokens: row.unpriced_tokens,
            unknown: row.unknown,
        }));
    }
    Ok(spend)
}

fn spend_of(run: &RunStatus) -> SpendSummary {
    let RunSpend { cost_usd, tokens, .. } = run.spend.unwrap_or_default();
    let tried = run.closed.len() + run.failed.len() + run.held.len() + run.current.len();
    SpendSummary { entries: tried as u32, cost_usd, tokens, ..Default::default() }
}

fn git_summary(project: &Project, warnings: &mut Vec<String>) -> Option<GitSummary> {
    let repository = project.repository()?;
    let since = |base| project.git().commits_ahead(base, "HEAD").transpose();
    let asked = uncommitted(project, &repository, "").and_then(|changes| {
        let since_main = ["main", "master", "origin/HEAD"].into_iter().find_map(since);
        Ok((!changes.is_empty(), since_main.unwrap_or(Ok(0))?))
    });
    let (dirty, commits_since_main) = asked.map_err(|why| warnings.push(why.message)).ok().unzip();
    Some(GitSummary { branch: repository.branch().unwrap_or_default(), dirty, commits_since_main })
}
