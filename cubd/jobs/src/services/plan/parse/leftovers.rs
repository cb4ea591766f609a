//! The sections of a plan that hold no epic or task and belong to none, so that no work in them
//! is lost in silence.

use std::collections::BTreeSet;

use super::lines::{Kind, Line};
use super::section::{self, Section};
use super::topic::{self, Topic};
use super::{Item, Problem, heading};

/// Refuses those that look like work, and returns a warning for each that might be.
pub fn check(lines: &[Line], items: &[Item], problems: &mut Vec<Problem>) -> Vec<Problem> {
    let starts: BTreeSet<usize> = items.iter().map(|item| item.line - 1).collect();
    let holds_item = |section: &Section| starts.range(section.lines.clone()).next().is_some();
    let mut warnings = Vec::new();
    let mut ranges = Vec::from_iter(Some(0..lines.len()));
    while let Some(range) = ranges.pop() {
        let siblings = section::within(lines, range);
        let first_item = siblings.iter().find(|section| starts.contains(&section.lines.start));
        for section in siblings.iter().filter(|section| !starts.contains(&section.lines.start)) {
            if holds_item(section) {
                ranges.push(section.body());
                continue;
            }
            let is_stage = heading::stage(section.title).is_some();
            let topic = if is_stage { Topic::Work } else { topic::of(section.title) };
            let is_late = starts.first().is_some_and(|first| *first < section.lines.start);
            let is_beside_item = first_item.is_some_and(|item| item.level == section.level);
            let has_boxes = section::bullets(lines, section.body())
                .any(|(_, bullet)| bullet.ticked == Some(false));
            let has_text = lines[section.body()].iter().any(|line| line.kind != Kind::Blank);
            let written = lines[section.lines.start].raw.trim();
            if matches!(topic, Topic::Prose | Topic::Outline) {
                continue;
            }
            if (is_late && has_boxes)
                || (is_beside_item && topic == Topic::Work && (is_late || is_stage))
            {
                let message = format!(
                    "`{written}` looks like work, but is no epic or task; begin it with `Epic:` or `Task:`, or with `Note:` to leave it out"
                );
                problems.push(Problem::new(section.line_number(), message));
            } else if has_boxes || (is_late && has_text) {
                let message = format!("`{written}` is in no epic or task, so it is not staged");
                warnings.push(Problem::new(section.line_number(), message));
            }
        }
    }
    warnings
}
