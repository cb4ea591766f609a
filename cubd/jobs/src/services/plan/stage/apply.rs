//! Writes a plan's items into an edit of the backlog.

use std::collections::{HashMap, HashSet};

use cub_proto::Result;
use cub_proto::v1::StagedAction;
use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::json;

use super::{Faults, identity};
use crate::base::Project;
use crate::model::task::links::{LABEL_PREFIX, Links};
use crate::model::task::staged::{Snapshot, bring_over};
use crate::model::task::{Field, Record, Task, priority};
use crate::services::backlog;
use crate::services::plan::parse::{self, Item, Plan, Target};
use crate::services::tasks::Edit;
use crate::store::tasks::deleted;

pub struct Staging<'a> {
    pub project: &'a Project,
    pub plan: &'a Plan,
    pub slug: &'a str,
    pub links: &'a Links,
}

pub struct Applied {
    /// In the order of the plan's items.
    pub items: Vec<(String, StagedAction)>,
    pub no_longer_planned: Vec<String>,
}

impl Staging<'_> {
    pub fn apply(&self, edit: &mut Edit) -> Result<Result<Applied, Faults>> {
        let tasks = edit.before.tasks();
        let deleted = deleted::read(self.project)?;
        let label = format!("{LABEL_PREFIX}{}", self.slug);
        let prefix = backlog::id_prefix(self.project, edit.caller, tasks)?;
        let links = self.links;
        let backlog =
            identity::Backlog { tasks, deleted: &deleted, prefix: &prefix, label: &label, links };
        let items = &self.plan.items;
        let placed =
            parse::resolve(items, &|id| tasks.get(id).is_some() || deleted.contains_key(id))
                .and_then(|links| Ok((identity::assign(items, &links, &backlog)?, links)));
        let (ids, links) = match placed {
            Ok(placed) => placed,
            Err(faults) => return Ok(Err(faults)),
        };

        let is_gone = |id: &str| tasks.get(id).is_none() && deleted.contains_key(id);
        let id_of = |target: &Target| match target {
            Target::Item(at) => ids[*at].clone(),
            Target::Existing(id) => id.clone(),
        };
        let priorities = self.priorities(&links);
        let kept: HashSet<&String> = ids.iter().collect();
        let is_dropped = |task: &&Task| backlog.is_planned(task) && !kept.contains(&task.id);
        let dropped: Vec<&Task> = tasks.iter().filter(is_dropped).collect();
        let twins: HashMap<_, _> =
            dropped.iter().rev().map(|old| ((&*old.title, old.parent.as_deref()), old)).collect();
        let mut actions = Vec::new();
        for (at, (item, id)) in items.iter().zip(&ids).enumerate() {
            // An epic that is marked as done must not close over tasks that are not.
            let is_done = item.done && !item.is_epic;
            let parent = links[at].epic.as_ref().map(id_of).filter(|epic| !is_gone(epic));
            let kind = if item.is_epic { "epic" } else { item.task_type.unwrap_or("task") };
            let depends_on = links[at].depends_on.iter().map(id_of).filter(|id| !is_gone(id));
            let blocks = links[at].blocks_existing.iter().filter(|id| !is_gone(id));
            let planned = [
                (Field::Title, json!(item.title)),
                (Field::Priority, json!(priority::name(priorities[at]))),
                (Field::Type, json!(kind)),
                (Field::Description, json!(self.links.append_to(&item.description))),
                (Field::Labels, item.labels.iter().chain([&label]).unique().cloned().collect()),
                (Field::DependsOn, depends_on.unique().collect()),
                (Field::Blocks, blocks.unique().cloned().collect()),
                (Field::Parent, json!(parent)),
                (Field::Criteria, item.criteria.iter().unique().cloned().collect()),
            ];
            actions.push(if is_gone(id) {
                StagedAction::Skipped
            } else if !edit.exists(id) {
                // A moment apart, so that tasks that are otherwise equal are offered in the plan's order.
                let created = edit.now.checked_add(SignedDuration::from_micros(at as i64));
                let mut record = Record::new(id, &item.title, created.unwrap_or(edit.now));
                bring_over(&mut record, &planned, &[]);
                edit.put(record);
                if is_done {
                    edit.close(id, "Marked as done in the plan")?;
                } else if let Some(epic) =
                    parent.as_ref().filter(|epic| tasks.get(epic).is_some_and(Task::is_closed))
                {
                    edit.warn(format!(
                        "{id} is new, but its epic is closed. Open it with `cub task reopen {epic}`"
                    ));
                }
                if let Some(twin) = twins.get(&(&*item.title, parent.as_deref())) {
                    edit.warn(format!(
                        "{id} is new, but this plan made {0} with the same title. If they are one task, delete {id} and write the id {0} in the plan",
                        twin.id
                    ));
                }
                StagedAction::Created
            } else {
                let doubt = tasks.get(id).and_then(|old| doubt(old, item, parent.as_deref()));
                doubt.into_iter().for_each(|doubt| edit.warn(doubt));
                let derived = item.priority.is_none().then_some(Field::Priority);
                match edit.change(id, |record| bring_over(record, &planned, derived.as_slice()))? {
                    true => StagedAction::Updated,
                    false => StagedAction::Unchanged,
                }
            });
        }

        for doubt in links.iter().flat_map(|links| &links.doubts) {
            edit.warn(format!("{}, {doubt}", self.links.plan.as_deref().unwrap_or(self.slug)));
        }
        let with_tasks: HashSet<_> = links.iter().filter_map(|links| links.epic.as_ref()).collect();
        for (at, Item { line, .. }) in items.iter().enumerate().filter(|(_, item)| item.is_epic) {
            if !with_tasks.contains(&Target::Item(at)) {
                edit.warn(format!(
                    "the epic on line {line} has no tasks; each needs a `### Task: Title` heading"
                ));
            }
        }
        let no_longer_planned =
            dropped.iter().filter(|task| !task.is_closed()).map(|task| task.id.clone()).collect();
        Ok(Ok(Applied { items: ids.into_iter().zip(actions).collect(), no_longer_planned }))
    }

    /// A task without a priority takes its epic's, and an epic that of its most urgent task.
    fn priorities(&self, links: &[parse::Links]) -> Vec<u8> {
        let items = &self.plan.items;
        let mut priorities: Vec<Option<u8>> = items.iter().map(|item| item.priority).collect();
        for (at, links) in links.iter().enumerate() {
            let Some(Target::Item(epic)) = links.epic else { continue };
            let own = items[at].priority.or(items[epic].priority).unwrap_or(priority::DEFAULT);
            priorities[at] = Some(own);
            if items[epic].priority.is_none() {
                priorities[epic] = Some(priorities[epic].map_or(own, |best| best.min(own)));
            }
        }
        priorities.into_iter().map(|priority| priority.unwrap_or(priority::DEFAULT)).collect()
    }
}

/// Staging never changes a status, so it says where the plan seems to want another.
fn doubt(old: &Task, item: &Item, parent: Option<&str>) -> Option<String> {
    let id = &old.id;
    if !old.is_closed() {
        return (item.done && !item.is_epic).then(|| {
            format!("the plan marks {id} as done, but it is not closed. Run `cub task close {id}`")
        });
    }
    let last = Snapshot::of(old);
    let place = if old.title != item.title && !last.says(Field::Title, &*item.title) {
        "under its new title"
    } else if old.parent.as_deref() != parent && !last.says(Field::Parent, parent) {
        "in its new epic"
    } else {
        return None;
    };
    Some(format!(
        "{id} was closed as `{}`, and stays closed {place}. If that is new work, run `cub task reopen {id}`",
        old.title
    ))
}
