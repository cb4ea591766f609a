//! `cub task edit`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use cub_proto::methods::{EDIT_TASK_TEXT, GET_TASK_TEXT};
use cub_proto::v1::{EditTaskTextRequest, GetTaskTextRequest, TaskResponse, TaskText};
use cub_proto::{Failure, Result, disk, env};

use super::edits::done;
use crate::context::Context;
use crate::output::{self, Output};
use crate::report::text::shell_word;

pub async fn run(id: String, context: &Context) -> Result<Output> {
    let task =
        context.read(GET_TASK_TEXT, GetTaskTextRequest { caller: context.caller(), id }).await?;
    let has_terminal = io::stdin().is_terminal();
    // An agent would wait for the editor for ever, and may run `cub task` unasked only because that
    // starts no other program.
    let is_person = context.caller.harness.is_empty() && env::text(env::RUN_ACTIVE).is_none();
    let editor = (env::text("VISUAL").or_else(|| env::text("EDITOR")))
        .or_else(|| has_terminal.then(|| "vi".to_owned()))
        .filter(|_| is_person)
        .ok_or_else(|| {
            let id = shell_word(&task.id);
            Failure::usage("an editor needs a person at a terminal").hint(format!(
                "Change a field with a flag, as in `cub task update {id} --title TEXT`"
            ))
        })?;
    let name = format!("edit-{}.md", uuid::Uuid::new_v4().simple());
    let file = context.store()?.create_local()?.join(name);
    disk::write(&file, &task.text)?;
    let outcome = loop {
        match edit(&editor, &file, &task, context).await {
            Err(failure) if fs_err::read(&file).is_ok_and(|text| text != task.text.as_bytes()) => {
                if has_terminal {
                    output::print_failure(&failure);
                }
                if !has_terminal || !output::confirm("Edit it again?", "")? {
                    let failure =
                        if has_terminal { Failure::other("nothing was changed") } else { failure };
                    return Err(failure.hint(format!("Your text is kept in {}", file.display())));
                }
            }
            outcome => break outcome,
        }
    };
    let _ = disk::remove_file(&file);
    Ok(done("edit", "Updated", outcome?))
}

async fn edit(
    editor: &str,
    file: &Path,
    task: &TaskText,
    context: &Context,
) -> Result<TaskResponse> {
    // The daemon may idle out while the editor is open.
    context.disconnect().await;
    // Through a shell, as git does it, since the setting may have arguments.
    let status = Command::new("sh")
        .arg("-c")
        .arg(format!("{editor} \"$1\""))
        .arg("sh")
        .arg(file)
        .status()?;
    if !status.success() {
        return Err(Failure::other(format!(
            "{editor} ended with {status}, so nothing was changed"
        ))
        .hint("Set EDITOR to an editor that waits until you close the file"));
    }
    let request = EditTaskTextRequest {
        caller: context.caller(),
        id: task.id.clone(),
        original: task.text.clone(),
        edited: fs_err::read_to_string(file)?,
    };
    context.call(EDIT_TASK_TEXT, request).await
}
