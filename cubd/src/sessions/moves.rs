//! Ties claims and closes to sessions and the ledger.

use cub_proto::Result;

use crate::Project;
use crate::project::WriteLock;
use crate::tasks::TaskWrite;

pub fn after_task_write(_project: &Project, _lock: &WriteLock, _write: &TaskWrite) -> Result<()> {
    Ok(())
}
