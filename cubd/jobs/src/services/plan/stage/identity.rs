//! Says which task in the backlog each item of a plan is, so that staging twice makes nothing twice.
//!
//! An item with no id gets one from its plan, epic and title. Every clone then gives it the same
//! id, and a deleted task is recognised. If it was retitled or moved since, it is found by likeness.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use cub_proto::v1::TaskStatus;
use itertools::Itertools;

use super::Faults;
use super::likeness::{self, Profile, is_telling};
use crate::model::digest::stable_id;
use crate::model::json;
use crate::model::task::links::{self, LABEL_PREFIX};
use crate::model::task::staged::{Snapshot, fingerprint};
use crate::model::task::{Field, Task, Tasks};
use crate::services::plan::parse::{Item, Links, Target};
use crate::store::tasks::deleted::Deletions;

/// In a large plan, all the tasks that an item was compared with may go to other items.
const LIKENESS_ROUNDS: usize = 4;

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
    gone: Vec<(&'a str, Snapshot)>,
    ids: Vec<Option<String>>,
    taken: HashSet<String>,
    /// For each epic and title, how many of its derived ids are known to be taken.
    attempts: HashMap<(String, &'a str), usize>,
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
        gone: gone.map(|(id, deletion)| (id.as_str(), Snapshot(deletion.staged.clone()))).collect(),
        taken: ids.iter().flatten().cloned().collect(),
        ids,
        attempts: HashMap::new(),
    };
    // Epics first, since the id of a task depends on its epic's.
    for epics in [true, false] {
        let open =
            items.iter().positions(|it| it.is_epic == epics && it.id.is_none()).collect_vec();
        matching.by_title(&open);
        matching.by_likeness(&open, epics);
        matching.among_the_deleted(&open);
        for at in open {
            if matching.ids[at].is_none() {
                let id = matching.derived_id(at);
                matching.give(at, id);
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
    let odd = written().filter(|(_, id)| !is_plain(id)).map(|(item, id)| {
        item.problem(format!("`{id}` cannot be an id; use letters, digits, `-` and `.`"))
    });
    let foreign = written().filter_map(|(item, id)| {
        Some((item, backlog.tasks.get(id).filter(|task| !backlog.is_planned(task))?))
    });
    let (alike, unlike): (Vec<_>, Vec<_>) =
        foreign.partition(|(item, task)| likeness::of_titles(&item.title, &task.title) > 0.9);
    let is_another_plans = |item: &Item, task: &Task| {
        task.label_value(LABEL_PREFIX).is_some() && !was_staged_as(task, &item.title)
    };
    let is_outvoted = alike.len() > unlike.len();
    let strangers =
        unlike.into_iter().filter(|(item, task)| !is_outvoted || is_another_plans(item, task));
    // A plan that was renumbered would hand a claim or a close to new work.
    let is_begun = |task: &Task| task.is_closed() || task.status == TaskStatus::InProgress;
    let is_displaced = |item: &&Item| {
        let own = item.id.as_ref().and_then(|id| backlog.tasks.get(id));
        own.is_none_or(|own| own.title != item.title)
    };
    let moved: HashSet<&str> = items.iter().filter(is_displaced).map(|item| &*item.title).collect();
    let displaced = written().filter_map(|(item, id)| {
        let task =
            backlog.tasks.get(id).filter(|task| is_begun(task) && backlog.is_planned(task))?;
        let has_moved = item.title != task.title
            && !was_staged_as(task, &item.title)
            && moved.contains(&*task.title);
        has_moved.then_some((item, task))
    });
    let taken = strangers.chain(displaced).map(|(item, Task { id, title, .. })| {
        item.problem(format!(
            "the id `{id}` belongs to another task, `{title}`; choose a new one, or leave it out"
        ))
    });
    let faults: Faults = odd.chain(taken).collect();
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
    fn derived_id(&mut self, at: usize) -> String {
        let Backlog { tasks, prefix, label, .. } = self.backlog;
        let item = &self.items[at];
        let parent = self.parent(at).unwrap_or_default().to_owned();
        let attempt = self.attempts.entry((parent.clone(), &item.title)).or_default();
        let title = item.title.to_lowercase();
        let is_another = |task: &Task| !self.backlog.is_planned(task) && task.title != item.title;
        loop {
            let id = stable_id(prefix, &[label, &parent, &title, &attempt.to_string()]);
            if !self.taken.contains(&id) && !tasks.get(&id).is_some_and(is_another) {
                return id;
            }
            *attempt += 1;
        }
    }

    fn by_title(&mut self, open: &[usize]) {
        let mut placed = Queues::new(self.staged.iter().map(|task| {
            ((task.title.clone(), task.parent.clone(), task.is_epic()), task.id.as_str())
        }));
        let mut gone = Queues::new(self.gone.iter().map(|(id, last)| {
            ([Field::Title, Field::Parent].map(|key| last.fingerprint(key).to_owned()), *id)
        }));
        let is_gone: HashSet<&str> = self.gone.iter().map(|(id, _)| *id).collect();
        for &at in open {
            let item = &self.items[at];
            let derived = self.derived_id(at);
            let parent = self.parent(at).map(str::to_owned);
            let said =
                [fingerprint(&item.title.clone().into()), fingerprint(&parent.clone().into())];
            let found = placed
                .first_free(&(item.title.clone(), parent, item.is_epic), &self.taken)
                .or_else(|| gone.first_free(&said, &self.taken));
            // The task that this title once gave its id may have been retitled, and be another item.
            let is_its_own = match self.backlog.tasks.get(&derived) {
                Some(task) => task.title == item.title || was_staged_as(task, &item.title),
                None => self.backlog.deleted.contains_key(&derived) && !is_gone.contains(&*derived),
            };
            if let Some(id) = is_its_own.then_some(&*derived).or(found) {
                self.give(at, id.to_owned());
            }
        }
    }

    /// Mistaking new work for a deleted task would lose it, so no likeness of titles counts.
    fn among_the_deleted(&mut self, open: &[usize]) {
        let said = self.gone.iter().map(|(id, last)| (last.fingerprint(Field::Description), *id));
        let mut gone = Queues::new(said.map(|(said, id)| (said.to_owned(), id)));
        let uses = self.items.iter().counts_by(|item| &*item.description);
        for &at in open {
            let description = &*self.items[at].description;
            let is_boilerplate = uses[description] > 1;
            if self.ids[at].is_some() || !is_telling(description) || is_boilerplate {
                continue;
            }
            let said = fingerprint(&self.backlog.links.append_to(description).into());
            if let Some(id) = gone.first_free(&said, &self.taken) {
                self.give(at, id.to_owned());
            }
        }
    }

    fn by_likeness(&mut self, open: &[usize], epics: bool) {
        // Only epics are told by their children.
        let planned = self.items.iter().zip(self.links).filter(|_| epics);
        let in_plan = planned.map(|(item, links)| (links.epic.clone(), item)).into_group_map();
        let staged = self.staged.iter().copied().filter(|_| epics);
        let in_backlog = staged.into_group_map_by(|task| task.parent.as_deref());
        for _ in 0..LIKENESS_ROUNDS {
            let left: Vec<usize> =
                open.iter().copied().filter(|&at| self.ids[at].is_none()).collect();
            let is_free = |task: &&&Task| task.is_epic() == epics && !self.taken.contains(&task.id);
            let mut free: Vec<&Task> = self.staged.iter().filter(is_free).copied().collect();
            if left.is_empty() || free.is_empty() {
                return;
            }
            // The order that the plan had.
            free.sort_by_key(|task| task.created_at);
            let item = |&at: &usize| {
                let children = in_plan.get(&Some(Target::Item(at))).map_or(&[][..], Vec::as_slice);
                Profile::of_item(&self.items[at], self.parent(at), children)
            };
            let task = |task: &&Task| {
                Profile::of_task(task, in_backlog.get(&Some(&*task.id)).map_or(&[], Vec::as_slice))
            };
            let (items, tasks) =
                (left.iter().map(item).collect_vec(), free.iter().map(task).collect_vec());
            let pairs = likeness::pairs(&items, &tasks, &|epic| self.taken.contains(epic));
            if pairs.is_empty() {
                return;
            }
            for (item, task) in pairs {
                if self.ids[left[item]].is_none() && !self.taken.contains(&free[task].id) {
                    self.give(left[item], free[task].id.clone());
                }
            }
        }
    }
}

/// Ids under a key, in order.
struct Queues<'a, K>(HashMap<K, VecDeque<&'a str>>);

impl<'a, K: Eq + Hash> Queues<'a, K> {
    fn new(ids: impl Iterator<Item = (K, &'a str)>) -> Self {
        Self(ids.into_group_map().into_iter().map(|(key, ids)| (key, ids.into())).collect())
    }

    fn first_free(&mut self, key: &K, taken: &HashSet<String>) -> Option<&'a str> {
        let queue = self.0.get_mut(key)?;
        while taken.contains(*queue.front()?) {
            queue.pop_front();
        }
        queue.front().copied()
    }
}

fn was_staged_as(task: &Task, title: &str) -> bool {
    Snapshot::of(task).says(Field::Title, title)
}
