//! `cub init`.

use std::path::PathBuf;

use cub_proto::methods::INIT_PROJECT;
use cub_proto::v1::{FileAction, FileChange, InitProjectRequest, InitProjectResponse};
use cub_proto::{Failure, Result, Store, connect, env};
use serde_json::json;

use crate::commands::sessions::import::{Imported, import};
use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, shell_word, some_of};
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The project's root [default: the project that you are in, else this folder]
    dir: Option<PathBuf>,
    /// What new task ids start with [default: the folder's name]
    #[arg(short, long, value_name = "NAME")]
    project_id: Option<String>,
    /// Leave the agents' settings and instruction files alone
    #[arg(long, overrides_with = "hooks")]
    no_hooks: bool,
    /// Install the hooks, as is the default
    #[arg(long)]
    hooks: bool,
    /// `jsonl`, or `both` to report where a beads backlog differs
    #[arg(short, long)]
    backend: Option<String>,
    /// Also replace the skills that you edited, after backing them up
    #[arg(short, long)]
    force: bool,
    /// Create your own configuration file, and touch no project
    #[arg(short, long)]
    global: bool,
    /// Keep the tasks in git's own folder, for this clone only, so that git shows nothing
    #[arg(long, conflicts_with = "global")]
    private: bool,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    let here = std::env::current_dir()?;
    let store = match (&args.dir, env::path(env::DIR)) {
        (Some(dir), _) if dir.is_dir() => Store::in_root(dir),
        (Some(dir), _) => {
            return Err(Failure::not_found(format!("{} is not a folder", dir.display()))
                .hint("Create it first, or name another"));
        }
        (None, Some(named)) => Store::at(&here.join(named)),
        (None, None) => Store::nearest(&here).unwrap_or_else(|| Store::in_root(&here)),
    };
    let request = InitProjectRequest {
        caller: context.caller(),
        project_id: args.project_id.unwrap_or_default(),
        hooks: !args.no_hooks,
        backend: args.backend.unwrap_or_default(),
        force: args.force,
        global: args.global,
        private: args.private,
    };
    let mut context = context.over(connect::private(&store).await?);
    let mut reply = context.call(INIT_PROJECT, request).await?;
    if args.private {
        // That daemon was started before the store had its place.
        context = context.over(connect::private(&Store::in_root(reply.root.as_ref())).await?);
    }
    let mut imported = Imported::default();
    if !args.global {
        match import(&context, !args.quiet).await {
            Ok(done) => imported = done,
            Err(failure) => reply.warnings.push(failure.with_hints()),
        }
        reply.warnings.append(&mut imported.found.warnings);
    }
    let changes = reply.changes.iter().map(|change| json!({ "path": change.path, "action": change.action().name(), "detail": change.detail }));
    let json = json!({
        "root": reply.root, "tasks": reply.tasks, "importable": reply.importable,
        "changes": changes.collect::<Vec<_>>(), "errors": reply.errors,
        "earlier_sessions": imported.to_json(),
        "next_steps": reply.next_steps,
    });
    let output = if args.quiet {
        Output::none().with_json(json)
    } else {
        Output::new(report(&reply, &imported, args.global), json)
    };
    Ok(output
        .exit_code(u8::from(!reply.errors.is_empty()))
        .warnings(reply.errors)
        .warnings(reply.warnings)
        .warnings(Vec::from_iter(home_warning(&store).filter(|_| !args.global))))
}

fn home_warning(store: &Store) -> Option<String> {
    (env::path("HOME")?.canonicalize().ok()? == store.root()).then(|| {
        "this is your home folder, so every folder beneath it that is in no repository belongs to this \
         project, and agents use its hooks everywhere. If that was a slip, run `cub hooks uninstall` \
         here, then remove .cub and .claude/commands/cub*"
            .to_owned()
    })
}

fn report(reply: &InitProjectResponse, imported: &Imported, global: bool) -> Report {
    let changed: Vec<&FileChange> =
        reply.changes.iter().filter(|change| change.action() != FileAction::Unchanged).collect();
    let summary = match (reply.errors.len(), changed.is_empty()) {
        (0, true) => format!("cub is already set up in {}.", reply.root),
        (0, false) => format!("Set up cub in {}.", reply.root),
        (failed, _) => {
            format!("Set up cub in {}, but {} failed.", reply.root, count(failed, "step"))
        }
    };
    // A dozen skills are one piece of news.
    let folder = |change: &FileChange| {
        let folders = [".claude/commands/cub", ".agents/skills"];
        folders.into_iter().find(|folder| change.path.starts_with(&format!("{folder}/")))
    };
    let alike = |left: &&FileChange, right: &&FileChange| {
        left.action == right.action && folder(left).is_some() && folder(left) == folder(right)
    };
    let row = |group: &[&FileChange]| match (group, folder(group[0])) {
        ([first, _, ..], Some(folder)) => {
            [first.action().name().to_owned(), format!("{folder}/"), count(group.len(), "skill")]
        }
        _ => [group[0].action().name().to_owned(), group[0].path.clone(), group[0].detail.clone()],
    };
    let next = match (reply.importable.first(), reply.tasks) {
        _ if global => "Edit that file. `cub config` shows every setting".to_owned(),
        (Some(_), 0) if reply.importable.len() > 1 => {
            "See what would come in with `cub import --dry-run`, or name one: `cub import PATH`"
                .to_owned()
        }
        (Some(backlog), 0) => {
            format!("Bring in your backlog with `cub import {}`", shell_word(backlog))
        }
        (_, 0) => "Add a task with `cub task create \"TITLE\"`".to_owned(),
        (_, tasks) => format!(
            "The project has {}. See what can be started with `cub task ready`",
            count(tasks, "task")
        ),
    };
    let table = Table::new([Column::plain("Action"), Column::id("File"), Column::text("What")])
        .rows(changed.chunk_by(alike).map(row));
    let report = imported.add_to(Report::new("cub init", summary).table("", table));
    let report = reply.next_steps.iter().fold(report, |report, step| report.insight("Trust", step));
    let found = reply.importable_formats.iter().zip(&reply.importable).collect::<Vec<_>>();
    let found = found.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        format!("{} ({})", alike[0].0, some_of(alike.iter().map(|it| it.1), 2, alike.len()))
    });
    report.insight("Found", found.collect::<Vec<_>>().join("; ")).insight("Next", next)
}
