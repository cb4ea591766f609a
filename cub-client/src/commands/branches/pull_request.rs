//! `cub pr`.

use cub_proto::Result;
use cub_proto::methods::OPEN_PULL_REQUEST;
use cub_proto::v1::{OpenPullRequestRequest, OpenPullRequestResponse};
use serde_json::json;

use crate::context::Context;
use crate::output::Output;
use crate::report::Report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// An epic or a branch. By default the current branch
    #[arg(value_name = "EPIC")]
    target: Option<String>,
    /// By default the epic's title, or the task's
    #[arg(short, long)]
    title: Option<String>,
    /// The branch to merge into. By default the epic's base, or the main branch
    #[arg(short, long, value_name = "BRANCH")]
    base: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    draft: bool,
    /// Show the title and the description, and neither push nor open anything
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub async fn open(args: Args, context: &Context) -> Result<Output> {
    let request = OpenPullRequestRequest {
        caller: context.caller(),
        target: args.target.unwrap_or_default(),
        title: args.title.unwrap_or_default(),
        base: args.base.unwrap_or_default(),
        draft: args.draft,
        dry_run: args.dry_run,
    };
    let context = context.private().await?;
    let OpenPullRequestResponse { branch, base, title, body, url, existed, remote, warnings } =
        context.call(OPEN_PULL_REQUEST, request).await?;
    let json = json!({
        "branch": branch, "base": base, "title": title, "body": body, "url": Some(&url).filter(|url| !url.is_empty()),
        "remote": Some(&remote).filter(|remote| !remote.is_empty()), "existed": existed, "dry_run": args.dry_run,
    });
    let to = if remote.is_empty() { remote } else { format!(" to {remote}") };
    let report = match (args.dry_run, existed) {
        (true, _) => Report::new(
            "cub pr",
            format!("Would push {branch}{to} and open a pull request into {base}."),
        )
        .facts("", [("Title", title)])
        .text("Description", body),
        (false, true) => {
            Report::new("cub pr", format!("Pushed {branch}{to}, for its open pull request: {url}"))
        }
        (false, false) => Report::new("cub pr", format!("Pushed {branch}{to} and opened {url}"))
            .facts("", [("Title", title), ("Into", base)]),
    };
    Ok(Output::new(report, json).warnings(warnings))
}
