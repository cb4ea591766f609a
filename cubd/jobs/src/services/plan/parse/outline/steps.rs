//! Finds the steps of a plan among its headings, lists and tables.

use std::ops::Range;

use crate::services::plan::parse::heading::{self, Heading};
use crate::services::plan::parse::lines::{Bullet, Kind, Line};
use crate::services::plan::parse::section::{self, Section};
use crate::services::plan::parse::table::Columns;
use crate::services::plan::parse::topic::{self, Topic};

pub struct Step {
    pub opening: Opening,
    /// The first line is the step's heading, list item or row.
    pub lines: Range<usize>,
}

pub enum Opening {
    Heading(Heading),
    Row(Columns),
}

pub struct Found {
    /// In order, and none within another.
    pub steps: Vec<Step>,
    /// The indexes of headings that may be steps too.
    pub doubtful: Vec<usize>,
    /// Some section says what to do, even if not in steps.
    pub describes_work: bool,
}

pub fn find(lines: &[Line], range: Range<usize>) -> Found {
    let mut steps = Vec::new();
    let mut others = Vec::new();
    for section in section::within(lines, range.clone()) {
        let topic = topic::of(section.title);
        let is_numbered = heading::numbered(section.title).is_some();
        let holds = |wanted: fn(&str) -> Option<Heading>| {
            let mut headings = lines[section.body()].iter().filter_map(Line::heading);
            headings.any(|(_, text)| wanted(text).is_some())
        };
        let found = match topic {
            _ if heading::stage(section.title).is_some() => whole_or_parts(lines, &section),
            Topic::Prose => continue,
            Topic::Steps if is_numbered => ordered(lines, &section),
            Topic::Steps => contents(lines, &section),
            Topic::Work | Topic::Unknown if is_numbered => whole_or_parts(lines, &section),
            Topic::Work | Topic::Unknown if holds(heading::numbered) => ordered(lines, &section),
            Topic::Outline if holds(heading::stage) => ordered(lines, &section),
            _ => Vec::new(),
        };
        match topic {
            _ if !found.is_empty() => steps.extend(found),
            Topic::Steps => others.push((Topic::Work, section)),
            _ => others.push((topic, section)),
        }
    }
    let describes_work = others.iter().any(|(topic, _)| *topic != Topic::Unknown);

    if steps.is_empty() {
        steps = listed(lines, section::opening(lines, range), |it| it.is_ordered());
    }
    if steps.is_empty() {
        let outlines = others.iter().filter(|(topic, _)| *topic == Topic::Outline);
        let mut found = outlines.map(|(_, section)| ordered(lines, section));
        steps = found.find(|steps| !steps.is_empty()).unwrap_or_default();
    }
    // With no better sign, `Backend` and `Frontend` are the steps if they list things to do.
    let has_steps = !steps.is_empty();
    let is_step = |(topic, section): &&(Topic, Section)| match topic {
        Topic::Unknown => {
            !has_steps && section::bullets(lines, section.body()).any(|(_, item)| item.is_ordered())
        }
        topic => *topic == Topic::Work,
    };
    let (more, rest): (Vec<_>, Vec<_>) = others.iter().partition(is_step);
    let is_lone_work = !has_steps && matches!(more[..], [(Topic::Work, _)]);
    if !is_lone_work {
        steps.extend(more.into_iter().map(|(_, section)| whole(section)));
    }
    steps.sort_by_key(|step| step.lines.start);
    let doubtful = rest.into_iter().filter(|(topic, _)| *topic == Topic::Unknown);
    let doubtful = doubtful.map(|(_, section)| section.lines.start).collect();
    Found { steps, doubtful, describes_work }
}

fn whole(section: &Section) -> Step {
    let heading =
        heading::numbered(section.title).unwrap_or_else(|| heading::titled(section.title));
    Step { opening: Opening::Heading(heading), lines: section.lines.clone() }
}

/// A phase is one step, unless it numbers steps of its own.
fn whole_or_parts(lines: &[Line], section: &Section) -> Vec<Step> {
    let own = heading::numbered(section.title).and_then(|heading| heading.number);
    let is_phase = heading::is_phase(section.title);
    let is_part = |part: &Section| {
        let number = heading::numbered(part.title).and_then(|heading| heading.number);
        let extends =
            |own: &String| number.as_ref().is_some_and(|n| n.starts_with(&format!("{own}.")));
        own.as_ref().map_or(number.is_some(), |own| extends(own) || (is_phase && number.is_some()))
    };
    let has_parts = section::within(lines, section.body()).iter().any(is_part);
    let parts = if has_parts { headed(lines, section) } else { Vec::new() };
    if parts.is_empty() { vec![whole(section)] } else { parts }
}

/// The steps in a section that lists the work, in whatever form.
fn contents(lines: &[Line], section: &Section) -> Vec<Step> {
    let steps = ordered(lines, section);
    if steps.is_empty() { listed(lines, section.body(), |_| true) } else { steps }
}

/// The same, but not from plain bullets, which as often give details or principles.
fn ordered(lines: &[Line], section: &Section) -> Vec<Step> {
    let opening = section::opening(lines, section.body());
    let parts = section::within(lines, section.body());
    let is_plain = !parts.iter().any(|part| heading::numbered(part.title).is_some());
    let mut steps =
        if is_plain { listed(lines, opening.clone(), |it| it.is_ordered()) } else { Vec::new() };
    if steps.is_empty() {
        steps = headed(lines, section);
    }
    if steps.is_empty() { rows(lines, opening) } else { steps }
}

/// Markdown has six levels of heading, which bounds the recursion.
fn headed(lines: &[Line], section: &Section) -> Vec<Step> {
    let steps = |part: &Section| {
        let is_numbered = heading::numbered(part.title).is_some();
        let listed = match topic::of(part.title) {
            Topic::Prose if !is_numbered && topic::is_aside(part.title) => return Vec::new(),
            Topic::Steps if !is_numbered => ordered(lines, part),
            _ => Vec::new(),
        };
        if listed.is_empty() { whole_or_parts(lines, part) } else { listed }
    };
    section::within(lines, section.body()).iter().flat_map(steps).collect()
}

fn listed(lines: &[Line], range: Range<usize>, wanted: fn(&Bullet) -> bool) -> Vec<Step> {
    let read = |(at, bullet): (usize, &Bullet)| {
        let heading = heading::listed(bullet.text);
        (at, Heading { number: heading.number.or_else(|| lines[at].list_number()), ..heading })
    };
    let items = section::bullets(lines, range.clone()).filter(|(_, bullet)| wanted(bullet));
    let mut items = items.map(read).peekable();
    let mut steps = Vec::new();
    while let Some((at, heading)) = items.next() {
        let limit = items.peek().map_or(range.end, |(next, _)| *next);
        let ends = |&at: &usize| match lines[at].kind {
            Kind::Heading { .. } | Kind::Rule => true,
            Kind::Text => !lines[at].is_indented() && lines[at - 1].kind == Kind::Blank,
            _ => false,
        };
        if !heading.title.is_empty() {
            let end = (at + 1..limit).find(ends).unwrap_or(limit);
            steps.push(Step { opening: Opening::Heading(heading), lines: at..end });
        }
    }
    steps
}

fn rows(lines: &[Line], range: Range<usize>) -> Vec<Step> {
    let mut columns = None;
    let mut steps = Vec::new();
    for at in range {
        match &lines[at].kind {
            Kind::Row { is_header: true, cells } => columns = Columns::of_steps(cells),
            Kind::Row { cells, .. } if !cells.is_empty() => {
                let step = |columns| Step { opening: Opening::Row(columns), lines: at..at + 1 };
                steps.extend(columns.clone().map(step));
            }
            _ => {}
        }
    }
    steps
}
