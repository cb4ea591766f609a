//! Renders a report for a person.

use std::fmt::Write;
use std::io;

use anstyle::{AnsiColor, Style};
use cub_proto::env;
use unicode_width::UnicodeWidthStr;

use super::table::{Kind, Table};
use super::text::{clip_to_width, harmless, one_line};
use super::{Audience, Body, Report};
use crate::output::wants_colour;

const GAP: &str = "  ";
/// A text column is not squeezed below this.
const NARROWEST: usize = 12;
/// One huge cell must not pad every other row to its width.
const WIDEST: usize = 120;

#[derive(Debug, Clone, Copy, Default)]
pub struct Screen {
    /// `None` for a pipe or a file, where no line is cut.
    pub width: Option<usize>,
    pub colour: bool,
}

impl Screen {
    pub fn of_stdout() -> Self {
        let asked = env::text("COLUMNS").and_then(|columns| columns.parse().ok());
        let measured =
            || rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| size.ws_col.into());
        Self {
            width: asked.or_else(measured).filter(|width| *width > 0),
            colour: wants_colour(&io::stdout()),
        }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

pub fn render(report: &Report, screen: Screen) -> String {
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let mut out = String::new();
    write_wrapped(&mut out, "", 0, &one_line(&report.summary), screen);
    for section in report.sections_for(Audience::Terminal) {
        out.push('\n');
        if !section.heading.is_empty() {
            let _ = writeln!(out, "{}", screen.paint(bold, &one_line(&section.heading)));
        }
        let mut notice = None;
        match &section.body {
            Body::Table(table) => {
                write_table(&mut out, table, screen);
                notice = report.showing(table.rows.len(), table.len_in_all());
            }
            Body::Facts(facts) => write_facts(&mut out, facts, dim, screen),
            Body::List(items, total) => {
                for item in items {
                    write_wrapped(&mut out, "- ", 2, &one_line(item), screen);
                }
                notice = report.showing(items.len(), *total);
            }
            Body::Text(text) => {
                let _ = writeln!(out, "{}", harmless(text.trim_end()));
            }
            Body::Drawing(lines) => {
                for line in lines {
                    let _ = writeln!(
                        out,
                        "{}",
                        clip_to_width(&one_line(line), screen.width.unwrap_or(usize::MAX))
                    );
                }
            }
        }
        if let Some(notice) = notice {
            let _ = writeln!(out, "{}", screen.paint(dim, &notice));
        }
    }
    if !report.analysis.is_empty() {
        out.push('\n');
        write_facts(&mut out, &report.analysis, bold, screen);
    }
    out
}

fn write_facts(out: &mut String, facts: &[(String, String)], style: Style, screen: Screen) {
    let indent = facts.iter().map(|(label, _)| one_line(label).width()).max().unwrap_or(0) + 2;
    for (label, value) in facts {
        let label = format!("{}:", one_line(label));
        let lead = screen.paint(style, &label) + &" ".repeat(indent.saturating_sub(label.width()));
        write_wrapped(out, &lead, indent, &one_line(value), screen);
    }
}

/// Writes `lead`, which is `indent` columns wide, then `text` with a hanging indent.
/// A command in backticks stays on one line, so that it can be copied.
fn write_wrapped(out: &mut String, lead: &str, indent: usize, text: &str, screen: Screen) {
    out.push_str(lead);
    let (mut column, mut quoted) = (indent, false);
    let breaks = |character: char| {
        quoted ^= character == '`';
        character == ' ' && !quoted
    };
    for (index, word) in text.split(breaks).enumerate() {
        if index > 0 && screen.width.is_some_and(|width| column + 1 + word.width() > width) {
            let _ = write!(out, "\n{}", " ".repeat(indent));
            column = indent;
        } else if index > 0 {
            out.push(' ');
            column += 1;
        }
        out.push_str(word);
        column += word.width();
    }
    out.push('\n');
}

fn write_table(out: &mut String, table: &Table, screen: Screen) {
    let widths = column_widths(table, screen.width);
    let headings: Vec<String> =
        table.columns.iter().map(|column| column.heading.to_owned()).collect();
    for (index, cells) in
        std::iter::once(&headings).chain(table.rows.iter().map(|row| &row.cells)).enumerate()
    {
        for ((cell, column), width) in cells.iter().zip(&table.columns).zip(&widths) {
            let cell = one_line(cell);
            let fitted = column.kind == Kind::Text && screen.width.is_some();
            let cell = clip_to_width(&cell, if fitted { *width } else { usize::MAX });
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            let painted = screen.paint(
                if index == 0 { Style::new().dimmed() } else { style_of(column.kind, &cell) },
                &cell,
            );
            out.extend(if column.kind == Kind::Number {
                [&*padding, &painted, GAP]
            } else {
                [&*painted, &padding, GAP]
            });
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
}

fn column_widths(table: &Table, screen_width: Option<usize>) -> Vec<usize> {
    let mut widths: Vec<usize> =
        table.columns.iter().map(|column| column.heading.width()).collect();
    for row in &table.rows {
        for (width, cell) in widths.iter_mut().zip(&row.cells) {
            *width = one_line(cell).width().min(WIDEST).max(*width);
        }
    }
    let gaps = GAP.len() * widths.len().saturating_sub(1);
    while screen_width.is_some_and(|screen| widths.iter().sum::<usize>() + gaps > screen) {
        let texts =
            widths.iter_mut().zip(&table.columns).filter(|(_, column)| column.kind == Kind::Text);
        match texts.map(|(width, _)| width).max().filter(|width| **width > NARROWEST) {
            Some(widest) => *widest -= 1,
            None => break,
        }
    }
    widths
}

fn style_of(kind: Kind, cell: &str) -> Style {
    let colour = match (kind, cell) {
        (Kind::Id, _) => AnsiColor::Cyan,
        (Kind::Plain, "ready" | "ok" | "pass" | "created") => AnsiColor::Green,
        (Kind::Plain, "in_progress" | "warning" | "P1" | "updated") => AnsiColor::Yellow,
        (Kind::Plain, "blocked" | "error" | "fail" | "P0") => AnsiColor::Red,
        (Kind::Plain, "closed" | "on_hold" | "skip" | "unchanged") => return Style::new().dimmed(),
        _ => return Style::new(),
    };
    colour.on_default()
}
