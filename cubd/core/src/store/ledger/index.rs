//! `ledger/index.jsonl`, through which the Python cub finds entries. cub never reads it for an
//! answer, and keeps it up to date only where it exists.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use cub_proto::Result;
use serde::Deserialize;
use serde_json::json;

use super::row::Row;
use super::tracked;
use crate::base::files::{read_text, write_if_changed};
use crate::base::project::WriteLock;
use crate::base::{Order, Project};
use crate::model::cost::Usd;
use crate::model::ledger::Entry;

#[derive(Deserialize)]
struct Listed {
    id: String,
    #[serde(default)]
    cost_usd: Usd,
}

/// How the ledger's files and its index disagree.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub entries: usize,
    pub has_index: bool,
    /// Entries that the index lacks, or lists with another cost. [`rebuild`] fixes these.
    pub out_of_date: Vec<String>,
    /// Entry files that cannot be read, each with the reason.
    pub unreadable: BTreeMap<PathBuf, String>,
}

fn path(project: &Project) -> PathBuf {
    project.path("ledger/index.jsonl")
}

pub fn check(project: &Project) -> Result<Findings> {
    let entries = tracked(project);
    let text = read_text(&path(project))?;
    let lines = text.iter().flat_map(|text| text.lines()).filter_map(listed);
    let listed: HashMap<String, Usd> = lines.map(|line| (line.id, line.cost_usd)).collect();
    let is_near = |a: Usd, b: Usd| a.max(b).less(a.min(b)) <= Usd::ROUNDING;
    let agrees = |row: &Row| listed.get(&row.id).is_some_and(|&cost| is_near(cost, row.cost));
    let stale = entries.items.iter().filter(|row| text.is_some() && !agrees(row));
    Ok(Findings {
        entries: entries.items.len(),
        has_index: text.is_some(),
        out_of_date: stale.map(|row| row.id.clone()).collect(),
        unreadable: entries.problems.clone(),
    })
}

/// Fixes what [`check`] finds out of date. It takes the store's lock.
pub fn rebuild(project: &Project) -> Result<()> {
    let lock = project.lock()?;
    let stale: HashSet<String> = check(project)?.out_of_date.into_iter().collect();
    let entries = tracked(project);
    let rows = entries.items.iter().filter(|row| stale.contains(&row.id));
    put_rows(project, &lock, rows.map(|row| &**row))
}

pub fn put(project: &Project, lock: &WriteLock, entry: Entry) -> Result<()> {
    put_rows(project, lock, [&Row::new(PathBuf::new(), entry)])
}

/// Drops the line of an entry that is gone.
pub fn forget(project: &Project, _: &WriteLock, id: &str) -> Result<()> {
    let Some(text) = read_text(&path(project))? else {
        return Ok(());
    };
    let others =
        text.split_inclusive('\n').filter(|line| listed(line).is_none_or(|it| it.id != id));
    write_if_changed(&path(project), String::from_iter(others).as_bytes()).map(drop)
}

/// Replaces the lines of `rows` in place, and adds those that are missing. Other lines stay.
fn put_rows<'a>(
    project: &Project,
    _: &WriteLock,
    rows: impl IntoIterator<Item = &'a Row>,
) -> Result<()> {
    let Some(text) = read_text(&path(project))? else {
        return Ok(());
    };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let ids = text.lines().zip(0..).filter_map(|(line, place)| Some((listed(line)?.id, place)));
    let places: HashMap<String, usize> = ids.collect();
    let mut added = Vec::new();
    for row in rows {
        match places.get(&row.id) {
            Some(&place) => lines[place] = line(row),
            None => added.push(row),
        }
    }
    // Each goes where its id sorts, so that two branches seldom add at the same place.
    added.order_by(|a, b| b.id.cmp(&a.id));
    let place_of =
        |row: &Row| places.iter().filter(|(id, _)| **id > row.id).map(|(_, &place)| place).min();
    let end = lines.len();
    for row in added {
        lines.insert(place_of(row).unwrap_or(end), line(row));
    }
    lines.push(String::new());
    write_if_changed(&path(project), lines.join("\n").as_bytes()).map(drop)
}

fn listed(line: &str) -> Option<Listed> {
    serde_json::from_str(line).ok()
}

fn line(row: &Row) -> String {
    let row = row.to_wire();
    let line = json!({
        "id": row.id,
        "title": row.title,
        "completed": row.day,
        "cost_usd": row.cost_usd,
        "files": row.files,
        "commit": row.commit,
        "spec": row.spec,
        "epic": row.epic,
        "verification": row.verification,
        "tokens": row.tokens,
        "workflow_stage": row.stage,
    });
    line.to_string()
}
