//! `cub audit`: runs the project's checks and looks for loose ends.

mod report;

use cub_proto::methods::RUN_AUDIT;
use cub_proto::v1::audit_event::Event;
use cub_proto::v1::{AuditPart, RunAuditRequest};
use cub_proto::{Failure, Result};

use crate::context::Context;
use crate::output::{self, Format, Output};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run the checks, and look for stale markers, broken links and doubtful closes
    Audit(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// `cub audit run` is the same as `cub audit`
    #[arg(value_parser = ["run"], value_name = "run", hide = true)]
    run: Option<String>,
    /// Exit 1 if there is any finding
    #[arg(long)]
    ci: bool,
    /// Audit only these parts
    #[arg(long, value_delimiter = ',', value_name = "PART")]
    only: Vec<Part>,
    /// The time limit of each check, in place of the setting check_timeout_minutes
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// List every finding, with nothing shortened
    #[arg(long, aliases = ["detailed", "full"])]
    all: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Part {
    Checks,
    Tasks,
    Links,
    Todos,
}

pub async fn run(Command::Audit(args): Command, context: &Context) -> Result<Output> {
    let parts = args.only.iter().map(|part| match part {
        Part::Checks => AuditPart::Checks,
        Part::Tasks => AuditPart::Tasks,
        Part::Links => AuditPart::Links,
        Part::Todos => AuditPart::Todos,
    });
    let request = RunAuditRequest {
        caller: context.caller(),
        parts: parts.map(Into::into).collect(),
        timeout_seconds: args.timeout.unwrap_or(0),
    };
    let private = context.private().await?;
    let mut events = private.call(RUN_AUDIT, request).await?;
    // A model reads standard error too, and pays for it.
    let progress = |line: String| {
        if context.format != Format::Agent {
            output::note(&line);
        }
    };
    while let Some(event) = events.message().await? {
        match event.event {
            Some(Event::CheckStarted(check)) => {
                progress(format!("Running {}: {}", check.name, check.command))
            }
            Some(Event::CheckFinished(check)) => {
                progress(format!("  {} ({:.1}s)", check.outcome, check.seconds))
            }
            Some(Event::Report(audit)) => {
                let failed = args.ci && !audit.findings.is_empty();
                return Ok(report::describe(audit, args.all).exit_code(failed.into()));
            }
            None => {}
        }
    }
    Err(Failure::unavailable("the audit ended without a report").hint("Run it again"))
}
