//! The command that repeats a run. A bare `cub run` would take every task, with no budget.

use cub_proto::v1::StartRunRequest;

/// Puts the request's flags into each `cub run` that a hint advises.
pub fn in_hints(request: &StartRunRequest, hints: Vec<String>) -> Vec<String> {
    hints.iter().map(|hint| hint.replace("`cub run`", &format!("`{}`", command(request)))).collect()
}

/// It leaves out the run's name, and where its branch started.
fn command(request: &StartRunRequest) -> String {
    let values = [
        ("--task", request.task_id.clone()),
        ("--epic", request.epic_id.clone()),
        ("--harness", request.harness.clone()),
        ("--model", request.model.clone()),
        ("--budget", request.budget_usd.map(|limit| limit.to_string()).unwrap_or_default()),
        ("--budget-tokens", request.budget_tokens.map(|it| it.to_string()).unwrap_or_default()),
        ("--parallel", if request.parallel > 1 { request.parallel.to_string() } else { "".into() }),
    ];
    let switches = [
        ("--once", request.once),
        ("--in-place", request.in_place),
        ("--worktree", request.worktree),
        ("--worktree-keep", request.keep_worktrees),
        ("--use-current-branch", request.use_current_branch),
        ("--main-ok", request.main_ok),
        ("--no-circuit-breaker", request.no_circuit_breaker),
        ("--review", request.review),
        ("--push", request.push),
        ("--wait", request.wait),
        ("--pr", request.pull_request),
        ("--skip-permissions", request.skip_permissions),
        ("--detach", request.detach),
    ];
    let labels = request.labels.iter().map(|label| ("--label", label.clone()));
    let mut command = "cub run".to_owned();
    for (flag, value) in labels.chain(values).filter(|(_, value)| !value.is_empty()) {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        command += &format!(" {flag}{joint}{}", shlex::try_quote(&value).unwrap_or_default());
    }
    command.extend(switches.iter().filter(|(_, is_on)| *is_on).flat_map(|(flag, _)| [" ", flag]));
    command
}
