//! The graph as trees of text, with each task under what it waits for.

use std::collections::HashMap;

use cub_proto::v1::{EdgeKind, GetGraphResponse, TaskRef, TaskState};

/// A deeper branch goes on as a tree of its own, or a long chain would leave the screen.
const DEEPEST: usize = 12;

pub struct Drawing {
    pub lines: Vec<String>,
    /// Tasks that have no dependency either way, and are left out.
    pub loose: usize,
}

struct Forest<'a> {
    tasks: Vec<&'a TaskRef>,
    waiters: Vec<Vec<usize>>,
    drawn: Vec<bool>,
    lines: Vec<String>,
}

pub fn draw(graph: &GetGraphResponse) -> Drawing {
    let tasks: Vec<&TaskRef> = graph.nodes.iter().filter_map(|node| node.task.as_ref()).collect();
    let places: HashMap<&str, usize> =
        tasks.iter().enumerate().map(|(place, task)| (task.id.as_str(), place)).collect();
    let edges: Vec<(usize, usize, EdgeKind)> = graph
        .edges
        .iter()
        .filter_map(|edge| {
            Some((*places.get(edge.from.as_str())?, *places.get(edge.to.as_str())?, edge.kind()))
        })
        .collect();

    // Every task leads to its epic, which is news only if something waits for that epic.
    let mut matters: Vec<bool> =
        tasks.iter().map(|task| task.state() != TaskState::Unspecified).collect();
    for (from, to, kind) in edges.iter().rev() {
        matters[*from] |= *kind != EdgeKind::Child || matters[*to];
    }
    let mut forest = Forest {
        waiters: vec![Vec::new(); tasks.len()],
        drawn: vec![false; tasks.len()],
        lines: Vec::new(),
        tasks,
    };
    let mut waits = vec![false; forest.tasks.len()];
    for (from, to, _) in edges.into_iter().filter(|(_, to, _)| matters[*to]) {
        forest.waiters[from].push(to);
        waits[to] = true;
    }

    let mut starts: Vec<usize> = (0..waits.len()).filter(|task| matters[*task]).collect();
    // What waits and is still not drawn at the end is in a cycle, or behind one.
    starts.sort_by_key(|task| {
        (
            waits[*task],
            std::cmp::Reverse(forest.tasks[*task].unblocks),
            forest.tasks[*task].priority,
        )
    });
    let mut loose = 0;
    for start in starts {
        if graph.focus.is_empty() && !waits[start] && forest.waiters[start].is_empty() {
            loose += 1;
        } else if !forest.drawn[start] {
            forest.grow(start);
        }
    }
    Drawing { lines: forest.lines, loose }
}

impl Forest<'_> {
    fn grow(&mut self, root: usize) {
        let mut roots = vec![root];
        self.drawn[root] = true;
        while let Some(root) = roots.pop() {
            self.lines.push(describe(self.tasks[root]));
            let mut pending = self.branches(root, "", 1);
            while let Some((task, stem, is_last, depth)) = pending.pop() {
                let lead = format!("{stem}{}", if is_last { "└─ " } else { "├─ " });
                if std::mem::replace(&mut self.drawn[task], true) {
                    self.lines.push(format!("{lead}{} (see above)", self.tasks[task].id));
                } else if depth == DEEPEST && !self.waiters[task].is_empty() {
                    self.lines.push(format!("{lead}{} (goes on below)", self.tasks[task].id));
                    roots.push(task);
                } else {
                    self.lines.push(lead + &describe(self.tasks[task]));
                    pending.extend(self.branches(
                        task,
                        &format!("{stem}{}", if is_last { "   " } else { "│  " }),
                        depth + 1,
                    ));
                }
            }
        }
    }

    /// Last first, as a stack wants them.
    fn branches(&self, task: usize, stem: &str, depth: usize) -> Vec<(usize, String, bool, usize)> {
        self.waiters[task]
            .iter()
            .rev()
            .enumerate()
            .map(|(index, waiter)| (*waiter, stem.to_owned(), index == 0, depth))
            .collect()
    }
}

fn describe(task: &TaskRef) -> String {
    let state = if task.state() == TaskState::Unspecified { "epic" } else { task.state().name() };
    format!("{} [{state}] {}", task.id, task.title)
}
