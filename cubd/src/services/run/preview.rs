//! What a run would do.

use cub_proto::Result;
use cub_proto::v1::{PlannedTask, PreviewRunResponse, StartRunRequest};

use super::backlog::Tasks;
use super::history::History;
use super::settings::Settings;
use super::workspace::Checkout;
use super::{branch, notices, prompt, start};
use crate::base::Project;

pub fn preview(project: &Project, request: &StartRunRequest) -> Result<PreviewRunResponse> {
    start::check_request(request)?;
    // The order and the prompt are worth seeing even where the run could not start.
    let mut obstacles = Vec::new();
    let settings = Settings::read(project, request, |failure| {
        obstacles.push(failure);
        Ok(())
    })?;
    let run_id = start::new_folder(project, &request.name).id;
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
        allowed_commands: settings.permissions.extra_commands().to_vec(),
        ..PreviewRunResponse::default()
    };
    let mut notices = notices::of_settings(&settings);
    notices.extend(notices::of_missing_programs(project, &settings));
    match Checkout::of(project.store()) {
        Ok(checkout) => {
            response.branch = branch::choose(project, &checkout.git, &tasks, request, &run_id)?;
            response.creates_branch = !checkout.git.has_branch(&response.branch)?;
            obstacles.extend(checkout.require_clean().err());
            let (git, branch) = (&checkout.git, &response.branch);
            obstacles
                .extend(branch::require_current_tasks(&checkout, &tasks, request, branch).err());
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
    obstacles.extend(
        tasks
            .models(&settings.setup)?
            .iter()
            .find_map(|model| settings.require_price(model.as_deref()).err()),
    );
    response.warnings =
        obstacles.iter().map(|failure| format!("the run would not start: {failure}")).collect();
    response.warnings.extend(notices.into_iter().map(|(message, _)| message));

    if let Some(first) = order.first() {
        let history = History::of(project, &first.id)?;
        response.prompt =
            prompt::build(project, &settings, &tasks, first, project.root(), &history, None)?;
    }
    let planned = order.into_iter().map(|task| PlannedTask {
        model: settings.setup.model(&task.labels).unwrap_or_default(),
        id: task.id,
        title: task.title,
        priority: task.priority,
    });
    Ok(PreviewRunResponse { tasks: planned.collect(), ..response })
}
