//! Everything that governs a run. It is read once, before any agent starts, so that no agent
//! can weaken it.

use std::time::Duration;

use cub_proto::v1::StartRunRequest;
use cub_proto::{Failure, Result};

use super::backlog::Tasks;
use super::budget::{Budget, Budgets, PRICE_HINT};
use super::machine::{OnFailure, Rules};
use super::message::Messages;
use super::notify::Notifier;
use super::prompt::Template;
use super::roster::{Agent, Reviewer, Roster};
use super::scripts::Scripts;
use crate::agents::{Harness, Permissions};
use crate::base::Project;
use crate::base::config::Config;
use crate::model::cost::{Prices, Usd};
use crate::services::checks::{self, Check, minutes};

pub struct Settings {
    pub roster: Roster,
    pub reviewer: Option<Reviewer>,
    pub notifier: Notifier,
    pub permissions: Permissions,
    pub checks: Vec<Check>,
    pub setup: Option<Check>,
    /// `setup` is set, if only to nothing.
    pub has_setup_setting: bool,
    /// The checkout is the only lane, and the gate.
    pub in_place: bool,
    pub rules: Rules,
    /// Over a task's life.
    pub max_task_attempts: u32,
    pub budgets: Budgets,
    /// The share of the run's budget at which it warns.
    pub warn_at: f64,
    /// The share of each of a subscription's windows that it leaves unused.
    pub quota_reserve: Option<f64>,
    pub prices: Prices,
    pub time_limit: Option<Duration>,
    pub silence_limit: Option<Duration>,
    pub rate_limit_wait: Duration,
    pub keep_worktrees: bool,
    pub template: Template,
    pub messages: Messages,
    pub scripts: Scripts,
    /// A warning for each setting that cub does not read.
    pub ignored: Vec<String>,
}

impl Settings {
    /// `if_missing` decides whether it matters that the harness is not installed.
    pub fn read(
        project: &Project,
        request: &StartRunRequest,
        mut if_missing: impl FnMut(Failure) -> Result<()>,
    ) -> Result<Self> {
        let caller = request.caller.clone().unwrap_or_default();
        let config = project.config(&caller)?;
        let checks = checks::configured(&config)?;
        let permissions = if request.skip_permissions || config.get("harness.skip_permissions")? {
            Permissions::Skip
        } else {
            let allowed: Vec<String> = config.get("harness.allowed_commands")?;
            Permissions::for_tasks(checks.iter().map(|check| check.command.as_str()), &allowed)
        };
        let breaker = !request.no_circuit_breaker && config.get("circuit_breaker.enabled")?;
        let wants_lanes =
            request.worktree || request.keep_worktrees || request.push || request.parallel > 1;
        let budgets = budgets(&config, request)?;
        let roster = Roster::read(&config, request, &mut if_missing)?;
        Ok(Self {
            reviewer: Reviewer::read(&config, request, roster.main.installed.harness, if_missing)?,
            roster,
            notifier: Notifier::of(&config)?,
            permissions,
            checks,
            setup: checks::setup(&config)?,
            has_setup_setting: config.get::<Option<String>>("setup")?.is_some(),
            in_place: (request.in_place || config.get("loop.in_place")?) && !wants_lanes,
            rules: rules(&config, request, breaker, budgets.run != Budget::default())?,
            max_task_attempts: config.get::<u32>("guardrails.max_task_iterations")?.max(1),
            budgets,
            warn_at: config.get("guardrails.iteration_warning_threshold")?,
            quota_reserve: quota_reserve(&config)?,
            prices: Prices::of(&config)?,
            time_limit: minutes(&config, "circuit_breaker.timeout_minutes")?.filter(|_| breaker),
            silence_limit: minutes(&config, "circuit_breaker.activity_timeout_minutes")?
                .filter(|_| breaker),
            rate_limit_wait: minutes(&config, "loop.rate_limit_wait_minutes")?.unwrap_or_default(),
            keep_worktrees: request.keep_worktrees,
            template: Template::load(project)?,
            messages: Messages::of(&config)?,
            scripts: Scripts::find(project, &caller, &config)?,
            ignored: config.all_unknown_keys(),
        })
    }

    pub fn harness(&self) -> &'static Harness {
        self.roster.main.installed.harness
    }

    /// Fails if an agent that these tasks might get is missing, or cannot keep to the budget.
    pub fn require_agents(&self, tasks: &Tasks) -> Result<()> {
        if let Some(reviewer) = &self.reviewer {
            let hint = "It is the reviewer, whose model is review.model";
            self.require_price(&reviewer.agent).map_err(|failure| failure.hint(hint))?;
        }
        tasks.label_sets()?.iter().try_for_each(|labels| {
            self.roster.all_for(labels)?.iter().try_for_each(|agent| self.require_price(agent))
        })
    }

    /// Fails if there is a dollar budget, and no way to tell what the agent costs.
    pub fn require_price(&self, agent: &Agent) -> Result<()> {
        let (harness, model) = (agent.harness(), agent.model.as_deref());
        if harness.is_template() && [self.budgets.run, self.budgets.task] != [Budget::default(); 2]
        {
            let name = harness.name();
            return Err(Failure::conflict(format!(
                "{name} reports no usage to cub, so a budget of dollars or tokens cannot be kept"
            ))
            .hint("Leave out --budget, --budget-tokens and the limits on cost and tokens under budget in the settings")
            .hint("Limit the run with budget.max_tasks_per_session and circuit_breaker.timeout_minutes"));
        }
        let priced = model.is_some_and(|model| self.prices.knows(model));
        if !self.budgets.limits_cost() || priced || harness.prices(model) {
            return Ok(());
        }
        Err(match model {
            Some(model) => Failure::conflict(format!(
                "the model {model} has no known price, so a dollar budget cannot be kept"
            )),
            None => Failure::conflict(format!(
                "{} reports no cost and no model is named, so a dollar budget cannot be kept",
                harness.name()
            ))
            .hint("Name the model with --model"),
        }
        .hint(PRICE_HINT))
    }
}

/// A count at which something stops. Null and 0 mean never.
fn limit(config: &Config, key: &str) -> Result<Option<usize>> {
    Ok(config.get::<Option<usize>>(key)?.filter(|&limit| limit > 0))
}

fn rules(
    config: &Config,
    request: &StartRunRequest,
    breaker: bool,
    has_budget: bool,
) -> Result<Rules> {
    Ok(Rules {
        parallel: request.parallel.max(1) as usize,
        max_attempts: if request.once { Some(1) } else { limit(config, "loop.max_iterations")? },
        max_closed: limit(config, "budget.max_tasks_per_session")?,
        max_idle_attempts: limit(config, "circuit_breaker.max_idle_attempts")?.filter(|_| breaker),
        on_failure: match config.get("loop.on_task_failure")? {
            // With one task, there is nothing to continue with.
            Some(OnFailure::Continue) if !request.task_id.is_empty() => OnFailure::Stop,
            Some(policy) => policy,
            // The budget bounds what the failures can cost.
            None if has_budget => OnFailure::Retry,
            None => OnFailure::Stop,
        },
        has_one_task: !request.task_id.is_empty(),
    })
}

fn quota_reserve(config: &Config) -> Result<Option<f64>> {
    match config.get::<Option<f64>>("budget.quota_reserve")? {
        Some(share) if !(0.0..1.0).contains(&share) => Err(Failure::invalid(format!(
            "budget.quota_reserve is {share}, which is no share of a quota"
        ))
        .hint("Give a number from 0 to below 1, such as 0.2 to leave a fifth")),
        share => Ok(share.filter(|&share| share > 0.0)),
    }
}

fn budgets(config: &Config, request: &StartRunRequest) -> Result<Budgets> {
    let cost = |flag: Option<f64>, key: &str| match flag.or(config.get(key)?) {
        Some(dollars) if !dollars.is_finite() || dollars < 0.0 => {
            Err(Failure::usage(format!("{dollars} is no budget"))
                .hint(format!("Give --budget or {key} a number of dollars")))
        }
        dollars => Ok(dollars.filter(|&dollars| dollars > 0.0).map(Usd::from)),
    };
    let tokens = |flag: Option<u64>, key| {
        Ok::<_, Failure>(flag.or(config.get(key)?).filter(|&tokens| tokens > 0))
    };
    Ok(Budgets {
        run: Budget {
            cost: cost(request.budget_usd, "budget.max_total_cost")?,
            tokens: tokens(request.budget_tokens, "budget.max_total_tokens")?,
        },
        task: Budget {
            cost: cost(None, "budget.max_cost_per_task")?,
            tokens: tokens(None, "budget.max_tokens_per_task")?,
        },
    })
}
