use std::io::Read;
use std::path::{Path, PathBuf};

use cub_proto::methods::{IMPORT, IMPORT_ISSUES};
use cub_proto::v1::{BacklogFile, ImportIssuesRequest, ImportRequest, ImportedFile};
use cub_proto::{Failure, Result};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, some_of};
use crate::report::{Column, Report, Table};

const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file or a folder, or - for standard input [default: the backlogs that the project has]
    #[arg(value_name = "PATH")]
    file: Option<PathBuf>,
    /// Import a repository's issues, through gh [default: this project's]
    #[arg(long, value_name = "OWNER/NAME", num_args = 0..=1, default_missing_value = "", conflicts_with = "file")]
    github: Option<String>,
    /// Say what would change, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// With --agent, show every row
    #[arg(long)]
    all: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    let (caller, dry_run) = (context.caller(), args.dry_run);
    let reply = if let Some(repository) = args.github {
        let request = ImportIssuesRequest { caller, repository, dry_run };
        context.private().await?.call(IMPORT_ISSUES, request).await?
    } else {
        let file = args.file.as_deref().map(read).transpose()?;
        context.call(IMPORT, ImportRequest { caller, file, dry_run }).await?
    };
    let files = &reply.files;

    let total = |of: fn(&ImportedFile) -> usize| files.iter().map(of).sum::<usize>();
    let created = total(|file| file.created.len());
    let updated = total(|file| file.updated.len());
    let deleted = total(|file| file.deleted.len());
    let unchanged = total(|file| file.unchanged as usize);
    let skipped = total(|file| file.skipped.iter().map(|skipped| skipped.records.len()).sum());
    let others = [
        (updated, "updated"),
        (deleted, "deleted"),
        (unchanged, "unchanged"),
        (skipped, "skipped"),
    ];
    let others = others
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {number} {what}"));
    let names: Vec<_> =
        files.iter().map(|file| format!("{} ({})", file.name, file.format().name())).collect();
    let verb = if args.dry_run { "Would import" } else { "Imported" };
    let summary = format!(
        "{verb} {}: {}{}",
        if names.len() > 2 { some_of(&names, 3, names.len()) } else { names.join(" and ") },
        count(created, "new task"),
        others.collect::<String>()
    );

    let skips = files.iter().flat_map(|file| &file.skipped).map(|skipped| {
        [
            skipped.reason.clone(),
            skipped.records.len().to_string(),
            some_of(&skipped.records, 3, skipped.records.len()),
        ]
    });
    let ids = |of: fn(&ImportedFile) -> &Vec<String>, total| {
        some_of(files.iter().flat_map(of), 10, total)
    };
    let next = match (args.dry_run, created + updated + deleted) {
        (_, 0) => "",
        (true, _) => "Nothing was changed. Run it again without --dry-run.",
        (false, _) => "`cub task ready` shows what to work on.",
    };
    let report = Report::new("cub import", summary)
        .whole(args.all)
        .facts(
            "",
            [
                ("Updated", ids(|file| &file.updated, updated)),
                ("Deleted", ids(|file| &file.deleted, deleted)),
            ],
        )
        .table(
            "Skipped",
            Table::new([Column::id("Why"), Column::number("Records"), Column::text("Which")])
                .rows(skips),
        )
        .insight("Next", next);
    let json = json!({
        "dry_run": args.dry_run,
        "created": created,
        "updated": updated,
        "deleted": deleted,
        "unchanged": unchanged,
        "skipped": skipped,
        "files": files.iter().map(file_json).collect::<Value>(),
    });
    Ok(Output::new(report, json).warnings(reply.warnings))
}

/// The client reads the file, so that a pipe works and the daemon needs no access to it.
fn read(path: &Path) -> Result<BacklogFile> {
    let mut content = Vec::new();
    let too_big = || {
        Failure::invalid(format!("{} is over the limit of 1 GiB", path.display()))
            .hint("Split it, and import each part")
    };
    // A pipe has no place, even where it has a name such as /dev/stdin.
    let place = path.canonicalize().ok().filter(|_| !path.starts_with("/dev") && path != "-");
    let place = place.map(|place| place.display().to_string()).unwrap_or_default();
    let name = if path == Path::new("-") {
        std::io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut content)?;
        "standard input".to_owned()
    } else {
        let beads = path.join("issues.jsonl");
        let path = if beads.is_file() { &beads } else { path };
        if path.is_dir() {
            let name = path.display().to_string();
            return Ok(BacklogFile { name, content, path: place, is_folder: true });
        }
        let file = fs_err::File::open(path).map_err(|error| {
            Failure::from(error)
                .hint("With no file, `cub import` finds the project's backlog by itself")
        })?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(too_big());
        }
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content)?;
        path.display().to_string()
    };
    if content.len() as u64 > MAX_FILE_BYTES {
        Err(too_big())
    } else {
        Ok(BacklogFile { name, content, path: place, is_folder: false })
    }
}

fn file_json(file: &ImportedFile) -> Value {
    let skipped = file
        .skipped
        .iter()
        .map(|skipped| json!({ "reason": skipped.reason, "records": skipped.records }));
    json!({
        "name": file.name,
        "format": file.format().name(),
        "created": file.created,
        "updated": file.updated,
        "deleted": file.deleted,
        "unchanged": file.unchanged,
        "skipped": skipped.collect::<Value>(),
    })
}
