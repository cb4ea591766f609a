//! Checks that each harness is set up to call the hook, and that the hook works.

use std::io::Write;
use std::process::{Command, Stdio};

use cub_proto::env;
use cub_proto::v1::Severity::{Error, Info, Warning};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::finding::{Finding, edit};
use super::programs;
use super::repair::Repair;
use crate::agents::hooks::Hooks;
use crate::base::Project;
use crate::services::install;
use crate::services::sessions;
use crate::store::journal::outbox;

const NAME: &str = "hooks";
const PROBE: &str = "hook probe";
const EVENTS: &str = "hook events";

pub fn settings(project: &Project) -> Vec<Finding> {
    let mut findings: Vec<_> =
        Hooks::all().filter_map(|harness| settings_of(project, harness)).collect();
    if findings.is_empty() {
        let message =
            "no hooks are installed, so work done with an agent does not reach the ledger";
        findings
            .push(Finding::new(Warning, NAME, message, "cub hooks install").or_by(Repair::Hooks));
        return findings;
    }
    let is_unhooked =
        |it: &&Hooks| it.is_in_use(project.root()) && settings_of(project, it).is_none();
    findings.extend(Hooks::all().filter(is_unhooked).map(|harness| {
        let message = format!(
            "{} is in use and has no hooks, so its work does not reach the ledger",
            harness.title
        );
        Finding::new(Warning, NAME, message, harness.install_command())
    }));
    findings
}

/// `None` for a harness that this project does not use with cub.
fn settings_of(project: &Project, harness: &Hooks) -> Option<Finding> {
    let title = harness.title;
    let reinstall = |message: String| {
        Some(Finding::new(Warning, NAME, message, harness.install_command()).or_by(Repair::Hooks))
    };
    if let Some(current) = harness.plugin {
        if install::plugin::installed(project, harness)? != current {
            return reinstall(format!("{} is not this cub's plugin", harness.settings));
        }
        return Some(Finding::ok(NAME, format!("installed for {title}")));
    }
    let outer = install::outer_settings(project, harness);
    let mut files = Vec::new();
    for name in harness.settings_files().chain(outer.as_deref()) {
        match install::read_settings(project, name) {
            Ok(settings) => files.push((name, settings)),
            // The file of an agent CLI that this project does not use with cub is not ours to judge.
            Err(_)
                if !harness.is_default()
                    && !install::Target::read(project, name).ok()?.text().contains("cub-hook") => {}
            Err(failure) => {
                return Some(Finding::new(Error, NAME, failure.message, edit(name, None)));
            }
        }
    }
    if !files.iter().any(|(_, settings)| settings.has_hooks()) {
        return None;
    }
    for (name, settings) in &files {
        let faulty = settings.faulty_events(harness);
        if settings.disables_hooks() {
            let message = format!("{name} turns all hooks off");
            return Some(Finding::new(Warning, NAME, message, edit(name, None)));
        } else if settings.has_python_hooks() {
            return reinstall(format!("{name} has the Python cub's hooks, which do nothing"));
        } else if settings.has_hooks() && !faulty.is_empty() {
            return reinstall(format!("{name} has no current hook for {}", faulty.join(", ")));
        }
    }
    match files.last()? {
        (name, settings) if !settings.has_hooks() => reinstall(format!(
            "{name} has no hooks, so none fire when {title} starts in a subfolder"
        )),
        _ => Some(Finding::ok(NAME, format!("installed for {title}"))),
    }
}

/// Fires the hook, and says when each harness last did.
pub fn activity(project: &Project, now: Timestamp) -> Vec<Finding> {
    let installed = install::installed(project);
    let mut findings: Vec<_> =
        installed.first().map(|harness| probe(project, harness)).into_iter().collect();
    let last_events = sessions::last_events(project);
    for harness in &installed {
        let title = harness.title;
        let silent = format!("{title} has not reported yet; start it here and trust the project");
        findings.push(match last_events.get(harness.name()) {
            Some(at) => Finding::ok(EVENTS, format!("{title} last reported {}", ago(*at, now))),
            None => Finding::new(Info, EVENTS, silent, harness.name()),
        });
    }
    if env::text(env::RUN_ACTIVE).is_some() && env::text(env::RUN_ID).is_none() {
        let message = "CUB_RUN_ACTIVE is set, which silences the hooks";
        findings.push(Finding::new(Warning, EVENTS, message, "unset CUB_RUN_ACTIVE"));
    }
    if let waiting @ 1.. = outbox::hook_events(project.store()).len() {
        let message = format!(
            "the outbox holds events that cannot be applied ({waiting}); the daemon's log says why"
        );
        findings.push(Finding::new(Warning, EVENTS, message, "cub daemon logs"));
    }
    findings
}

#[derive(Deserialize)]
struct Answer {
    reason: Option<String>,
    reached: bool,
}

/// Runs the line that cub installs, as a harness would. It never runs a line that it read from the project.
fn probe(project: &Project, harness: &Hooks) -> Finding {
    let fire = || -> Option<Answer> {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(harness.command());
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut hook = shell.spawn().ok()?;
        let payload =
            json!({"hook_event_name": "CubProbe", "cwd": project.root().to_string_lossy()});
        let _ = hook.stdin.take()?.write_all(payload.to_string().as_bytes());
        serde_json::from_slice(&hook.wait_with_output().ok()?.stdout).ok()
    };
    // One missed deadline on a busy machine proves nothing.
    match fire().filter(|answer| answer.reached).or_else(fire) {
        Some(Answer { reached: true, .. }) => Finding::ok(PROBE, "a test event reached the daemon"),
        Some(Answer { reason, .. }) => {
            let message = format!("the hook cannot reach a daemon: {}", reason.unwrap_or_default());
            Finding::new(Error, PROBE, message, "cub daemon status")
        }
        None => {
            let message = "the hook does nothing, since the PATH has no working cub-hook";
            Finding::new(Error, PROBE, message, programs::put_on_path())
        }
    }
}

fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..2 => "just now".to_owned(),
        minutes @ ..120 => format!("{minutes} minutes ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
