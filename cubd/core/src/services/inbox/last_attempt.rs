//! How a run's latest attempt at a task ended.

use cub_proto::time::to_wire;
use cub_proto::v1::{GetTaskResponse, LastAttempt};

use crate::base::Project;
use crate::base::files::read_text;
use crate::model::ledger::{Entry, read_time};
use crate::store::ledger::tracked_entry;
use crate::store::runs::RunFolder;

pub fn last_attempt(project: &Project, entry: &Entry) -> Option<LastAttempt> {
    let attempt = entry.attempts.last().filter(|attempt| attempt.is_by_run())?;
    // The id comes from a tracked file, which anyone may have written.
    let folder = Some(&attempt.run_id).filter(|id| !id.contains(['/', '.']));
    let file = folder.map(|id| RunFolder::named(project, id).last_words_file(&entry.id));
    let otherwise = if attempt.success { "closed" } else { "failed" };
    Some(LastAttempt {
        outcome: attempt.error_category.as_deref().unwrap_or(otherwise).to_owned(),
        reason: attempt.error_summary.clone().unwrap_or_default(),
        ended_at: read_time(&attempt.completed_at).map(to_wire),
        last_words: file.and_then(|file| read_text(&file).ok()?).unwrap_or_default(),
    })
}

/// An entry that cannot be read must not hide its task. The ledger's reports name it.
pub fn with_last_attempt(project: &Project, response: GetTaskResponse) -> GetTaskResponse {
    let entry = response.task.as_ref().and_then(|task| tracked_entry(project, &task.id).ok()?);
    GetTaskResponse { last_attempt: entry.and_then(|it| last_attempt(project, &it)), ..response }
}
