//! Changes a task's acceptance criteria.

use cub_proto::v1::UpdateTaskRequest;
use cub_proto::words::clip;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use crate::model::task::Task;

/// The criteria that the request leaves, before those that it adds. `None` if it names none.
pub fn changed(task: &Task, request: &UpdateTaskRequest) -> Result<Option<Vec<String>>> {
    let (edits, removals) =
        (&request.edit_acceptance_criteria, &request.remove_acceptance_criteria);
    let mut criteria = match &request.acceptance_criteria {
        Some(all) => all.items.clone(),
        None if edits.is_empty() && removals.is_empty() => return Ok(None),
        None => task.details().acceptance_criteria,
    };
    // Every number means the list as it was.
    let edits = edits.iter().map(|edit| (&edit.which, edit.text.as_str()));
    let changes = edits.chain(removals.iter().map(|which| (which, "")));
    let changes = changes.map(|(which, text)| Ok((position(task, &criteria, which)?, text)));
    for (position, text) in changes.collect::<Result<Vec<_>>>()? {
        text.clone_into(&mut criteria[position]);
    }
    criteria.retain(|criterion| !criterion.trim().is_empty());
    Ok(Some(criteria))
}

/// By its text, by its number from 1, or by a part of its text that no other has.
fn position(task: &Task, criteria: &[String], which: &str) -> Result<usize> {
    let part = which.trim().to_lowercase();
    let found = criteria.iter().position(|criterion| criterion == which).or_else(|| {
        match part.parse::<usize>() {
            Ok(number) => number.checked_sub(1).filter(|position| *position < criteria.len()),
            Err(_) => (criteria.iter())
                .positions(|it| !part.is_empty() && it.to_lowercase().contains(&part))
                .exactly_one()
                .ok(),
        }
    });
    found.ok_or_else(|| {
        let numbered =
            criteria.iter().zip(1..).map(|(it, number)| format!("{number}. {}", clip(it, 60)));
        let listed =
            if criteria.is_empty() { "none".to_owned() } else { numbered.take(20).join("; ") };
        Failure::not_found(format!("{which:?} is not one criterion of {}", task.id))
            .hint(format!("Give its number. The task has {listed}"))
    })
}
