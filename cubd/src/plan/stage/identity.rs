//! Says which task in the backlog each item of a plan is, so that staging twice makes nothing twice.
//!
//! An item with no id gets one from its plan, epic and title. Every clone then gives it the same
//! id, and a deleted task is recognised. If it was retitled or moved since, it is found by likeness.

use std::collections::{HashMap, HashSet};

use cub_proto::v1::TaskStatus;

use super::Faults;
use super::snapshot::Snapshot;
use crate::exchange::{json, stable_id};
use crate::plan::links::{self, LABEL_PREFIX, without_links};
use crate::plan::parse::{Item, Links, Problem, Target};
use crate::tasks::store::deleted::Deletions;
use crate::tasks::{Task, Tasks};

pub struct Backlog<'a> {
    pub tasks: &'a Tasks,
    pub deleted: &'a Deletions,
    pub prefix: &'a str,
    /// The label that the plan's tasks carry.
    pub label: &'a str,
    pub links: &'a links::Links,
}

struct Matching<'a> {
    backlog: &'a Backlog<'a>,
    items: &'a [Item],
    links: &'a [Links],
    /// The tasks from earlier stagings.
    staged: Vec<&'a Task>,
    /// Those of them that were deleted.
    gone: Vec<(&'a String, Snapshot)>,
    ids: Vec<Option<String>>,
    taken: HashSet<String>,
}

pub fn assign(items: &[Item], links: &[Links], backlog: &Backlog) -> Result<Vec<String>, Faults> {
    check_written_ids(items, backlog)?;
    let ids: Vec<_> = items.iter().map(|item| item.id.clone()).collect();
    let staged = backlog.tasks.iter().filter(|task| backlog.is_planned(task)).collect();
    let gone = backlog.deleted.iter().filter(|(id, deletion)| {
        backlog.tasks.get(id).is_none()
            && json::strings(&deletion.staged, "labels").contains(&backlog.label)
    });
    let mut matching = Matching {
        backlog,
        items,
        links,
        staged,
        gone: gone.map(|(id, deletion)| (id, Snapshot(deletion.staged.clone()))).collect(),
        taken: ids.iter().flatten().cloned().collect(),
        ids,
    };
    // Epics first, since the id of a task depends on its epic's.
    for epics in [true, false] {
        let open: Vec<usize> = (0..items.len())
            .filter(|&at| items[at].is_epic == epics && items[at].id.is_none())
            .collect();
        matching.by_title(&open);
        matching.by_likeness(&open);
        matching.among_the_deleted(&open);
        for at in open {
            if matching.ids[at].is_none() {
                matching.give(at, matching.derived_id(at));
            }
        }
    }
    Ok(matching.ids.into_iter().flatten().collect())
}

impl Backlog<'_> {
    pub fn is_planned(&self, task: &Task) -> bool {
        task.labels.iter().any(|label| label == self.label)
    }
}

/// An id that a task from elsewhere has is refused, unless the titles show that the same plan was
/// staged before under another name, or by the Python cub.
fn check_written_ids(items: &[Item], backlog: &Backlog) -> Result<(), Faults> {
    let written = || items.iter().filter_map(|item| Some((item, item.id.as_deref()?)));
    let is_plain = |id: &str| {
        id.len() <= 100
            && id.starts_with(char::is_alphanumeric)
            && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    let mut faults: Faults = written()
        .filter(|(_, id)| !is_plain(id))
        .map(|(item, id)| {
            Problem::new(
                item.line,
                format!("`{id}` cannot be an id; use letters, digits, `-` and `.`"),
            )
        })
        .collect();
    let foreign = written().filter_map(|(item, id)| {
        Some((item, backlog.tasks.get(id).filter(|task| !backlog.is_planned(task))?))
    });
    let (alike, unlike): (Vec<_>, Vec<_>) =
        foreign.partition(|(item, task)| likeness(&item.title, &task.title) > 0.9);
    let is_another_plans = |item: &Item, task: &Task| {
        task.label_value(LABEL_PREFIX).is_some() && !was_staged_as(task, &item.title)
    };
    let is_outvoted = alike.len() > unlike.len();
    let strangers =
        unlike.into_iter().filter(|(item, task)| !is_outvoted || is_another_plans(item, task));
    // A plan that was renumbered would hand a claim or a close to new work.
    let is_begun = |task: &Task| task.is_closed() || task.status == TaskStatus::InProgress;
    let displaced = written().filter_map(|(item, id)| {
        let task =
            backlog.tasks.get(id).filter(|task| is_begun(task) && backlog.is_planned(task))?;
        let has_moved = item.title != task.title
            && !was_staged_as(task, &item.title)
            && items.iter().any(|other| {
                let own = other.id.as_ref().and_then(|id| backlog.tasks.get(id));
                other.title == task.title && own.is_none_or(|own| own.title != other.title)
            });
        has_moved.then_some((item, task))
    });
    faults.extend(strangers.chain(displaced).map(|(item, task)| {
        Problem::new(
            item.line,
            format!(
                "the id `{}` belongs to another task, `{}`; choose a new one, or leave it out",
                task.id, task.title
            ),
        )
    }));
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Matching<'_> {
    fn give(&mut self, at: usize, id: String) {
        self.taken.insert(id.clone());
        self.ids[at] = Some(id);
    }

    fn parent(&self, at: usize) -> Option<&str> {
        match self.links[at].epic.as_ref()? {
            Target::Item(epic) => self.ids[*epic].as_deref(),
            Target::Existing(id) => Some(id),
        }
    }

    /// Two items may share a title and an epic, and another task may happen to have the id.
    fn derived_id(&self, at: usize) -> String {
        let Backlog { tasks, prefix, label, .. } = self.backlog;
        let item = &self.items[at];
        let mut attempt = 0;
        loop {
            let id = stable_id(
                prefix,
                &[
                    label,
                    self.parent(at).unwrap_or_default(),
                    &item.title.to_lowercase(),
                    &attempt.to_string(),
                ],
            );
            let is_another = tasks
                .get(&id)
                .is_some_and(|task| !self.backlog.is_planned(task) && task.title != item.title);
            if !self.taken.contains(&id) && !is_another {
                return id;
            }
            attempt += 1;
        }
    }

    fn by_title(&mut self, open: &[usize]) {
        let mut titled: HashMap<&str, Vec<&Task>> = HashMap::new();
        self.staged.iter().for_each(|task| titled.entry(&task.title).or_default().push(task));
        for &at in open {
            let item = &self.items[at];
            let derived = self.derived_id(at);
            let is_free =
                |task: &&&Task| !self.taken.contains(&task.id) && task.is_epic() == item.is_epic;
            let beside = titled
                .get(item.title.as_str())
                .into_iter()
                .flatten()
                .filter(is_free)
                .find(|task| task.parent.as_deref() == self.parent(at));
            let gone = self.gone.iter().find(|(id, last)| {
                !self.taken.contains(*id)
                    && last.says("title", &*item.title)
                    && last.says("parent", self.parent(at))
            });
            // The task that this title once gave its id may have been retitled, and be another item.
            let is_its_own = match self.backlog.tasks.get(&derived) {
                Some(task) => task.title == item.title || was_staged_as(task, &item.title),
                None => {
                    self.backlog.deleted.contains_key(&derived)
                        && self.gone.iter().all(|(id, _)| **id != derived)
                }
            };
            let found = beside.map(|task| &task.id).or(gone.map(|(id, _)| *id));
            if let Some(id) = is_its_own.then_some(&derived).or(found) {
                self.give(at, id.clone());
            }
        }
    }

    /// Mistaking new work for a deleted task would lose it, so no likeness of titles counts.
    fn among_the_deleted(&mut self, open: &[usize]) {
        for &at in open {
            let item = &self.items[at];
            if self.ids[at].is_some() || !is_telling(&item.description) {
                continue;
            }
            let description = self.backlog.links.append_to(&item.description);
            let same = self.gone.iter().find(|(id, last)| {
                !self.taken.contains(*id) && last.says("description", &*description)
            });
            let is_boilerplate = || {
                self.items.iter().filter(|other| other.description == item.description).count() > 1
            };
            if let Some((id, _)) = same.filter(|_| !is_boilerplate()) {
                self.give(at, (*id).clone());
            }
        }
    }

    fn by_likeness(&mut self, open: &[usize]) {
        let left = self.staged.iter().filter(|task| !self.taken.contains(&task.id));
        let mut pairs = Vec::new();
        for task in left {
            let unmatched = open
                .iter()
                .filter(|&&at| self.ids[at].is_none() && self.items[at].is_epic == task.is_epic());
            pairs.extend(
                unmatched
                    .map(|&at| (self.score(at, task), at, task.id.clone()))
                    .filter(|pair| pair.0 > 0.0),
            );
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, at, id) in pairs {
            if self.ids[at].is_none() && !self.taken.contains(&id) {
                self.give(at, id);
            }
        }
    }

    /// Above zero if the item may well be this task.
    fn score(&self, at: usize, task: &Task) -> f64 {
        let item = &self.items[at];
        let titles =
            if was_staged_as(task, &item.title) { 1.0 } else { likeness(&item.title, &task.title) };
        // Mistaking new work for a task that is closed would lose it, so that takes more evidence.
        let is_alike = if task.is_closed() {
            titles >= 1.0 || letters(&item.title) == letters(&task.title)
        } else {
            titles > 0.6
        };
        let is_beside = task.parent.as_deref() == self.parent(at);

        let is_child = |at_child: &usize| self.links[*at_child].epic == Some(Target::Item(at));
        let children: Vec<&Item> = (0..self.items.len())
            .filter(|_| item.is_epic)
            .filter(is_child)
            .map(|child| &self.items[child])
            .collect();
        let had: Vec<_> = self
            .staged
            .iter()
            .filter(|child| item.is_epic && child.parent.as_ref() == Some(&task.id))
            .collect();
        let is_same = |child: &Item, had: &Task| {
            child.id.as_ref() == Some(&had.id)
                || child.title == had.title
                || says_the_same(child, had)
        };
        let shared =
            children.iter().filter(|child| had.iter().any(|had| is_same(child, had))).count();
        let has_same_children = shared > 0
            && shared * 2 >= children.len().max(had.len())
            && (!task.is_closed() || shared >= had.len());

        // A file may be used again for another plan, which also has an "Add tests".
        let was_moved = task.parent.as_ref().is_none_or(|epic| self.taken.contains(epic));
        let signs = [
            titles >= 1.0 && was_moved,
            is_alike && is_beside,
            says_the_same(item, task),
            has_same_children,
        ];
        match signs.iter().filter(|sign| **sign).count() {
            0 => 0.0,
            count => (count + shared) as f64 + titles,
        }
    }
}

fn was_staged_as(task: &Task, title: &str) -> bool {
    Snapshot::of(task).says("title", title)
}

fn says_the_same(item: &Item, task: &Task) -> bool {
    is_telling(&item.description) && without_links(&task.details().description) == item.description
}

/// A few words, such as an estimate, are shared by many tasks.
fn is_telling(description: &str) -> bool {
    description.split_whitespace().count() >= 3
}

fn letters(title: &str) -> String {
    title.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

fn likeness(a: &str, b: &str) -> f64 {
    let plain = |title: &str| {
        title.chars().take(200).filter(|c| !"`*".contains(*c)).collect::<String>().to_lowercase()
    };
    strsim::normalized_levenshtein(&plain(a), &plain(b))
}
