//! Checks the files under `.cub/`: the configuration, the tasks and the ledger.

use std::collections::BTreeSet;

use cub_proto::Failure;
use cub_proto::endpoint::install_command;
use cub_proto::v1::Severity::{Error, Warning};
use cub_proto::v1::{Caller, StartRunRequest};
use jiff::Timestamp;

use super::finding::{Finding, command, edit, or_ok, task_command};
use super::repair::Repair;
use crate::base::config::{Config, FORMAT_VERSION, OLDER_FILE, user_file};
use crate::base::git::sparse;
use crate::base::{Project, files};
use crate::model::cost::Prices;
use crate::services::backlog::Backlog;
use crate::services::{checks, exchange, merge, run};
use crate::store::ledger::index;
use crate::store::tasks::{FILE_NAME, ProblemKind};

const CONFIG: &str = "config";
const STORE: &str = "store";
const LEDGER: &str = "ledger";

pub fn config(project: &Project, caller: &Caller) -> Finding {
    let version = |config: Config| Prices::of(&config).and(config.get::<u32>("format_version"));
    match project.config(caller).and_then(version) {
        Ok(version) if version > FORMAT_VERSION => {
            let message = format!(
                "the project is in format {version}, which this cub cannot write. Install a newer one"
            );
            Finding::new(Error, CONFIG, message, install_command())
        }
        Ok(_) => Finding::ok(CONFIG, "the configuration can be read"),
        Err(failure) => unreadable(project, caller, failure),
    }
}

/// As [`config`], and all that `cub run` would refuse to start with.
pub fn config_for_runs(project: &Project, caller: &Caller) -> Finding {
    let finding = config(project, caller);
    let request = StartRunRequest { caller: Some(caller.clone()), ..StartRunRequest::default() };
    match run::Settings::read(project, &request, |_not_installed| Ok(())) {
        Err(failure) if finding.severity < Warning => {
            unreadable(project, caller, failure).only_warning()
        }
        _ => finding,
    }
}

/// Settings that a run would start with, and not act on as their writer meant.
pub fn vain_settings(project: &Project, caller: &Caller) -> Vec<Finding> {
    let Ok(config) = project.config(caller) else { return Vec::new() };
    let setup = config.get::<Option<String>>("setup").ok().flatten().unwrap_or_default();
    let cannot_set_up = checks::missing_program(&setup, project.root()).map(|program| {
        let origin = config.origin_of(&["setup"]);
        format!("the setup in {origin} runs {program}, which is not on the PATH, so no run can start. Install it, or change the setup")
    });
    let missing = checks::configured(&config).unwrap_or_default().into_iter().filter_map(|check| {
        let program = checks::missing_program(&check.command, project.root())
            .filter(|program| !may_install(&setup, program))?;
        let origin = config.origin_of(&["checks", &check.name]);
        Some(format!("the check {} in {origin} runs {program}, which is not on the PATH, so every task of a run would fail. Install it, or change the check", check.name))
    });
    let messages = config.all_unknown_keys().into_iter().chain(cannot_set_up).chain(missing);
    messages
        .map(|message| unreadable(project, caller, Failure::invalid(message)).only_warning())
        .collect()
}

/// A setup adds programs to the PATH of a run's checks only through `.venv`.
fn may_install(setup: &str, program: &str) -> bool {
    let runs = |name: &str| setup.split_whitespace().any(|word| word == name);
    (setup.contains("venv") || runs("uv") || runs("poetry")) && !["uv", "poetry"].contains(&program)
}

pub fn unset_setup(project: &Project, caller: &Caller) -> Option<Finding> {
    if project.config(caller).ok()?.get::<Option<String>>("setup").ok()?.is_some() {
        return None;
    }
    let command = checks::propose_setup(project.root())?.command;
    let message = format!(
        "no setup installs the dependencies in a run's worktrees. `{command}` is proposed, and \"\" means none"
    );
    Some(Finding::repairable(Warning, CONFIG, message, Repair::Setup))
}

/// The command leads to the variable or the file that the failure names.
pub(super) fn unreadable(project: &Project, caller: &Caller, failure: Failure) -> Finding {
    let names = |origin: &str| failure.message.contains(origin);
    let variable = caller.environment.keys().find(|name| names(&format!(" in {name} ")));
    let users = user_file(caller).map(|path| path.display().to_string());
    let fix = match (variable, users.filter(|path| names(path))) {
        (Some(variable), _) => command(["unset", variable]),
        (_, Some(users)) => edit(&users, None),
        _ if names(OLDER_FILE) => edit(OLDER_FILE, None),
        _ => edit(&project.relative(&project.path("config.json")), None),
    };
    Finding::failed(CONFIG, failure).fixed_by(fix)
}

pub fn check(project: &Project, backlog: &Backlog) -> Vec<Finding> {
    let mut findings = lines(project, backlog);
    let task_file = project.relative(&project.path(FILE_NAME));
    for (path, problem) in merge::repair::find(project).into_iter().filter(|it| it.0 != task_file) {
        // The entry of a renumbered task is only misfiled: everything can still be read.
        let is_stray = path.contains("ledger/by-task/") && !has_markers(project, &path);
        let (severity, message) =
            (if is_stray { Warning } else { Error }, format!("{path} has {problem}"));
        findings.push(Finding::repairable(severity, STORE, message, Repair::Conflicts));
    }
    findings.extend(unstaged_resolution(project));
    let left_out = sparse::require_checked_out(project.store().path()).err();
    findings.extend(left_out.map(|failure| Finding::failed(STORE, failure)));
    let tasks = backlog.tasks().len();
    or_ok(findings, STORE, format!("every line of {task_file} is a task ({tasks})"))
}

/// Git holds up the merge until it is told that the conflicts are resolved.
fn unstaged_resolution(project: &Project) -> Option<Finding> {
    let store = project.relative(project.store().path());
    project.repository().filter(|_| !project.store().is_private())?;
    let listed = match project.git().ask("ls-files --unmerged -z --", &[&store]) {
        Ok(listed) => listed,
        Err(failure) => return Some(Finding::failed(STORE, failure).only_warning()),
    };
    let paths: BTreeSet<_> =
        listed.split('\0').filter_map(|line| Some(line.split_once('\t')?.1)).collect();
    (!paths.is_empty() && !paths.iter().any(|path| has_markers(project, path))).then(|| {
        let message =
            format!("{store} has no conflict markers, but git still counts it as unmerged");
        Finding::new(Warning, STORE, message, command(["git", "add", &store]))
    })
}

fn has_markers(project: &Project, path: &str) -> bool {
    let text = files::read_text(&project.root().join(path)).ok().flatten().unwrap_or_default();
    merge::markers::first(&text).is_some()
}

/// The lines of the task file that could not be taken at their word.
pub fn lines(project: &Project, backlog: &Backlog) -> Vec<Finding> {
    let (file, problems) = (project.relative(&project.path(FILE_NAME)), &backlog.file().problems);
    if let Some(marker) = problems.iter().find(|it| it.kind == ProblemKind::ConflictMarker) {
        let message =
            format!("{file} has a merge conflict at line {}, which stops all writes", marker.line);
        return vec![Finding::repairable(Error, STORE, message, Repair::Conflicts)];
    }
    let findings = problems.iter().filter_map(|problem| {
        let place = format!("{file} line {}", problem.line);
        let unknown = |id: &str, field: &str, value| {
            let fix = task_command("update", &[id], &[&format!("--{field}"), value]);
            Finding::new(Warning, STORE, format!("{place}: {id} has an unknown {field}"), fix)
        };
        Some(match &problem.kind {
            ProblemKind::NoTask(reason) => {
                let fix = edit(&file, Some(problem.line));
                Finding::new(Warning, STORE, format!("{place} is no task: {reason}"), fix)
            }
            ProblemKind::Duplicate(id) => Finding::repairable(
                Warning,
                STORE,
                format!("{place} repeats {id}"),
                Repair::Conflicts,
            ),
            ProblemKind::UnknownStatus(id) => unknown(id, "status", "open"),
            ProblemKind::UnknownPriority(id) => unknown(id, "priority", "2"),
            ProblemKind::ConflictMarker => return None,
        })
    });
    findings.collect()
}

pub fn beads_drift(project: &Project, caller: &Caller, now: Timestamp) -> Option<Finding> {
    let drift = exchange::drift::find(project, caller, now)?;
    let message = format!("the tasks, against those of beads: {}", drift.summary);
    Some(Finding::new(Warning, STORE, message, drift.fix))
}

pub fn ledger(project: &Project) -> Vec<Finding> {
    let found = match index::check(project) {
        Ok(found) => found,
        Err(failure) => return vec![Finding::failed(LEDGER, failure)],
    };
    let unreadable = found.unreadable.into_iter().filter_map(|(path, problem)| {
        let path = project.relative(&path);
        // A conflict is the store's finding, which --fix fixes.
        (!has_markers(project, &path))
            .then(|| Finding::new(Warning, LEDGER, problem, edit(&path, None)))
    });
    let (wrong, entries) = (found.out_of_date.len(), found.entries);
    let index = (wrong > 0).then(|| {
        let message = format!(
            "the index, which the Python cub reads, lacks or misstates {wrong} of {entries} entries"
        );
        Finding::repairable(Warning, LEDGER, message, Repair::LedgerIndex)
    });
    let agreement = if found.has_index { ", and the index agrees" } else { "" };
    let fine = format!("every entry can be read ({entries}){agreement}");
    or_ok(unreadable.chain(index).collect(), LEDGER, fine)
}

pub fn undeleted(project: &Project, backlog: &Backlog) -> Vec<Finding> {
    let finding = |id| {
        let keep = task_command("update", &[id], &["--append-notes", "Kept"]);
        let message =
            format!("{id} was deleted, and a merge brought it back. To keep it, run `{keep}`");
        Finding::new(Warning, STORE, message, task_command("delete", &[id], &["--force"]))
    };
    merge::repair::back_from_deletion(project, backlog.tasks()).into_iter().map(finding).collect()
}
