//! What a claim prints: all that the work needs, so that an agent makes no second call.

use cub_proto::methods::GET_BRIEF;
use cub_proto::v1::{FinishedDependency, GetBriefRequest, Task};

use super::wording;
use crate::context::Context;
use crate::output::Format;
use crate::report::Report;
use crate::report::text::{shell_word, some_of};

const FILES_NAMED: usize = 8;

/// Adds the brief of a task that has just been claimed.
pub async fn add_to(report: Report, task: &Task, context: &Context) -> Report {
    if context.format == Format::Json {
        return report;
    }
    // The claim stands, so a ledger that cannot be read is no reason to fail.
    let request = GetBriefRequest { caller: context.caller(), id: task.id.clone() };
    let brief = context.read(GET_BRIEF, request).await.unwrap_or_default();
    let is_title_cut = !wording::named(&task.id, &task.title).contains(&task.title);
    let facts = [
        ("Title", if is_title_cut { task.title.clone() } else { String::new() }),
        ("Epic", brief.epic.map(|epic| wording::named(&epic.id, &epic.title)).unwrap_or_default()),
        ("Labels", task.labels.join(", ")),
        ("Due", wording::due(task)),
    ];
    let id = shell_word(&task.id);
    let done = format!(
        "`cub task close {id} -r \"WHAT CHANGED\"`. With --next, that also claims the next task"
    );
    report
        .facts("", facts)
        .text("Description", &task.description)
        .list("Acceptance Criteria", task.acceptance_criteria.clone(), 0)
        .text("Notes", &task.notes)
        .text("Comments", wording::comments(task))
        .list(
            "Done Before It",
            brief.dependencies.iter().map(outcome).collect(),
            brief.total_dependencies as usize,
        )
        .insight("When done", done)
        .rest_in(format!("cub task show {id} --full"))
        .filling()
}

fn outcome(task: &FinishedDependency) -> String {
    let mut line = wording::named(&task.id, &task.title);
    if !task.summary.is_empty() {
        line += &format!(": {}", task.summary.trim_end_matches('.'));
    }
    if !task.files.is_empty() {
        line += &format!(". Changed {}", some_of(&task.files, FILES_NAMED, task.files.len()));
    }
    line
}
