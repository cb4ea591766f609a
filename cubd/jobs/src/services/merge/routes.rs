//! Merges `learned-routes.md`: the table by command, and the prose by line.

use std::collections::BTreeMap;

use crate::model::merge::{Versions, merge_sets, pick};
use crate::model::routes::table::{self, Row};

pub fn merge(texts: Versions<&str>) -> String {
    let by_command = |text| -> BTreeMap<String, Row> {
        table::parse(text).into_iter().map(|row| (row.command.clone(), row)).collect()
    };
    let base = by_command(texts.base.unwrap_or_default());
    let mut theirs = by_command(texts.theirs);
    let is_changed = |row: &Row| base.get(&row.command) != Some(row);
    let mut rows = Vec::new();
    for mut row in table::parse(texts.ours) {
        match theirs.remove(&row.command) {
            Some(other) => row.absorb(&other),
            None if is_changed(&row) => {}
            None => continue,
        }
        rows.push(row);
    }
    rows.extend(theirs.into_values().filter(is_changed));

    let prose = texts.map(|text| table::render(text, &[]));
    let prose = Versions { base: prose.base.or(Some(table::render("", &[]))), ..prose };
    let by_line = || merge_sets(prose.as_deref().map(|it| it.split_inclusive('\n').collect()));
    let prose = pick(prose.as_deref()).map_or_else(|| by_line().concat(), str::to_owned);
    table::render(&prose, &rows)
}
