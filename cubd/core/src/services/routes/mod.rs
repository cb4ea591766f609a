//! Route learning: logs the cub commands that agents run, and compiles the frequent ones into a table.

use cub_proto::Result;
use cub_proto::time::from_wire;
use cub_proto::v1::{ClearRoutesResponse, HookEvent, Route, RouteTable};

use crate::base::{Project, clock, files};
use crate::model::routes::compile;
use crate::model::routes::table::{self, Row};
use crate::store::ledger::day_text;
use crate::store::route_log::{self, Log};

pub const TABLE_FILE: &str = "learned-routes.md";

/// Logs the cub commands of a shell call. Logging the same event again changes nothing.
pub fn record(project: &Project, event: &HookEvent) -> Result<()> {
    let Some(tool) = event.tool.as_ref().filter(|tool| !tool.cub_calls.is_empty()) else {
        return Ok(());
    };
    let at = event.at.and_then(from_wire).unwrap_or_else(clock::now);
    let calls: Vec<&[String]> = tool.cub_calls.iter().map(|call| &call.words[..]).collect();
    Log::lock(project)?.append(&event.id, at, &tool.name, &calls)
}

pub fn show(project: &Project) -> Result<RouteTable> {
    let text = read_table(project)?;
    let mut answer = describe(table::parse(&text), route_log::usage(project)?.invocations);
    if table::has_conflict(&text) {
        answer.warnings.push(format!(
            "{TABLE_FILE} has conflict markers; `cub routes compile` joins both sides"
        ));
    }
    Ok(answer)
}

/// Writes the table, whatever has changed.
pub fn compile(project: &Project, min_uses: Option<u64>) -> Result<RouteTable> {
    route_log::forget(project);
    let usage = Log::lock(project)?.trim()?;
    let _lock = project.lock()?;
    let text = read_table(project)?;
    let rows = compile::compile(&usage, &table::parse(&text), min_uses);
    write_table(project, &text, &rows)?;
    Ok(describe(rows, usage.invocations))
}

/// Writes the table only if a row is added or dropped, so that hooks leave a clean tree clean.
pub fn compile_quietly(project: &Project) -> Result<()> {
    let usage = Log::lock(project)?.trim()?;
    let due = || -> Result<Option<(String, Vec<Row>)>> {
        let text = read_table(project)?;
        let committed = table::parse(&text);
        let rows = compile::compile(&usage, &committed, None);
        // A merge in progress is the user's to finish.
        let is_due = compile::commands_differ(&committed, &rows) && !table::has_conflict(&text);
        Ok(is_due.then_some((text, rows)))
    };
    // Nearly always nothing is due, and then task writes need not wait for this.
    if due()?.is_none() {
        return Ok(());
    }
    let _lock = project.lock()?;
    due()?.map_or(Ok(()), |(text, rows)| write_table(project, &text, &rows))
}

pub fn clear(project: &Project) -> Result<ClearRoutesResponse> {
    let _lock = project.lock()?;
    let log = Log::lock(project)?;
    let (text, logged) = (read_table(project)?, route_log::usage(project)?.invocations);
    log.clear()?;
    let routes = table::parse(&text).len();
    if routes > 0 {
        write_table(project, &text, &[])?;
    }
    Ok(ClearRoutesResponse { logged, routes: routes.try_into().unwrap_or(u32::MAX) })
}

fn read_table(project: &Project) -> Result<String> {
    Ok(files::read_text(&project.path(TABLE_FILE))?.unwrap_or_default())
}

fn write_table(project: &Project, existing: &str, rows: &[Row]) -> Result<()> {
    files::write_if_changed(&project.path(TABLE_FILE), table::render(existing, rows).as_bytes())
        .map(drop)
}

fn describe(rows: Vec<Row>, logged: u64) -> RouteTable {
    let route =
        |it: Row| Route { command: it.command, uses: it.uses, last_used: day_text(it.last_used) };
    RouteTable { routes: rows.into_iter().map(route).collect(), logged, warnings: Vec::new() }
}
