//! Bare `cub review`: each task in the inbox in turn, with a question to the person.

use std::io::{self, IsTerminal, Write};

use cub_proto::Result;
use cub_proto::v1::{InboxItem, WaitingFor};

use super::{decide, inbox, show};
use crate::commands::welcome::is_for_a_person;
use crate::context::Context;
use crate::output::{self, Output};
use crate::report::text::harmless;

pub async fn run(in_place: bool, context: &Context) -> Result<Output> {
    if is_for_a_person(context) && io::stdin().is_terminal() {
        let items = inbox::fetch(0, context).await?.items;
        for (item, place) in items.iter().zip(1..) {
            output::note(&format!("\n── {place} of {} ──", items.len()));
            match decide_on(item, in_place, context).await {
                Ok(true) => {}
                Ok(false) => break,
                Err(failure) => output::print_failure(&failure),
            }
        }
    }
    inbox::list(false, context).await
}

/// Returns whether to go on.
async fn decide_on(item: &InboxItem, in_place: bool, context: &Context) -> Result<bool> {
    let (id, need) = (item.task.clone().unwrap_or_default().id, item.waiting_for());
    let review = show::fetch(id.clone(), context).await?;
    show::page(&review)?;
    let choices = match need {
        WaitingFor::Answer => "[w]rite an answer",
        WaitingFor::Help => "[w]rite advice, [a]llow one more attempt",
        WaitingFor::Approval => "[a]pprove, [d]elete",
        WaitingFor::Review | WaitingFor::Unspecified => "[a]pprove, [r]eject",
    };
    let decided = loop {
        let Some(choice) = ask(&format!("{id}: {choices}, [s]kip, [q]uit?"))? else {
            return Ok(false);
        };
        let key = choice.to_lowercase().chars().next().unwrap_or('?');
        let why = |question| ask(question).map(|text| text.filter(|text| !text.is_empty()));
        match key {
            's' => return Ok(true),
            'q' => return Ok(false),
            _ if !choices.contains(&format!("[{key}]")) => {}
            'a' => break decide::approve(vec![id], review.commit, in_place, context).await?,
            'd' => break decide::reject(id, String::new(), Vec::new(), in_place, context).await?,
            'r' => {
                let Some(reason) = why("What is wrong?")? else { continue };
                break decide::reject(id, reason, Vec::new(), in_place, context).await?;
            }
            _ => {
                let Some(answer) = why("For the next agent:")? else { continue };
                break inbox::answer(id, answer, context).await?;
            }
        }
    };
    decided.print(context.format).map(|_| true)
}

/// `None` at the end of the input.
fn ask(question: &str) -> Result<Option<String>> {
    let _ = write!(io::stderr(), "{} ", harmless(question));
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
}
