//! `cub reconcile`.

use cub_proto::Result;
use cub_proto::methods::RECONCILE;
use cub_proto::v1::{ReconcileOutcome, ReconcileRequest, Reconciled};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Say what would change, and change no entry
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Read each transcript again from its start
    #[arg(short, long)]
    force: bool,
    /// Only the session with this id, or this beginning
    #[arg(short, long, value_name = "ID")]
    session: Option<String>,
    /// Also list what was skipped
    #[arg(long)]
    all: bool,
}

pub async fn run(Args { dry_run, force, session, all }: Args, context: &Context) -> Result<Output> {
    let request = ReconcileRequest {
        caller: context.caller(),
        session_id: session.unwrap_or_default(),
        dry_run,
        force,
    };
    let done = context.call(RECONCILE, request).await?;
    let number = |outcome| done.results.iter().filter(|result| result.outcome() == outcome).count();
    let [created, updated, skipped, errors] = [
        ReconcileOutcome::Created,
        ReconcileOutcome::Updated,
        ReconcileOutcome::Skipped,
        ReconcileOutcome::Failed,
    ]
    .map(number);
    let status = |result: &Reconciled| match (result.outcome(), dry_run) {
        (ReconcileOutcome::Created, false) => "created",
        (ReconcileOutcome::Created, true) => "would_create",
        (ReconcileOutcome::Updated, false) => "updated",
        (ReconcileOutcome::Updated, true) => "would_update",
        (ReconcileOutcome::Failed, _) => "error",
        (ReconcileOutcome::Skipped | ReconcileOutcome::Unspecified, _) => "skipped",
    };

    let would = if dry_run { "would be " } else { "" };
    let outcome = match (created + updated, errors) {
        (0, 0) => "the ledger is up to date".to_owned(),
        (_, 0) => format!("{} {would}created, {updated} {would}updated", count(created, "entry")),
        _ => format!(
            "{} {would}created, {updated} {would}updated, {errors} failed",
            count(created, "entry")
        ),
    };
    let listed =
        done.results.iter().filter(|result| all || result.outcome() != ReconcileOutcome::Skipped);
    let rows = listed.map(|result| {
        [
            result.session_id.clone(),
            result.task_id.clone(),
            status(result).to_owned(),
            result.reason.clone(),
        ]
    });
    let columns = [
        Column::id("Session"),
        Column::id("Task"),
        Column::plain("Result"),
        Column::text("Detail"),
    ];
    let archived = format!(
        "forensics of {} that ended over 30 days ago {would}moved to .cub/ledger/forensics/archive",
        count(done.archived.len(), "session")
    );
    let report =
        Report::new("cub reconcile", format!("{}: {outcome}.", count(done.sessions, "session")))
            .table("Entries", Table::new(columns).rows(rows))
            .insight("Archived", if done.archived.is_empty() { "" } else { &archived })
            .insight(
                "Next",
                if created + updated > 0 && !dry_run {
                    "commit .cub/ledger to share the figures"
                } else {
                    ""
                },
            );

    let result = |result: &Reconciled| {
        let task = Some(&result.task_id).filter(|id| !id.is_empty());
        json!({ "session_id": result.session_id, "task_id": task, "status": status(result), "reason": result.reason })
    };
    let json = json!({
        "processed": done.sessions,
        "skipped": skipped,
        "created": created,
        "updated": updated,
        "errors": errors,
        "archived": done.archived,
        "sessions": done.results.iter().map(result).collect::<Value>(),
    });
    Ok(Output::new(report.whole(all), json).exit_code((errors > 0).into()))
}
