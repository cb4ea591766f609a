//! `cub task`.

mod args;
mod blocked;
mod brief;
pub mod close;
pub mod counts;
mod editor;
pub mod edits;
mod input;
pub mod json;
mod links;
mod list;
mod ready;
mod show;
mod stream;
pub mod wording;

use cub_proto::Result;
use cub_proto::call::Pending;

use self::args::Action;
use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Find, create, claim and close tasks. An id may be typed without its prefix
    #[command(subcommand)]
    Task(Action),
}

pub fn run(Command::Task(action): Command, context: &Context) -> Pending<'_, Output> {
    Box::pin(act(action, context))
}

async fn act(mut action: Action, context: &Context) -> Result<Output> {
    input::fill_in(&mut action, context)?;
    match action {
        Action::Ready(args) => ready::run(args, context).await,
        Action::Blocked(args) => blocked::run(args, context).await,
        Action::List(args) => list::run(args, None, context).await,
        Action::Search { query, list } => list::run(list, Some(query), context).await,
        Action::Show { ids, full } => show::run(ids, full, context).await,
        Action::Counts => counts::run(context).await,
        Action::Create(args) => edits::create(args, context).await,
        Action::Update(args) => edits::update(args, context).await,
        Action::Edit { id } => editor::run(id, context).await,
        Action::Comment { id, text } => edits::comment(id, text, context).await,
        Action::Claim { id, force, scope, .. } => edits::claim(id, force, scope, context).await,
        Action::Close { ids, why, next, parent } => {
            let next = next.then(|| args::Scope { parent, labels: Vec::new() });
            close::run(ids, why.reason, next, context).await
        }
        Action::Reopen { id, why } => edits::reopen(id, why.reason, context).await,
        Action::Hold { ids, until, why } => edits::hold(ids, until, why.reason, context).await,
        Action::Ask { id, question } => edits::ask(id, question, context).await,
        Action::Unhold { ids } => edits::unhold(ids, context).await,
        Action::Delete { id, force } => edits::delete(id, force, context).await,
        Action::Dep(action) => links::dep(action, context).await,
        Action::Label(action) => links::label(action, context).await,
    }
}
