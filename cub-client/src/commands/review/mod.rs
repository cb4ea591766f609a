//! `cub inbox` and `cub review`: what waits for a person, and that person's decisions.

mod decide;
pub mod inbox;
mod pager;
mod show;
mod walk;

use cub_proto::Result;
use cub_proto::v1::LineComment;

use crate::context::Context;
use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List all that waits for a person, most blocking first
    Inbox(InboxArgs),
    /// Look at a task's work, and approve or reject it. Alone, it walks through the inbox
    Review(ReviewArgs),
}

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct InboxArgs {
    #[command(subcommand)]
    action: Option<InboxAction>,
    /// With --agent, show every row
    #[arg(long)]
    all: bool,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum InboxAction {
    /// Answer a task's question, or advise one that a run gave up on. That frees it
    Answer {
        id: String,
        /// The task's next prompt has it
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

#[derive(Debug, clap::Args)]
pub struct ReviewArgs {
    #[command(subcommand)]
    action: Option<ReviewAction>,
    /// Run the checks in this checkout, for a project that builds nowhere else
    #[arg(long, global = true)]
    in_place: bool,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum ReviewAction {
    /// Show a task's criteria, checks, verdicts, cost and own diff
    Show {
        id: String,
        /// With --agent, shorten nothing and add the diff
        #[arg(long, alias = "all")]
        full: bool,
    },
    /// Land work that waits, mark landed work as validated, or free a proposed or parked task
    Approve {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Send work back, with a revert commit if it has landed, or delete a proposed task
    Reject {
        id: String,
        /// What is wrong. The next attempt gets it, with the rejected change
        #[arg(
            short,
            long,
            default_value = "",
            hide_default_value = true,
            allow_hyphen_values = true
        )]
        reason: String,
        /// A remark on one line. Repeat it for several
        #[arg(short, long = "comment", value_name = "FILE:LINE:TEXT", value_parser = comment)]
        comments: Vec<LineComment>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    let ReviewArgs { action, in_place } = match command {
        Command::Review(args) => args,
        Command::Inbox(InboxArgs { action: None, all }) => return inbox::list(all, context).await,
        Command::Inbox(InboxArgs { action: Some(InboxAction::Answer { id, text }), .. }) => {
            return inbox::answer(id, text, context).await;
        }
    };
    match action {
        None => walk::run(in_place, context).await,
        Some(ReviewAction::Show { id, full }) => show::run(id, full, context).await,
        Some(ReviewAction::Approve { ids }) => {
            decide::approve(ids, String::new(), in_place, context).await
        }
        Some(ReviewAction::Reject { id, reason, comments }) => {
            decide::reject(id, reason, comments, in_place, context).await
        }
    }
}

fn comment(typed: &str) -> Result<LineComment, &'static str> {
    let at = |(colon, _): (usize, &str)| {
        let (line, text) = typed[colon + 1..].split_once(':')?;
        let (file, text) = (typed[..colon].to_owned(), text.trim().to_owned());
        Some(LineComment { file, line: line.parse().ok()?, text })
    };
    typed.match_indices(':').find_map(at).ok_or("write it like \"src/app.py:12:Close the file\"")
}
