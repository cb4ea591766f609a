//! OpenCode's permission rules. The last that matches counts, and `OPENCODE_PERMISSION` comes
//! after the user's rules but before their agents'. Neither order is right for commands, and no
//! rule sees the redirection of a pipeline, so a plugin of ours takes care of those.

use std::io::Write;
use std::process::Command;

use cub_proto::{Failure, Result, env};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use crate::agents::Permissions;
use crate::base::files::jsonc;

const PLUGIN: &str = include_str!("plugin.js");
const RULES_VARIABLE: &str = "OPENCODE_PERMISSION";
const SETTINGS_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const RETRIES_VARIABLE: &str = "npm_config_fetch_retries";
/// Matches the shell tool under a key that overwrites none of the user's. The plugin lifts this
/// deny, so without the plugin there is no shell.
const LOCK: &str = "bash**";

/// The file that it gives must exist for as long as the session.
pub fn apply(permissions: &Permissions, command: &mut Command) -> Result<NamedTempFile> {
    let mut rules = inherited(RULES_VARIABLE)?;
    // What a subagent spends is not in the stream, so no budget or ledger would see it.
    rules.insert("task".into(), "deny".into());
    let Permissions::Allow(allowed) = permissions else {
        command.arg("--auto").env(RULES_VARIABLE, Value::from(rules).to_string());
        return add_plugin(json!({}), command);
    };
    if env::text("OPENCODE_PURE").is_some_and(|pure| matches!(&*pure.to_lowercase(), "1" | "true"))
    {
        return Err(Failure::conflict("OPENCODE_PURE keeps OpenCode from loading cub's rules")
            .hint("Unset it for this command"));
    }
    let mut tools = vec!["task", "webfetch", "external_directory"];
    tools.extend(allowed.only_reads.then_some("edit"));
    rules.extend(tools.iter().copied().chain([LOCK]).map(|tool| (tool.to_owned(), "deny".into())));

    command.env(RULES_VARIABLE, Value::from(rules).to_string());
    let ours = json!({
        "lock": LOCK,
        "tools": tools,
        "allowed": Vec::from_iter(allowed.prefixes().map(|prefix| format!("{prefix} *"))),
        "forbidden": allowed.forbidden_patterns(),
    });
    add_plugin(ours, command)
}

/// With no rules in `ours`, the plugin only reports retries.
fn add_plugin(mut ours: Value, command: &mut Command) -> Result<NamedTempFile> {
    // Before it loads any plugin it installs a package that ours does not need. Where no registry
    // answers, the retries would hold up each attempt for 70 seconds.
    let borrowed = env::text(RETRIES_VARIABLE).is_none().then_some(RETRIES_VARIABLE);
    command.envs(borrowed.map(|variable| (variable, "0")));
    ours["unset"] = borrowed.into();

    let mut plugin = tempfile::Builder::new().prefix("cub-").suffix(".js").tempfile()?;
    write!(plugin, "const cub = {ours};\n{PLUGIN}")?;

    let mut settings = inherited(SETTINGS_VARIABLE)?;
    let mut plugins = settings.get("plugin").and_then(Value::as_array).cloned().unwrap_or_default();
    plugins.push(plugin.path().to_string_lossy().into());
    settings.insert("plugin".into(), plugins.into());
    command.env(SETTINGS_VARIABLE, Value::from(settings).to_string());
    Ok(plugin)
}

/// What the user has in a variable that we set too.
fn inherited(variable: &str) -> Result<Map<String, Value>> {
    match env::text(variable).map(|text| jsonc::parse(&text)) {
        None => Ok(Map::new()),
        Some(Ok(Value::Object(settings))) => Ok(settings),
        Some(_) => {
            Err(Failure::invalid(format!("{variable} is not a JSON object"))
                .hint("Fix it or unset it"))
        }
    }
}
