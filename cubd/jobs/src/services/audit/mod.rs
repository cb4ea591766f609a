//! Looks for loose ends in a project of any language.

mod closed;
mod files;
#[cfg(test)]
mod garbage;
mod links;
mod todos;

use std::path::Path;
use std::time::Duration;

use cub_proto::Result;
use cub_proto::v1::audit_event::Event;
use cub_proto::v1::{
    AuditCheck, AuditFinding, AuditFindingKind, AuditPart, AuditReport, RunAuditRequest,
};
use jiff::Timestamp;

use crate::base::Project;
use crate::base::process::Exit;
use crate::services::backlog::{self, Backlog};
use crate::services::checks::{self, Check};

const LAST_LINES: usize = 20;

/// Whoever waits for the audit.
pub struct Listener<'a> {
    pub tell: &'a dyn Fn(Event),
    pub has_left: &'a dyn Fn() -> bool,
}

pub fn run(
    project: &Project,
    request: &RunAuditRequest,
    listener: &Listener,
    now: Timestamp,
) -> Result<AuditReport> {
    let caller = request.caller.clone().unwrap_or_default();
    let wanted = |part: AuditPart| request.parts.is_empty() || request.parts.contains(&part.into());
    let backlog = backlog::load(project, &caller, now)?;
    let mut report = AuditReport { warnings: backlog.warnings.clone(), ..AuditReport::default() };
    // Before the checks, whose output is not the project's own writing.
    if wanted(AuditPart::Links) || wanted(AuditPart::Todos) {
        read_files(project, &backlog, &wanted, listener, &mut report);
    }
    if wanted(AuditPart::Tasks) {
        closed::check(project, &backlog, &mut report)?;
    }
    if wanted(AuditPart::Checks) {
        let checks = checks::configured(&project.config(&caller)?)?;
        if checks.is_empty() {
            let why = "No checks are configured: add `checks` to .cub/config.json.";
            report.skipped.push(why.to_owned());
        }
        for mut check in checks.into_iter().take_while(|_| !(listener.has_left)()) {
            if request.timeout_seconds > 0 {
                check.time_limit = Duration::from_secs(request.timeout_seconds.into());
            }
            let result = run_check(&check, project.root(), listener)?;
            if !result.passed {
                let message = format!("{}: {}", result.outcome, check.command);
                report.findings.push(finding(
                    AuditFindingKind::FailedCheck,
                    &check.name,
                    0,
                    message,
                ));
            }
            report.checks.push(result);
        }
    }
    report.findings.sort_by_key(|finding| finding.kind);
    Ok(report)
}

fn finding(kind: AuditFindingKind, place: &str, line: u32, message: String) -> AuditFinding {
    AuditFinding { kind: kind.into(), place: place.to_owned(), line, message }
}

fn read_files(
    project: &Project,
    backlog: &Backlog,
    wanted: &dyn Fn(AuditPart) -> bool,
    listener: &Listener,
    report: &mut AuditReport,
) {
    let mut links = links::Checker::new(project.root());
    let paths = files::list(project, &mut report.warnings);
    for path in paths.into_iter().take_while(|_| !(listener.has_left)()) {
        let file = project.root().join(&path);
        let markdown = files::is_markdown(&file);
        // A symlink's target is read under its own name, or is not the project's.
        let to_read = (markdown || wanted(AuditPart::Todos)) && !file.is_symlink();
        let Some(text) = to_read.then(|| files::read_text(&file)).flatten() else { continue };
        report.files_read += 1;
        if markdown && wanted(AuditPart::Links) {
            report.findings.extend(links.check(&path, &text));
        }
        if wanted(AuditPart::Todos) {
            let is_closed = |id: &str| backlog.get(id).map(|task| task.is_closed());
            report.findings.extend(todos::check(&path, &text, markdown, is_closed));
        }
    }
}

fn run_check(check: &Check, root: &Path, listener: &Listener) -> Result<AuditCheck> {
    let (name, command) = (check.name.clone(), check.command.clone());
    let started = AuditCheck { name, command, ..AuditCheck::default() };
    (listener.tell)(Event::CheckStarted(started.clone()));
    let finished = check.run(root, &Vec::new(), listener.has_left)?;
    let passed = finished.succeeded();
    let lines: Vec<_> =
        finished.last_lines.trim_end().lines().filter(|_| !passed).map(str::to_owned).collect();
    let result = AuditCheck {
        passed,
        outcome: match finished.exit {
            _ if passed => "passed".to_owned(),
            Exit::TimedOut => format!("timed out after {}s", check.time_limit.as_secs_f32()),
            exit => exit.to_string(),
        },
        seconds: finished.duration.as_millis() as f64 / 1000.0,
        last_lines: lines[lines.len().saturating_sub(LAST_LINES)..].to_vec(),
        ..started
    };
    (listener.tell)(Event::CheckFinished(result.clone()));
    Ok(result)
}
