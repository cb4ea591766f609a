//! Bare `cub`: the welcome, and then the agent.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;

use cub_proto::methods::{GET_WELCOME, PREPARE_LAUNCH};
use cub_proto::v1::{GetWelcomeRequest, GetWelcomeResponse, PrepareLaunchRequest};
use cub_proto::{Failure, Result, env, harnesses};
use serde_json::json;

use super::suggest;
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::Report;
use crate::report::text::count;

/// Signs of an agent's shell, beside those that give the caller its harness.
const NESTED: [&str; 3] = ["CUB_SESSION_ACTIVE", env::RUN_ACTIVE, "CLAUDE_CODE"];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "With no command")]
pub struct Args {
    /// Resume an earlier session of the agent: this one, or one that you pick
    #[arg(long, value_name = "SESSION", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// Continue the agent's most recent session
    #[arg(long = "continue", conflicts_with = "resume")]
    continue_last: bool,
    #[arg(long, value_name = "NAME", help = format!("Start this agent: {}", harnesses::one_of(&harnesses::names())))]
    harness: Option<String>,
}

impl Args {
    /// Before a command they would do nothing, and `cub --harness codex run` would run another agent.
    pub fn refuse_before_a_command(&self) -> Result<()> {
        let flags = [
            ("--resume", self.resume.is_some()),
            ("--continue", self.continue_last),
            ("--harness", self.harness.is_some()),
        ];
        match flags.into_iter().find(|(_, given)| *given) {
            Some((flag, _)) => Err(Failure::usage(format!(
                "{flag} here is for `cub` with no command"
            ))
            .hint("Put a command's own flags after its name, as in `cub run --harness codex`")),
            None => Ok(()),
        }
    }
}

/// Whether a person will read the output, rather than a model or a script.
pub fn is_for_a_person(context: &Context) -> bool {
    context.format == Format::Terminal
        && context.caller.harness.is_empty()
        && NESTED.iter().all(|name| env::text(name).is_none_or(|value| value == "0"))
}

pub async fn run(args: Args, context: &Context) -> Result<Output> {
    context.store().map_err(|failure| failure.hint("`cub --help` shows what cub can do"))?;
    let person = is_for_a_person(context);
    let request = GetWelcomeRequest { caller: context.caller(), shown_to_person: person };
    let welcome = describe(context.read(GET_WELCOME, request).await?);
    if !(person && io::stdin().is_terminal() && io::stdout().is_terminal()) {
        return Ok(welcome);
    }

    let request = PrepareLaunchRequest {
        caller: context.caller(),
        search_path: env::text("PATH").unwrap_or_default(),
        harness: args.harness.unwrap_or_default(),
        context: welcome.agent_text(),
        resume: args.resume,
        continue_last: args.continue_last,
    };
    welcome.print(context.format)?;
    output::print("\n")?;
    let launch = context.read(PREPARE_LAUNCH, request).await?;
    context.disconnect().await;
    output::note(&format!("Starting {}…", launch.harness));
    let error = std::process::Command::new(&launch.program)
        .args(&launch.arguments)
        .current_dir(&launch.directory)
        .env("PWD", &launch.directory)
        .envs(&launch.environment)
        .exec();
    Err(Failure::other(format!("cannot start {}: {error}", launch.program))
        .hint("Reinstall it, or choose another with `cub --harness NAME`"))
}

fn describe(welcome: GetWelcomeResponse) -> Output {
    let states = welcome.states.unwrap_or_default();
    let tasks = match states.total() {
        0 => "no tasks yet".to_owned(),
        total => format!(
            "{} ({} ready, {} in progress, {} blocked, {} on hold, {} closed) and {}",
            count(total, "task"),
            states.ready,
            states.in_progress,
            states.blocked,
            states.on_hold,
            states.closed,
            count(welcome.open_epics, "open epic")
        ),
    };
    let skills: Vec<_> = welcome.skills.iter().map(|skill| skill.name.as_str()).collect();
    let skills = match skills.as_slice() {
        [] => "None are installed. `cub update` adds them.".to_owned(),
        names => format!(
            "{}\nOr ask in your own words: /cub what's blocking the release?",
            names.join(" ")
        ),
    };
    let report = Report::new("cub", format!("{}: {tasks}.", welcome.project))
        .facts("", [("Last activity", welcome.last_activity.clone())]);
    let report = suggest::list(report, &welcome.suggestions, 0, true).list(
        "Skills",
        skills.lines().map(Into::into).collect(),
        0,
    );
    let json = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "project_name": welcome.project,
        "stats": {
            "ready": states.ready, "blocked": states.blocked, "in_progress": states.in_progress,
            "on_hold": states.on_hold, "closed": states.closed, "open_epics": welcome.open_epics,
        },
        "suggestions": suggest::to_json(&welcome.suggestions),
        "available_skills": welcome.skills.iter().map(|skill| json!({ "name": skill.name, "description": skill.description })).collect::<Vec<_>>(),
        "last_activity": welcome.last_activity,
    });
    Output::new(suggest::recommend(report, &welcome.suggestions), json).warnings(welcome.warnings)
}
