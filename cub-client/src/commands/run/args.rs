//! The flags that start a run.

use cub_proto::v1::StartRunRequest;
use cub_proto::{Failure, Result, harnesses};

use crate::context::Context;

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    /// Make one attempt at one task, and stop
    #[arg(short = '1', long, help_heading = "Tasks")]
    once: bool,
    /// Work on this task only
    #[arg(short, long, value_name = "ID", conflicts_with_all = ["epic", "label", "plan"], help_heading = "Tasks")]
    task: Option<String>,
    /// Work on the tasks beneath this epic only
    #[arg(short, long, value_name = "ID", help_heading = "Tasks")]
    epic: Option<String>,
    /// Work on the tasks with this label only. Repeat it to require several
    #[arg(short, long, help_heading = "Tasks")]
    label: Vec<String>,
    /// Work on the tasks staged from this plan only
    #[arg(long, value_name = "FOLDER", help_heading = "Tasks")]
    plan: Option<String>,
    /// Show the order of the tasks and the first prompt, and change nothing
    #[arg(long, help_heading = "Tasks")]
    pub dry_run: bool,
    /// As --dry-run, without the prompt
    #[arg(short, long, help_heading = "Tasks")]
    pub ready: bool,

    #[arg(short = 'H', long, help_heading = "Agent", help = format!(
        "{}. By default the configured one, or the first installed",
        harnesses::one_of(&harnesses::names())
    ))]
    harness: Option<String>,
    /// The model for every task, whatever its labels say
    #[arg(short, long, help_heading = "Agent")]
    model: Option<String>,
    /// Let the agent run any command, not only `cub task`, local git and the checks
    #[arg(long, help_heading = "Agent")]
    skip_permissions: bool,
    /// Have a second model review each task's work before it lands
    #[arg(long, help_heading = "Agent")]
    review: bool,

    /// Stop once the run has cost this many dollars
    #[arg(short, long, value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    budget: Option<f64>,
    /// Stop once the run has used this many tokens, cache reads aside
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    budget_tokens: Option<u64>,
    /// Set no limit on time, silence, or attempts that change nothing
    #[arg(long, help_heading = "Limits")]
    no_circuit_breaker: bool,

    /// Work on up to N tasks at once, each in its own lane
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Git")]
    parallel: Option<u32>,
    /// Work and check in this checkout, for a project that builds nowhere else
    #[arg(long, help_heading = "Git")]
    in_place: bool,
    /// Use lanes, even if loop.in_place is set
    #[arg(long, help_heading = "Git")]
    worktree: bool,
    /// Keep each attempt's lane as the agent left it
    #[arg(long, help_heading = "Git")]
    worktree_keep: bool,
    /// Stay on the current branch. On the main branch this also needs --main-ok
    #[arg(long, help_heading = "Git")]
    use_current_branch: bool,
    /// Allow --use-current-branch on the main branch
    #[arg(long, help_heading = "Git")]
    main_ok: bool,
    /// Start a new branch here instead of at HEAD
    #[arg(
        long,
        value_name = "BRANCH",
        conflicts_with = "use_current_branch",
        help_heading = "Git"
    )]
    from_branch: Option<String>,
    /// In a team, land each task on a branch of the remote that other machines share
    #[arg(long, conflicts_with = "in_place", help_heading = "Git")]
    push: bool,
    /// With --push, stay for work that other machines will unblock
    #[arg(long, requires = "push", help_heading = "Git")]
    wait: bool,
    /// End with a pull request
    #[arg(long, conflicts_with = "main_ok", help_heading = "Git")]
    pr: bool,

    /// Print what the agent says and each tool that it calls
    #[arg(short, long)]
    pub stream: bool,
    /// Run in the background, and return once the first agent has started
    #[arg(long, conflicts_with_all = ["dry_run", "ready", "stream"])]
    pub detach: bool,
    /// The run's id. By default it is made from the time
    #[arg(short, long)]
    name: Option<String>,
}

impl StartArgs {
    pub fn request(&self, context: &Context) -> Result<StartRunRequest> {
        let text = |flag: &str, value: &Option<String>| match value {
            // Most likely an unset shell variable, which must not turn into "every task".
            Some(value) if value.trim().is_empty() => {
                Err(Failure::usage(format!("{flag} was given no value")))
            }
            value => Ok(value.clone().unwrap_or_default()),
        };
        let plan = self.plan.iter().map(|plan| {
            format!("plan:{}", plan.trim_start_matches("plans/").trim_end_matches('/'))
        });
        Ok(StartRunRequest {
            caller: context.caller(),
            once: self.once,
            task_id: text("--task", &self.task)?,
            epic_id: text("--epic", &self.epic)?,
            labels: self.label.iter().cloned().chain(plan).collect(),
            harness: text("--harness", &self.harness)?,
            model: text("--model", &self.model)?,
            budget_usd: self.budget,
            budget_tokens: self.budget_tokens,
            parallel: self.parallel.unwrap_or(1),
            in_place: self.in_place,
            worktree: self.worktree,
            keep_worktrees: self.worktree_keep,
            name: text("--name", &self.name)?,
            use_current_branch: self.use_current_branch,
            main_ok: self.main_ok,
            from_branch: text("--from-branch", &self.from_branch)?,
            no_circuit_breaker: self.no_circuit_breaker,
            skip_permissions: self.skip_permissions,
            detach: self.detach,
            review: self.review,
            push: self.push,
            wait: self.wait,
            pull_request: self.pr,
        })
    }
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount > 0.0)
        .ok_or("give a number of dollars above 0, such as 5 or 0.50")
}
