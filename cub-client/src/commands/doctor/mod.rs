//! `cub doctor`: what is wrong, and the command that fixes each thing.

use cub_proto::Result;
use cub_proto::methods::DIAGNOSE;
use cub_proto::v1::{DiagnoseRequest, DiagnoseResponse, Diagnosis, Severity};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check the project's setup and data, and say how to fix what is wrong. Exits 1 on an error
    Doctor {
        /// Fix what needs no decision, then check again
        #[arg(long)]
        fix: bool,
        /// Also list the checks that passed
        #[arg(short, long)]
        verbose: bool,
        /// With --agent, list every issue
        #[arg(long)]
        all: bool,
    },
}

pub async fn run(
    Command::Doctor { fix, verbose, all }: Command,
    context: &Context,
) -> Result<Output> {
    let found = diagnose(context, DiagnoseRequest { fix, ..DiagnoseRequest::default() }).await?;
    Ok(describe("cub doctor", &found, Shown { passed: verbose, all, failing: Severity::Error }))
}

/// `cub hooks check`, for which a warning already means that events are being lost.
pub async fn check_hooks(context: &Context) -> Result<Output> {
    let found =
        diagnose(context, DiagnoseRequest { hooks_only: true, ..DiagnoseRequest::default() })
            .await?;
    Ok(describe(
        "cub hooks check",
        &found,
        Shown { passed: true, all: false, failing: Severity::Warning },
    ))
}

async fn diagnose(context: &Context, request: DiagnoseRequest) -> Result<DiagnoseResponse> {
    let request = DiagnoseRequest { caller: context.caller(), ..request };
    context.private().await?.call(DIAGNOSE, request).await
}

struct Shown {
    passed: bool,
    all: bool,
    /// From this severity up, the command exits 1.
    failing: Severity,
}

fn describe(command: &str, found: &DiagnoseResponse, shown: Shown) -> Output {
    let (passed, issues): (Vec<_>, Vec<_>) =
        found.checks.iter().partition(|check| check.severity() == Severity::Ok);
    let columns = [
        Column::plain("Severity"),
        Column::plain("Check"),
        Column::text("Status"),
        Column::id("Fix"),
    ];
    let rows = issues.iter().map(|issue| {
        [
            word(issue.severity()).to_owned(),
            issue.name.clone(),
            issue.message.clone(),
            issue.fix.clone(),
        ]
    });
    // A terminal would cut a table's messages short, and those are what the user came for.
    let lines = issues
        .iter()
        .map(|issue| (word(issue.severity()), format!("{}. Fix: `{}`", line(issue), issue.fix)));
    let report = Report::new(command, summary(&issues, passed.len(), found.fixed.len()))
        .whole(shown.all)
        .table("Issues", Table::new(columns).rows(rows))
        .agent_only()
        .facts("Issues", lines)
        .terminal_only()
        .list("Fixed", found.fixed.iter().map(line).collect(), 0)
        .list(
            "Passed",
            passed.iter().filter(|_| shown.passed).map(|check| line(check)).collect(),
            0,
        )
        .insight("Action needed", advice(&issues));

    let failed = issues.iter().any(|issue| issue.severity() >= shown.failing);
    let list = |checks: &[Diagnosis]| checks.iter().map(to_json).collect::<Value>();
    let json = json!({"ok": !failed, "checks": list(&found.checks), "fixed": list(&found.fixed)});
    Output::new(report, json).exit_code(failed.into())
}

fn summary(issues: &[&Diagnosis], passed: usize, fixed: usize) -> String {
    let fixed =
        if fixed == 0 { String::new() } else { format!("Fixed {}. ", count(fixed, "issue")) };
    if issues.is_empty() {
        return format!("{fixed}No issues found: {} passed.", count(passed, "check"));
    }
    let tally =
        [Severity::Error, Severity::Warning, Severity::Info].into_iter().filter_map(|severity| {
            match issues.iter().filter(|issue| issue.severity() == severity).count() {
                0 => None,
                found if severity == Severity::Info => Some(format!("{found} info")),
                found => Some(count(found, word(severity))),
            }
        });
    format!(
        "{fixed}{} found: {}.",
        count(issues.len(), "issue"),
        tally.collect::<Vec<_>>().join(", ")
    )
}

fn advice(issues: &[&Diagnosis]) -> String {
    let automatic = issues.iter().filter(|issue| issue.automatic).count();
    let first_by_hand =
        issues.iter().find(|issue| !issue.automatic && issue.severity() >= Severity::Warning);
    match (automatic, first_by_hand) {
        (0, None) if issues.is_empty() => String::new(),
        (0, None) => "None. Nothing is broken.".to_owned(),
        (0, Some(issue)) => format!("Start with `{}`.", issue.fix),
        (_, None) => format!("`cub doctor --fix` repairs {}.", count(automatic, "issue")),
        (_, Some(issue)) => format!(
            "`cub doctor --fix` repairs {}. Then go on with `{}`.",
            count(automatic, "issue"),
            issue.fix
        ),
    }
}

fn line(check: &Diagnosis) -> String {
    format!("{}: {}", check.name, check.message)
}

fn to_json(check: &Diagnosis) -> Value {
    json!({
        "name": check.name,
        "severity": word(check.severity()),
        "message": check.message,
        "fix": Some(&check.fix).filter(|fix| !fix.is_empty()),
        "automatic": check.automatic,
    })
}

fn word(severity: Severity) -> &'static str {
    match severity {
        Severity::Ok => "ok",
        Severity::Info | Severity::Unspecified => "info",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}
