//! Reads standard input where an argument is `-`.

use std::io::{self, Read};

use cub_proto::{Failure, Result};

use super::args::{Action, Label};
use crate::context::Context;

const DASH: &str = "-";

pub fn fill_in(action: &mut Action, context: &Context) -> Result<()> {
    // An MCP server's standard input is its client.
    if !context.caller.mcp_session.is_empty() {
        return Ok(());
    }
    let (ids, texts): (Option<&mut Vec<String>>, Vec<Option<&mut String>>) = match action {
        Action::Create(create) => (None, vec![create.fields.description.as_mut()]),
        Action::Update(update) => {
            let texts =
                [&mut update.fields.description, &mut update.notes, &mut update.append_notes];
            (Some(&mut update.ids), texts.map(Option::as_mut).into())
        }
        Action::Close { ids, why, .. } | Action::Hold { ids, why, .. } => {
            (Some(ids), vec![Some(&mut why.reason)])
        }
        Action::Reopen { why, .. } => (None, vec![Some(&mut why.reason)]),
        Action::Comment { text, .. } | Action::Ask { question: text, .. } => {
            (None, vec![Some(text)])
        }
        Action::Show { ids, .. }
        | Action::Unhold { ids }
        | Action::Label(Label::Add { ids, .. } | Label::Remove { ids, .. }) => {
            (Some(ids), Vec::new())
        }
        _ => return Ok(()),
    };
    let ids = ids.filter(|ids| ids.iter().any(|id| id == DASH));
    let texts = Vec::from_iter(texts.into_iter().flatten().filter(|text| *text == DASH));
    match texts.len() + usize::from(ids.is_some()) {
        0 => return Ok(()),
        1 => {}
        _ => {
            return Err(Failure::usage("only one argument can be read from standard input")
                .hint("Give the others on the command line"));
        }
    }
    let input = read()?;
    texts.into_iter().for_each(|text| input.clone_into(text));
    if let Some(ids) = ids {
        ids.retain(|id| id != DASH);
        ids.extend(input.split_whitespace().map(str::to_owned));
    }
    Ok(())
}

/// Nothing at all is more likely a failed pipeline than a wish to clear a field.
fn read() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let text = String::from_utf8(bytes).map_err(|_| {
        Failure::invalid("standard input is not UTF-8 text").hint("Convert it first")
    })?;
    match text.trim_start_matches('\u{feff}').trim_end() {
        "" => Err(Failure::usage("standard input is empty").hint("Pipe in what `-` stands for")),
        text => Ok(text.replace("\r\n", "\n")),
    }
}
