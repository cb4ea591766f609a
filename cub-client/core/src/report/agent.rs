//! Renders a report as Markdown that fits a model's budget.

use std::fmt::Write;

use super::table::{Kind, Table};
use super::text::{clip, harmless, one_line};
use super::{Audience, Body, CUT_ROWS, MAX_CHARACTERS, Report, WHOLE_ROWS};

/// How many characters or rows each part may have.
#[derive(Clone, Copy)]
struct Room {
    cell: usize,
    id: usize,
    line: usize,
    prose: usize,
    rows: usize,
    /// For the items of a list.
    items: usize,
}

const ENDLESS: Room = Room {
    cell: usize::MAX,
    id: usize::MAX,
    line: usize::MAX,
    prose: usize::MAX,
    rows: usize::MAX,
    items: usize::MAX,
};

pub fn render(report: &Report) -> String {
    if report.whole {
        return render_in(report, ENDLESS);
    }
    if let Some(text) = report.filling.then(|| fill(report)).flatten() {
        return text;
    }
    // Text gives way first, then rows. An id that is cut cannot be used, so ids go last.
    let room = |cell: usize, rows, id| Room {
        cell,
        id,
        line: (cell * 5).max(160),
        prose: (cell * 10).min(500),
        rows,
        items: rows,
    };
    let shorter_text =
        [100, 80, 64, 52, 44, 36, 30, 24, 20, 16, 12].map(|cell| room(cell, WHOLE_ROWS, 200));
    let fewer_rows = (1..WHOLE_ROWS).rev().map(|rows| room(24, rows, 200));
    let shorter_all = [80, 40, 16].map(|line| Room { line, ..room(12, 1, line) });
    let mut text = String::new();
    for room in shorter_text.into_iter().chain(fewer_rows).chain(shorter_all) {
        text = render_in(report, room);
        if text.chars().count() <= MAX_CHARACTERS {
            return text;
        }
    }
    let end =
        text.char_indices().take(MAX_CHARACTERS).filter(|(_, character)| *character == '\n').last();
    text.truncate(end.map_or(0, |(index, _)| index + 1));
    text
}

/// Cuts only the longest texts, each to the same length, and no more than it must. `None` if they
/// would get too short for that to be of use.
fn fill(report: &Report) -> Option<String> {
    const SHORTEST: usize = 160;
    let fitting = |length: usize| {
        let room = Room { cell: length, line: length, prose: length, rows: WHOLE_ROWS, ..ENDLESS };
        Some(render_in(report, room)).filter(|text| text.chars().count() <= MAX_CHARACTERS)
    };
    fitting(MAX_CHARACTERS).or_else(|| {
        let (mut fits, mut too_long, mut text) = (SHORTEST, MAX_CHARACTERS, fitting(SHORTEST)?);
        while too_long - fits > 1 {
            let length = fits.midpoint(too_long);
            match fitting(length) {
                Some(longer) => (fits, text) = (length, longer),
                None => too_long = length,
            }
        }
        Some(text)
    })
}

fn render_in(report: &Report, room: Room) -> String {
    let line = |text: &str| clip(&one_line(text), room.line).into_owned();
    let fact =
        |(label, value): &(String, String)| format!("- **{}**: {}\n", line(label), line(value));
    let mut out = format!("# {}\n\n{}\n", line(&report.command), inert(&line(&report.summary)));
    for section in report.sections_for(Audience::Agent) {
        out.push('\n');
        if !section.heading.is_empty() {
            let _ = writeln!(out, "## {}\n", line(&section.heading));
        }
        let (shown, total) = match &section.body {
            Body::Table(table) => (write_table(&mut out, table, room), table.len_in_all()),
            Body::Facts(facts) => {
                out.extend(facts.iter().map(fact));
                (0, 0)
            }
            Body::List(items, total) => {
                let shown = shown_of(*total, room.items).min(items.len());
                out.extend(items[..shown].iter().map(|item| format!("- {}\n", inert(&line(item)))));
                (shown, *total)
            }
            Body::Drawing(lines) => {
                let shown = shown_of(lines.len(), room.rows);
                out.extend(lines[..shown].iter().map(|drawn| format!("    {}\n", line(drawn))));
                (shown, lines.len())
            }
            Body::Text(text) => {
                write_prose(&mut out, text.trim(), room, &report.more("--full"));
                (0, 0)
            }
        };
        if let Some(notice) = report.showing(shown, total) {
            let _ = writeln!(out, "\n{notice}");
        }
    }
    if !report.analysis.is_empty() {
        out.push_str("\n## Analysis\n\n");
        out.extend(report.analysis.iter().map(fact));
    }
    out
}

fn shown_of(total: usize, room: usize) -> usize {
    match room {
        usize::MAX => total,
        rows if total > WHOLE_ROWS => rows.min(CUT_ROWS),
        rows => rows.min(total),
    }
}

/// Returns how many rows it wrote.
fn write_table(out: &mut String, table: &Table, room: Room) -> usize {
    let headings: Vec<_> = table.columns.iter().map(|column| column.heading).collect();
    let _ = writeln!(out, "| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()));
    let rows = table.first(shown_of(table.len_in_all(), room.rows));
    for row in &rows {
        for (cell, column) in row.cells.iter().zip(&table.columns) {
            let limit = if column.kind == Kind::Text { room.cell } else { room.id };
            let cell = clip(&one_line(cell), limit).replace('\\', "\\\\").replace('|', "\\|");
            let _ = write!(out, "| {cell} ");
        }
        out.push_str("|\n");
    }
    rows.len()
}

fn write_prose(out: &mut String, text: &str, room: Room, more: &str) {
    let shown = clip(text, room.prose);
    for line in harmless(&shown).lines() {
        let _ = writeln!(out, "{}", inert(line));
    }
    if shown != text {
        let _ = writeln!(out, "\n(Shortened. Use {more} for all of it.)");
    }
}

/// Keeps a line of a user's text from passing for a heading, a table or a fence of ours.
fn inert(line: &str) -> String {
    let body = line.trim_start();
    let underline =
        !body.is_empty() && body.trim_end().chars().all(|character| matches!(character, '-' | '='));
    if underline
        || body.starts_with(['#', '|'])
        || body.starts_with("```")
        || body.starts_with("~~~")
    {
        format!("{}\\{body}", &line[..line.len() - body.len()])
    } else {
        line.to_owned()
    }
}
