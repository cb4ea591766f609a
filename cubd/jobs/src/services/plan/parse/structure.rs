//! Decides which epic or task each line belongs to.

use regex::regex;

use super::body::Body;
use super::field::{self, Field};
use super::heading::{self, Heading};
use super::lines::{self, Bullet, Kind, Line};
use super::section::beneath;
use super::table::{self, Columns};
use super::topic::is_aside;
use super::{Item, Problem};

/// The level of a task that is a list item: below every heading.
const LIST_LEVEL: u8 = 7;

#[derive(Clone, Copy)]
struct Open {
    index: usize,
    level: u8,
}

#[derive(Default)]
struct Reader {
    bodies: Vec<Body>,
    epic: Option<Open>,
    task: Option<Open>,
    /// Within a checkpoint or a note, whose lines are only text for the epic.
    in_aside: bool,
    /// Beneath a `Tasks` heading or label, where each list item is a task.
    in_task_list: bool,
    /// The open epic's tasks are marked as such, so its own lists are only criteria or text.
    tasks_are_marked: bool,
    after_rule: bool,
    table: Option<Columns>,
    problems: Vec<Problem>,
}

pub fn read(lines: &[Line], problems: &mut Vec<Problem>) -> Vec<Item> {
    let mut reader = Reader::default();
    for (index, line) in lines.iter().enumerate() {
        match &line.kind {
            Kind::Heading { level, text } => {
                reader.heading(line, *level, text, &lines[index + 1..])
            }
            Kind::Row { is_header, cells } => reader.row(line, is_header.then_some(cells)),
            Kind::Bullet(bullet) => reader.bullet(line, bullet),
            Kind::Text => reader.text(line),
            _ => reader.pass_on(line),
        }
        if line.kind != Kind::Blank {
            reader.after_rule = line.kind == Kind::Rule;
        }
    }
    problems.append(&mut reader.problems);
    reader.bodies.into_iter().map(|body| body.finish(problems)).collect()
}

impl Reader {
    fn start(&mut self, mut body: Body, level: u8) {
        let open = Some(Open { index: self.bodies.len(), level });
        if body.item.is_epic {
            (self.epic, self.task, self.in_task_list) = (open, None, false);
        } else {
            body.item.epic = self.epic.map(|epic| epic.index);
            self.task = open;
        }
        self.in_aside = false;
        self.bodies.push(body);
    }

    fn start_heading(&mut self, line: &Line, level: u8, heading: Heading, after: &[Line]) {
        if heading.is_epic {
            self.tasks_are_marked = marks_its_tasks(level, after);
        }
        self.start(Body::new(line.number, heading), level);
    }

    fn heading(&mut self, line: &Line, level: u8, text: &str, after: &[Line]) {
        if let Some(heading) = heading::with_keyword(text) {
            return self.start_heading(line, level, heading, after);
        }
        let field = Field::named(text);
        let within = |open: Option<Open>| open.is_some_and(|open| level > open.level);
        let in_epic = within(self.epic);
        let is_beside_task = self.task.is_some_and(|task| task.level == level);
        let is_tasks_part = in_epic && matches!(field, Some(Field::Criteria | Field::Steps));
        if within(self.task) || (is_beside_task && is_tasks_part) {
            return self.pass_on(line);
        }
        if let Some(mut heading) = heading::with_kind(text).filter(|_| level > 1) {
            heading.is_epic = holds_tasks(level, after);
            let has_place = if heading.is_epic { !in_epic } else { in_epic || is_beside_task };
            if has_place {
                return self.start_heading(line, level, heading, after);
            }
        }
        let follows_tasks = self.task.take().is_some() || self.in_aside;
        let under_tasks_heading = self.in_task_list;
        self.in_task_list = field == Some(Field::Tasks);
        if self.in_task_list {
            self.in_aside = false;
        } else if !in_epic {
            self.epic = None;
            self.section(line, level, text, after, under_tasks_heading);
        } else if field.is_some() && !follows_tasks {
            self.pass_on(line);
        } else {
            self.heading_in_epic(line, level, text, after);
        }
    }

    /// A heading where a task's would be, without the word "Task".
    fn heading_in_epic(&mut self, line: &Line, level: u8, text: &str, after: &[Line]) {
        let heading = heading::numbered(text).unwrap_or_else(|| heading::split(text));
        if holds_tasks(level, after)
            || (is_aside(text) && !has_fields(after) && !is_counted_work(text))
        {
            self.in_aside = true;
            self.pass_on(line);
        } else if !is_misspelt(text) && (heading.is_named() || has_fields(after)) {
            self.start_heading(line, level, heading, after);
        } else {
            let advice = "write `Task: Title` for a task, or `Note: Title` for a remark";
            self.misplace(line, level, heading, advice);
        }
    }

    /// A heading outside every epic: usually prose about the plan.
    fn section(&mut self, line: &Line, level: u8, text: &str, after: &[Line], is_listed: bool) {
        let mut heading = heading::numbered(text).unwrap_or_else(|| heading::split(text));
        let mut headings = beneath(level, after).filter_map(Line::heading);
        let holds_epics =
            headings.any(|(_, text)| heading::with_keyword(text).is_some_and(|it| it.is_epic));
        if holds_epics || level == 1 {
            return;
        }
        heading.is_epic = holds_tasks(level, after);
        if is_misspelt(text) {
            self.misplace(line, level, heading, "write `Epic: Title` or `Task: Title`");
        } else if (heading.is_epic && (heading.is_named() || has_fields(after)))
            || (has_fields(after) && (heading.has_sure_id() || is_listed))
        {
            self.start_heading(line, level, heading, after);
            self.in_task_list = is_listed;
        }
    }

    fn misplace(&mut self, line: &Line, level: u8, heading: Heading, advice: &str) {
        let message = format!("cannot tell what `{}` is; {advice}", line.raw.trim());
        self.problems.push(Problem::new(line.number, message));
        // It stands in for the item, so that its fields are not reported as well.
        let mut body = Body::new(line.number, heading);
        body.problems.clear();
        self.start(body, level);
    }

    fn row(&mut self, line: &Line, header: Option<&Vec<&str>>) {
        if let Some(header) = header {
            let in_task = self.task.is_some_and(|task| task.level < LIST_LEVEL);
            let in_epic = (self.epic.is_some() || self.in_task_list) && !in_task;
            self.table =
                Columns::of(header, in_epic).filter(|columns| !in_task || columns.has_ids());
        }
        let Some(columns) = &self.table else { return self.pass_on(line) };
        if let Some(mut body) = columns.read(line, &mut self.problems) {
            body.item.is_brief = true;
            self.start(body, LIST_LEVEL);
        }
        self.task = None;
    }

    fn bullet(&mut self, line: &Line, bullet: &Bullet) {
        if self.task.is_some_and(|task| task.level < LIST_LEVEL) {
            return self.pass_on(line);
        }
        let open_field = self.epic.and_then(|epic| self.bodies[epic.index].open);
        let text = lines::inline(bullet.text);
        let with_keyword = heading::with_keyword(&text).filter(|heading| !heading.is_epic);
        let is_marked = with_keyword.is_some();
        let is_field = !is_marked && !field::read(bullet.text).is_empty();
        let follows_task = self.task.is_some();
        if (bullet.is_nested && !is_marked) || (follows_task && is_field) {
            return self.pass_on(line);
        }
        self.task = None;
        let named = || Some(heading::split(&text)).filter(|heading| heading.id.is_some());
        let mut heading =
            with_keyword.or_else(named).unwrap_or_else(|| heading::listed(bullet.text));
        let in_epic = self.epic.is_some() && !self.in_aside && open_field.is_none();
        let is_task = follows_task
            || ((self.in_task_list || open_field == Some(Field::Tasks)) && !is_field)
            || (is_marked && (in_epic || self.epic.is_none()))
            || (in_epic && heading.has_sure_id())
            || (in_epic && !self.tasks_are_marked && bullet.is_ordered());
        if !is_task {
            return self.pass_on(line);
        }
        heading.number = heading.number.or_else(|| line.list_number());
        let mut body = Body::new(line.number, heading);
        body.item.is_brief = true;
        body.item.done |= bullet.ticked == Some(true);
        self.start(body, LIST_LEVEL);
    }

    fn text(&mut self, line: &Line) {
        if table::is_broken_header(line.raw) {
            let message = "this table needs a `|---|---|` line under its header, with one cell for each column";
            self.problems.push(Problem::new(line.number, message));
        }
        let is_unmarked = regex!(r"^(?:Task|Epic)\b").is_match(line.raw)
            && heading::with_keyword(line.raw).is_some_and(|found| {
                !found.is_epic
                    && !found.title.is_empty()
                    && (line.raw.starts_with("Task:") || found.id.is_some())
            });
        if is_unmarked {
            let message = "this looks like a task; start the line with `###`";
            self.problems.push(Problem::new(line.number, message));
        }
        let ends_list = self.task.is_some_and(|task| task.level == LIST_LEVEL)
            && !line.is_indented()
            && field::read(line.raw).is_empty();
        let closes = || regex!(r"(?i)^\W*(checkpoint|total|next steps?)\b").is_match(line.raw);
        if ends_list || (self.after_rule && self.task.is_some() && closes()) {
            self.task = None;
            self.in_aside = !ends_list;
        }
        self.pass_on(line);
    }

    /// Gives a line to the open task or epic.
    fn pass_on(&mut self, line: &Line) {
        match (self.task, self.epic) {
            (Some(open), _) => return self.bodies[open.index].take(line),
            (None, Some(open)) if !self.in_aside => return self.bodies[open.index].take(line),
            (None, Some(open)) => self.bodies[open.index].keep(line),
            (None, None) => {}
        }
        // Above the first item, such lines describe the plan as a whole.
        let orders_work =
            |(field, value): &(Field, String)| field.orders_work() && !field::is_nothing(value);
        if !self.bodies.is_empty() && fields(line).iter().any(orders_work) {
            let why = "belongs to no task; put it under a `### Task: Title` heading";
            self.problems.push(Problem::new(line.number, format!("`{}` {why}", line.raw.trim())));
        }
    }
}

fn is_task_heading(line: &Line) -> bool {
    line.heading().is_some_and(|(_, text)| match heading::with_keyword(text) {
        Some(found) => !found.is_epic,
        None => heading::split(text).has_sure_id(),
    })
}

fn marks_its_tasks(epic_level: u8, after: &[Line]) -> bool {
    for (at, line) in after.iter().enumerate() {
        let is_marked = match &line.kind {
            Kind::Heading { .. } if is_task_heading(line) => true,
            Kind::Heading { text, .. } if Field::named(text) == Some(Field::Tasks) => true,
            Kind::Heading { level, .. } if *level <= epic_level => return false,
            Kind::Heading { text, .. } => {
                heading::numbered(text).is_some() || has_fields(&after[at + 1..])
            }
            Kind::Row { is_header: true, cells } => Columns::of(cells, true).is_some(),
            _ => fields(line).iter().any(|(field, _)| *field == Field::Tasks),
        };
        if is_marked {
            return true;
        }
    }
    false
}

fn holds_tasks(level: u8, after: &[Line]) -> bool {
    beneath(level, after).any(|line| match &line.kind {
        Kind::Row { is_header: true, cells } => Columns::of(cells, false).is_some(),
        _ => is_task_heading(line),
    })
}

fn fields(line: &Line) -> Vec<(Field, String)> {
    match &line.kind {
        Kind::Text => field::read(line.raw),
        Kind::Bullet(bullet) if bullet.ticked.is_none() => field::read(bullet.text),
        _ => Vec::new(),
    }
}

/// Whether the lines up to the next heading have a field that only an item would have.
fn has_fields(after: &[Line]) -> bool {
    let own = after.iter().take_while(|line| line.heading().is_none());
    own.flat_map(fields)
        .any(|(field, _)| field.orders_work() || matches!(field, Field::Labels | Field::Criteria))
}

/// `1.4 Testing` among an epic's tasks is one of them, whatever its words.
fn is_counted_work(text: &str) -> bool {
    heading::numbered(text).is_some() && !heading::is_phase(text)
}

/// `Taks: app-1.2 - Title`, or a keyword that we do not know.
fn is_misspelt(text: &str) -> bool {
    let Some((word, rest)) = text.split_once(':') else { return false };
    let is_near = |keyword| strsim::damerau_levenshtein(&word.to_lowercase(), keyword) == 1;
    let has_id = heading::split(rest).has_sure_id();
    word.chars().all(char::is_alphabetic)
        && !is_aside(text)
        && (is_near("task") || is_near("epic") || has_id)
}
