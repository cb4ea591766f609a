//! Reads a Markdown plan into epics and tasks. No I/O.
//!
//! `lines` asks a real Markdown parser what each line is; `structure` finds the epics and tasks
//! among the lines, or `outline` the steps of a plan that names none; `body` reads their fields,
//! and `leftovers` checks that no work stands outside them.

mod body;
mod chapter;
mod field;
mod heading;
mod leftovers;
mod lines;
mod mention;
mod outline;
mod references;
mod repeats;
mod section;
mod structure;
mod table;
#[cfg(test)]
mod tests;
mod topic;

use itertools::Itertools;
use regex::{Regex, regex};

pub use crate::model::formats::Problem;
pub use lines::{sections, unfence};
pub use references::{Links, Target, resolve};

use lines::{Kind, Line};

#[derive(Debug, Default)]
pub struct Plan {
    /// The target of the `Source:` link, relative to the plan's file.
    pub source: Option<String>,
    /// An epic comes before its tasks.
    pub items: Vec<Item>,
    pub warnings: Vec<Problem>,
    /// The plan named no tasks, so its steps were taken for them.
    pub is_outline: bool,
}

/// An epic or a task, as written.
#[derive(Debug, Default, Clone)]
pub struct Item {
    pub line: usize,
    pub is_epic: bool,
    pub id: Option<String>,
    /// Such as `2.1`: it names the item within this plan only.
    pub number: Option<String>,
    pub title: String,
    /// An index into [`Plan::items`].
    pub epic: Option<usize>,
    /// An `Epic:` field, which wins over the position.
    pub named_epic: Option<Reference>,
    pub priority: Option<u8>,
    pub task_type: Option<&'static str>,
    pub labels: Vec<String>,
    pub description: String,
    pub criteria: Vec<String>,
    pub depends_on: Vec<Reference>,
    pub blocks: Vec<Reference>,
    /// A ticked box, or a status that says so.
    pub done: bool,
    /// A table row or a list item, which may only repeat a task that is written out elsewhere.
    pub is_brief: bool,
    /// It waits for the step before it, unless it says what it waits for.
    pub is_step: bool,
    /// It says that it depends on nothing.
    pub is_independent: bool,
}

impl Item {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(self.line, message)
    }

    /// Notes what it blocks, or else what it depends on.
    fn link(&mut self, blocks: bool, reference: Reference) {
        match (blocks, field::is_nothing(&reference.text)) {
            (_, true) => self.is_independent |= !blocks,
            (true, false) => self.blocks.push(reference),
            (false, false) => self.depends_on.push(reference),
        }
    }
}

/// Text that names one or more other items.
#[derive(Debug, Clone)]
pub struct Reference {
    pub line: usize,
    pub text: String,
    /// It comes from a sentence, and may name something other than tasks.
    pub is_tentative: bool,
}

/// Each item can name every other, as in `Depends on: 1-900`.
const MAX_ITEMS: usize = 10_000;

pub const NO_TASKS: &str =
    "no tasks found; write `## Epic: Title` headings with `### Task: Title` headings beneath them";

/// Reads a plan, or says everything that is wrong with it.
pub fn parse(text: &str) -> Result<Plan, Vec<Problem>> {
    let text = unfence(text);
    let mut problems = Vec::new();
    let lines = lines::classify(&text, &mut problems);
    if lines.is_empty() && !problems.is_empty() {
        return Err(problems);
    }
    let mut plan = Plan { source: source_link(&lines), ..Plan::default() };

    let mut misplaced = Vec::new();
    plan.items = structure::read(&lines, &mut misplaced);
    if plan.items.is_empty() {
        (plan.items, plan.warnings) = outline::read(&lines, &mut problems);
        plan.is_outline = !plan.items.is_empty();
    }
    if let Some(item) = plan.items.get(MAX_ITEMS) {
        let message =
            format!("a plan may have {MAX_ITEMS} epics and tasks; move the rest to another");
        return Err(vec![item.problem(message)]);
    }
    if !plan.is_outline {
        problems.append(&mut misplaced);
        plan.warnings = leftovers::check(&lines, &plan.items, &mut problems);
    }
    plan.items = repeats::fold(plan.items, &mut problems);

    let untitled = plan.items.iter().filter(|item| item.title.is_empty());
    problems.extend(untitled.map(|item| item.problem("this epic or task has no title")));
    if plan.items.iter().all(|item| item.is_epic) {
        problems.push(Problem::new(plan.items.first().map_or(1, |epic| epic.line), NO_TASKS));
    }
    if !problems.is_empty() {
        return Err(problems.into_iter().sorted().dedup().collect());
    }
    plan.warnings.extend(chapter::add_dependencies(&lines, &mut plan.items));
    plan.warnings.extend(wrong_total(&lines, &plan.items));
    plan.warnings.sort();
    Ok(plan)
}

fn source_link(lines: &[Line]) -> Option<String> {
    let source = regex!(
        r"(?i)^[>*\s]*(?:source|spec)[*\s]*:[*\s]*(?:\[[^\]]*\]\(<?([^)>]+)>?\)|`?([^\s`]+\.md))"
    );
    let found = prose(lines).find_map(|line| source.captures(line.raw))?;
    Some(found.get(1).or(found.get(2))?.as_str().to_owned())
}

/// A plan that was cut short often still promises its full size.
fn wrong_total(lines: &[Line], items: &[Item]) -> Option<Problem> {
    let total = regex!(r"(?i)^\W*total\W+(\d+) epics?\W+(\d+) tasks?");
    let (line, total) = prose(lines).find_map(|line| Some((line, total.captures(line.raw)?)))?;
    let epics = items.iter().filter(|item| item.is_epic).count();
    let (tasks, (_, [said_epics, said_tasks])) = (items.len() - epics, total.extract());
    let message = format!(
        "the total says {said_epics} epics and {said_tasks} tasks, but the plan has {epics} and {tasks}"
    );
    let is_wrong = said_epics.parse() != Ok(epics) || said_tasks.parse() != Ok(tasks);
    is_wrong.then(|| Problem::new(line.number, message))
}

fn prose<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a Line<'a>> {
    lines.iter().filter(|line| matches!(line.kind, Kind::Text | Kind::Quote))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}
