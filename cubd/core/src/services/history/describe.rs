//! Puts changed lines into the API's terms, and into words.

use cub_proto::time::to_wire;
use cub_proto::v1::{
    FieldChange, LoggedChange, TaskChange, TaskChangeKind, TaskStatus, WaitingFor,
};
use cub_proto::words::{clip, count};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::base::Order;
use crate::model::event::ChangedLine;
use crate::model::json;
use crate::model::task::difference::{Difference, differences};
use crate::model::task::waiting::{Feedback, Remark, Waiting};
use crate::model::task::{Comment, Field, Record, Role};
use crate::store::journal::Write;

const ID_CHARACTERS: usize = 8;
const VALUE_CHARACTERS: usize = 40;

pub fn short(id: &str) -> String {
    id.chars().take(ID_CHARACTERS).collect()
}

/// `most` of its tasks are described.
pub fn write(write: &Write, most: usize) -> LoggedChange {
    LoggedChange {
        id: short(&write.id),
        time: Some(to_wire(write.at)),
        actor: write.actor.to_string(),
        user: write.user.clone().unwrap_or_default(),
        branch: write.place.branch.clone().unwrap_or_default(),
        undoes: write.undoes.as_deref().map(short).unwrap_or_default(),
        ..lines(&write.lines, most)
    }
}

pub fn lines(lines: &[ChangedLine], most: usize) -> LoggedChange {
    let mut tasks = Vec::from_iter(lines.iter().filter_map(task));
    // What became of other tasks' links matters less than the delete that caused it.
    tasks.order_by_key(|task| task.kind() == TaskChangeKind::Updated);
    let by_kind =
        |kind: TaskChangeKind| match &tasks.iter().filter(|it| it.kind() == kind).collect_vec()[..]
        {
            [only] => format!("{} {}", kind.name(), only.task_id),
            several => {
                let counted = format!("{} {}", kind.name(), count(several.len(), "task"));
                match several.iter().map(|it| &it.summary).all_equal_value() {
                    Ok(how) if kind == TaskChangeKind::Updated => format!("{counted}: {how}"),
                    _ => counted,
                }
            }
        };
    let summary = tasks.iter().map(TaskChange::kind).unique().map(by_kind).join(", ");
    let total_tasks = tasks.len() as u32;
    tasks.truncate(most);
    LoggedChange { summary, tasks, total_tasks, ..LoggedChange::default() }
}

/// `None` if a reader would see no change.
pub fn task(line: &ChangedLine) -> Option<TaskChange> {
    let (before, after) = line.records();
    let title = after.as_ref().or(before.as_ref())?.text(Field::Title);
    let (kind, mut changed) = match (&before, &after) {
        (Some(before), Some(after)) => (kind_of(before, after), differences(before, after)),
        (None, _) => (TaskChangeKind::Created, Vec::new()),
        (_, None) => (TaskChangeKind::Deleted, Vec::new()),
    };
    changed.retain(|it| !it.is_bookkeeping());
    if kind == TaskChangeKind::Updated && changed.is_empty() {
        return None;
    }
    let fields = Vec::from_iter(changed.iter().map(field));
    let is_told_by_kind = |it: &FieldChange| {
        kind != TaskChangeKind::Updated
            && (it.field == Field::Status.key()
                || Role::Stamp.has_key(&it.field)
                || Role::Claim.has_key(&it.field))
    };
    let deed = (kind != TaskChangeKind::Updated).then(|| kind.name().to_owned());
    let rest = changed.iter().zip(&fields).filter(|(_, it)| !is_told_by_kind(it));
    let rest = rest.map(|(changed, field)| of_review(changed).unwrap_or_else(|| in_words(field)));
    let summary = deed.into_iter().chain(rest).join(", ");
    Some(TaskChange { task_id: line.task_id.clone(), title, kind: kind.into(), fields, summary })
}

fn kind_of(before: &Record, after: &Record) -> TaskChangeKind {
    use TaskStatus::{Closed, InProgress};
    let is_same_claim = before.text(Field::ClaimedAt) == after.text(Field::ClaimedAt);
    match (before.status(), after.status()) {
        (was, is) if was == is && (is_same_claim || is != Some(InProgress)) => {
            TaskChangeKind::Updated
        }
        (_, Some(Closed)) => TaskChangeKind::Closed,
        (Some(Closed), _) => TaskChangeKind::Reopened,
        // Nobody holds work that waits for a review.
        (Some(InProgress), Some(InProgress)) if after.waiting().is_some() => {
            TaskChangeKind::Released
        }
        (_, Some(InProgress)) => TaskChangeKind::Claimed,
        (Some(InProgress), _) => TaskChangeKind::Released,
        _ => TaskChangeKind::Updated,
    }
}

fn field(changed: &Difference) -> FieldChange {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        _ if changed.key == Field::Comments.key() => Comment::of(value).text,
        _ => json::plain(value),
    };
    let mut wire = FieldChange { field: changed.key.clone(), ..FieldChange::default() };
    match changed.items() {
        Some((added, removed)) => {
            wire.added = added.iter().map(text).collect();
            wire.removed = removed.iter().map(text).collect();
        }
        None => (wire.before, wire.after) = (text(&changed.before), text(&changed.after)),
    }
    wire
}

/// The fields of a wait and of its end, whose JSON says little to a reader.
fn of_review(changed: &Difference) -> Option<String> {
    match Field::of_key(&changed.key)? {
        Field::Waiting if changed.after.is_null() => Some("waits no more".to_owned()),
        Field::Waiting => {
            let Waiting { need, reason, .. } = Waiting::deserialize(&changed.after).ok()?;
            Some(format!("waits for {}: {}", WaitingFor::from(need).name(), quoted(&reason)))
        }
        Field::Feedback => {
            let [before, after] = [&changed.before, &changed.after].map(Feedback::all_in);
            Some(match &after.iter().rfind(|it| !before.contains(it))?.remark {
                Remark::Answer { answer, .. } => format!("answered {}", quoted(answer)),
                Remark::Rejection { reason, .. } => format!("rejected: {}", quoted(reason)),
            })
        }
        _ => None,
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", clip(&text.split_whitespace().join(" "), VALUE_CHARACTERS))
}

/// Such as `priority P2 -> P0` or `labels +api -ui`.
fn in_words(changed: &FieldChange) -> String {
    let value = |text: &str| match text {
        "" => "none".to_owned(),
        _ if !text.contains(char::is_whitespace) => clip(text, VALUE_CHARACTERS).into_owned(),
        // The time in a note such as "[Closed: TIME] why" is the change's own.
        _ => quoted(&regex::regex!(r"^\[\w+: [\dTZ:.-]+\] ").replace(text, "")),
    };
    let FieldChange { field, before, after, added, removed } = changed;
    let signed = [("+", added), ("-", removed)].into_iter();
    let mut items = signed.flat_map(|(sign, items)| items.iter().map(move |item| (sign, item)));
    match (before == after, added.len() + removed.len()) {
        (false, _) => format!("{field} {} -> {}", value(before), value(after)),
        (true, 0) => format!("{field} rearranged"),
        (true, _) => {
            format!(
                "{field} {}",
                items.by_ref().map(|(sign, it)| format!("{sign}{}", value(it))).join(" ")
            )
        }
    }
}
