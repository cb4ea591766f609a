//! The `harness` settings: which one to use, with which model and arguments.

use std::collections::BTreeMap;
use std::path::Path;

use cub_proto::v1::FailureKind;
use cub_proto::{Failure, Result, env};

use super::{Harness, Installed, Job, choose};
use crate::config::Config;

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
        let configured: Option<String> = config.get("harness.name")?;
        let name = Some(name).filter(|name| !name.is_empty()).or(configured.as_deref());
        let priority: Option<Vec<String>> = config.get("harness.priority")?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let installed = choose(name, &priority.unwrap_or_default(), &path).or_else(|failure| {
            if failure.kind != FailureKind::NotFound {
                return Err(failure);
            }
            let harness = name.and_then(Harness::from_name).unwrap_or(Harness::Claude);
            if_missing(failure).map(|()| Installed { harness, program: harness.name().into() })
        })?;

        let name = installed.harness.name();
        let mut extra_args =
            config.get::<Option<Vec<String>>>(&format!("harness.args.{name}"))?.unwrap_or_default();
        if matches!(installed.harness, Harness::Claude | Harness::Codex) {
            let flags = env::text(&format!("{}_FLAGS", name.to_uppercase())).unwrap_or_default();
            extra_args.extend(flags.split_whitespace().map(str::to_owned));
        }
        Ok(Self {
            installed,
            chosen_model: Some(model.to_owned()).filter(|model| !model.is_empty()),
            default_model: config.get("harness.model")?,
            by_complexity: config.get("harness.models")?,
            extra_args,
        })
    }

    /// The model for a task with these labels. `None` leaves it to the harness.
    pub fn model(&self, labels: &[String]) -> Option<String> {
        let harness = self.installed.harness;
        let label =
            |prefix| labels.iter().find_map(|label| label.strip_prefix(prefix)).map(str::trim);
        let complexity = label("complexity:").unwrap_or_default().to_lowercase();
        let candidates = [
            label("model:"),
            self.by_complexity.get(&complexity).map(String::as_str),
            harness.model_for_complexity(&complexity),
            self.default_model.as_deref(),
        ];
        let mut usable = candidates
            .into_iter()
            .flatten()
            .filter(|model| !model.is_empty() && harness.understands_model(model));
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
        let model = |harness, flag: Option<&str>, labels: &[&str]| {
            let setup = Setup {
                installed: Installed { harness, program: "agent".into() },
                chosen_model: flag.map(str::to_owned),
                default_model: Some("usual".into()),
                by_complexity: [("high".into(), "large".into())].into(),
                extra_args: Vec::new(),
            };
            setup.model(&labels.iter().map(|&label| label.to_owned()).collect::<Vec<_>>()).unwrap()
        };
        assert_eq!(model(Harness::Claude, Some("mine"), &["model:opus"]), "mine");
        assert_eq!(model(Harness::Claude, None, &["complexity:low", "model:opus"]), "opus");
        assert_eq!(model(Harness::Claude, None, &["complexity:low"]), "haiku");
        assert_eq!(model(Harness::Claude, None, &["complexity:high"]), "large");
        assert_eq!(model(Harness::Codex, None, &["complexity:low", "model:opus"]), "usual");
    }
}
