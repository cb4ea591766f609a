//! `cub trust`.

use cub_proto::Result;
use cub_proto::methods::TRUST_PROJECT;
use cub_proto::v1::{Setting, TrustProjectRequest};
use serde_json::{Value, json};

use super::config::to_json;
use crate::context::Context;
use crate::output::Output;
use crate::report::Report;
use crate::report::text::count;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Forget all that you have trusted in this clone
    #[arg(long)]
    revoke: bool,
}

pub async fn run(Args { revoke }: Args, context: &Context) -> Result<Output> {
    let request = TrustProjectRequest { caller: context.caller(), revoke };
    let reply = context.private().await?.call(TRUST_PROJECT, request).await?;
    let summary = match reply.settings.first() {
        _ if revoke => "Nothing in this clone is trusted now.".to_owned(),
        None => "The project has no setting that needs trust.".to_owned(),
        Some(Setting { origin, .. }) => format!(
            "Trusted {} of {origin}, in every worktree of this clone.",
            count(reply.settings.len(), "setting")
        ),
    };
    let entry = |setting: &Setting| {
        (setting.key.clone(), setting.value.as_ref().map(to_json).unwrap_or_default())
    };
    let entries: Vec<(String, Value)> = reply.settings.iter().map(entry).collect();
    // No table, which would cut a long value: its end could be what matters.
    let lines: Vec<_> = entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    let undo = if lines.is_empty() { "" } else { "`cub trust --revoke`" };
    let report = Report::new("cub trust", summary)
        .text("", lines.join("\n"))
        .insight("Undo", undo)
        .whole(true);
    Ok(Output::new(report, json!({ "trusted": Value::from_iter(entries) }))
        .warnings(reply.warnings))
}
