//! The tasks of one file, by position and by id.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;

use super::Task;

/// Each id once. A file's tasks are [oldest first](Self::sort), since its lines are scattered.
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

    /// Puts the oldest first, and those made together by id. Any with no date keep their order.
    pub fn sort(&mut self) {
        let by_age = |ById(a): &ById, ById(b): &ById| {
            let by_id = || a.created_at.map_or(Ordering::Equal, |_| parts(&a.id).cmp(parts(&b.id)));
            a.created_at.cmp(&b.created_at).then_with(by_id)
        };
        if !self.0.iter().is_sorted_by(|a, b| by_age(a, b).is_le()) {
            self.0.sort_by(by_age);
        }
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

/// An id's words and numbers, in a form that puts `a.9` before `a.10`.
fn parts(id: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
    let parts = id.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    parts.map(|part| match part[0].is_ascii_digit() {
        true => (false, part.len(), part),
        false => (true, 0, part),
    })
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
