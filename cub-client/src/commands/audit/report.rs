//! Describes an audit.

use cub_proto::v1::{AuditFinding, AuditFindingKind, AuditReport};
use serde_json::{Value, json};

use crate::output::Output;
use crate::report::text::count;
use crate::report::{CUT_ROWS, Column, Report, Table, WHOLE_ROWS};

/// The end of a failing check's output matters most, so a model gets only that.
const AGENT_LAST_LINES: usize = 8;
const AGENT_FAILING_CHECKS: usize = 2;
/// A person gets this many findings of each kind.
const TERMINAL_ROWS: usize = 20;

/// A kind's name in JSON and tables, and what to do about it.
fn words(kind: AuditFindingKind) -> (&'static str, &'static str) {
    match kind {
        AuditFindingKind::FailedCheck => ("failed_check", "Fix the failing checks first."),
        AuditFindingKind::FailedVerification => (
            "failed_verification",
            "Reopen the tasks that failed verification, with `cub task reopen`.",
        ),
        AuditFindingKind::BrokenLink => {
            ("broken_link", "Point the broken links at files that exist.")
        }
        AuditFindingKind::TodoOfClosedTask => {
            ("todo_of_closed_task", "Remove the markers of closed tasks, or reopen the tasks.")
        }
        AuditFindingKind::TodoWithoutTask => (
            "todo_without_task",
            "Give each marker a task with `cub task create`, and put the id in the marker.",
        ),
        AuditFindingKind::ClosedWithoutCommit => (
            "closed_without_commit",
            "Name a task's id in the message of the commit that does its work.",
        ),
        AuditFindingKind::Unspecified => ("other", ""),
    }
}

pub fn describe(audit: AuditReport, all: bool) -> Output {
    let passed = audit.checks.iter().filter(|check| check.passed).count();
    let looked_at = [
        (audit.checks.len(), format!("{passed} of {} passed", count(audit.checks.len(), "check"))),
        (audit.files_read as usize, format!("{} read", count(audit.files_read, "file"))),
        (
            audit.closed_tasks as usize,
            format!("{} examined", count(audit.closed_tasks, "closed task")),
        ),
    ];
    let looked_at = looked_at.into_iter().filter(|(number, _)| *number > 0).map(|(_, words)| words);
    let summary: Vec<_> =
        [count(audit.findings.len(), "finding")].into_iter().chain(looked_at).collect();
    let kinds: Vec<_> = audit.findings.chunk_by(|a, b| a.kind == b.kind).collect();

    // A cut list still shows every kind.
    let cut = !all && audit.findings.len() > WHOLE_ROWS;
    let mut report = Report::new("cub audit", summary.join("; ") + ".")
        .whole(all)
        .table(
            "Findings",
            table(&kinds, if cut { fair_share(&kinds, CUT_ROWS) } else { usize::MAX }),
        )
        .agent_only()
        .table("Findings", table(&kinds, if all { usize::MAX } else { TERMINAL_ROWS }))
        .terminal_only();
    for (index, check) in audit.checks.iter().filter(|check| !check.passed).enumerate() {
        let heading = format!("Last lines of {}", check.name);
        report = report.text(&heading, check.last_lines.join("\n")).terminal_only();
        if all || index < AGENT_FAILING_CHECKS {
            let skipped =
                if all { 0 } else { check.last_lines.len().saturating_sub(AGENT_LAST_LINES) };
            report = report.drawing(&heading, check.last_lines[skipped..].to_vec()).agent_only();
        }
    }
    let counts: Vec<_> =
        kinds.iter().map(|kind| format!("{} {}", kind.len(), words(kind[0].kind()).0)).collect();
    let report = report
        .insight("By kind", counts.join(", "))
        .insight("Skipped", audit.skipped.join(" "))
        .insight(
            "Recommendation",
            audit.findings.first().map_or("", |finding| words(finding.kind()).1),
        );
    Output::new(report, to_json(&audit)).warnings(audit.warnings)
}

/// The most findings of each kind that fit in `rows` together.
fn fair_share(kinds: &[&[AuditFinding]], rows: usize) -> usize {
    let fits =
        |share: &usize| kinds.iter().map(|kind| kind.len().min(*share)).sum::<usize>() <= rows;
    (1..=rows).rev().find(fits).unwrap_or(1)
}

fn table(kinds: &[&[AuditFinding]], most_of_a_kind: usize) -> Table {
    let rows = kinds.iter().flat_map(|kind| kind.iter().take(most_of_a_kind)).map(|finding| {
        let place = if finding.line > 0 {
            format!("{}:{}", finding.place, finding.line)
        } else {
            finding.place.clone()
        };
        [words(finding.kind()).0.to_owned(), place, finding.message.clone()]
    });
    Table::new([Column::plain("Kind"), Column::id("Where"), Column::text("What")])
        .rows(rows)
        .total(kinds.iter().map(|kind| kind.len()).sum())
}

fn to_json(audit: &AuditReport) -> Value {
    let checks = audit.checks.iter().map(|check| {
        json!({
            "name": check.name, "command": check.command, "passed": check.passed, "outcome": check.outcome,
            "seconds": check.seconds, "last_lines": check.last_lines,
        })
    });
    let findings = audit.findings.iter().map(|finding| {
        json!({
            "kind": words(finding.kind()).0, "place": finding.place,
            "line": (finding.line > 0).then_some(finding.line), "message": finding.message,
        })
    });
    json!({
        "passed": audit.findings.is_empty(),
        "checks": checks.collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "files_read": audit.files_read,
        "closed_tasks": audit.closed_tasks,
        "skipped": audit.skipped,
    })
}
