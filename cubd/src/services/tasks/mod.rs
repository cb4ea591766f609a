//! Changes to tasks. Each is all or nothing, and starts from the file as it is under the lock.

mod claim;
mod close;
mod commit;
mod create;
mod delete;
mod hold;
mod recording;
mod run_agent;
mod staging;
mod update;
mod waiting;

use cub_proto::Result;
use cub_proto::v1::{Caller, TaskResponse};
use jiff::Timestamp;

use crate::base::Project;

pub use claim::claim_task;
pub use close::{close_tasks, reopen_task};
pub use commit::{Edited, edit, preview};
pub use create::create_task;
pub use delete::delete_task;
pub use hold::{hold_task, unhold_task};
pub use staging::Edit;
pub use update::{release_task, update_task};
pub use waiting::{ask_question, deciding_person, refusal as waiting_refusal};

/// Makes a change that returns the id of the task that it was about, and answers with that task.
pub fn one(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    change: impl FnOnce(&mut Edit) -> Result<String>,
) -> Result<TaskResponse> {
    edit(project, caller, now, change).map(Edited::into_response)
}

impl Edited<String> {
    fn into_response(self) -> TaskResponse {
        let task = self.after.get(&self.value).or_else(|| self.before.get(&self.value));
        TaskResponse {
            task: task.map(|task| task.to_wire()),
            changed: self.changed,
            warnings: self.after.warnings,
        }
    }
}
