//! Adds a comment to a task.

use cub_proto::v1::CommentOnTaskRequest;
use cub_proto::{Failure, Result};

use super::Edit;
use crate::model::task::Comment;

pub fn comment_on_task(edit: &mut Edit, request: &CommentOnTaskRequest) -> Result<String> {
    let task = edit.before.resolve(&request.id)?;
    if request.text.trim().is_empty() {
        return Err(Failure::usage("the comment is empty").hint("Give its text in quotes"));
    }
    let (user, harness) = (&edit.caller.user, &edit.caller.harness);
    let author = match (user.is_empty(), harness.is_empty()) {
        (false, false) => format!("{user} ({harness})"),
        _ => format!("{user}{harness}"),
    };
    let text = edit.without_secrets(request.text.trim_end());
    let comment = Comment { author, text, created_at: Some(edit.now) };
    edit.change(&task.id, |record| record.add_comment(&comment))?;
    Ok(task.id.clone())
}
