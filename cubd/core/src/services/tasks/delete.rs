//! Deletes a task.

use cub_proto::v1::DeleteTaskRequest;
use cub_proto::words::some_of;
use cub_proto::{Failure, Result};

use super::Edit;
use crate::model::task::Field;
use crate::services::backlog::TaskView;

pub fn delete_task(edit: &mut Edit, request: &DeleteTaskRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    let id = &task.id;
    let relies_on_it = |other: &TaskView| {
        other.depends_on.contains(id)
            || other.parent.as_ref() == Some(id)
            || task.blocks.contains(&other.id)
    };
    let others = || edit.before.all().filter(|other| other.id != *id);
    let reliant: Vec<TaskView> = others().filter(relies_on_it).collect();
    let naming_it: Vec<TaskView> = others().filter(|other| other.blocks.contains(id)).collect();

    if task.is_held_by_run() {
        edit.check_unheld(task)?;
    }
    if !reliant.is_empty() && !request.force {
        let named = some_of(reliant.iter().map(|other| &other.id), 1, reliant.len());
        return Err(Failure::conflict(format!("{id} is a dependency or the parent of {named}"))
            .hint(format!("Delete it and those links with `cub task delete {id} --force`"))
            .hint(format!("Or keep its history with `cub task close {id}`")));
    }
    for other in reliant.iter().chain(&naming_it) {
        edit.change(&other.id, |record| {
            record.remove_from_list(Field::DependsOn, |named| named == id);
            record.remove_from_list(Field::Blocks, |named| named == id);
            if other.parent.as_ref() == Some(id) {
                let above = task.parent.as_ref().filter(|above| ![id, &other.id].contains(above));
                record.set(Field::Parent, above);
            }
        })?;
    }
    if let Some(claim) = task.claim().filter(|claim| !claim.abandoned && !claim.closed_elsewhere)
        && (claim.elsewhere.is_some() || !edit.is_held_by_caller(task))
    {
        let place = claim.place().map(|place| format!(" {place}"));
        edit.warn(format!(
            "{id} is deleted, but {} claimed it{} and may still be working on it",
            claim.holder,
            place.unwrap_or_default()
        ));
    }
    edit.remove(id);
    Ok(id.clone())
}
