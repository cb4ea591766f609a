//! Changes a task's fields, labels, dependencies and status.

use cub_proto::v1::{ReleaseTaskRequest, TaskStatus, TaskType, UpdateTaskRequest};
use cub_proto::words::clip;
use cub_proto::{Failure, Result};

use super::create::{checked_due, checked_labels, checked_priority, checked_title, whole_ids};
use super::{Edit, criteria};
use crate::base::given;
use crate::model::claims::Holder;
use crate::model::event::Kind;
use crate::model::task::Field;
use crate::services::backlog::TaskView;

const NOTES_QUOTED: usize = 300;

pub fn update_tasks(edit: &mut Edit, request: &UpdateTaskRequest) -> Result<Vec<String>> {
    let one = UpdateTaskRequest { more_ids: Vec::new(), ..request.clone() };
    edit.each(&request.id, &request.more_ids, |edit, id| {
        update_task(edit, &UpdateTaskRequest { id, ..one.clone() })
    })
}

pub fn update_task(edit: &mut Edit, request: &UpdateTaskRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    change_status(edit, task, request.status())?;
    change_fields(edit, task, request)?;
    change_dependencies(edit, task, request)?;
    Ok(task.id.clone())
}

pub fn release_task(edit: &mut Edit, request: &ReleaseTaskRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    if task.is_closed() {
        return Err(
            Failure::conflict(format!("{} is closed", task.id)).hint("Reopen it if it is not done")
        );
    }
    change_status(edit, task, TaskStatus::Open)?;
    Ok(task.id.clone())
}

fn change_status(edit: &mut Edit, task: TaskView, status: TaskStatus) -> Result<()> {
    match status {
        TaskStatus::Unspecified => Ok(()),
        TaskStatus::Closed => {
            if edit.close_or_ask(task, "")? == super::close::Closing::Asked {
                edit.warn(format!("a run holds {}, and closes it once its checks pass", task.id));
            }
            Ok(())
        }
        TaskStatus::InProgress if task.status == status && edit.is_held_by_caller(task) => Ok(()),
        TaskStatus::InProgress => {
            edit.check_unheld(task)?;
            if task.is_closed() {
                edit.reopen(&task.id, "")?;
            }
            edit.claim_as(&task.id, Holder::of(edit.caller))
        }
        TaskStatus::Open | TaskStatus::Retry if edit.withdraw_request(task) => Ok(()),
        TaskStatus::Open | TaskStatus::Retry => {
            let claim = task.claim();
            if task.is_closed() || claim.as_ref().is_some_and(|claim| claim.closed_elsewhere) {
                edit.reopen(&task.id, "")?;
            } else if task.is_held_by_run() || claim.is_some_and(|it| it.elsewhere.is_some()) {
                edit.check_unheld(task)?;
            }
            edit.release(&task.id, status)
        }
    }
}

fn change_fields(edit: &mut Edit, task: TaskView, request: &UpdateTaskRequest) -> Result<()> {
    let title = request.title.as_deref().map(checked_title).transpose()?;
    let priority = request.priority.map(checked_priority).transpose()?;
    let labels = checked_labels(&request.add_labels)?;
    let other = |typed: String| other_task(edit, task, &typed, "be its own parent");
    let parent =
        request.parent.as_deref().map(|it| given(it).map(other).transpose()).transpose()?;
    let due = request.due.as_deref().map(|due| checked_due(edit, due)).transpose()?;
    let criteria = criteria::changed(&task, request)?;
    let typed = [title, request.description.as_deref()];
    let [title, description] = typed.map(|text| Some(edit.without_tokens(text?)));
    let mut clean = |all: &[String]| Vec::from_iter(all.iter().map(|it| edit.without_tokens(it)));
    let (criteria, more_criteria) =
        (criteria.as_deref().map(&mut clean), clean(&request.add_acceptance_criteria));
    if let Some(notes) = &request.notes {
        say_what_is_replaced(edit, task, notes);
    }
    edit.change(&task.id, |record| {
        if let Some(due) = due {
            record.set_due(due);
        }
        if let Some(criteria) = criteria {
            record.set(Field::Criteria, criteria);
        }
        let texts = [
            (Field::Title, title.as_deref()),
            (Field::Description, description.as_deref()),
            (Field::Notes, request.notes.as_deref()),
        ];
        for (field, text) in texts {
            if let Some(text) = text {
                record.set(field, text);
            }
        }
        if let Some(priority) = priority {
            record.set_priority(priority);
        }
        if request.r#type() != TaskType::Unspecified {
            record.set(Field::Type, request.r#type().name());
        }
        if let Some(assignee) = &request.assignee {
            record.set(Field::Assignee, given(assignee));
        }
        if let Some(parent) = parent {
            record.set(Field::Parent, parent);
        }
        if !request.append_notes.is_empty() {
            record.add_note(&request.append_notes);
        }
        record.remove_from_list(Field::Labels, |label| {
            request.remove_labels.iter().any(|unwanted| unwanted == label)
        });
        record.add_to_list(Field::Labels, labels);
        record.add_to_list(Field::Criteria, more_criteria);
    })?;
    // The holder here goes on working, whoever the task is for.
    let is_claimed =
        edit.claim_here(&task.id).is_some() || request.status() == TaskStatus::InProgress;
    if let Some(assignee) = request.assignee.as_deref().filter(|_| is_claimed).map(given) {
        edit.effects.push(Kind::TaskAssign { task_id: task.id.clone(), assignee });
    }
    Ok(())
}

/// Agents replace notes when they mean to add to them.
fn say_what_is_replaced(edit: &mut Edit, task: TaskView, notes: &str) {
    let old = task.details().notes;
    let lost =
        Vec::from_iter(old.split("\n\n").filter(|paragraph| !notes.contains(paragraph.trim())));
    if !lost.is_empty() {
        edit.warn(format!(
            "replaced these notes of {}: {:?}. `cub undo` brings them back, and --append-notes adds to them",
            task.id,
            clip(&lost.join(" "), NOTES_QUOTED)
        ));
    }
}

fn change_dependencies(edit: &mut Edit, task: TaskView, request: &UpdateTaskRequest) -> Result<()> {
    // An id that no task has can still be taken out.
    let blocks_nothing = |id: &String| task.blocks.contains(id) && !edit.exists(id);
    let dangling: Vec<&String> =
        request.remove_depends_on.iter().filter(|id| blocks_nothing(id)).collect();
    let (named, typed): (Vec<String>, Vec<String>) = (request.remove_depends_on.iter().cloned())
        .partition(|id| task.depends_on.contains(id) || dangling.contains(&id));
    let removed = [named, whole_ids(edit.before, &typed)?].concat();
    let other = |id: &String| other_task(edit, task, id, "wait for itself");
    let added = request.add_depends_on.iter().map(other).collect::<Result<Vec<_>>>()?;
    // The same link may be written on the other task, as `blocks`.
    for other in removed.iter().filter(|other| edit.before.get(other).is_some()) {
        edit.change(other, |record| record.remove_from_list(Field::Blocks, |id| id == task.id))?;
    }
    edit.change(&task.id, |record| {
        record.remove_from_list(Field::DependsOn, |id| removed.iter().any(|other| other == id));
        record.remove_from_list(Field::Blocks, |id| dangling.iter().any(|other| *other == id));
        record.add_to_list(Field::DependsOn, added);
    })?;
    Ok(())
}

fn other_task(edit: &Edit, task: TaskView, typed: &str, impossible: &str) -> Result<String> {
    let other = edit.before.resolve(typed)?;
    if other.position == task.position {
        return Err(Failure::conflict(format!(
            "that would make a cycle: {} cannot {impossible}",
            task.id
        ))
        .hint("Name another task"));
    }
    Ok(other.id.clone())
}
