//! Tasks as `--json` gives them: the Python cub's 20 keys in its order, then ours.

use cub_proto::v1::{Chain, EpicProgress, StateCounts, Task, TaskRef, TaskState};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use crate::report::text::json_time;

pub struct TaskJson(pub Task);

pub fn tasks(tasks: Vec<Task>) -> Vec<TaskJson> {
    tasks.into_iter().map(TaskJson).collect()
}

impl Serialize for TaskJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let task = &self.0;
        let claim = task.claim.as_ref().map(|claim| {
            json!({
                "holder": claim.holder, "session_id": given(&claim.session_id), "agent_id": given(&claim.agent_id),
                "run_id": given(&claim.run_id), "claimed_at": json_time(claim.claimed_at), "abandoned": claim.abandoned,
                "branch": given(&claim.branch), "closed_elsewhere": claim.closed_elsewhere,
                "machine": given(&claim.machine),
            })
        });
        let (complexity, model) = cub_proto::labels::complexity_and_model(&task.labels);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &task.id)?;
        map.serialize_entry("title", &task.title)?;
        map.serialize_entry("status", task.status().name())?;
        map.serialize_entry("priority", &format_args!("P{}", task.priority))?;
        map.serialize_entry("type", task.r#type().name())?;
        map.serialize_entry("description", &task.description)?;
        map.serialize_entry("assignee", &task.assignee)?;
        map.serialize_entry("labels", &task.labels)?;
        map.serialize_entry("depends_on", &task.depends_on)?;
        map.serialize_entry("blocks", &task.blocks)?;
        map.serialize_entry("parent", &task.parent)?;
        map.serialize_entry("created_at", &json_time(task.created_at))?;
        map.serialize_entry("updated_at", &json_time(task.updated_at))?;
        map.serialize_entry("closed_at", &json_time(task.closed_at))?;
        map.serialize_entry("acceptance_criteria", &task.acceptance_criteria)?;
        map.serialize_entry("notes", &task.notes)?;
        map.serialize_entry("complexity_label", &complexity)?;
        map.serialize_entry("model_label", &model)?;
        map.serialize_entry("is_ready", &(task.state() == TaskState::Ready))?;
        map.serialize_entry("priority_numeric", &task.priority)?;
        map.serialize_entry("state", &given(task.state().name()))?;
        map.serialize_entry("unblocks", &task.unblocks)?;
        map.serialize_entry("claim", &claim)?;
        map.serialize_entry("waiting_for", &given(task.waiting_for().name()))?;
        let comments = task.comments.iter().map(|it| {
            json!({ "author": it.author, "text": it.text, "created_at": json_time(it.created_at) })
        });
        map.serialize_entry("due", &given(&task.due))?;
        map.serialize_entry("comments", &Vec::from_iter(comments))?;
        map.end()
    }
}

pub fn task_ref(task: &TaskRef) -> Value {
    json!({
        "id": task.id, "title": task.title, "priority": format!("P{}", task.priority),
        "state": given(task.state().name()), "unblocks": task.unblocks,
    })
}

pub fn states(states: StateCounts) -> Value {
    json!({
        "closed": states.closed, "in_progress": states.in_progress, "ready": states.ready,
        "blocked": states.blocked, "on_hold": states.on_hold,
    })
}

pub fn epic(epic: &EpicProgress) -> Value {
    let counts = epic.states.unwrap_or_default();
    json!({ "id": epic.id, "title": epic.title, "total": counts.total(), "states": states(counts) })
}

pub fn chain(chain: &Chain) -> Value {
    json!({ "first_id": chain.ids.first(), "last_id": chain.last_id, "length": chain.length })
}

/// From 0 to 100, as the Python cub gives it.
pub fn percentage(part: u32, whole: u32) -> f64 {
    if whole == 0 { 0.0 } else { f64::from(part) / f64::from(whole) * 100.0 }
}

/// Null in place of an empty string.
pub fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
