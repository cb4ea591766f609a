//! `cub hooks`: sets agent harnesses up to report to cub, and shows what they reported.

mod log;

use std::path::PathBuf;

use cub_proto::methods::{INSTALL_HOOKS, UNINSTALL_HOOKS};
use cub_proto::v1::{FileAction, HookChanges, InstallHooksRequest, UninstallHooksRequest};
use cub_proto::{Failure, Result, harnesses};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Install, check or remove the hooks through which agents report their work
    Hooks {
        /// The project's folder, if it is not the current one
        #[arg(short, long, global = true, value_name = "FOLDER")]
        project: Option<PathBuf>,
        #[command(subcommand)]
        action: Action,
    },
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Add cub's hooks to a harness's settings, and its instructions to CLAUDE.md and the like
    Install {
        /// For which harnesses
        #[arg(short = 'H', long, value_delimiter = ',', value_parser = harnesses::names(), default_value = harnesses::ALL[0].name)]
        harness: Vec<String>,
        /// Write only .claude/settings.local.json, which git ignores
        #[arg(long)]
        local: bool,
        /// Also replace your own status line, and a managed section that was edited
        #[arg(short, long)]
        force: bool,
    },
    /// Take cub's hooks and instructions out again, and give back what was there
    Uninstall {
        /// Only for these harnesses
        #[arg(short = 'H', long, value_delimiter = ',', value_parser = harnesses::names())]
        harness: Vec<String>,
        /// Change only .claude/settings.local.json
        #[arg(long)]
        local: bool,
    },
    /// Check the settings and fire the hook with a probe. Exits 1 if events would be lost
    Check,
    /// List the events that the hooks recorded, newest first
    Log(log::Args),
}

pub async fn run(Command::Hooks { project, action }: Command, context: &Context) -> Result<Output> {
    if let Some(folder) = project {
        std::env::set_current_dir(&folder).map_err(|error| {
            Failure::not_found(format!("cannot use the folder {}: {error}", folder.display()))
                .hint("Give --project the folder of a cub project")
        })?;
    }
    match action {
        Action::Install { harness, local, force } => {
            let request = InstallHooksRequest { harnesses: harness, local, force };
            let done = context.private().await?.call(INSTALL_HOOKS, request).await?;
            Ok(describe(
                "cub hooks install",
                done,
                "Installed the hooks",
                "The hooks are up to date.",
            ))
        }
        Action::Uninstall { harness, local } => {
            let request = UninstallHooksRequest { harnesses: harness, local };
            let done = context.private().await?.call(UNINSTALL_HOOKS, request).await?;
            Ok(describe(
                "cub hooks uninstall",
                done,
                "Removed the hooks",
                "There were no hooks to remove.",
            ))
        }
        Action::Check => super::doctor::check_hooks(context).await,
        Action::Log(args) => log::run(args, context).await,
    }
}

fn describe(command: &str, done: HookChanges, did: &str, nothing_to_do: &str) -> Output {
    let HookChanges { changes, next_steps } = done;
    let changed = changes
        .iter()
        .filter(|change| !matches!(change.action(), FileAction::Unchanged | FileAction::Kept));
    let summary = match changed.count() {
        0 => nothing_to_do.to_owned(),
        changed => format!("{did}: {} changed.", count(changed, "file")),
    };
    let rows = changes.iter().map(|change| {
        [change.path.clone(), change.action().name().to_owned(), change.detail.clone()]
    });
    let table =
        Table::new([Column::id("File"), Column::plain("Change"), Column::text("What")]).rows(rows);
    let report =
        Report::new(command, summary).table("Files", table).list("Next", next_steps.clone(), 0);
    let changes = changes.iter().map(|change| json!({"path": change.path, "action": change.action().name(), "detail": change.detail}));
    Output::new(report, json!({"changes": changes.collect::<Value>(), "next_steps": next_steps}))
}
