//! Turns facts into advice. Pure: one module for each source.

mod git;
mod ledger;
mod milestones;
mod tasks;
#[cfg(test)]
mod tests;

use cub_proto::v1::{Diagnosis, Severity};
use cub_proto::words::{self, clip, count};
use itertools::Itertools;
use jiff::Timestamp;

use super::advice::{Advice, Kind};
use super::facts::{Facts, GitFacts, Inbox, Work};

const CLAIM: &str = "cub task claim";
const SHOW: &str = "cub task show";
const TITLE_CHARS: usize = 60;

pub fn advise(facts: &Facts, now: Timestamp) -> Vec<Advice> {
    // Each check's worst fault stands for its others, which would crowd out all other advice.
    let faults = facts.faults.iter().unique_by(|fault| &fault.name);
    let mut advice: Vec<_> = faults.map(fix_setup).collect();
    let on_tasks = tasks::advise(&facts.tasks, now).into_iter();
    advice.extend(on_tasks.filter_map(|advice| unless_begun(advice, facts)));
    advice.extend(facts.git.iter().flat_map(|git| git::advise(git, now)));
    advice.extend(empty_inbox(&facts.inbox));
    advice.extend(ledger::advise(facts, now));
    advice.extend(milestones::advise(facts, now));
    advice.retain(|advice| facts.git.as_ref().is_none_or(|git| !crosses_a_run(advice, git)));
    advice
}

/// A project with no tasks may still have a backlog or a plan to get them from.
fn unless_begun(advice: Advice, facts: &Facts) -> Option<Advice> {
    match (advice.kind, &facts.importable) {
        (Kind::FirstStep, Some(file)) => {
            let rationale = format!("The project has 0 tasks, and {file} has not been imported");
            let import = Kind::FirstStep.about(file, "Import your backlog", rationale);
            Some(import.run_on_target("cub import"))
        }
        (Kind::FirstStep, None) if !facts.plans.is_empty() => None,
        _ => Some(advice),
    }
}

/// What an agent cannot go on without comes before what has only not been looked at.
fn empty_inbox(Inbox { counts, first }: &Inbox) -> Option<Advice> {
    let (first, stuck) = (first.as_ref()?, counts.answer + counts.review + counts.help);
    let advice = if stuck > 0 {
        let rationale = format!(
            "{} cannot go on without you; the first, {}, unblocks {}",
            count(stuck, "task"),
            first.id,
            first.unblocks
        );
        Kind::Inbox.about("inbox", "Go through the inbox", rationale)
    } else {
        let (landed, proposed) = (count(counts.landed, "landed task"), counts.approval);
        let rationale = format!("Nobody has looked at {landed} and {proposed} proposed");
        Kind::Unreviewed.about("inbox", "Look at what the agents did", rationale)
    };
    Some(advice.run("cub inbox", []))
}

/// Advice to redo what a run has done, or to touch the checkout under its agent.
fn crosses_a_run(advice: &Advice, git: &GitFacts) -> bool {
    let is_claim = advice.command.as_ref().is_some_and(|command| command.starts_with(CLAIM));
    if git.is_taken_by_run {
        return is_claim
            || matches!(advice.kind, Kind::Conflicts | Kind::Uncommitted | Kind::Unpushed);
    }
    is_claim && git.unmerged_runs.iter().any(|run| run.closed.contains(&advice.target))
}

fn fix_setup(fault: &Diagnosis) -> Advice {
    let kind =
        if fault.severity() == Severity::Error { Kind::SetupError } else { Kind::SetupWarning };
    let action = format!("Fix the setup: {}", fault.name);
    let mut advice = kind.about(&fault.name, action, fault.message.clone());
    advice.command = Some(fault.fix.clone()).filter(|fix| !fix.is_empty());
    advice.skill("/cub:doctor")
}

/// Advice to look at a task, whose action is `verb` and the task's name.
fn about(kind: Kind, verb: &str, work: &Work, rationale: String) -> Advice {
    let title = clip(&work.title, TITLE_CHARS).replace(char::is_whitespace, " ");
    kind.about(&work.id, format!("{verb} {}: {title}", work.id), rationale).run_on_target(SHOW)
}

/// Advice to claim a task.
fn start(kind: Kind, work: &Work, rationale: String) -> Advice {
    about(kind, "Start", work, rationale).run_on_target(CLAIM)
}

/// "3 of 3 tasks closed".
fn all_closed(tasks: u32) -> String {
    format!("{tasks} of {} closed", count(tasks, "task"))
}

fn days_since(then: Timestamp, now: Timestamp) -> i64 {
    now.duration_since(then).as_hours() / 24
}

/// "; unchanged for 4 days", or nothing within the first day.
fn lasted(what: &str, since: Option<Timestamp>, now: Timestamp) -> String {
    match since.map(|since| days_since(since, now)) {
        Some(days @ 1..) => format!("; {what} for {}", count(days, "day")),
        _ => String::new(),
    }
}

/// How many of the names fit in one command that is short enough to be shown whole. At least one.
fn fitting<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    const OPERAND_CHARS: usize = 170;
    let mut used = 0;
    let fits = |(index, name): &(usize, &str)| {
        used += name.len() + " ''".len();
        *index == 0 || used <= OPERAND_CHARS
    };
    names.enumerate().take_while(fits).count()
}

/// "a, b, c and 4 more".
fn some_of(names: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>) -> String {
    let names = names.into_iter();
    let total = names.len();
    words::some_of(names, 3, total)
}
