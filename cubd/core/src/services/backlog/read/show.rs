//! One task, with its place in the graph.

use cub_proto::Result;
use cub_proto::v1::{EdgeKind, GetTaskRequest, GetTaskResponse, TaskState, TaskText};

use crate::model::task::document;
use crate::services::backlog::{Backlog, TaskView};

pub fn get_task(backlog: &Backlog, request: &GetTaskRequest) -> Result<GetTaskResponse> {
    let task = backlog.resolve(&request.id)?;
    let family_aside = |links: Vec<_>| {
        let others = links.into_iter().filter(|(_, kind)| *kind != EdgeKind::Child);
        backlog.to_refs(others.map(|(task, _)| task), 0)
    };
    let ids = |tasks: Vec<TaskView>| tasks.iter().map(|task| task.id.clone()).collect();
    let is_dependent =
        |other: &TaskView| other.depends_on.contains(&task.id) || task.blocks.contains(&other.id);
    let dependents = request.with_dependents.then(|| backlog.all().filter(is_dependent).collect());
    let start_with = backlog.graph().waits(task.position).then(|| {
        let upstream = backlog.graph().upstream([task.position]);
        backlog.ready().find(|other| upstream[other.position])
    });
    let unclosed = Some(task).filter(|task| task.state() != TaskState::Closed);
    Ok(GetTaskResponse {
        task: Some(task.to_wire()),
        epic: if task.is_epic() { Some(task) } else { task.epic() }.map(|epic| epic.to_progress()),
        waits_for: family_aside(task.waits_for()),
        waited_for_by: family_aside(task.waited_for_by()),
        would_become_ready: ids(task.would_make_ready()),
        children: backlog.to_refs(task.children(), 0),
        hold: unclosed.and_then(|task| task.hold()).unwrap_or_default(),
        hold_label_on: unclosed
            .and_then(|it| Some(it.hold_source()?.id.clone()))
            .unwrap_or_default(),
        cycle: ids(task.cycle()),
        dependents: ids(dependents.unwrap_or_default()),
        start_with: start_with.flatten().map(|task| task.to_ref()),
        last_attempt: None,
        warnings: backlog.warnings.clone(),
    })
}

pub fn get_task_text(backlog: &Backlog, id: &str) -> Result<TaskText> {
    let task = backlog.resolve(id)?;
    Ok(TaskText { id: task.id.clone(), text: document::write(&task) })
}
