//! Plans that name no tasks, as Claude Code's plan mode writes them: a title, prose, and steps.
//!
//! The title becomes an epic that holds the prose, and each step a task that follows the one
//! before it. Every line ends up in one of them.

mod steps;

use std::ops::Range;

use regex::regex;

use super::body::Body;
use super::heading::{self, Heading};
use super::lines::{Kind, Line};
use super::topic::{self, Topic};
use super::{Item, Problem, section};
use steps::{Found, Opening, Step};

/// The items, and a warning for each section that may be a step and was not taken for one.
pub fn read(lines: &[Line], problems: &mut Vec<Problem>) -> (Vec<Item>, Vec<Problem>) {
    let Some(first) = section::within(lines, 0..lines.len()).into_iter().next() else {
        return Default::default();
    };
    let is_title = (first.level == 1 && heading::stage(first.title).is_none())
        || first.lines.end == lines.len()
        || first.title.starts_with("Plan")
        || (topic::of(first.title) != Topic::Prose
            && lines[first.body()].iter().all(|line| line.kind == Kind::Blank));
    let start = if is_title { first.lines.start + 1 } else { 0 };
    let Found { steps, doubtful, describes_work } = steps::find(lines, start..lines.len());
    if steps.is_empty() && !(describes_work && is_title) {
        return Default::default();
    }

    let mut prose: Vec<Range<usize>> = Vec::from_iter(is_title.then_some(0..first.lines.start));
    let mut next = start;
    let mut tasks = Vec::new();
    for step in steps {
        prose.push(next..step.lines.start);
        next = step.lines.end;
        tasks.extend(task(step, lines, problems));
    }
    prose.push(next..lines.len());

    let title = match tasks.first() {
        Some(task) if !is_title => format!("Plan: {}", task.title),
        _ => regex!(r"(?i)^(\w+ )?plan\s*[:–—-]\s+").replace(first.title, "").into_owned(),
    };
    // A plan for one small change has no steps, and is itself the task.
    let heading = Heading { is_epic: !tasks.is_empty(), title, ..Heading::default() };
    let mut whole = Body::new(first.line_number(), heading);
    prose.into_iter().flatten().for_each(|at| whole.keep(&lines[at]));
    let warn = |at: usize| {
        let why = "is kept in the epic's description; if it is work, begin it with `Step:`";
        Problem::new(lines[at].number, format!("`{}` {why}", lines[at].raw.trim()))
    };
    let warnings = doubtful.into_iter().filter(|_| !tasks.is_empty()).map(warn).collect();
    (std::iter::once(whole.finish(problems)).chain(tasks).collect(), warnings)
}

fn task(step: Step, lines: &[Line], problems: &mut Vec<Problem>) -> Option<Item> {
    let first = &lines[step.lines.start];
    let mut body = match step.opening {
        Opening::Row(columns) => columns.read(first, problems)?,
        Opening::Heading(heading) => Body::start(first.number, heading, true),
    };
    if let Kind::Bullet(bullet) = &first.kind {
        body.item.done |= bullet.ticked == Some(true);
    }
    lines[step.lines].iter().skip(1).for_each(|line| body.take(line));
    Some(Item { epic: Some(0), is_step: true, ..body.finish(problems) })
}
