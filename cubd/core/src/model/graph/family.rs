//! Parents and ancestors.

use cub_proto::{Failure, Result};
use itertools::Itertools;

use crate::model::task::{Outline, Tasks};

const MAX_DEPTH: u32 = 100;

pub struct Family {
    /// With parents that form a loop cut out, so that every walk upward ends.
    parents: Vec<Option<u32>>,
    pub(super) closed: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Unknown,
    OnPath,
    Known(u32),
}

impl Family {
    pub(super) fn of(tasks: &Tasks, written: &[Option<u32>]) -> Result<Self> {
        let mut parents = written.to_vec();
        let mut depths = vec![Depth::Unknown; parents.len()];
        let mut path = Vec::new();
        for start in 0..parents.len() {
            let mut next = Some(start);
            while let Some(task) = next.filter(|task| depths[*task] == Depth::Unknown) {
                depths[task] = Depth::OnPath;
                path.push(task);
                next = written[task].map(|parent| parent as usize);
            }
            let mut looped_to = next.filter(|task| depths[*task] == Depth::OnPath);
            while let Some(task) = path.pop() {
                if let Some(first) = looped_to {
                    parents[task] = None;
                    looped_to = (task != first).then_some(first);
                }
                let depth = match parents[task].map(|parent| depths[parent as usize]) {
                    Some(Depth::Known(above)) => above + 1,
                    _ => 0,
                };
                if depth > MAX_DEPTH {
                    let id = &tasks[task].id;
                    return Err(Failure::invalid(format!("{id} is nested past the limit of parents {MAX_DEPTH} deep"))
.hint("Give it a parent nearer the top. If it is already in .cub/tasks.jsonl, change its \"parent\" there"));
                }
                depths[task] = Depth::Known(depth);
            }
        }
        Ok(Self { parents, closed: tasks.outlines().map(Outline::is_closed).collect() })
    }

    pub fn parent(&self, task: usize) -> Option<usize> {
        self.parents[task].map(|parent| parent as usize)
    }

    /// Nearest first, closed or not.
    pub fn ancestors(&self, task: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(task), |ancestor| self.parent(*ancestor))
    }

    /// The line of ancestors that a task inherits from. A closed parent ends it.
    pub fn open_ancestors(&self, task: usize) -> impl Iterator<Item = usize> {
        self.ancestors(task).take_while(|ancestor| !self.closed[*ancestor])
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        self.parents.iter().positions(move |found| *found == Some(parent as u32))
    }
}
