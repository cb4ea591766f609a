//! Plays a run through on the graph.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use cub_proto::v1::TaskState;

use crate::services::backlog::{Backlog, TaskView};

/// The first `most` tasks that would be taken, from `ready` on, if each closed at once.
pub fn play_through<'a>(
    backlog: &'a Backlog,
    ready: Vec<TaskView<'a>>,
    selects: impl Fn(&TaskView) -> bool,
    most: usize,
) -> Vec<TaskView<'a>> {
    // What a task unblocks waits for it, so closing others first does not change its rank.
    let rank = |task: &TaskView| {
        (task.urgency(), Reverse(task.unblocks()), task.created_at, task.position)
    };
    let mut ready: BTreeSet<_> = ready.iter().take(most).map(rank).collect();
    let mut waits: HashMap<usize, usize> = HashMap::new();
    let mut order = Vec::new();
    while let Some((.., position)) = ready.pop_first().filter(|_| order.len() < most) {
        order.push(backlog.at(position));
        let mut closed = vec![backlog.at(position)];
        while let Some(task) = closed.pop() {
            for (waiter, _) in task.waited_for_by() {
                let left = waits.entry(waiter.position).or_insert_with(|| waiter.waits_for().len());
                *left = left.wrapping_sub(1);
                if *left == 0 && waiter.is_epic() && task.parent.as_ref() == Some(&waiter.id) {
                    closed.push(waiter);
                } else if *left == 0 && waiter.state() == TaskState::Blocked && selects(&waiter) {
                    ready.insert(rank(&waiter));
                }
            }
        }
    }
    order
}
