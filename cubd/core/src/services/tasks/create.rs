//! Creates a task.

use cub_proto::v1::{CreateTaskRequest, TaskType};
use cub_proto::{Failure, Result};
use jiff::civil::Date;

use super::Edit;
use crate::base::given;
use crate::model::moments;
use crate::model::task::{Field, Record};
use crate::services::backlog::Backlog;

pub fn create_task(edit: &mut Edit, request: &CreateTaskRequest) -> Result<String> {
    let title = &edit.without_tokens(checked_title(&request.title)?);
    let priority = request.priority.map(checked_priority).transpose()?;
    let id = edit.new_id()?;
    let mut record = Record::new(&id, title, edit.now);
    if let Some(priority) = priority {
        record.set_priority(priority);
    }
    if request.r#type() != TaskType::Unspecified {
        record.set(Field::Type, request.r#type().name());
    }
    if !request.parent.is_empty() {
        record.set(Field::Parent, &edit.before.resolve(&request.parent)?.id);
    }
    record.set(Field::Description, edit.without_tokens(&request.description));
    record.add_to_list(Field::Labels, checked_labels(&request.labels)?);
    record.add_to_list(Field::DependsOn, whole_ids(edit.before, &request.depends_on)?);
    record.add_to_list(
        Field::Criteria,
        request.acceptance_criteria.iter().map(|it| edit.without_tokens(it)),
    );
    record.set(Field::Assignee, given(request.assignee.trim()));
    record.set_due(checked_due(edit, &request.due)?);
    edit.put(record);
    Ok(id)
}

pub(super) fn checked_title(title: &str) -> Result<&str> {
    Some(title.trim()).filter(|title| !title.is_empty()).ok_or_else(|| {
        Failure::usage("a task needs a title")
            .hint("Give it one in quotes, such as \"Fix the login form\"")
    })
}

pub(super) fn checked_priority(priority: u32) -> Result<u8> {
    u8::try_from(priority).ok().filter(|priority| *priority <= 4).ok_or_else(|| {
        Failure::usage(format!("{priority} is no priority")).hint("Use 0, the most urgent, to 4")
    })
}

/// `None` for no date.
pub(super) fn checked_due(edit: &Edit, typed: &str) -> Result<Option<Date>> {
    let is_given = !["", "none"].contains(&typed.trim());
    is_given.then(|| moments::day_ahead(typed, edit.before.today())).transpose()
}

pub(super) fn checked_labels(labels: &[String]) -> Result<Vec<String>> {
    let empty =
        || Failure::usage("a label cannot be empty").hint("Leave it out, or give it a name");
    labels.iter().map(|label| given(label.trim()).ok_or_else(empty)).collect()
}

pub(super) fn whole_ids(backlog: &Backlog, typed: &[String]) -> Result<Vec<String>> {
    typed.iter().map(|id| Ok(backlog.resolve(id)?.id.clone())).collect()
}
