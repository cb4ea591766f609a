//! The formats that are Markdown checklists: how each is known, and what makes a task in it.

use cub_proto::v1::BacklogFormat;
use regex::{Regex, regex};

use super::markdown::{Kind, Line};
use super::outline::{self, Shape, Style};
use super::{Document, List, Problem, Reader, Status};

const PLAN: Style = Style { is_plan: true, task: numbered, tasks_are: Shape::Boxes, marks: &[] };

/// `specs/001-name/tasks.md`: phases of `- [ ] T001 [P] [US1] Title`.
pub struct SpecKit;

impl Reader for SpecKit {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::SpecKit
    }

    fn claims(&self, document: &Document) -> bool {
        let is_home = document.stem() == "tasks";
        let has_boxes = boxes(document).any(|text| with_t_number(text).is_some());
        let has_headings = headings(document).any(|text| with_t_number(text).is_some());
        (has_boxes && (is_home || !is_cub_plan(document))) || (has_headings && is_home)
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let has_boxes = boxes(document).filter_map(with_t_number).count()
            >= headings(document).filter_map(with_t_number).count();
        let tasks_are = if has_boxes { Shape::Boxes } else { Shape::Headings };
        let list = outline::read(document, Style { task: with_t_number, tasks_are, ..PLAN })?;
        Ok(List { spec: Some("spec.md"), ..list })
    }
}

/// `openspec/changes/name/tasks.md`: `## 1. Part`, then `- [ ] 1.1 Title`.
pub struct OpenSpec;

impl Reader for OpenSpec {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::OpenSpec
    }

    fn claims(&self, document: &Document) -> bool {
        let keys = || boxes(document).filter_map(numbered).map(|(key, _)| key);
        (document.stem() == "tasks"
            && document.is_in("openspec")
            && boxes(document).next().is_some())
            || (is_numbered_list(document)
                && !document.is_in(".kiro")
                && keys().all(|key| key.contains('.')))
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let mut list = outline::read(document, Style { task: numbered_or_not, ..PLAN })?;
        if document.folders().nth_back(1) == Some("archive") {
            for item in
                list.items.iter_mut().filter(|it| it.status == Status::Open && !it.is_epic())
            {
                item.status = Status::Held;
                let why = "this was never ticked and its change is archived, so it is on hold";
                list.doubts.push(Problem::new(item.line, why));
            }
        }
        Ok(List { spec: Some("proposal.md"), ..list })
    }
}

/// `.kiro/specs/name/tasks.md`: `- [ ] 1. Title`, `- [ ] 1.1 Part`, and `- [ ]* 1.2 Optional`.
pub struct Kiro;

impl Reader for Kiro {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::Kiro
    }

    fn claims(&self, document: &Document) -> bool {
        let has_parts = boxes(document).filter_map(numbered).any(|(key, _)| key.contains('.'));
        let is_named = document.stem() == "tasks";
        (is_named && document.is_in(".kiro") && boxes(document).next().is_some())
            || (is_numbered_list(document)
                && (is_named || has_parts || says(document, regex!(r"^\W*_Requirements:"))))
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let marks = &[("-", Status::Started), ("~", Status::Open)];
        let has_numbers = boxes(document).any(|text| numbered(text).is_some());
        let task = if has_numbers { numbered } else { numbered_or_not };
        let list = outline::read(document, Style { marks, task, ..PLAN })?;
        Ok(List { spec: Some("requirements.md"), ..list })
    }
}

/// A plan to work through task by task, as Superpowers and ralphex write them: `### Task 1: Title`,
/// with a box for each of its steps.
pub struct Steps;

impl Reader for Steps {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::Steps
    }

    fn claims(&self, document: &Document) -> bool {
        let has_tasks = headings(document).any(|text| counted_task(text).is_some());
        let is_named = says(document, regex!(r"^>.*(?:superpowers:|task-by-task)"));
        let is_list = headings(document).any(|text| text == "Tasks")
            && headings(document).any(|text| numbered(text).is_some());
        let has_signs =
            says(document, regex!(r"^(?:\*\*Files:|## Validation Commands|- \[.\] \*\*Step )"));
        let has_fields = says(
            document,
            regex!(
                r"(?i)^\W*(?:depends on|blocks|blocked by|priority|labels|acceptance criteria)\W*(?::|$)"
            ),
        );
        let has_steps = has_signs && !has_fields && boxes(document).next().is_some();
        !is_cub_plan(document) && ((has_tasks && is_named) || ((has_tasks || is_list) && has_steps))
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let has_tasks = headings(document).any(|text| counted_task(text).is_some());
        let task = if has_tasks { counted_task } else { numbered };
        outline::read(document, Style { task, tasks_are: Shape::Headings, ..PLAN })
    }
}

/// `TODO.md`: boxes, or plain bullets if it has none, in no order.
pub struct Todo;

impl Reader for Todo {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::Todo
    }

    fn claims(&self, document: &Document) -> bool {
        let has_items = document.lines.iter().any(|line| matches!(line.kind, Kind::Item { .. }));
        is_todo(document) && has_items && !names_tasks(document)
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let has_boxes = boxes(document).next().is_some();
        let tasks_are = if has_boxes { Shape::Boxes } else { Shape::Bullets };
        let task: fn(&str) -> Option<(&str, &str)> = |text| Some(("", text));
        outline::read(document, Style { is_plan: false, task, tasks_are, ..PLAN })
    }
}

fn is_todo(document: &Document) -> bool {
    ["todo", "todos", "to-do"].contains(&&*document.stem())
}

pub fn is_checklist(document: &Document) -> bool {
    boxes(document).next().is_some() && !names_tasks(document)
}

/// Its boxes are then criteria, or steps.
fn names_tasks(document: &Document) -> bool {
    is_cub_plan(document) || headings(document).any(|text| counted_task(text).is_some())
}

fn is_cub_plan(document: &Document) -> bool {
    headings(document).any(|text| regex!(r"(?i)^\W*(?:epic(?: \S+)?|task)\**\s*:").is_match(text))
}

/// Whether most of the boxes that are not nested have numbers.
fn is_numbered_list(document: &Document) -> bool {
    let outer = || document.lines.iter().filter(|line| line.indent == 0).filter_map(Line::boxed);
    let is_numbered = outer().filter_map(numbered).count() * 2 > outer().count();
    is_numbered && !is_todo(document) && !names_tasks(document)
}

fn boxes<'a>(document: &Document<'a>) -> impl Iterator<Item = &'a str> {
    document.lines.iter().filter_map(Line::boxed)
}

fn headings<'a>(document: &Document<'a>) -> impl Iterator<Item = &'a str> {
    document.lines.iter().filter_map(Line::heading)
}

fn says(document: &Document, pattern: &Regex) -> bool {
    document.lines.iter().any(|line| line.kind != Kind::Code && pattern.is_match(line.raw))
}

/// The pattern's one group, and the text after the pattern.
fn keyed<'a>(text: &'a str, pattern: &Regex) -> Option<(&'a str, &'a str)> {
    let found = pattern.captures(text)?;
    let rest = &text[found[0].len()..];
    // The key was within the emphasis that closes the title.
    let is_bold = found[0].matches("**").count() == 1;
    let rest = rest.strip_suffix("**").filter(|it| is_bold && !it.contains("**")).unwrap_or(rest);
    Some((found.get(1)?.as_str(), rest))
}

fn with_t_number(text: &str) -> Option<(&str, &str)> {
    keyed(
        text,
        regex!(
            r"^(?:✅\s*)?[*`\[]*(T-?[0-9]+(?:[.-][0-9]+)*[a-zA-Z]?)[*`\]:.]*(?:\s+[-–—])?(?:\s+|$)"
        ),
    )
}

fn numbered(text: &str) -> Option<(&str, &str)> {
    keyed(text, regex!(r"^\**([0-9]+(?:\.[0-9]+)+[a-z]?|[0-9]+[a-z]?(?-u:\b))[.):]?\**\s+")).filter(
        |(key, _)| {
            key.contains('.')
                || text.trim_start_matches('*')[key.len()..].starts_with(['.', ')', ':'])
        },
    )
}

fn numbered_or_not(text: &str) -> Option<(&str, &str)> {
    numbered(text).or(Some(("", text)))
}

fn counted_task(text: &str) -> Option<(&str, &str)> {
    keyed(text, regex!(r"^\**(?:Task|Iteration)\s+([0-9]+(?:\.[0-9]+)*[a-z]?)\**\s*[:.–—-]\**\s*"))
}
