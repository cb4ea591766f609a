//! The tasks of one file, by position and by id.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Task;

/// Tasks in file order, each id once.
#[derive(Debug, Default, Clone)]
pub struct Tasks(IndexSet<ById, foldhash::fast::RandomState>);

#[derive(Debug, Clone)]
struct ById(Arc<Task>);

impl Tasks {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(IndexSet::with_capacity_and_hasher(capacity, Default::default()))
    }

    /// Adds the task unless its id is taken. Returns where that id is, and whether it is new.
    pub fn insert(&mut self, task: Arc<Task>) -> (usize, bool) {
        self.0.insert_full(ById(task))
    }

    /// Puts the task in the place of the one with its id.
    pub fn replace(&mut self, task: Arc<Task>) {
        self.0.replace(ById(task));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Task> + ExactSizeIterator {
        self.0.iter().map(|task| &*task.0)
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.0.get(id).map(|task| &*task.0)
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.0.get_index_of(id)
    }
}

impl Index<usize> for Tasks {
    type Output = Task;

    fn index(&self, index: usize) -> &Task {
        &self.0[index].0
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
