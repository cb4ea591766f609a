//! `cub config`.

use cub_proto::methods::GET_CONFIG;
use cub_proto::v1::setting_value::Kind;
use cub_proto::v1::{GetConfigRequest, Setting, SettingValue};
use cub_proto::{Failure, Result};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this setting or group, such as `budget`
    key: Option<String>,
    /// With --agent, show every row
    #[arg(long)]
    all: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    let reply = context.read(GET_CONFIG, GetConfigRequest { caller: context.caller() }).await?;
    let mut settings = reply.settings;
    if let Some(key) = &args.key {
        settings.retain(|setting| {
            setting
                .key
                .strip_prefix(key)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        if settings.is_empty() {
            return Err(Failure::not_found(format!("there is no setting {key}"))
                .hint("`cub config` lists them all"));
        }
    }
    let value = |setting: &Setting| setting.value.as_ref().map(to_json).unwrap_or_default();
    let entry = |setting: &Setting| {
        (
            setting.key.clone(),
            json!({ "value": value(setting), "source": setting.layer, "origin": Some(&setting.origin).filter(|origin| !origin.is_empty()), "ignored": setting.ignored }),
        )
    };
    let json: Value = settings.iter().map(entry).collect();

    let (defaults, changed): (Vec<_>, Vec<_>) =
        settings.iter().partition(|setting| setting.origin.is_empty());
    let row = |setting: &Setting| {
        let source = if setting.origin.is_empty() {
            setting.layer.clone()
        } else if setting.ignored {
            format!("ignored: {} ({})", setting.layer, setting.origin)
        } else {
            format!("{} ({})", setting.layer, setting.origin)
        };
        [setting.key.clone(), value(setting).to_string(), source]
    };
    let ignored = match settings.iter().filter(|setting| setting.ignored).count() {
        0 => String::new(),
        keys => format!(
            "{} that cub does not read. `cub doctor` finds misspelt ones",
            count(keys, "key")
        ),
    };
    let report = Report::new(
        "cub config",
        format!(
            "{}, {} of them set by a file or a variable.",
            count(settings.len(), "setting"),
            changed.len()
        ),
    )
    .table(
        "Settings",
        Table::new([Column::id("Key"), Column::text("Value"), Column::text("Source")])
            .rows(changed.into_iter().chain(defaults).map(row)),
    )
    .insight("Ignored", ignored)
    .whole(args.all);
    Ok(Output::new(report, json).warnings(reply.warnings))
}

pub(super) fn to_json(value: &SettingValue) -> Value {
    match &value.kind {
        None => Value::Null,
        Some(Kind::Flag(flag)) => json!(flag),
        Some(Kind::Integer(integer)) => json!(integer),
        Some(Kind::Number(number)) => json!(number),
        Some(Kind::Text(text)) => json!(text),
        Some(Kind::List(list)) => list.items.iter().map(to_json).collect(),
        Some(Kind::Map(map)) => {
            map.entries.iter().map(|(key, value)| (key, to_json(value))).collect()
        }
    }
}
