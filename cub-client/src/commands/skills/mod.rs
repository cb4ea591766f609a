//! `cub update`: refreshes what cub writes for agents.

use cub_proto::Result;
use cub_proto::methods::UPDATE_SKILLS;
use cub_proto::v1::{FileAction, UpdateSkillsRequest, UpdateSkillsResponse};
use serde_json::json;

use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Refresh the skills and the agents' instructions, keeping your edits
    Update(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show what would change, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Replace the skills that you edited too, after backing them up
    #[arg(short, long)]
    force: bool,
    /// Only the skills
    #[arg(short, long, conflicts_with = "templates_only")]
    skills_only: bool,
    /// Only cub's section in CLAUDE.md, AGENTS.md and GEMINI.md
    #[arg(short, long)]
    templates_only: bool,
    /// List every file, changed or not
    #[arg(long)]
    all: bool,
}

pub async fn run(Command::Update(args): Command, context: &Context) -> Result<Output> {
    let request = UpdateSkillsRequest {
        caller: context.caller(),
        dry_run: args.dry_run,
        force: args.force,
        skip_skills: args.templates_only,
        skip_instructions: args.skills_only,
    };
    let UpdateSkillsResponse { changes, can_force } =
        context.private().await?.call(UPDATE_SKILLS, request).await?;
    let having = |action| changes.iter().filter(|change| change.action() == action).count();
    let (current, kept) = (having(FileAction::Unchanged), having(FileAction::Kept));
    let summary = format!(
        "{} {}; {current} up to date, {kept} kept as you have {}.",
        if args.dry_run { "Would change" } else { "Changed" },
        count(changes.len() - current - kept, "file"),
        if kept == 1 { "it" } else { "them" }
    );
    let rows = (changes
        .iter()
        .filter(|change| args.all || change.action() != FileAction::Unchanged))
    .map(|change| [change.action().name().to_owned(), change.path.clone(), change.detail.clone()]);
    let table = Table::new([Column::plain("Action"), Column::id("File"), Column::text("Detail")])
        .rows(rows);
    let advice =
        if can_force { "`cub update --force` replaces those too, and backs yours up." } else { "" };
    let report = Report::new("cub update", summary)
        .whole(args.all)
        .table("Files", table)
        .insight("Kept", advice);
    let files: Vec<_> = (changes.iter())
        .map(|change| json!({ "path": change.path, "action": change.action().name(), "detail": change.detail }))
        .collect();
    Ok(Output::new(report, json!({ "dry_run": args.dry_run, "changes": files })))
}
