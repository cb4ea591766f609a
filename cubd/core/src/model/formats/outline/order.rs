//! Says which nodes are epics, and what each task of a plan waits for.

use std::collections::HashMap;

use cub_proto::v1::TaskType;
use itertools::Itertools;
use regex::regex;

use super::{Node, Tree};
use crate::model::formats::markdown::Kind;
use crate::model::formats::{Link, Status};

/// Parallel tasks that would each wait for more than this many wait for the epic of those instead.
const MOST_WAITS: usize = 16;

impl Tree<'_> {
    /// A heading is done once all beneath it is.
    pub(super) fn sum_up(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            let node = &self.nodes[at];
            let children = || node.children.iter().map(|&child| &self.nodes[child]);
            // A task with its own text and parts beside it, not beneath it, is work too.
            let is_part = |child: &Node| {
                !child.is_optional
                    && (child.indent > node.indent || node.item.description.is_empty())
            };
            let is_epic = !node.is_task || (self.style.is_plan && children().any(is_part));
            let is_done = children().all(|child| child.item.status == Status::Done);
            let node = &mut self.nodes[at];
            node.item.kind = is_epic.then_some(TaskType::Epic);
            if !node.is_task {
                node.item.status = if is_done { Status::Done } else { Status::Open };
            } else if is_epic && node.item.status == Status::Started {
                node.item.status = Status::Open;
            }
        }
    }

    pub(super) fn put_in_order(&mut self) {
        // The second round leaves out what is done, or a task would not wait for an open one that
        // stands before a ticked one.
        for counts_done in [true, false] {
            // For each node, the tasks that whatever follows it waits for. Those are no epics, which
            // stay open until somebody closes them.
            let mut ends = vec![Vec::new(); self.nodes.len()];
            for at in (0..self.nodes.len()).rev() {
                let mut last = self.chain(at, &mut ends);
                let item = &self.nodes[at].item;
                if !item.is_epic() {
                    last = vec![at];
                }
                if item.status == Status::Done {
                    last.retain(|&end| counts_done && self.nodes[end].item.status == Status::Done);
                }
                ends[at] = last;
            }
        }
        self.follow_stated_order();
    }

    /// Makes each child wait for the one before it, or for the batch of parallel ones before it.
    /// Returns the last batch.
    fn chain(&mut self, parent: usize, ends: &mut [Vec<usize>]) -> Vec<usize> {
        let (mut before, mut batch) = (Vec::new(), Vec::<usize>::new());
        let mut previous: Option<usize> = None;
        for child in self.nodes[parent].children.clone() {
            let Node { is_optional, is_parallel, .. } = self.nodes[child];
            if is_optional {
                let own = (self.nodes[parent].is_task && previous.is_none()).then_some(parent);
                self.nodes[child]
                    .item
                    .depends_on
                    .extend(batch.last().copied().or(own).map(Link::Item));
                continue;
            }
            let joins = is_parallel && previous.is_some_and(|it| self.nodes[it].is_parallel);
            if !joins && !batch.is_empty() {
                before = std::mem::take(&mut batch);
            }
            if !joins && is_parallel && before.len() > MOST_WAITS {
                before = Vec::from_iter(previous);
            }
            if !ends[child].is_empty() {
                self.nodes[child].item.depends_on.extend(before.iter().copied().map(Link::Item));
            }
            batch.append(&mut ends[child]);
            previous = Some(child);
        }
        if batch.is_empty() { before } else { batch }
    }

    /// Such as `(depends on T012, T013)` and `_Depends: 1.2_`.
    fn follow_stated_order(&mut self) {
        let mut earlier: HashMap<String, usize> = HashMap::new();
        for at in (0..self.nodes.len()).filter(|&at| self.nodes[at].is_task).collect_vec() {
            for (line, key) in self.nodes[at].stated() {
                match earlier.get(&key) {
                    // Its place in or after that one already says so.
                    Some(&other)
                        if other == self.nodes[at].parent || self.nodes[other].item.is_epic() => {}
                    Some(&other) => self.nodes[at].item.depends_on.push(Link::Item(other)),
                    None if self.nodes[at].item.status == Status::Done => {}
                    None => self.doubt(
                        line,
                        format!("no task before it is `{key}`, so it does not wait for that"),
                    ),
                }
            }
            earlier.insert(self.nodes[at].item.key.clone(), at);
        }
    }
}

impl Node<'_> {
    /// The keys that it says it depends on, with their lines.
    fn stated(&self) -> Vec<(usize, String)> {
        let stated = regex!(
            r"(?i)\bdepend(?:s|ent|ency|encies)(?: on)?[*_:\s]+((?:(?:tasks?\s+)?T?[0-9][0-9a-z.]*(?:[\s,&+–-]|and\b)*)+)"
        );
        let prose = self.body.iter().filter(|line| line.kind != Kind::Code);
        let texts =
            prose.map(|line| (line.number, line.raw)).chain([(self.item.line, &*self.title)]);
        let mut named = Vec::new();
        for (line, text) in texts {
            for list in stated.captures_iter(text) {
                // A bare number may count anything.
                let names_tasks = list[1].contains("ask");
                let keys = regex!(r"T?[0-9]+(?:\.[0-9]+)*[a-z]?").find_iter(&list[1]);
                let keys = keys
                    .map(|key| key.as_str())
                    .filter(|key| names_tasks || key.contains(['T', '.']));
                named.extend(keys.map(|key| (line, key.to_owned())));
            }
        }
        named
    }
}
