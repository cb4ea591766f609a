//! `cub pr`.

use cub_proto::methods::OPEN_PULL_REQUEST;
use cub_proto::v1::{OpenPullRequestRequest, OpenPullRequestResponse};
use cub_proto::{Failure, Result};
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

    // These three of the Python cub's flags ask for what always happens now.
    #[arg(long, hide = true)]
    push: bool,
    #[arg(long, hide = true)]
    no_ci: bool,
    #[arg(long, hide = true)]
    no_retry: bool,
    #[arg(short, long, hide = true)]
    stream: bool,
    #[arg(long, hide = true)]
    retry_timeout: Option<String>,
    /// The target of the Python cub's `pr status`.
    #[arg(hide = true)]
    surplus: Option<String>,
}

pub async fn open(args: Args, context: &Context) -> Result<Output> {
    let dropped = [
        (args.stream, "--stream"),
        (args.retry_timeout.is_some(), "--retry-timeout"),
        (args.target.as_deref() == Some("status"), "status"),
    ];
    if let Some((_, word)) = dropped.into_iter().find(|(given, _)| *given) {
        return Err(Failure::usage(format!(
            "`cub pr` no longer takes {word}: it does not follow a pull request once it is open"
        ))
        .hint("Use `gh pr checks --watch`"));
    }
    if args.surplus.is_some() {
        return Err(
            Failure::usage("`cub pr` takes one epic or branch").hint("Run it once for each")
        );
    }
    let request = OpenPullRequestRequest {
        caller: context.caller(),
        target: args.target.unwrap_or_default(),
        title: args.title.unwrap_or_default(),
        base: args.base.unwrap_or_default(),
        draft: args.draft,
        dry_run: args.dry_run,
    };
    let context = context.private().await?;
    let OpenPullRequestResponse { branch, base, title, body, url, existed, warnings } =
        context.call(OPEN_PULL_REQUEST, request).await?;
    let json = json!({
        "branch": branch, "base": base, "title": title, "body": body, "url": Some(&url).filter(|url| !url.is_empty()),
        "existed": existed, "dry_run": args.dry_run,
    });
    let report = match (args.dry_run, existed) {
        (true, _) => Report::new(
            "cub pr",
            format!("Would push {branch} and open a pull request into {base}."),
        )
        .facts("", [("Title", title)])
        .text("Description", body),
        (false, true) => {
            Report::new("cub pr", format!("Pushed {branch} to its open pull request: {url}"))
        }
        (false, false) => Report::new("cub pr", format!("Pushed {branch} and opened {url}"))
            .facts("", [("Title", title), ("Into", base)]),
    };
    Ok(Output::new(report, json).warnings(warnings))
}
