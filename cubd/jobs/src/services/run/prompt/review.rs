//! What people have said of a task, for any agent, and the prompt for a reviewer.

use cub_proto::Result;
use cub_proto::v1::Task;
use serde_json::{Value, json};

use super::{Template, broken, describe};
use crate::base::Project;
use crate::model::task::waiting::{Remark, Span};
use crate::services::run::backlog::Tasks;
use crate::services::run::change;

const MAX_REJECTED_BYTES: usize = 16_000;
const MAX_REVIEWED_BYTES: usize = 60_000;

/// Oldest first. Only the latest rejection may have its change.
pub fn feedback(
    project: &Project,
    tasks: &Tasks,
    id: &str,
    with_change: bool,
) -> Result<Vec<Value>> {
    let all = tasks.backlog()?.get(id).map(|task| task.record().feedback()).unwrap_or_default();
    let latest = all.iter().rposition(|it| matches!(it.remark, Remark::Rejection { .. }));
    let describe = |(place, remark)| match remark {
        Remark::Answer { question, answer } => {
            json!({"kind": "answer", "question": question, "answer": answer})
        }
        Remark::Rejection { reason, comments, change } => {
            // Another clone may lack its commits, and the words are still worth having.
            let change = (with_change && latest == Some(place))
                .then(|| shown(project, &change, MAX_REJECTED_BYTES).ok());
            json!({"kind": "rejection", "reason": reason, "comments": comments, "change": change})
        }
    };
    Ok(all.into_iter().map(|it| it.remark).enumerate().map(describe).collect())
}

fn shown(project: &Project, spans: &[Span], most_bytes: usize) -> Result<Value> {
    let (diff, is_whole) = change::diff_text(project, spans, most_bytes)?;
    let commands = spans.iter().map(|Span { from, to }| format!("git diff {from:.12} {to:.12}"));
    Ok(json!({"diff": diff, "is_whole": is_whole, "commands": Vec::from_iter(commands)}))
}

/// What a reviewer must judge, one by one.
pub fn criteria(task: &Task) -> Vec<String> {
    if task.acceptance_criteria.is_empty() {
        return vec!["It does what the task asks".to_owned()];
    }
    task.acceptance_criteria.clone()
}

/// It has none of the worker's words, and no project can replace it.
pub fn for_review(
    project: &Project,
    tasks: &Tasks,
    task: &Task,
    criteria: &[String],
    change: &Span,
) -> Result<String> {
    let template = Template::parse(include_str!("review.md").to_owned()).map_err(broken)?;
    template.render(&json!({
        "task": describe(task),
        "criteria": criteria,
        "feedback": feedback(project, tasks, &task.id, false)?,
        "change": shown(project, std::slice::from_ref(change), MAX_REVIEWED_BYTES)?,
    }))
}
