//! The text of `learned-routes.md`. The table is cub's; any other line stays as it is.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;

use super::commands;
use crate::base::Order;

const INTRODUCTION: &str = "\
# Learned Routes

Commands used frequently in this project. The /cub router should
prefer these when the user's intent is ambiguous.
";
const HEADER: [&str; 2] =
    ["| Command | Times used | Last used |", "|---------|-----------|-----------|"];
/// What the Python cub writes in place of an empty table.
const PYTHON_EMPTY: &str = "No routes found";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub command: String,
    pub uses: u64,
    /// The Python cub's table has no dates.
    pub last_used: Option<Date>,
}

impl Row {
    /// Takes the larger count and the later date.
    pub fn absorb(&mut self, other: &Self) {
        self.uses = self.uses.max(other.uses);
        self.last_used = self.last_used.max(other.last_used);
    }
}

/// One row for each command, most used first. Both sides of a merge conflict are read.
pub fn parse(text: &str) -> Vec<Row> {
    let mut rows: BTreeMap<String, Row> = BTreeMap::new();
    for row in text.lines().filter_map(parse_row) {
        match rows.get_mut(&row.command) {
            // The Python cub has a row for each set of flags.
            Some(seen) if row.last_used.is_none() && seen.last_used.is_none() => {
                seen.uses = seen.uses.saturating_add(row.uses);
            }
            Some(seen) => seen.absorb(&row),
            None => drop(rows.insert(row.command.clone(), row)),
        }
    }
    sorted(rows.into_values().collect())
}

pub fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.order_by(|a, b| (Reverse(a.uses), &a.command).cmp(&(Reverse(b.uses), &b.command)));
    rows
}

/// `existing` with its table replaced by `rows`, and without the markers of a merge conflict.
pub fn render(existing: &str, rows: &[Row]) -> String {
    let existing = existing.trim_start_matches('\u{feff}');
    let existing = if existing.trim().is_empty() { INTRODUCTION } else { existing };
    let (mut lines, mut place, mut in_conflict, mut after_header) =
        (Vec::new(), None, false, false);
    for line in existing.lines() {
        let is_header = matches!(cells(line)[..], ["Command", "Times used" | "Frequency", ..]);
        let is_rule =
            after_header && line.contains("--") && line.chars().all(|c| "|-: ".contains(c));
        let is_marker = line.starts_with("<<<<<<<")
            || in_conflict
                && ["=======", "|||||||", ">>>>>>>"].iter().any(|marker| line.starts_with(marker));
        if is_marker {
            in_conflict = !line.starts_with('>');
        } else if is_header
            || is_rule
            || line.starts_with(PYTHON_EMPTY)
            || parse_row(line).is_some()
        {
            place.get_or_insert(lines.len());
        } else {
            lines.push(line.to_owned());
        }
        after_header = is_header;
    }
    let place = place.unwrap_or_else(|| {
        if lines.last().is_some_and(|line| !line.is_empty()) {
            lines.push(String::new());
        }
        lines.len()
    });
    let body = sorted(rows.to_vec()).into_iter().map(|Row { command, uses, last_used }| {
        let last_used = last_used.map(|date| date.to_string()).unwrap_or_default();
        format!("| `{command}` | {uses} | {last_used} |")
    });
    lines.splice(place..place, HEADER.map(str::to_owned).into_iter().chain(body));
    let newline = if existing.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(newline) + newline
}

pub fn has_conflict(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<<"))
}

fn cells(line: &str) -> Vec<&str> {
    let Some(inside) = line.trim().strip_prefix('|') else { return Vec::new() };
    inside.trim_end_matches('|').split('|').map(str::trim).collect()
}

fn parse_row(line: &str) -> Option<Row> {
    let (command, uses, last_used) = match cells(line)[..] {
        [command, uses] | [command, uses, ""] => (command, uses, None),
        [command, uses, date] => (command, uses, Some(date.parse().ok()?)),
        _ => return None,
    };
    let command = command.trim_matches('`');
    let words: Vec<String> = command.split_whitespace().map(str::to_owned).collect();
    let (_, arguments) = words.split_first().filter(|(program, _)| *program == "cub")?;
    // A dated row is normalised already, perhaps by a newer cub with commands that this one lacks.
    let is_plain = command.chars().all(|c| c.is_ascii_lowercase() || " -".contains(c));
    let command =
        if is_plain && last_used.is_some() { words.join(" ") } else { commands::route(arguments)? };
    Some(Row { command, uses: uses.replace(',', "").parse().ok()?, last_used })
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn row(command: &str, uses: u64, last_used: &str) -> Row {
        Row { command: command.to_owned(), uses, last_used: last_used.parse().ok() }
    }

    #[test]
    fn prose_and_other_tables_survive() {
        let before = "Ours\r\n=======\r\n\r\n| Command | Times used | Last used |\r\n|--|--|--|\r\n\
                      | `cub graph` | 9 | 2026-01-01 |\r\n\r\n| a | b |\r\n|---|---|\r\n";
        let after = render(before, &[row("cub status", 3, "2026-02-01")]);
        let table = format!("{}\r\n| `cub status` | 3 | 2026-02-01 |", HEADER.join("\r\n"));
        assert_eq!(
            after,
            format!("Ours\r\n=======\r\n\r\n{table}\r\n\r\n| a | b |\r\n|---|---|\r\n")
        );
    }

    #[test]
    fn python_rows_are_normalised_and_added_up() {
        let text = "| Command | Frequency |\n|---|---|\n| `cub task close <TASK_ID>` | 4 |\n\
                    | `cub task close <TASK_ID> -r <MESSAGE>` | 3 |\n";
        assert_eq!(parse(text), [row("cub task close", 7, "")]);
    }

    #[test]
    fn a_conflict_gives_the_larger_count_and_the_later_date() {
        let text = "<<<<<<< HEAD\n| `cub status` | 9 | 2026-01-01 |\n=======\n| `cub status` | 4 | 2026-03-01 |\n>>>>>>> b\n";
        assert_eq!(parse(text), [row("cub status", 9, "2026-03-01")]);
        assert_eq!(render(text, &[]), HEADER.join("\n") + "\n");
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1))]

        #[test]
        fn rows_come_back_from_any_text(text in "(cub status|2026-01-02|<<<<<<<|Command|[|`\n 7é-]){0,40}") {
            let rows = [row("cub task ready", 5, "2026-01-03"), row("cub status", 3, "")];
            prop_assert_eq!(parse(&render(&text, &rows)), rows);
        }
    }
}
