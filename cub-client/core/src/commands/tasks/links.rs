//! `cub task dep` and `cub task label`.

use cub_proto::Result;
use cub_proto::methods::LIST_LABELS;
use cub_proto::v1::{ListLabelsRequest, UpdateTaskRequest};
use serde_json::json;

use super::args::{Dep, Label, first_and_rest, labels_to_remove};
use super::edits::send_update;
use super::show::fetch;
use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

pub async fn dep(action: Dep, context: &Context) -> Result<Output> {
    match action {
        Dep::Add { id, depends_on } => {
            send_update(
                "dep add",
                UpdateTaskRequest { id, add_depends_on: vec![depends_on], ..Default::default() },
                context,
            )
            .await
        }
        Dep::Remove { id, depends_on } => {
            send_update(
                "dep remove",
                UpdateTaskRequest { id, remove_depends_on: vec![depends_on], ..Default::default() },
                context,
            )
            .await
        }
        Dep::List { id } => {
            let (task, reply) = fetch(id, true, context).await?;
            let waits_for: Vec<String> =
                reply.waits_for.into_iter().map(|other| other.id).collect();
            let summary =
                format!("{} still waits for {}.", task.id, count(waits_for.len(), "task"));
            let json = json!({ "task_id": task.id, "depends_on": task.depends_on, "blocks": reply.dependents, "waits_for": waits_for });
            let facts = [
                ("Waits for", waits_for),
                ("Depends on", task.depends_on),
                ("Blocks", reply.dependents),
            ];
            let report = Report::new("cub task dep list", summary)
                .facts("", facts.map(|(label, ids)| (label, ids.join(", "))));
            Ok(Output::new(report, json).warnings(reply.warnings))
        }
    }
}

pub async fn label(action: Label, context: &Context) -> Result<Output> {
    match action {
        Label::Add { ids, label } => {
            let (id, more_ids) = first_and_rest(ids);
            let add_labels = label.split(',').map(str::to_owned).collect();
            send_update(
                "label add",
                UpdateTaskRequest { id, more_ids, add_labels, ..Default::default() },
                context,
            )
            .await
        }
        Label::Remove { ids, label } => {
            let (id, more_ids) = first_and_rest(ids);
            send_update(
                "label remove",
                UpdateTaskRequest {
                    id,
                    more_ids,
                    remove_labels: labels_to_remove(vec![label]),
                    ..Default::default()
                },
                context,
            )
            .await
        }
        Label::List { id: Some(id) } => {
            let (task, reply) = fetch(id, false, context).await?;
            let json = json!({ "task_id": task.id, "labels": task.labels });
            let summary = format!("{} has {}.", task.id, count(task.labels.len(), "label"));
            Ok(Output::new(
                Report::new("cub task label list", summary).list("", task.labels, 0),
                json,
            )
            .warnings(reply.warnings))
        }
        Label::List { id: None } => {
            let reply =
                context.read(LIST_LABELS, ListLabelsRequest { caller: context.caller() }).await?;
            let json: Vec<_> = reply
                .labels
                .iter()
                .map(|used| json!({ "label": used.label, "tasks": used.tasks }))
                .collect();
            let rows = reply.labels.iter().map(|used| [used.label.clone(), used.tasks.to_string()]);
            let report = Report::new(
                "cub task label list",
                format!("{} in use.", count(reply.labels.len(), "label")),
            )
            .table("", Table::new([Column::id("Label"), Column::number("Tasks")]).rows(rows));
            Ok(Output::new(report, json).warnings(reply.warnings))
        }
    }
}
