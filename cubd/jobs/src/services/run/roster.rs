//! Which agent CLI and model get a task, and which take over at a limit.

use std::collections::BTreeMap;
use std::time::Duration;

use cub_proto::v1::StartRunRequest;
use cub_proto::{Failure, Result};
use serde::Deserialize;

use crate::agents::{self, Harness, Setup};
use crate::base::config::Config;
use crate::services::checks::minutes;

#[derive(Debug, Clone)]
pub struct Agent {
    pub setup: Setup,
    /// `None` leaves it to the CLI.
    pub model: Option<String>,
}

impl Agent {
    pub fn harness(&self) -> &'static Harness {
        self.setup.installed.harness
    }

    /// Providers limit each model by itself.
    pub fn name(&self) -> String {
        format!("{} {}", self.harness().name(), self.model.as_deref().unwrap_or_default())
            .trim()
            .into()
    }
}

/// The second model, which judges work that has passed its checks.
pub struct Reviewer {
    pub agent: Agent,
    /// The refusal with this number goes to a person.
    pub max_rounds: usize,
    pub time_limit: Option<Duration>,
}

impl Reviewer {
    /// `None` unless the request or the settings ask for one. `own` is the run's harness.
    pub fn read(
        config: &Config,
        request: &StartRunRequest,
        own: &Harness,
        if_missing: impl FnOnce(Failure) -> Result<()>,
    ) -> Result<Option<Self>> {
        let name: Option<String> = config.get("review.harness")?;
        let model: Option<String> = config.get("review.model")?;
        if !request.review && name.is_none() && model.is_none() {
            return Ok(None);
        }
        let (name, model) = (name.as_deref().unwrap_or(own.name()), model.unwrap_or_default());
        let mut setup = Setup::even_if_missing(config, name, &model, if_missing)
            .map_err(|failure| failure.hint("It is the reviewer, as set by review.harness"))?;
        if setup.installed.harness.name() != own.name() {
            setup = setup.without_configured_models();
        }
        Ok(Some(Self {
            agent: Agent { model: setup.model(&[]), setup },
            max_rounds: config.get("review.max_rounds")?,
            time_limit: minutes(config, "review.timeout_minutes")?,
        }))
    }
}

pub struct Roster {
    /// The run's own, which `--model` and the configured models are for.
    pub main: Setup,
    /// `--harness` wins over labels, as `--model` does.
    is_named: bool,
    /// By name. One that is missing matters only if a task names it.
    others: BTreeMap<String, Result<Setup>>,
    fallback: Vec<Agent>,
    retry_models: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

fn names(config: &Config, key: &str) -> Result<Vec<String>> {
    Ok(match config.get(key)? {
        Some(Names::One(name)) => vec![name],
        Some(Names::Many(names)) => names,
        None => Vec::new(),
    })
}

impl Roster {
    /// `if_missing` decides whether it matters that a CLI is not installed.
    pub fn read(
        config: &Config,
        request: &StartRunRequest,
        mut if_missing: impl FnMut(Failure) -> Result<()>,
    ) -> Result<Self> {
        let main =
            Setup::even_if_missing(config, &request.harness, &request.model, &mut if_missing)?;
        let mut fallback = Vec::new();
        for entry in names(config, "harness.fallback")? {
            let (name, model) = entry.split_once(':').unwrap_or((&entry, ""));
            let setup = Setup::even_if_missing(config, name, model, &mut if_missing)
                .map_err(|failure| failure.hint("It is named in harness.fallback"))?;
            fallback.push(Agent { model: setup.chosen_model.clone(), setup });
        }
        let other = |name: String| {
            let setup = Setup::new(config, &name, "").map(Setup::without_configured_models);
            (name, setup)
        };
        Ok(Self {
            main,
            is_named: !matches!(&*request.harness, "" | "auto"),
            others: agents::names(config)?.into_iter().map(other).collect(),
            fallback,
            retry_models: names(config, "harness.retry_models")?,
        })
    }

    /// The agent for a task that has failed so many times, then each that may take over from it.
    pub fn line(&self, labels: &[String], failures: usize) -> Result<Vec<Agent>> {
        let own = match self.named_by(labels)? {
            Some(setup) => Agent { model: setup.model(labels), setup },
            None => {
                let stronger = self.retry_models.iter().take(failures).next_back().cloned();
                Agent {
                    model: stronger.or_else(|| self.main.model(labels)),
                    setup: self.main.clone(),
                }
            }
        };
        let others = self.fallback.iter().filter(|agent| agent.name() != own.name());
        Ok([own.clone()].into_iter().chain(others.cloned()).collect())
    }

    /// Every agent that a task with these labels might get.
    pub fn all_for(&self, labels: &[String]) -> Result<Vec<Agent>> {
        let lines = (0..=self.retry_models.len()).map(|failures| self.line(labels, failures));
        Ok(lines.collect::<Result<Vec<_>>>()?.concat())
    }

    /// `None` for the run's own.
    fn named_by(&self, labels: &[String]) -> Result<Option<Setup>> {
        let name = labels.iter().find_map(|label| label.strip_prefix("harness:"));
        let Some(name) = name.filter(|_| !self.is_named) else { return Ok(None) };
        let hint = format!("A task has the label harness:{name}. Remove that, or give --harness");
        let wanted = Harness::named(name).map_or(name, |harness| harness.name());
        match self.others.get(wanted) {
            _ if wanted == self.main.installed.harness.name() => Ok(None),
            Some(setup) => setup.clone().map(Some).map_err(|failure| failure.hint(hint)),
            None => Err(Failure::invalid(format!("there is no harness named {name:?}")).hint(hint)),
        }
    }
}
