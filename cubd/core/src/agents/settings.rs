//! The `harness` settings: which one to use, with which model and arguments.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cub_proto::harnesses::{self, one_of};
use cub_proto::{Failure, Result, env};

use super::template::{self, Templates};
use super::{ALL, Harness, Job};
use crate::base::config::Config;
use crate::base::process::find_program;

/// A harness whose program was found.
#[derive(Debug, Clone)]
pub struct Installed {
    pub harness: &'static Harness,
    pub program: PathBuf,
}

/// The harness that the flag or the settings name, or else the first that is in `path`: those in
/// `harness.priority`, then the rest.
pub fn choose(config: &Config, flag: &str, path: &OsStr) -> Result<Installed> {
    // This is for a person's session, which needs no trust and uses no template.
    find(config, &template::read(config).unwrap_or_default(), flag, path, Err)
}

/// The built-in harnesses, and those of the settings.
pub fn names(config: &Config) -> Result<Vec<String>> {
    let built_in = harnesses::names().into_iter().map(str::to_owned);
    Ok(built_in.chain(template::read(config)?.into_keys()).collect())
}

fn find(
    config: &Config,
    templates: &Templates,
    flag: &str,
    path: &OsStr,
    if_missing: impl FnOnce(Failure) -> Result<()>,
) -> Result<Installed> {
    let configured: Option<String> = config.get("harness.name")?;
    let name = if flag.is_empty() { configured.as_deref().unwrap_or_default() } else { flag };
    let is_named = !matches!(name, "" | "auto");
    let priority: Option<Vec<String>> = config.get("harness.priority")?;
    let wanted = if is_named { vec![name.to_owned()] } else { priority.unwrap_or_default() };
    let from_settings =
        |name: &String| templates.contains_key(name).then(|| template::harness(name));
    let named = |name: &String| Harness::named(name).or_else(|| from_settings(name));
    let mut candidates: Vec<_> = wanted.iter().filter_map(named).collect();
    if let (Some(name), []) = (wanted.first(), &*candidates) {
        let place = if is_named { "" } else { " in harness.priority" };
        let mut known = harnesses::names();
        known.extend(templates.keys().map(String::as_str));
        return Err(Failure::usage(format!("there is no harness named {name:?}"))
            .hint(format!("Choose {}{place}", one_of(&known))));
    }
    candidates.extend(ALL.iter().filter(|_| !is_named));
    let program_of = |it: &Harness| templates.get(it.name()).map_or(it.name(), |words| &words[0]);
    for &harness in &candidates {
        let name = program_of(harness);
        // A relative path starts where the agent works.
        let program = if name.contains('/') { Some(name.into()) } else { find_program(name, path) };
        if let Some(program) = program {
            return Ok(Installed { harness, program });
        }
    }
    let harness = candidates[0];
    let install = format!("`npm install -g {}`", harness.npm_package);
    if_missing(if harness.is_template() {
        Failure::not_found(format!("{} is not on the PATH", program_of(harness)))
            .hint(format!("Install it, or fix harness.commands.{}", harness.name()))
    } else if is_named {
        Failure::not_found(format!("{} is not on the PATH", harness.name()))
            .hint(format!("Install it with {install}, or choose another harness"))
    } else {
        let all = one_of(&harnesses::names()).replace(" or ", " and ");
        Failure::not_found(format!("none of {all} is on the PATH"))
            .hint(format!("Install one, for example with {install}"))
    })?;
    Ok(Installed { harness, program: harness.name().into() })
}

/// A harness as the flags and the configuration set it up.
#[derive(Debug, Clone)]
pub struct Setup {
    pub installed: Installed,
    /// From the command line. It wins over a task's labels.
    pub chosen_model: Option<String>,
    default_model: Option<String>,
    by_complexity: BTreeMap<String, String>,
    extra_args: Vec<String>,
}

impl Setup {
    /// `name` and `model` are the command's flags, and may be empty. It looks in this process's
    /// `PATH`, so it is for a private daemon.
    pub fn new(config: &Config, name: &str, model: &str) -> Result<Self> {
        Self::even_if_missing(config, name, model, Err)
    }

    /// As [`Self::new`], but `if_missing` may excuse a harness that is not installed.
    pub fn even_if_missing(
        config: &Config,
        name: &str,
        model: &str,
        if_missing: impl FnOnce(Failure) -> Result<()>,
    ) -> Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let templates = template::read(config)?;
        let installed = find(config, &templates, name, &path, if_missing)?;
        let name = installed.harness.name();
        let mut extra_args = templates.get(name).map_or(Vec::new(), |words| words[1..].to_vec());
        let more: Option<Vec<String>> = config.get(&format!("harness.args.{name}"))?;
        extra_args.extend(more.unwrap_or_default());
        let flags = env::text(installed.harness.identity.flags).unwrap_or_default();
        extra_args.extend(flags.split_whitespace().map(str::to_owned));
        Ok(Self {
            installed,
            chosen_model: Some(model.to_owned()).filter(|model| !model.is_empty()),
            default_model: config.get("harness.model")?,
            by_complexity: config.get("harness.models")?,
            extra_args,
        })
    }

    /// For a harness beside the run's own, whose model names it would not know.
    #[must_use]
    pub fn without_configured_models(self) -> Self {
        Self { default_model: None, by_complexity: BTreeMap::new(), ..self }
    }

    /// The model for a task with these labels. `None` leaves it to the harness.
    pub fn model(&self, labels: &[String]) -> Option<String> {
        let harness = self.installed.harness;
        let label =
            |prefix| labels.iter().find_map(|label| label.strip_prefix(prefix)).map(str::trim);
        let complexity = label("complexity:").unwrap_or_default().to_lowercase();
        let level = ["low", "medium", "high"].iter().position(|level| *level == complexity);
        // So that a backlog with labels such as `model:sonnet` also runs on other harnesses.
        let is_anothers = |model: &&str| {
            !harness.short_models.contains(model)
                && ALL.iter().any(|other| other.short_models.contains(model))
        };
        let candidates = [
            label("model:"),
            self.by_complexity.get(&complexity).map(String::as_str),
            level.and_then(|level| harness.short_models.get(level).copied()),
            self.default_model.as_deref(),
        ];
        let mut usable = candidates
            .into_iter()
            .flatten()
            .filter(|model| !model.is_empty() && !is_anothers(model));
        self.chosen_model.clone().or_else(|| usable.next().map(str::to_owned))
    }

    /// A job in `folder` that may edit files and has no limits.
    pub fn job(&self, prompt: String, folder: &Path) -> Job {
        Job {
            prompt,
            folder: folder.to_owned(),
            model: self.model(&[]),
            extra_args: self.extra_args.clone(),
            ..Job::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_wins_then_the_labels_then_the_configuration() {
        let model = |name, flag: Option<&str>, labels: &[&str]| {
            let setup = Setup {
                installed: Installed {
                    harness: Harness::named(name).unwrap(),
                    program: "agent".into(),
                },
                chosen_model: flag.map(str::to_owned),
                default_model: Some("usual".into()),
                by_complexity: [("high".into(), "large".into())].into(),
                extra_args: Vec::new(),
            };
            setup.model(&labels.iter().map(|&label| label.to_owned()).collect::<Vec<_>>()).unwrap()
        };
        assert_eq!(model("claude", Some("mine"), &["model:opus"]), "mine");
        assert_eq!(model("claude", None, &["complexity:low", "model:opus"]), "opus");
        assert_eq!(model("claude", None, &["complexity:low"]), "haiku");
        assert_eq!(model("claude", None, &["complexity:high"]), "large");
        assert_eq!(model("codex", None, &["complexity:low", "model:opus"]), "usual");
    }
}
