//! Tasks written as the rows of a table.

use super::body::Body;
use super::field::{self, Field};
use super::lines::{self, Kind, Line};
use super::{Problem, heading};

#[derive(Clone)]
enum Column {
    Title,
    Field(Field),
    /// Such as `Est`; it goes to the description under its name.
    Other(String),
}

#[derive(Clone)]
pub struct Columns(Vec<Column>);

impl Columns {
    /// The columns of a table of tasks, or `None` for any other table.
    pub fn of(header: &[&str], in_epic: bool) -> Option<Self> {
        let names: Vec<String> = header.iter().map(|cell| lines::inline(cell)).collect();
        let find = |wanted: &[&str]| position(&names, wanted);
        let task = find(&["task", "task name", "task title"]);
        let id = find(&["id", "task id", "#", "no."]);
        let title =
            find(&["title"]).or(task).or_else(|| find(&["name", "summary", "description"]))?;
        // In `| Task | Title |`, the first column holds the id.
        let id = id.or(task.filter(|task| *task != title));
        let orders_work =
            names.iter().any(|name| Field::named(name).is_some_and(Field::orders_work));
        let is_titled = find(&["title"]).is_some();
        let signs = [id.is_some(), orders_work, is_titled].into_iter().filter(|it| *it).count();
        let holds_tasks = match task {
            Some(_) => in_epic || id.is_some() || orders_work,
            None => signs >= if in_epic { 2 } else { 3 },
        };
        let column = |(index, name): (usize, &String)| match Field::named(name) {
            _ if index == title => Column::Title,
            _ if Some(index) == id => Column::Field(Field::Id),
            Some(field) if field != Field::Tasks => Column::Field(field),
            _ => Column::Other(name.clone()),
        };
        holds_tasks.then(|| Self(names.iter().enumerate().map(column).collect()))
    }

    /// The columns of a table of steps, whose `Step` column holds their titles or their numbers.
    pub fn of_steps(header: &[&str]) -> Option<Self> {
        let names: Vec<String> = header.iter().map(|cell| lines::inline(cell)).collect();
        let find = |wanted: &[&str]| position(&names, wanted);
        let (step, action) = (find(&["step"]), find(&["action", "change", "what", "description"]));
        let has_numbers = find(&["#", "no.", "id"]).is_some();
        let mut header = header.to_vec();
        match (step, action) {
            (Some(step), Some(action)) if !has_numbers => {
                (header[step], header[action]) = ("#", "Task")
            }
            (Some(step), _) => header[step] = "Task",
            (None, Some(action)) if has_numbers => header[action] = "Task",
            _ => return None,
        }
        Self::of(&header, true)
    }

    pub fn has_ids(&self) -> bool {
        self.0.iter().any(|column| matches!(column, Column::Field(Field::Id)))
    }

    pub fn read(&self, line: &Line, problems: &mut Vec<Problem>) -> Option<Body> {
        let Kind::Row { is_header: false, cells } = &line.kind else { return None };
        let first = cells.iter().find(|cell| !field::is_nothing(cell))?;
        if field::bare(first).eq_ignore_ascii_case("total") {
            return None;
        }
        // Markdown drops the cells that the header has no column for.
        if line.raw.replace("\\|", "").trim().trim_matches('|').split('|').count() > cells.len() {
            let message = "this row has more cells than its table has columns; write a `|` inside a cell as `\\|`";
            problems.push(Problem::new(line.number, message));
            return None;
        }
        let cells = || self.0.iter().zip(cells.iter().map(|cell| cell.replace("\\|", "|")));
        let title = lines::inline(&cells().find(|(column, _)| matches!(column, Column::Title))?.1);
        let mut heading = heading::with_keyword(&title).unwrap_or_else(|| heading::split(&title));
        if self.has_ids() && heading.id.is_some() {
            heading = heading::Heading { title, ..Default::default() };
        }
        let mut body = Body::new(line.number, heading);
        for (column, cell) in cells().filter(|(_, cell)| !field::is_nothing(cell)) {
            match column {
                Column::Title => {}
                Column::Field(field) => body.set(*field, &cell, line.number),
                Column::Other(name) => {
                    body.set(Field::Context, &format!("{name}: {cell}"), line.number)
                }
            }
        }
        Some(body)
    }
}

fn position(names: &[String], wanted: &[&str]) -> Option<usize> {
    names.iter().position(|name| wanted.contains(&name.to_lowercase().as_str()))
}

/// Whether a line of plain text is the header of a table of tasks that Markdown did not accept.
pub fn is_broken_header(text: &str) -> bool {
    let cells: Vec<&str> = text.split('|').map(str::trim).collect();
    text.trim_start().starts_with('|') && Columns::of(&cells, true).is_some()
}
