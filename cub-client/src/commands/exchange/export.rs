use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cub_proto::methods::EXPORT;
use cub_proto::v1::{BacklogFormat, ExportRequest};
use cub_proto::{Failure, Result, disk};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::Report;
use crate::report::text::count;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(short, long, value_enum, default_value = "beads", ignore_case = true)]
    format: Dialect,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Dialect {
    /// What `bd import` reads
    Beads,
    /// As in .cub/tasks.jsonl
    #[value(alias = "jsonl")]
    Cub,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    let (format, name) = match args.format {
        Dialect::Beads => (BacklogFormat::Beads, "beads"),
        Dialect::Cub => (BacklogFormat::Cub, "cub"),
    };
    let request = ExportRequest { caller: context.caller(), format: format.into() };
    let mut chunks = context.read(EXPORT, request).await?;
    let (mut lines, mut tasks, mut warnings) = (String::new(), 0, Vec::new());
    while let Some(chunk) = chunks.message().await? {
        lines.push_str(&chunk.lines);
        tasks += chunk.tasks;
        warnings.extend(chunk.warnings);
    }

    let output = match (args.output.filter(|path| path != Path::new("-")), context.format) {
        (Some(path), _) => {
            write(&path, &lines, context)?;
            let summary =
                format!("Wrote {} to {} as {name} JSONL", count(tasks, "task"), path.display());
            Output::new(
                Report::new("cub export", summary),
                json!({ "tasks": tasks, "format": name, "file": path.display().to_string() }),
            )
        }
        (None, Format::Terminal) => Output::raw(lines),
        (None, Format::Json) => {
            let records: Vec<_> = lines
                .lines()
                .filter_map(|line| RawValue::from_string(line.to_owned()).ok())
                .collect();
            Output::none().with_json(records)
        }
        (None, Format::Agent) => {
            let report = Report::new(
                "cub export",
                format!("{} to export as {name} JSONL", count(tasks, "task")),
            );
            Output::new(
                report.insight(
                    "Next",
                    format!("Write them with `cub export --format {name} --output FILE`."),
                ),
                (),
            )
        }
    };
    Ok(output.warnings(warnings))
}

/// The files and folders of the store that cub reads, even where they are not there yet.
const OWN: &str = "tasks.jsonl deleted.jsonl config.json branches.json branches.yaml run-prompt.md \
    hooks learned-routes.md .gitignore .gitattributes route-log.jsonl session.log ledger/by-task \
    ledger/forensics ledger/index.jsonl local/.gitignore local/suggestions-shown.json local/retries \
    local/runs local/outbox local/journal.db local/journal.db-wal local/journal.db-shm";

/// `inside` is from the store. Any other file there is replaced only if it could be an export.
fn is_cubs_own(store: &Path, inside: &Path) -> bool {
    let ends_in = |end| inside.extension().is_some_and(|found| found == end);
    let is_no_export = |bytes: Vec<u8>| ids(&String::from_utf8_lossy(&bytes)).is_empty();
    OWN.split(' ').any(|own| inside.starts_with(own))
        || ends_in("lock")
        || (!ends_in("jsonl") && fs_err::read(store.join(inside)).is_ok_and(is_no_export))
}

fn write(path: &Path, lines: &str, context: &Context) -> Result<()> {
    // The file may not exist yet, and may be a link into the store or out of it.
    let named = std::path::absolute(path)?;
    let folder = named.parent().and_then(|folder| folder.canonicalize().ok());
    let named = folder.zip(named.file_name()).map_or(named.clone(), |(at, name)| at.join(name));
    let target = named.canonicalize().unwrap_or_else(|_| named.clone());
    let store = context.store()?.path().canonicalize()?;
    let refuse = |what| {
        Err(Failure::usage(format!("{} is {what}", path.display())).hint("Name another file"))
    };
    if store.join("tasks.jsonl").canonicalize().is_ok_and(|backlog| backlog == target) {
        return refuse("the backlog itself");
    }
    let mut inside = [&named, &target].into_iter().flat_map(|path| path.strip_prefix(&store));
    if inside.any(|inside| is_cubs_own(&store, inside)) {
        return refuse("one of cub's own files");
    }
    if target.parent().is_some_and(|folder| folder.ends_with(".beads")) {
        let (theirs, ours) =
            (ids(&fs_err::read_to_string(&target).unwrap_or_default()), ids(lines));
        if let Some(lost) = theirs.difference(&ours).next() {
            return Err(Failure::conflict(format!(
                "{} has records that cub lacks, such as {lost}",
                path.display()
            ))
            .hint("Add cub's tasks to them with `cub export | bd import`"));
        }
    }
    if !named.parent().is_some_and(Path::is_dir) {
        return Err(Failure::not_found(format!("cannot write {}", path.display()))
            .hint(format!("Check that the folder of {} exists", path.display())));
    }
    disk::replace(path, lines.as_bytes())
}

fn ids(lines: &str) -> BTreeSet<String> {
    let id = |line| Some(serde_json::from_str::<Value>(line).ok()?["id"].as_str()?.to_owned());
    lines.lines().filter_map(id).collect()
}
