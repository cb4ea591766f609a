//! Any other CLI, from a command under `harness.commands`. It says nothing that cub understands,
//! so its cost is unknown, and cub cannot limit what it does.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use cub_proto::harnesses::Identity;
use cub_proto::{Failure, Result};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::harness::Driver;
use super::reading::Reading;
use super::{Harness, Job, Start};
use crate::base::config::Config;
use crate::base::locked;

const KEY: &str = "harness.commands";
const EXAMPLE: &str = r#"Write it like "harness": {"commands": {"aider": "aider --yes-always --message-file {prompt_file}"}}"#;
const MODEL: &str = "{model}";
/// Linux allows no longer argument.
const MAX_ARGUMENT_BYTES: usize = (128 << 10) - 1;

/// Each name's program and arguments.
pub(super) type Templates = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command, or a list of its words")]
enum Written {
    Line(String),
    Words(Vec<String>),
}

pub(super) fn read(config: &Config) -> Result<Templates> {
    let written: BTreeMap<String, Written> = config.get(KEY)?;
    let check = |(name, written): (String, Written)| {
        let refuse = |why: &str| Err(Failure::invalid(format!("{KEY}.{name} {why}")).hint(EXAMPLE));
        let words = match written {
            Written::Line(line) => shlex::split(&line),
            Written::Words(words) => Some(words),
        };
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        match words {
            _ if Harness::named(&name).is_some() || name == "auto" => {
                refuse("has a name that cub uses itself")
            }
            _ if name.is_empty() || !name.chars().all(is_plain) => {
                refuse("needs a name of letters, digits, - and _")
            }
            None => refuse("has a quote that is not closed"),
            Some(words) if words.first().is_none_or(String::is_empty) => refuse("names no program"),
            Some(words) => Ok((name, words)),
        }
    };
    written.into_iter().map(check).collect()
}

/// Made once for each name, and kept as the built-in ones are.
pub(super) fn harness(name: &str) -> &'static Harness {
    static MADE: Mutex<BTreeMap<String, &Harness>> = Mutex::new(BTreeMap::new());
    let make = || {
        let identity = Identity {
            name: name.to_owned().leak(),
            markers: &[],
            marks_mcp_servers: false,
            session_ids: &[],
            pid: "",
            flags: "",
            transcript: None,
        };
        &*Box::leak(Box::new(Harness {
            identity: Box::leak(Box::new(identity)),
            aliases: &[],
            npm_package: "",
            instruction_files: &[],
            project_settings: &[],
            short_models: &[],
            denial_hints: &[],
            hooks: None,
            transcript: None,
            driver: || Box::<Template>::default(),
        }))
    };
    locked(&MADE).entry(name.to_owned()).or_insert_with(make)
}

#[derive(Default)]
struct Template {
    /// Must exist for as long as the session.
    prompt_file: Option<NamedTempFile>,
    names_prompt: bool,
}

impl Driver for Template {
    fn interactive_args(&self, _start: Start) -> Vec<String> {
        Vec::new()
    }

    /// The template's arguments are the job's extra ones.
    fn prepare(&mut self, job: &Job, command: &mut Command) -> Result<()> {
        let has = |name| job.extra_args.iter().any(|word| word.contains(name));
        if has("{prompt_file}") {
            let mut file = tempfile::Builder::new().prefix("cub-").suffix(".md").tempfile()?;
            file.write_all(job.prompt.as_bytes())?;
            self.prompt_file = Some(file);
        }
        self.names_prompt = has("{prompt}") || has("{prompt_file}");
        let file = self.prompt_file.as_ref().map(|file| file.path().to_string_lossy());
        let arguments = fill(job, &file.unwrap_or_default()).ok_or_else(|| {
            Failure::invalid(format!("the command under {KEY} needs a model"))
                .hint("Name one with --model or harness.model")
        })?;
        if arguments.iter().any(|word| word.len() > MAX_ARGUMENT_BYTES || word.contains('\0')) {
            return Err(Failure::invalid("this prompt cannot be given as an argument")
                .hint(format!("Use {{prompt_file}} in place of {{prompt}} under {KEY}")));
        }
        command.args(arguments);
        Ok(())
    }

    fn reads_stdin(&self) -> bool {
        !self.names_prompt
    }

    fn read(&mut self, _record: &Value, _reading: &mut Reading) {}

    fn read_text(&mut self, line: &str, reading: &mut Reading) {
        reading.say(line.trim_end());
    }
}

/// In one pass, so that a prompt's own braces stay. With no model, its option is left out.
/// `None` if nothing shows which that is.
fn fill(job: &Job, prompt_file: &str) -> Option<Vec<String>> {
    static BLANK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{(prompt|prompt_file|model)\}").expect("a valid pattern"));
    let value = |blank: &Captures| match &blank[1] {
        "prompt" => &job.prompt,
        "prompt_file" => prompt_file,
        _ => job.model.as_deref().unwrap_or_default(),
    };
    let mut words = Vec::<&String>::new();
    for word in &job.extra_args {
        if job.model.is_some() || !word.contains(MODEL) {
            words.push(word);
        } else if !word.starts_with('-') {
            words.pop_if(|it| *it == "-m" || it.starts_with('-') && it.ends_with("model"))?;
        }
    }
    Some(words.iter().map(|word| BLANK.replace_all(word, value).into_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_are_filled_once_and_a_missing_model_takes_its_option_along() {
        let filled = |model: Option<&str>| {
            let words = "-y -m {model} --model a/{model} --weak={model} -p {prompt} --file={prompt_file} {other}";
            let job = Job {
                prompt: "a {model} $1".into(),
                model: model.map(str::to_owned),
                extra_args: words.split(' ').map(str::to_owned).collect(),
                ..Job::default()
            };
            fill(&job, "f").unwrap().join("|")
        };
        assert_eq!(
            filled(Some("x")),
            "-y|-m|x|--model|a/x|--weak=x|-p|a {model} $1|--file=f|{other}"
        );
        assert_eq!(filled(None), "-y|-p|a {model} $1|--file=f|{other}");
        let extra_args = vec!["--yes".into(), MODEL.into()];
        assert_eq!(fill(&Job { extra_args, ..Job::default() }, "f"), None);
    }
}
