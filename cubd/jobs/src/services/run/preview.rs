//! What a run would do.

use cub_proto::v1::{PlannedTask, PreviewRunResponse, StartRunRequest, Task};
use cub_proto::{Failure, Result};

use super::backlog::Tasks;
use super::history::History;
use super::roster::Reviewer;
use super::settings::Settings;
use super::team::Member;
use super::workspace::Checkout;
use super::{branch, notices, prompt, start};
use crate::base::{Project, clock};
use crate::services::backlog;
use crate::services::checks;
use crate::services::ledger::Ledger;

pub fn preview(project: &Project, request: &StartRunRequest) -> Result<PreviewRunResponse> {
    start::check_request(request)?;
    // The order and the prompt are worth seeing even where the run could not start.
    let mut obstacles = Vec::new();
    let settings = Settings::read(project, request, |failure| {
        obstacles.push(failure);
        Ok(())
    })?;
    let team = Member::team(project, request)?;
    let run_id = start::new_folder(project, &request.name, team.is_some()).id;
    let tasks = Tasks::select(project, request, &run_id)?;
    tasks.require_named_task()?;
    let rules = settings.rules;
    let order = tasks.order(
        rules.max_attempts.into_iter().chain(rules.max_closed).min().unwrap_or(usize::MAX),
    )?;

    let mut response = PreviewRunResponse {
        harness: settings.harness().name().to_owned(),
        checks: settings
            .checks
            .iter()
            .map(|check| format!("{}: {}", check.name, check.command))
            .collect(),
        reviewer: settings.reviewer.as_ref().map_or_else(
            String::new,
            |Reviewer { agent, .. }| {
                let model = agent.model.as_deref().unwrap_or_default();
                format!("{} {model}", agent.harness().name()).trim().to_owned()
            },
        ),
        allowed_commands: settings.permissions.extra_commands().to_vec(),
        ..PreviewRunResponse::default()
    };
    let mut notices = notices::of_settings(&settings);
    match Checkout::of(project.store()) {
        Ok(checkout) => {
            response.branch = branch::choose(project, &checkout.git, &tasks, request, &run_id)?;
            response.creates_branch = !checkout.git.has_branch(&response.branch)?;
            match checkout.require_fit(settings.in_place) {
                Ok(uncommitted) => notices.extend(notices::of_uncommitted(&uncommitted.users)),
                Err(failure) => obstacles.push(failure),
            }
            let (git, branch) = (&checkout.git, &response.branch);
            obstacles.extend(
                branch::require_current_tasks(&checkout, &tasks, request, branch)
                    .err()
                    .filter(|_| !request.push),
            );
            let is_staying = git.current_branch()?.as_ref() == Some(branch);
            if is_staying {
                notices.extend(notices::of_staying(project, &tasks, request, branch));
            }
            let source = if response.creates_branch { &request.from_branch } else { branch };
            if is_staying || source.is_empty() || checkout.has_same_tasks(source)? {
                notices.extend(notices::of_repeated_work(project, git, &tasks)?);
            } else {
                let differ =
                    format!("the run takes its tasks from {source}, which differ from these");
                notices.push((differ, Vec::new()));
            }
        }
        Err(failure) => obstacles.push(failure),
    }
    obstacles.extend(settings.require_agents(&tasks).err());
    // `setup` may install a check's program.
    let commands = settings.setup.as_ref().map_or(&*settings.checks, std::slice::from_ref);
    obstacles.extend(commands.iter().filter_map(|it| {
        let program = checks::missing_program(&it.command, project.root())?;
        Some(Failure::not_found(format!("{} needs {program}, which is not installed", it.name)))
    }));
    response.warnings =
        obstacles.iter().map(|failure| format!("the run would not start: {failure}")).collect();
    response.warnings.extend(notices.into_iter().map(|(message, _)| message));

    // One that is missing is among the obstacles.
    let agent_for = |task: &Task, failures| {
        settings.roster.line(&task.labels, failures).ok()?.into_iter().next()
    };
    if let Some(first) = order.first() {
        let history = History::of(project, &first.id)?;
        let start = prompt::Start {
            harness: agent_for(first, 0).map_or(settings.harness(), |agent| agent.harness()),
            folder: project.root(),
            history: &history,
            conflicts: None,
            red_checks: &[],
        };
        response.prompt = prompt::build(project, &settings, &tasks, first, &start)?;
    }
    let backlog =
        backlog::load(project, &request.caller.clone().unwrap_or_default(), clock::now())?;
    let left = Vec::from_iter(order.iter().filter_map(|task| backlog.get(&task.id)));
    response.forecast = Some(Ledger::current(project).forecast_of(&backlog, &left)?);
    let planned = order.into_iter().map(|task| PlannedTask {
        model: agent_for(&task, 0).and_then(|agent| agent.model).unwrap_or_default(),
        id: task.id,
        title: task.title,
        priority: task.priority,
    });
    Ok(PreviewRunResponse { tasks: planned.collect(), ..response })
}
