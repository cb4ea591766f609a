//! Applies what a person changed in a task's text, and nothing else.

use cub_proto::v1::{EditTaskTextRequest, TaskStatus, TaskType, TextList, UpdateTaskRequest};
use cub_proto::{Failure, Result};

use super::{Edit, update_task};
use crate::model::task::document::{self, CRITERIA, DESCRIPTION, NOTES};
use crate::model::task::priority;

pub fn edit_task_text(edit: &mut Edit, request: &EditTaskTextRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    let (original, edited) = (document::read(&request.original)?, document::read(&request.edited)?);
    let current = document::read(&document::write(&task))?;
    let mut update = UpdateTaskRequest { id: task.id.clone(), ..UpdateTaskRequest::default() };
    for (name, text) in edited {
        let was = original.get(name).unwrap_or(&current[name]);
        if text == *was {
            continue;
        }
        let is_list = matches!(name, "labels" | "depends on");
        if !is_list && current[name] != *was && current[name] != text {
            let name =
                name.trim_matches(['-', ' ']).split(',').next().unwrap_or(name).to_lowercase();
            return Err(Failure::conflict(format!(
                "someone changed the {name} of {} meanwhile",
                task.id
            ))
            .hint(format!("See how with `cub log {}`, then edit it again", task.id)));
        }
        let unknown = |names: &[&str]| {
            Failure::usage(format!("{text:?} is no {name}"))
                .hint(format!("Use one of {}", names.join(", ")))
        };
        match name {
            "title" => update.title = Some(text),
            "status" => {
                update.set_status(
                    TaskStatus::from_name(&text).ok_or_else(|| unknown(TaskStatus::NAMES))?,
                );
            }
            "type" => {
                update.set_type(TaskType::from_name(&text).ok_or_else(|| unknown(TaskType::NAMES))?)
            }
            "priority" => {
                let names = [0, 1, 2, 3, 4].map(priority::name);
                update.priority =
                    Some(priority::from_words(&text).ok_or_else(|| unknown(&names))?.into());
            }
            "assignee" => update.assignee = Some(text),
            "parent" => update.parent = Some(text),
            "due" => update.due = Some(text),
            "labels" => (update.add_labels, update.remove_labels) = added_and_removed(was, &text),
            "depends on" => {
                (update.add_depends_on, update.remove_depends_on) = added_and_removed(was, &text);
            }
            DESCRIPTION => update.description = Some(text),
            CRITERIA => {
                update.acceptance_criteria = Some(TextList { items: document::criteria(&text) })
            }
            NOTES => update.notes = Some(text),
            _ => {}
        }
    }
    update_task(edit, &update)
}

fn added_and_removed(before: &str, after: &str) -> (Vec<String>, Vec<String>) {
    let only_in = |ours: &str, others: &str| {
        let is_new =
            |item: &&str| !item.is_empty() && others.split(',').all(|it| it.trim() != *item);
        ours.split(',').map(str::trim).filter(is_new).map(str::to_owned).collect()
    };
    (only_in(after, before), only_in(before, after))
}
