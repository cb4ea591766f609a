//! The lines beneath one epic or task: its fields, its criteria, and the text that remains.

use super::field::{self, Field};
use super::heading::Heading;
use super::lines::{Bullet, Kind, Line};
use super::{Item, Problem, Reference, mention};
use crate::model::formats::MET;
use crate::model::task::priority;

#[derive(Default)]
pub struct Body {
    /// What is wrong with the lines so far.
    pub problems: Vec<Problem>,
    pub item: Item,
    /// The text is free prose, where `Dependencies: serde` is a remark and no fault.
    is_free: bool,
    text: Vec<String>,
    /// The field whose list is being read.
    pub open: Option<Field>,
    /// The open field was itself a bullet, so only deeper bullets belong to it.
    open_in_list: bool,
    /// The open field's line was empty or unfinished, so plain text continues it too.
    awaits_value: bool,
    after_blank: bool,
    /// The fields that the columns of the open table are named after.
    columns: Vec<Option<Field>>,
    /// Whether each of its boxes is ticked, and the criterion that it is.
    boxes: Vec<(bool, Option<usize>)>,
}

impl Body {
    pub fn new(line: usize, heading: Heading) -> Self {
        Self::start(line, heading, false)
    }

    /// `is_free` is for a step of a plan that keeps to no format.
    pub fn start(line: usize, heading: Heading, is_free: bool) -> Self {
        let Heading { is_epic, id, number, title, fields } = heading;
        let mut item = Item { line, is_epic, id, number, title: title.clone(), ..Item::default() };
        mention::note(&mut item, line, &title, is_free);
        let mut body = Self { item, is_free, ..Self::default() };
        for (field, value) in fields {
            body.set(field, &value, line);
        }
        body
    }

    pub fn finish(mut self, problems: &mut Vec<Problem>) -> Item {
        problems.append(&mut self.problems);
        self.item.done |= !self.boxes.is_empty() && self.boxes.iter().all(|(ticked, _)| *ticked);
        let met = self.boxes.iter().filter(|(ticked, _)| *ticked && !self.item.done);
        for at in met.filter_map(|(_, criterion)| *criterion) {
            self.item.criteria[at].insert_str(0, MET);
        }
        Item { description: self.text.join("\n").trim_matches('\n').to_owned(), ..self.item }
    }

    pub fn take(&mut self, line: &Line) {
        match &line.kind {
            Kind::Hidden | Kind::Blank | Kind::Rule | Kind::Code => self.keep(line),
            Kind::Heading { text, .. } => match Field::named(text) {
                Some(field) if !(self.is_free && field.orders_work()) => {
                    self.set(field, "", line.number)
                }
                _ => self.take_text(line, text),
            },
            Kind::Bullet(bullet) => {
                let next = self.item.criteria.len();
                self.take_bullet(line, bullet);
                let criterion = (next < self.item.criteria.len()).then_some(next);
                self.boxes.extend(bullet.ticked.map(|ticked| (ticked, criterion)));
            }
            Kind::Text => self.take_text(line, line.raw),
            Kind::Quote if self.text.is_empty() => {
                self.take_text(line, line.raw.trim_start_matches(['>', ' ']))
            }
            Kind::Quote => self.keep_prose(line, line.raw),
            Kind::Row { is_header, cells } => self.take_row(line, *is_header, cells),
        }
        self.after_blank = matches!(line.kind, Kind::Blank | Kind::Rule);
    }

    /// Adds a line to the description without looking for fields in it.
    pub fn keep(&mut self, line: &Line) {
        match line.kind {
            Kind::Hidden => {}
            Kind::Blank | Kind::Rule => self.end_paragraph(),
            _ => self.text.push(line.raw.to_owned()),
        }
    }

    fn keep_prose(&mut self, line: &Line, text: &str) {
        mention::note(&mut self.item, line.number, text, self.is_free);
        self.keep(line);
    }

    /// A table of fields, one to a row or one to a column. It stays in the description too.
    fn take_row(&mut self, line: &Line, is_header: bool, cells: &[&str]) {
        let mut fields = match cells {
            [name, value] => Vec::from_iter(Field::named(name).zip(Some(*value))),
            _ => Vec::new(),
        };
        if is_header {
            self.columns = cells.iter().map(|cell| Field::named(cell)).collect();
            fields.retain(|(_, value)| Field::named(value).is_none());
            // A first column of names shows that the rows are about other things.
            if !self.columns.first().is_some_and(|first| first.is_some_and(Field::orders_work)) {
                self.columns.clear();
            }
        } else if !cells.is_empty() {
            let columns = std::mem::take(&mut self.columns).into_iter().zip(cells);
            fields.extend(columns.filter_map(|(field, value)| Some((field?, *value))));
        }
        for (field, value) in fields {
            match field {
                Field::Priority if priority::from_words(value).is_some() => {
                    self.item.priority = self.item.priority.or(priority::from_words(value));
                }
                Field::DependsOn | Field::Blocks => self.link(field, value, line.number, true),
                Field::Labels | Field::Complexity if self.item.priority.is_some() => {
                    self.set_value(field, value, line.number)
                }
                _ => {}
            }
        }
        self.keep(line);
    }

    fn link(&mut self, field: Field, value: &str, line: usize, is_tentative: bool) {
        self.item
            .link(field == Field::Blocks, Reference { line, text: value.into(), is_tentative });
    }

    fn end_paragraph(&mut self) {
        if self.text.last().is_some_and(|last| !last.is_empty()) {
            self.text.push(String::new());
        }
    }

    fn take_bullet(&mut self, line: &Line, bullet: &Bullet) {
        let is_field =
            bullet.ticked.is_none() && !bullet.is_numbered && !field::read(bullet.text).is_empty();
        let in_list = matches!(self.open, Some(Field::Criteria | Field::Steps))
            && !bullet.text.starts_with("**")
            && (bullet.is_nested || !self.open_in_list);
        if is_field && !in_list && self.take_fields(line, bullet.text) {
            self.open_in_list = true;
            return;
        }
        if self.open_in_list && !bullet.is_nested && bullet.ticked.is_none() {
            self.open = None;
        }
        match self.open {
            Some(Field::Criteria) => {
                if is_field {
                    mention::note(&mut self.item, line.number, bullet.text, self.is_free);
                }
                self.add_criterion(bullet.text);
            }
            Some(field @ (Field::DependsOn | Field::Blocks | Field::Labels)) => {
                self.awaits_value = false;
                self.set_value(field, bullet.text, line.number);
            }
            None if bullet.ticked.is_some() => self.add_criterion(bullet.text),
            _ => self.keep_prose(line, bullet.text),
        }
    }

    fn take_text(&mut self, line: &Line, text: &str) {
        if self.take_fields(line, text) {
            return;
        }
        let starts_anew = line.heading().is_some() || line.raw.starts_with("**");
        let continues = !starts_anew && (!self.after_blank || line.is_indented());
        match (self.open, self.item.criteria.last_mut()) {
            (Some(Field::Criteria), Some(last)) if continues => {
                last.push(' ');
                last.push_str(text.trim());
            }
            (Some(Field::Criteria), None) if text.ends_with(':') => self.keep(line),
            (Some(Field::Criteria), None) if !starts_anew => self.add_criterion(text),
            (Some(field @ (Field::DependsOn | Field::Blocks | Field::Labels)), _)
                if self.awaits_value && !starts_anew =>
            {
                self.set(field, text, line.number);
            }
            (Some(Field::Priority), _) if self.item.priority.is_none() => {
                self.set(Field::Priority, text, line.number)
            }
            (open, _) => {
                self.open = open.filter(|field| continues && *field == Field::Steps);
                self.keep_prose(line, text);
            }
        }
    }

    fn take_fields(&mut self, line: &Line, text: &str) -> bool {
        let fields = field::read(text);
        let is_known =
            |(field, _): &&(Field, String)| *field != Field::Context || fields.len() == 1;
        if !fields.iter().filter(is_known).any(|(field, value)| self.accepts(*field, value)) {
            return false;
        }
        for (field, value) in fields {
            self.set(field, &value, line.number);
        }
        true
    }

    /// `Model: User` and `Type: string` are also ordinary sentences of a description.
    fn accepts(&self, field: Field, value: &str) -> bool {
        let value = field::bare(value).to_lowercase();
        let at_top = self.text.is_empty() && !value.is_empty();
        match field {
            Field::Id => at_top && !value.contains(' '),
            Field::Epic => at_top && !self.item.is_epic,
            Field::Type => field::task_type(&value).is_some(),
            Field::Status => field::is_done(&value),
            Field::Model => at_top || ["haiku", "sonnet", "opus"].contains(&value.as_str()),
            Field::Complexity => ["low", "medium", "high"].contains(&value.as_str()),
            Field::Tasks => value.is_empty() && self.item.is_epic,
            Field::Priority if self.is_free => priority::from_words(&value).is_some(),
            Field::DependsOn | Field::Blocks => !self.is_free,
            _ => true,
        }
    }

    /// Starts a field. With no value, or after a trailing comma, the next lines hold the rest.
    pub fn set(&mut self, field: Field, value: &str, line: usize) {
        let takes_list = matches!(field, Field::Criteria | Field::Steps | Field::Files);
        let goes_on = takes_list || value.is_empty() || value.ends_with(',');
        self.awaits_value = goes_on;
        self.open = (goes_on && field != Field::Context).then_some(field);
        self.open_in_list = false;
        match field {
            Field::Steps => self.add_section("**Implementation Steps:**", value),
            Field::Files => self.add_section("**Files:**", value),
            _ if value.is_empty() => {}
            _ => self.set_value(field, value, line),
        }
    }

    fn set_value(&mut self, field: Field, value: &str, line: usize) {
        let item = &mut self.item;
        let bare = field::bare(value);
        match field {
            Field::DependsOn | Field::Blocks => self.link(field, value, line, self.is_free),
            _ if field::is_nothing(value) && field != Field::Context => {}
            Field::Id if bare.trim_start_matches('#').starts_with(|c: char| c.is_ascii_digit()) => {
                item.number = Some(bare.trim_start_matches('#').to_owned());
            }
            // Words in a column that was taken for ids.
            Field::Id if bare.contains(' ') => self.text.push(value.to_owned()),
            Field::Id => item.id = Some(bare.to_owned()),
            Field::Epic => {
                item.named_epic =
                    Some(Reference { line, text: value.to_owned(), is_tentative: false })
            }
            Field::Status if field::is_done(value) => item.done = true,
            Field::Status => self.text.push(format!("Status: {value}")),
            Field::Priority => {
                let message = match (priority::from_words(value), item.priority) {
                    (None, _) => format!("priority `{bare}` is not one of P0 to P4"),
                    (Some(new), Some(old)) if new != old => format!(
                        "a second priority for the item on line {}; is a task's heading missing?",
                        item.line
                    ),
                    (priority, _) => return item.priority = priority,
                };
                self.problems.push(Problem::new(line, message));
            }
            Field::Type => match field::task_type(value) {
                Some(name) => item.task_type = Some(name),
                None => item.labels.push(format!("type:{}", bare.to_lowercase())),
            },
            Field::Labels => {
                let labels =
                    value.split([',', ';']).flat_map(|label| label.split("` `")).map(field::bare);
                item.labels.extend(labels.filter(|label| !label.is_empty()).map(str::to_owned));
            }
            Field::Model | Field::Complexity => {
                let name = if field == Field::Model { "model" } else { "complexity" };
                let word = bare.split_whitespace().next().map(field::bare).unwrap_or_default();
                item.labels.push(format!("{name}:{}", word.to_lowercase()));
            }
            Field::Criteria => {
                value.split("<br>").for_each(|criterion| self.add_criterion(criterion))
            }
            Field::Context | Field::Steps | Field::Files | Field::Tasks => {
                mention::note(item, line, value, self.is_free);
                self.text.push(value.to_owned())
            }
        }
    }

    fn add_section(&mut self, name: &str, value: &str) {
        self.end_paragraph();
        self.text.push(format!("{name} {value}").trim_end().to_owned());
    }

    fn add_criterion(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.item.criteria.push(text.trim().to_owned());
        }
    }
}
