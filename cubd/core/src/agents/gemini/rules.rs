//! Gemini CLI's policies. The rule with the highest priority decides, and of equals the first
//! loaded. So our denies go above all of the user's rules, and our allows beneath them.

use std::path::{Path, PathBuf};
use std::process::Command;

use cub_proto::{Failure, Result, disk, env};
use serde_json::Value;
use tempfile::TempDir;

use crate::agents::permissions::Allowed;
use crate::agents::{Job, Permissions};
use crate::base::files::{jsonc, read_text};

#[cfg(target_os = "macos")]
const SYSTEM: &str = "/Library/Application Support/GeminiCli";
#[cfg(not(target_os = "macos"))]
const SYSTEM: &str = "/etc/gemini-cli";

// Patterns are matched against the command as a JSON string, and have no lookahead. Gemini CLI
// drops one in which a quantifier follows anything but a plain group.

/// One character of the command.
const ANY: &str = r#"([^"\\]|\\.)"#;
/// What may come before a command, as in `GIT_TRACE=1 git push`.
const ASSIGNMENTS: &str = r"(env |(\w)+=([^ ])* )*";
/// A character outside quotes, one that the shell escapes, and each kind of quoted text.
const TOKENS: [&str; 4] = [
    r#"[^"'\\]|\\[^"\\]"#,
    r#"\\\\([^"\\]|\\.)"#,
    r#"'([^"'\\]|\\.)*'"#,
    r#"\\"([^"\\]|\\[^"\\]|\\\\([^"\\]|\\.))*\\""#,
];

/// The folder that it gives must exist for as long as the session.
pub fn apply(job: &Job, command: &mut Command) -> Result<Option<TempDir>> {
    let Permissions::Allow(allowed) = &job.permissions else {
        command.args(["--approval-mode", "yolo"]);
        return Ok(None);
    };
    let folder = tempfile::Builder::new().prefix("cub-").tempdir()?;
    let (first, last) = (folder.path().join("deny.toml"), folder.path().join("allow.toml"));
    disk::write(&first, denies(allowed))?;
    disk::write(&last, allows(allowed))?;
    command.args(["--approval-mode", if allowed.only_reads { "default" } else { "auto_edit" }]);
    // `--policy` replaces the user's policies, so those are named again.
    for policy in [first].into_iter().chain(own_policies(&job.folder)?).chain([last]) {
        command.arg("--policy").arg(policy);
    }
    Ok(Some(folder))
}

/// A JSON string or list of strings is also a TOML one.
fn rule(key: &str, value: Value, rest: &str) -> String {
    format!("[[rule]]\ntoolName = \"run_shell_command\"\n{key} = {value}\n{rest}\n")
}

fn allows(allowed: &Allowed) -> String {
    let prefixes: Vec<_> = allowed.prefixes().collect();
    if prefixes.is_empty() {
        return String::new();
    }
    // Without `allowRedirection` it would refuse `2>&1` too.
    let rest = "decision = \"allow\"\npriority = 0\nallowRedirection = true";
    rule("commandPrefix", prefixes.into(), rest)
}

fn denies(allowed: &Allowed) -> String {
    let deny = |regex: String, why: &str| {
        let rest = format!("decision = \"deny\"\npriority = 999\ndenyMessage = \"{why}\"");
        rule("commandRegex", regex.into(), &rest)
    };
    let forbidden = allowed.forbidden_patterns().into_iter().map(|pattern| {
        // Gemini CLI also tries a rule on the whole line, where `*` must not run into the next command.
        let parts: Vec<_> = pattern.split('*').map(regex::escape).collect();
        let regex = parts.join(r#"([^"\\;&|]|\\[^n])*"#);
        deny(format!("{ASSIGNMENTS}{regex}\""), "cub does not allow this command.")
    });
    let redirection = deny(redirection(), "Write files with your tools, not by redirection.");
    forbidden.chain([redirection]).collect()
}

/// A `>` outside quotes, unless it leads to a descriptor or to `/dev/null`. No pattern can tell
/// where any other path leads, after a `cd` or through a link.
fn redirection() -> String {
    // In a comment or a here-document a quote opens nothing, so each later line may be a start.
    let unquoted = format!(r"({}|(#|<<){ANY}*\\n)*", TOKENS.join("|"));
    let not_null = "dev/null"
        .chars()
        .rev()
        .fold(r#"[^ "\\;&|)]"#.to_owned(), |rest, next| format!("([^{next}]|{next}{rest})"));
    let file = format!(r#"([^ "\\/&>|]|\\[^nt]|/{not_null})"#);
    format!(r"{unquoted}>(&[^0-9-]|(\|)?( |\\t)*{file})")
}

/// What Gemini CLI would load by itself: each `policyPaths` setting, or else the usual folder.
fn own_policies(project: &Path) -> Result<Vec<PathBuf>> {
    let home = super::home().map(|home| home.join(".gemini"));
    let system = env::path("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or_else(|| Path::new(SYSTEM).join("settings.json"));
    let defaults = env::path("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    let mut policies = Vec::new();
    for file in [defaults, system].into_iter().chain(home.iter().map(|it| it.join("settings.json")))
    {
        policies.extend(policy_paths(&file)?);
    }
    if policies.is_empty() {
        policies.extend(home.map(|home| home.join("policies")));
    }
    // The project's come last, and cannot push the user's out.
    policies.extend(policy_paths(&project.join(".gemini/settings.json"))?);
    Ok(policies)
}

fn policy_paths(file: &Path) -> Result<Vec<PathBuf>> {
    let Some(text) = read_text(file)?.filter(|text| text.contains("policyPaths")) else {
        return Ok(Vec::new());
    };
    let settings = jsonc::parse(&text).map_err(|error| {
        Failure::invalid(format!("cannot read the policies in {}: {error}", file.display()))
            .hint("Fix that file, so that a run can keep your rules")
    })?;
    let paths = settings["policyPaths"].as_array().into_iter().flatten().filter_map(Value::as_str);
    Ok(paths.map(|path| with_variables(path).into()).collect())
}

/// Gemini CLI fills in `$NAME`, `${NAME}` and `${NAME:-default}` in its settings, but not in flags.
fn with_variables(text: &str) -> String {
    let variable = regex::Regex::new(r"\$(?:(\w+)|\{(\w+)(?::-([^}]*))?\})").expect("it is valid");
    let filled = variable.replace_all(text, |found: &regex::Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        env::text(name).unwrap_or_else(|| found.get(3).map_or(&found[0], |it| it.as_str()).into())
    });
    filled.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gemini_would_drop_none_of_the_denies() {
        let refused = regex::Regex::new(r"\([^)]*[*+?{].*\)[*+?{]").unwrap();
        for line in denies(&Allowed::default()).lines() {
            assert!(!refused.is_match(line) && line.len() < 2000, "{line}");
        }
    }

    #[test]
    fn only_a_redirection_to_a_file_is_denied() {
        let regex = regex::Regex::new(&format!("^\"(?:{})", redirection())).unwrap();
        let is_denied = |line: &str| regex.is_match(&Value::from(line).to_string());
        for line in [
            "echo x > /tmp/f",
            "echo x>>../f",
            "cd .. && echo 'a' \"b\" >f",
            "ls 2>&1 > \"$HOME/f\"",
            "ls &> f",
            "ls >& f",
            "ls >| f",
            "ls > 1",
            "ls > /dev/nullx",
            "ls >/dev/null >/dev/sda",
            "echo \\\" > f",
            "# don't\nls > f",
            "cat <<E\nit's\nE\nls > f",
        ] {
            assert!(is_denied(line), "{line}");
        }
        for line in [
            "make 2>&1 | head",
            "make >/dev/null 2>&1",
            "make &> /dev/null; ls 2>> /dev/null",
            "echo x >&2",
            r#"cub task close a --reason "a -> b, \"c > d\"""#,
            "git commit -m 'Fix\n\nBy: A <a@b.c> today'",
        ] {
            assert!(!is_denied(line), "{line}");
        }
    }
}
