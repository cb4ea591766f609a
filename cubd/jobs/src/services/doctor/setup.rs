//! Checks what `cub init` set up around the store: ignore rules, merge driver, skills and instructions.

use cub_proto::Result;
use cub_proto::v1::Severity::{Info, Warning};

use super::finding::{Finding, command, edit, or_ok};
use super::repair::Repair;
use crate::agents::hooks::Hooks;
use crate::base::Project;
use crate::services::install::section::{self, State};
use crate::services::install::{self, Target};
use crate::services::{merge, setup, skills};
use crate::store::tasks::FILE_NAME;

const IGNORE: &str = "ignore rules";
const MERGE: &str = "merge driver";
const SKILLS: &str = "skills";
const INSTRUCTIONS: &str = "instructions";

pub fn check(project: &Project) -> Vec<Finding> {
    let mut findings = skills(project);
    findings.extend(instructions(project));
    if project.repository().is_some() && !project.store().is_private() {
        findings.push(ignore_rules(project));
        findings.push(match merge::setup::check(project) {
            Ok(Some(problem)) => Finding::repairable(Warning, MERGE, problem, Repair::MergeDriver),
            Ok(None) => Finding::ok(MERGE, "git merges cub's files task by task"),
            Err(failure) => Finding::failed(MERGE, failure).only_warning(),
        });
    }
    findings
}

pub fn skills(project: &Project) -> Vec<Finding> {
    vec![match skills::check(project).as_deref() {
        Ok([]) => Finding::ok(SKILLS, "the slash commands are up to date"),
        Ok([first, rest @ ..]) => {
            let message = match rest.len() {
                0 => format!("{} is missing or out of date", first.path),
                more => format!("{} and {more} more are missing or out of date", first.path),
            };
            Finding::new(Warning, SKILLS, message, "cub update").or_by(Repair::Skills)
        }
        Err(failure) => Finding::failed(SKILLS, failure.clone()),
    }]
}

fn ignore_rules(project: &Project) -> Finding {
    match setup::ignore::missing(project) {
        Ok(missing) if missing.is_empty() => tracked_logs(project)
            .transpose()
            .or_else(|| ignored_tasks(project).transpose())
            .unwrap_or_else(|| Ok(Finding::ok(IGNORE, "git ignores cub's private files")))
            .unwrap_or_else(|failure| Finding::failed(IGNORE, failure).only_warning()),
        Ok(missing) => Finding::repairable(
            Warning,
            IGNORE,
            format!("git does not ignore {}", missing.join(", ")),
            Repair::IgnoreRules,
        ),
        Err(failure) => Finding::failed(IGNORE, failure),
    }
}

/// The Python cub left its logs to be committed, and a rule does nothing for a tracked file.
fn tracked_logs(project: &Project) -> Result<Option<Finding>> {
    let logs = ["route-log.jsonl", "session.log", "ledger/forensics"]
        .map(|log| project.relative(&project.path(log)));
    let mut tracked = Vec::from_iter(logs.iter().map(String::as_str));
    let listed =
        project.git().ask("ls-files -z --cached --ignored --exclude-standard --", &tracked)?;
    tracked.retain(|log| listed.split('\0').any(|file| file.starts_with(log)));
    let message =
        format!("git tracks {}, so an agent's work there dirties the tree", tracked.join(", "));
    let fix = command(["git", "rm", "-rq", "--cached"].into_iter().chain(tracked.iter().copied()));
    Ok((!tracked.is_empty()).then(|| Finding::new(Warning, IGNORE, message, fix)))
}

/// A rule such as `*.jsonl` keeps the tasks out of every commit. To ignore the whole store is a choice.
fn ignored_tasks(project: &Project) -> Result<Option<Finding>> {
    let [tasks, settings] =
        [FILE_NAME, "config.json"].map(|name| project.relative(&project.path(name)));
    // Git takes no path that leads through a link.
    let (git, is_link) = (project.git(), project.store().path().is_symlink());
    Ok((!is_link && git.ignores(&tasks)? && !git.ignores(&settings)?).then(|| {
        let message = format!("git ignores {tasks}, so no commit holds the tasks");
        Finding::new(Warning, IGNORE, message, command(["git", "add", "-f", &tasks]))
    }))
}

/// A section that the user edited or removed is their choice.
fn instructions(project: &Project) -> Vec<Finding> {
    let names = install::instruction_files(Hooks::all());
    let findings = names.into_iter().filter_map(|name| {
        match section::state(Target::read(project, name).ok()?.text()) {
            State::Outdated => {
                let message =
                    format!("the managed section of {name} is from another version of cub");
                Some(Finding::repairable(Info, INSTRUCTIONS, message, Repair::Instructions))
            }
            State::Broken => {
                let message = format!("the CUB MANAGED SECTION markers in {name} are not one pair");
                Some(Finding::new(Warning, INSTRUCTIONS, message, edit(name, None)))
            }
            State::Absent | State::Current | State::Edited => None,
        }
    });
    or_ok(findings.collect(), INSTRUCTIONS, "no managed section is out of date")
}
