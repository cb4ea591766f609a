//! Picks tasks by what a user asked for.

use std::cell::LazyCell;

use cub_proto::Result;
use cub_proto::time::local_zone;
use cub_proto::v1::{StateCounts, TaskFilter, TaskState, TaskStatus, TaskType};
use jiff::Timestamp;

use crate::model::moments;
use crate::model::task::Details;
use crate::services::backlog::{Backlog, TaskView};

pub struct Filter {
    wanted: TaskFilter,
    beneath: Option<usize>,
    since: Option<Timestamp>,
}

impl Filter {
    /// Fails if the filter names a parent that does not exist.
    pub fn new(backlog: &Backlog, wanted: Option<&TaskFilter>) -> Result<Self> {
        let mut wanted = wanted.cloned().unwrap_or_default();
        wanted.text = wanted.text.to_lowercase();
        let beneath =
            (!wanted.parent.is_empty()).then(|| backlog.resolve(&wanted.parent)).transpose()?;
        let since = moments::time_past(
            &wanted.since,
            &backlog.now.to_zoned_datetime(local_zone().clone()),
        )?;
        Ok(Self { wanted, since, beneath: beneath.map(|parent| parent.position) })
    }

    pub fn takes_all(&self) -> bool {
        self.wanted == TaskFilter::default()
    }

    pub fn matches(&self, task: &TaskView) -> bool {
        let wanted = &self.wanted;
        [TaskStatus::Unspecified, task.outline().status].contains(&wanted.status())
            && [TaskState::Unspecified, task.state()].contains(&wanted.state())
            && [TaskType::Unspecified, task.outline().kind].contains(&wanted.r#type())
            && (wanted.assignee.is_empty()
                || task
                    .assignee
                    .as_ref()
                    .is_some_and(|it| it.eq_ignore_ascii_case(&wanted.assignee)))
            && wanted.labels.iter().all(|label| task.labels.contains(label))
            && self.beneath.is_none_or(|parent| task.is_beneath(parent))
            && (wanted.priorities.is_empty()
                || wanted.priorities.contains(&task.outline().priority.into()))
            && (self.since.is_none() || task.changed_at() >= self.since)
            && (wanted.text.is_empty() || self.has_each_word(task))
    }

    fn has_each_word(&self, task: &TaskView) -> bool {
        let (id, title) = (task.id.to_lowercase(), task.title.to_lowercase());
        let texts = LazyCell::new(|| {
            let Details { description, acceptance_criteria, notes, comments, .. } = task.details();
            let comments = comments.into_iter().map(|comment| comment.text);
            let all = [description, notes].into_iter().chain(acceptance_criteria).chain(comments);
            Vec::from_iter(all).join("\n").to_lowercase()
        });
        let mut words = self.wanted.text.split_whitespace();
        words.all(|word| id.contains(word) || title.contains(word) || texts.contains(word))
    }

    /// The matches, by state.
    pub fn count(&self, backlog: &Backlog) -> StateCounts {
        if self.takes_all() {
            return backlog.state_counts();
        }
        let mut counts = StateCounts::default();
        backlog.all().filter(|task| self.matches(task)).for_each(|task| counts.add(task.state()));
        counts
    }
}
