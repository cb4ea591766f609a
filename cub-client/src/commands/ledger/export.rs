//! `cub ledger export`.

use std::io;
use std::path::{Path, PathBuf};

use cub_proto::methods::EXPORT_LEDGER;
use cub_proto::v1::{ExportLedgerRequest, LedgerEntry};
use cub_proto::{Failure, Result, disk};
use serde_json::{Value, json};

use super::figures::total_tokens;
use super::{Scope, json, list};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::Report;
use crate::report::text::{count, json_time};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The format to write. By default that of the file's name, or else json
    #[arg(short, long, ignore_case = true)]
    format: Option<FileFormat>,
    /// Write to this .json or .csv file of the project in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    /// With --agent, list every entry
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum FileFormat {
    Json,
    Csv,
}

pub async fn run(Args { format, output, scope, all }: Args, context: &Context) -> Result<Output> {
    if context.format == Format::Agent && output.is_none() {
        return list::matches(
            context,
            "cub ledger export",
            scope.filter(),
            all,
            ". Add -o FILE to write them whole",
        )
        .await;
    }
    let named = output.as_deref().map(|path| format_of_target(path, context)).transpose()?;
    let format = format.or(named).unwrap_or(FileFormat::Json);
    let request = ExportLedgerRequest { filter: Some(scope.filter()) };
    let export = context.read(EXPORT_LEDGER, request).await?;
    let is_json =
        matches!(format, FileFormat::Json) || (context.format == Format::Json && output.is_none());
    let text = if is_json {
        format!("{:#}\n", export.entries.iter().map(json::entry).collect::<Value>())
    } else {
        csv(&export.entries)?
    };
    let Some(path) = output else {
        return Ok(Output::raw(text).warnings(export.warnings));
    };
    disk::replace(&path, text.as_bytes())?;
    let report = Report::new(
        "cub ledger export",
        format!("Wrote {} to {}.", count(export.entries.len(), "entry"), path.display()),
    );
    Ok(Output::new(
        report,
        json!({ "entries": export.entries.len(), "output": path.display().to_string() }),
    )
    .warnings(export.warnings))
}

/// Agents may run `cub ledger` unasked, so it writes only in the project, makes no file that a
/// shell could run or that is hidden, as settings are, and replaces only its own. A redirection
/// goes anywhere, and the agent's own rules apply to it.
fn format_of_target(path: &Path, context: &Context) -> Result<FileFormat> {
    let refuse = |what: &str, remedy: &str| {
        Failure::usage(format!("{} {what}", path.display()))
            .hint(format!("{remedy}, or redirect the output: cub ledger export > FILE"))
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let format = <FileFormat as clap::ValueEnum>::from_str(&extension, true)
        .map_err(|_| refuse("does not end in .json or .csv", "Name it so"))?;
    if path.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir()) {
        return Err(refuse("is in a folder that does not exist", "Create the folder first"));
    }
    let target = disk::destination(path)?;
    let inside = target
        .strip_prefix(context.store()?.root())
        .map_err(|_| refuse("is outside the project", "Name a file inside it"))?;
    if inside.iter().any(|name| name.as_encoded_bytes().starts_with(b".")) {
        return Err(refuse("is hidden, or in a hidden folder", "Name another file"));
    }
    if target.exists() && !(target.is_file() && is_export(&fs_err::read(&target)?)) {
        return Err(Failure::conflict(format!(
            "{} exists, and is no ledger export",
            path.display()
        ))
        .hint("Name another file, or remove that one first"));
    }
    Ok(format)
}

fn is_export(content: &[u8]) -> bool {
    let headings = COLUMNS.map(|(heading, _)| heading).join(",");
    let are_entries =
        |entries: Vec<Value>| entries.iter().all(|entry| entry.get("attempts").is_some());
    content.is_empty()
        || content.starts_with(headings.as_bytes())
        || serde_json::from_slice(content).is_ok_and(are_entries)
}

type Cell = fn(&LedgerEntry) -> String;

const COLUMNS: [(&str, Cell); 16] = [
    ("id", |entry| entry.id.clone()),
    ("title", |entry| entry.title.clone()),
    ("epic_id", |entry| entry.epic_id.clone().unwrap_or_default()),
    ("finished", |entry| entry.outcome.as_ref().is_some_and(|outcome| outcome.success).to_string()),
    ("completed_at", |entry| json_time(entry.completed_at).unwrap_or_default()),
    ("cost_usd", |entry| {
        super::figures::cost_json(entry.spend.as_ref())
            .map(|cost| cost.to_string())
            .unwrap_or_default()
    }),
    ("tokens", |entry| total_tokens(entry.spend.as_ref()).to_string()),
    ("unpriced_tokens", |entry| {
        entry.spend.as_ref().map_or(0, |spend| spend.unpriced_tokens).to_string()
    }),
    ("duration_seconds", |entry| entry.duration_seconds.to_string()),
    ("attempts", |entry| entry.attempts.len().to_string()),
    ("harness", |entry| entry.harness.clone()),
    ("model", |entry| entry.model.clone()),
    ("verification_status", |entry| entry.verification.clone().unwrap_or_default().status),
    ("workflow_stage", |entry| entry.stage.clone()),
    ("files_changed", |entry| entry.files.join(";")),
    ("commits", |entry| {
        entry.commits.iter().map(|commit| commit.hash.as_str()).collect::<Vec<_>>().join(";")
    }),
];

fn csv(entries: &[LedgerEntry]) -> io::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.map(|(heading, _)| heading))?;
    for entry in entries {
        writer.write_record(COLUMNS.map(|(_, cell)| inert(cell(entry))))?;
    }
    let bytes = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A spreadsheet runs a cell that begins like a formula.
fn inert(cell: String) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}") } else { cell }
}
