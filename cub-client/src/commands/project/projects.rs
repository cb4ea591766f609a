//! `cub projects`.

use cub_proto::methods::LIST_PROJECTS;
use cub_proto::v1::{ListProjectsRequest, ProjectSummary};
use cub_proto::{Result, Store, connect};
use serde_json::json;

use crate::commands::tasks::json::{given, states, task_ref};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

pub async fn run(all: bool, context: &Context) -> Result<Output> {
    let store = context.store().unwrap_or_else(|_| Store::in_root("/".as_ref()));
    let context = context.over(connect::private(&store).await?);
    let reply =
        context.call(LIST_PROJECTS, ListProjectsRequest { caller: context.caller() }).await?;
    let row = |project: &ProjectSummary| {
        let tasks = project.states.map(|it| [it.ready, it.in_progress, it.blocked]);
        let [ready, in_progress, blocked] =
            tasks.map(|it| it.map(|it| it.to_string())).unwrap_or_default();
        let notes = [
            project.has_live_run.then(|| "running".to_owned()),
            (project.overdue > 0).then(|| format!("{} overdue", project.overdue)),
            project.is_private.then(|| "private".to_owned()),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten()).join(", ");
        let ProjectSummary { name, branch, root, .. } = project.clone();
        [name, branch, ready, in_progress, blocked, notes, root]
    };
    let columns = [
        Column::text("Project"),
        Column::text("Branch"),
        Column::number("Ready"),
        Column::number("In progress"),
        Column::number("Blocked"),
        Column::plain("Note").optional(),
        Column::id("Folder"),
    ];
    let next = match reply.projects.len() {
        0 => "Set one up with `cub init`",
        _ => "Work on one from anywhere with `cub -C FOLDER status`",
    };
    let report =
        Report::new("cub projects", format!("{}.", count(reply.projects.len(), "project")))
            .table("", Table::new(columns).rows(reply.projects.iter().map(row)))
            .insight("Next", next)
            .whole(all);
    let json = |it: &ProjectSummary| {
        json!({
            "name": it.name, "root": it.root, "branch": given(&it.branch), "private": it.is_private,
            "states": it.states.map(states), "overdue": it.overdue, "running": it.has_live_run,
            "next": it.most_urgent.as_ref().map(task_ref),
        })
    };
    Ok(Output::new(report, Vec::from_iter(reply.projects.iter().map(json)))
        .warnings(reply.warnings))
}
