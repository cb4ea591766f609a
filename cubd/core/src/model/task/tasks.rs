//! The tasks of one file, by position and by id.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Outline, Task};

/// Each id once. A file's tasks are [oldest first](Self::sort), since its lines are scattered.
#[derive(Debug, Default, Clone)]
pub struct Tasks {
    read: IndexSet<ById, foldhash::fast::RandomState>,
    /// In place of those, for tasks that are only looked at.
    on_demand: Option<Arc<dyn OnDemand>>,
}

/// Tasks that are not read until someone asks for more than their outline.
pub trait OnDemand: Debug + Send + Sync {
    fn outlines(&self) -> &[Outline];
    fn task(&self, position: usize) -> &Task;
    fn position(&self, id: &str) -> Option<usize>;
}

#[derive(Debug, Clone)]
struct ById(Arc<Task>);

impl Tasks {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            read: IndexSet::with_capacity_and_hasher(capacity, Default::default()),
            on_demand: None,
        }
    }

    pub fn on_demand(source: Arc<dyn OnDemand>) -> Self {
        Self { on_demand: Some(source), ..Self::default() }
    }

    /// Adds the task unless its id is taken. Returns where that id is, and whether it is new.
    pub fn insert(&mut self, task: Arc<Task>) -> (usize, bool) {
        self.read.insert_full(ById(task))
    }

    /// Puts the task in the place of the one with its id.
    pub fn replace(&mut self, task: Arc<Task>) {
        self.read.replace(ById(task));
    }

    /// Puts the oldest first, and those made together by id. Any with no date keep their order.
    pub fn sort(&mut self) {
        let is_next =
            |ById(a): &ById, ById(b): &ById| a.created_at < b.created_at || a.created_at.is_none();
        if !self.read.iter().is_sorted_by(|a, b| is_next(a, b)) {
            self.read.sort_by_cached_key(|ById(task)| {
                task.created_at.map(|at| (at, sort_key(&task.id)))
            });
        }
    }

    pub fn len(&self) -> usize {
        self.on_demand.as_ref().map_or(self.read.len(), |it| it.outlines().len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Task> + ExactSizeIterator {
        (0..self.len()).map(|position| &self[position])
    }

    pub fn outline(&self, position: usize) -> Outline {
        match &self.on_demand {
            Some(source) => source.outlines()[position],
            None => self[position].outline(),
        }
    }

    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        (0..self.len()).map(|position| self.outline(position))
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.position(id).map(|position| &self[position])
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.on_demand.as_ref().map_or_else(|| self.read.get_index_of(id), |it| it.position(id))
    }
}

/// An id's words and numbers, in a form that puts `a.9` before `a.10`.
fn sort_key(id: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(id.len() + 16);
    for part in id.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let length = if part[0].is_ascii_digit() { part.len().min(254) as u8 } else { u8::MAX };
        key.push(length);
        key.extend(part);
        key.push(0);
    }
    key
}

impl Index<usize> for Tasks {
    type Output = Task;

    fn index(&self, index: usize) -> &Task {
        self.on_demand.as_ref().map_or_else(|| &*self.read[index].0, |it| it.task(index))
    }
}

impl Borrow<str> for ById {
    fn borrow(&self) -> &str {
        &self.0.id
    }
}

impl Hash for ById {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.id.hash(hasher);
    }
}

impl PartialEq for ById {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ById {}
