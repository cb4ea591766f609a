//! Plans that name no tasks, as Claude Code's plan mode writes them: a title, prose, and steps.
//!
//! The title becomes an epic that holds the prose, and each step a task that waits for the one
//! before it, unless the plan states dependencies of its own.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::body::Body;
use super::field::Field;
use super::heading::{self, Heading};
use super::lines::{self, Kind, Line};
use super::structure::beneath;
use super::{Item, Problem, Reference, pattern};

/// A step of a list can be a whole paragraph.
const LONGEST_TITLE: usize = 100;

static WORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(steps|implementation|changes|approach|plan|to-?do|work|phases)\b")
});
static NOT_WORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^[\W\d]*(context|background|summary|overview|goals?|non-goals|verification|test plan|testing|risks|notes|",
        r"(open )?questions|assumptions|alternatives( considered)?|out of scope|(critical |key )?files( to \w+)?)\W*$"
    ))
});

struct Step {
    heading: Heading,
    /// The first line is the step's heading or list marker.
    lines: Range<usize>,
}

pub fn read(lines: &[Line], problems: &mut Vec<Problem>) -> Vec<Item> {
    let Some((title_at, title)) =
        lines.iter().enumerate().find_map(|(at, line)| Some((at, line.heading()?.1)))
    else {
        return Vec::new();
    };
    let mut steps = headed_steps(lines, title_at, |_, text| heading::numbered(text));
    if steps.is_empty() {
        steps = headed_steps(lines, title_at, |at, text| {
            let section = section_of(lines, at).filter(|section| *section != title_at)?;
            let is_work = lines[section].heading().is_some_and(|(_, text)| is_work(text));
            is_work.then(|| Heading { title: text.to_owned(), ..Heading::default() })
        });
    }
    if steps.is_empty() {
        steps = listed_steps(lines, title_at, false);
    }
    if steps.is_empty() {
        steps = listed_steps(lines, title_at, true);
    }
    if steps.is_empty() {
        return Vec::new();
    }

    let heading =
        Heading { is_epic: true, title: without_plan_prefix(title), ..Heading::default() };
    let mut epic = Body::new(lines[title_at].number, heading, problems);
    let mut next = title_at + 1;
    let mut tasks = Vec::new();
    for step in steps {
        lines[next..step.lines.start].iter().for_each(|line| epic.keep(line));
        next = step.lines.end;
        tasks.push(task(step, lines, problems));
    }
    lines[next..].iter().for_each(|line| epic.keep(line));
    if tasks.iter().all(|task| task.depends_on.is_empty() && task.blocks.is_empty()) {
        chain(&mut tasks);
    }
    std::iter::once(epic.finish()).chain(tasks).collect()
}

fn is_work(title: &str) -> bool {
    WORK.is_match(title) && !NOT_WORK.is_match(title)
}

fn without_plan_prefix(title: &str) -> String {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(\w+ )?plan\s*[:–—-]\s+"));
    PREFIX.replace(title, "").into_owned()
}

/// The heading that the line at `at` stands under.
fn section_of(lines: &[Line], at: usize) -> Option<usize> {
    let own = lines[at].heading().map_or(u8::MAX, |(level, _)| level);
    lines[..at].iter().rposition(|line| line.heading().is_some_and(|(level, _)| level < own))
}

fn headed_steps(
    lines: &[Line],
    title_at: usize,
    as_step: impl Fn(usize, &str) -> Option<Heading>,
) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut at = title_at + 1;
    while let Some(line) = lines.get(at) {
        let start = at;
        at += 1;
        let Some((level, text)) = line.heading() else { continue };
        let end = at + beneath(level, &lines[at..]).count();
        // `Step 5: Testing` is a step, while `5. Testing` is a numbered chapter.
        if NOT_WORK.is_match(text) {
            at = end;
        } else if let Some(heading) = as_step(start, text) {
            steps.push(Step { heading, lines: start..end });
            at = end;
        }
    }
    steps
}

/// The numbered or ticked items in the sections that describe the work, or else under the title.
/// With `plain`, the other items in those sections.
fn listed_steps(lines: &[Line], title_at: usize, plain: bool) -> Vec<Step> {
    let (mut in_sections, mut elsewhere) = (Vec::new(), Vec::new());
    let mut section = None;
    for (at, line) in lines.iter().enumerate().skip(title_at + 1) {
        section = line.heading().map(|(_, text)| text).or(section);
        let Kind::Bullet(bullet) = &line.kind else { continue };
        if bullet.is_nested || plain == (bullet.is_numbered || bullet.ticked.is_some()) {
            continue;
        }
        let rest = lines[at + 1..].iter().take_while(|line| {
            line.kind == Kind::Blank
                || (line.is_indented()
                    && !matches!(&line.kind, Kind::Bullet(next) if !next.is_nested))
        });
        let number = line.raw.trim_start().split(['.', ')']).next().filter(|_| bullet.is_numbered);
        let heading = Heading {
            number: number.map(str::to_owned),
            title: short_title(bullet.text),
            ..Heading::default()
        };
        let step = Step { heading, lines: at..at + 1 + rest.count() };
        match section {
            Some(title) if is_work(title) => in_sections.push(step),
            None if !plain => elsewhere.push(step),
            _ => {}
        }
    }
    if in_sections.is_empty() { elsewhere } else { in_sections }
}

/// The bold words that a step begins with, or its first sentence.
fn short_title(text: &str) -> String {
    let bold = text.strip_prefix("**").and_then(|rest| rest.split_once("**")).map(|(bold, _)| bold);
    let plain = lines::inline(bold.filter(|bold| bold.contains(' ')).unwrap_or(text));
    let sentence = plain.split(". ").next().unwrap_or_default().trim_end_matches([':', '.']);
    match sentence.char_indices().nth(LONGEST_TITLE) {
        Some((cut, _)) => format!(
            "{}…",
            sentence[..cut].rsplit_once(' ').map_or(&sentence[..cut], |(words, _)| words)
        ),
        None => sentence.to_owned(),
    }
}

fn task(step: Step, lines: &[Line], problems: &mut Vec<Problem>) -> Item {
    let first = &lines[step.lines.start];
    let mut body = Body::new(first.number, step.heading, problems);
    body.is_free = true;
    if let Kind::Bullet(bullet) = &first.kind {
        body.item.done = bullet.ticked == Some(true);
        if lines::inline(bullet.text).trim_end_matches([':', '.']) != body.item.title {
            body.set(Field::Context, bullet.text, first.number, problems);
        }
    }
    lines[step.lines].iter().skip(1).for_each(|line| body.take(line, problems));
    Item { epic: Some(0), ..body.finish() }
}

fn chain(tasks: &mut [Item]) {
    for (index, task) in tasks.iter_mut().enumerate() {
        // Lists may count `1. 1. 1.`, or start again in each section.
        task.number = Some((index + 1).to_string());
        if index > 0 {
            task.depends_on.push(Reference { line: task.line, text: index.to_string() });
        }
    }
}
