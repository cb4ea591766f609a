//! The orders that a list can be asked for.

use std::cmp::Reverse;

use cub_proto::v1::TaskOrder;

use crate::base::Order;
use crate::services::backlog::{Backlog, TaskView};

pub type Rows<'a, 'f> = Box<dyn Iterator<Item = TaskView<'a>> + 'f>;

/// Tasks that tie keep their order. It looks at no task unless an order is asked for.
pub fn ordered<'a: 'f, 'f>(
    backlog: &'a Backlog,
    tasks: impl Iterator<Item = TaskView<'a>> + 'f,
    order: TaskOrder,
) -> Rows<'a, 'f> {
    match order {
        TaskOrder::Unspecified => Box::new(tasks),
        _ => Box::new(sorted(backlog, tasks.collect(), order).into_iter()),
    }
}

fn sorted<'a>(
    backlog: &'a Backlog,
    mut tasks: Vec<TaskView<'a>>,
    order: TaskOrder,
) -> Vec<TaskView<'a>> {
    match order {
        TaskOrder::Priority | TaskOrder::Unspecified => tasks.order_by_key(|task| task.priority),
        TaskOrder::Impact => {
            let positions = tasks.iter().map(|task| task.position).collect();
            let ranked = backlog.graph().ranked(positions, |_, unblocks| Reverse(unblocks));
            tasks = ranked.into_iter().map(|position| backlog.at(position)).collect();
        }
        TaskOrder::Due => tasks.order_by_key(|task| (task.deadline().is_none(), task.deadline())),
        TaskOrder::Created => tasks.order_by_key(|task| Reverse(task.created_at)),
        TaskOrder::Updated => tasks.order_by_key(|task| Reverse(task.changed_at())),
        TaskOrder::Title => tasks.order_by_key(|task| task.title.to_lowercase()),
        TaskOrder::Id => tasks.order_by_key(|task| &task.task().id),
    }
    tasks
}
