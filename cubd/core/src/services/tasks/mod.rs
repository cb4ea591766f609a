//! Changes to tasks. Each is all or nothing, and starts from the file as it is under the lock.

mod boxes;
mod claim;
mod close;
mod comment;
mod commit;
mod create;
mod criteria;
mod delete;
mod document;
mod hold;
mod recording;
mod run_agent;
mod staging;
mod undo;
mod update;
mod waiting;

use cub_proto::Result;
use cub_proto::v1::{Caller, TaskResponse};
use indexmap::IndexSet;
use jiff::Timestamp;

use crate::base::Project;

pub use claim::claim_task;
pub use close::{close_tasks, reopen_task};
pub use comment::comment_on_task;
pub use commit::{Edited, edit, preview};
pub use create::create_task;
pub use delete::delete_task;
pub use document::edit_task_text;
pub use hold::{hold_task, hold_tasks, unhold_task};
pub use staging::Edit;
pub use undo::undo;
pub use update::{release_task, update_task, update_tasks};
pub use waiting::{ask_question, deciding_person, refusal as waiting_refusal};

/// Makes a change that returns the id of the task that it was about, and answers with that task.
pub fn one(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<String>,
) -> Result<TaskResponse> {
    several(project, caller, now, |edit| Ok(vec![change(edit)?]))
}

/// The same for a change to several tasks, all in one write.
pub fn several(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<Vec<String>>,
) -> Result<TaskResponse> {
    edit(project, caller, now, change).map(|edited| edited.response(&edited.value))
}

impl Edit<'_> {
    /// Makes the same change once to each task that is named.
    fn each(
        &mut self,
        id: &String,
        more_ids: &[String],
        change: impl Fn(&mut Self, String) -> Result<String>,
    ) -> Result<Vec<String>> {
        let whole = |typed: &String| Ok(self.before.resolve(typed)?.id.clone());
        let ids = [id].into_iter().chain(more_ids).map(whole).collect::<Result<IndexSet<_>>>()?;
        ids.into_iter().map(|id| change(self, id)).collect()
    }
}

impl<T> Edited<T> {
    fn response(&self, ids: &[String]) -> TaskResponse {
        let task = |id: &String| self.after.get(id).or_else(|| self.before.get(id));
        let mut tasks = ids.iter().filter_map(task).map(|task| task.to_wire());
        let is_changed = |id: &&String| {
            let [before, after] = [&self.before, &self.after].map(|it| it.tasks().get(id));
            before.map(|task| &task.line) != after.map(|task| &task.line)
        };
        TaskResponse {
            task: tasks.next(),
            more_tasks: tasks.collect(),
            changed: self.changed,
            changed_ids: ids.iter().filter(is_changed).cloned().collect(),
            warnings: self.after.warnings.clone(),
        }
    }
}
