//! `cub task show`.

use cub_proto::Result;
use cub_proto::methods::GET_TASK;
use cub_proto::v1::{
    GetTaskRequest, GetTaskResponse, LastAttempt, Task, TaskRef, TaskState, TaskStatus, TaskType,
    WaitingFor,
};

use super::json::TaskJson;
use super::wording::{self, command, named};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, local_time, shell_word, some_of};
use crate::report::{Column, Report, Table};

const NAMED_IN_A_LINE: usize = 6;

pub async fn fetch(
    id: String,
    with_dependents: bool,
    context: &Context,
) -> Result<(Task, GetTaskResponse)> {
    let request = GetTaskRequest { caller: context.caller(), id, with_dependents };
    let mut reply = context.read(GET_TASK, request).await?;
    Ok((reply.task.take().unwrap_or_default(), reply))
}

pub async fn run(ids: Vec<String>, full: bool, context: &Context) -> Result<Output> {
    let shown =
        if full || context.format == Format::Terminal { usize::MAX } else { NAMED_IN_A_LINE };
    if let [id] = &ids[..] {
        let (task, reply) = fetch(id.clone(), false, context).await?;
        let summary = format!("{} is {}.", task.id, standing(&task));
        let report = Report::new(format!("cub task show {}", task.id), summary);
        let report = describe(report, &task.title, &task, &reply, shown)
            .insight("Impact", impact(&task, &reply, shown))
            .insight("Cycle", reply.cycle.join(" -> "))
            .insight("Recommendation", recommendation(&task, &reply));
        return Ok(
            Output::new(report.filling().whole(full), TaskJson(task)).warnings(reply.warnings)
        );
    }
    let may_be_cut = context.format == Format::Agent && !full;
    let advice = if may_be_cut { " Use --full if they do not all fit here." } else { "" };
    let mut report = Report::new("cub task show", format!("{}.{advice}", count(ids.len(), "task")));
    let (mut tasks, mut warnings) = (Vec::new(), Vec::new());
    for id in ids {
        let (task, reply) = fetch(id, false, context).await?;
        let heading = format!("{} is {}: {}", task.id, standing(&task), task.title);
        report = describe(report, &heading, &task, &reply, shown);
        tasks.push(TaskJson(task));
        warnings = reply.warnings;
    }
    Ok(Output::new(report.filling().whole(full), tasks).warnings(warnings))
}

fn standing(task: &Task) -> String {
    match task.state() {
        TaskState::Unspecified if task.status() == TaskStatus::Closed => "a closed epic".to_owned(),
        state => wording::state_in_words(state),
    }
}

fn describe(
    report: Report,
    heading: &str,
    task: &Task,
    reply: &GetTaskResponse,
    shown: usize,
) -> Report {
    let is_epic = task.r#type() == TaskType::Epic;
    let epic = reply.epic.as_ref().filter(|_| !is_epic);
    let progress = reply
        .epic
        .as_ref()
        .and_then(|epic| epic.states)
        .map(|states| format!("{}/{} tasks complete", states.closed, states.total()));
    let facts = [
        ("Priority", wording::priority(task.priority)),
        ("Due", wording::due(task)),
        ("Status", task.status().name().to_owned()),
        ("Epic", epic.map(|epic| named(&epic.id, &epic.title)).unwrap_or_default()),
        ("Parent", task.parent.clone().filter(|parent| *parent != task.epic).unwrap_or_default()),
        ("Type", task.r#type().name().to_owned()),
        ("Labels", task.labels.join(", ")),
        ("Claim", task.claim.as_ref().map(wording::claim).unwrap_or_default()),
        ("Waits for", waits_for_a_person(task)),
        ("Last attempt", reply.last_attempt.as_ref().map(last_attempt).unwrap_or_default()),
        ("Assignee", task.assignee.clone().filter(|_| task.claim.is_none()).unwrap_or_default()),
    ];
    let times =
        [("Created", task.created_at), ("Updated", task.updated_at), ("Closed", task.closed_at)];
    let blocked_by = match task.state() {
        _ if !reply.waits_for.is_empty() => in_a_line(&reply.waits_for, shown),
        TaskState::Ready => "none (ready to work)".to_owned(),
        TaskState::Blocked => "the unclosed tasks beneath it".to_owned(),
        _ => String::new(),
    };
    let dependencies = [
        ("Blocks", in_a_line(&reply.waited_for_by, shown)),
        ("Blocked by", blocked_by),
        ("Epic progress", progress.unwrap_or_default()),
    ];
    let mut children: Vec<&TaskRef> = reply.children.iter().collect();
    children.sort_by_key(|child| child.state() == TaskState::Closed);
    let child_row = |child: &TaskRef| {
        let state =
            if child.state() == TaskState::Unspecified { "epic" } else { child.state().name() };
        [child.id.clone(), child.title.clone(), state.to_owned()]
    };
    let children = Table::new([Column::id("ID"), Column::text("Title"), Column::plain("State")])
        .rows(children.into_iter().map(child_row));

    report
        .facts(heading, facts)
        .facts("", times.map(|(label, time)| (label, local_time(time))))
        .terminal_only()
        .text("Description", &task.description)
        .list("Acceptance Criteria", task.acceptance_criteria.clone(), 0)
        .text("Notes", &task.notes)
        .text("The agent's last words", reply.last_attempt.as_ref().map_or("", |it| &it.last_words))
        .text("Comments", wording::comments(task))
        .facts("Dependencies", dependencies)
        .table("Children", children)
}

fn waits_for_a_person(task: &Task) -> String {
    match task.waiting_for() {
        WaitingFor::Unspecified => String::new(),
        need => format!("a person's {}: {}", need.name(), task.waiting_reason),
    }
}

fn last_attempt(LastAttempt { outcome, reason, .. }: &LastAttempt) -> String {
    if reason.is_empty() { outcome.clone() } else { format!("{outcome}: {reason}") }
}

/// The first with its title, and the others by id.
fn in_a_line(tasks: &[TaskRef], shown: usize) -> String {
    let names = tasks.iter().enumerate().map(|(index, task)| {
        if index == 0 { named(&task.id, &task.title) } else { task.id.clone() }
    });
    some_of(names, shown, tasks.len())
}

fn impact(task: &Task, reply: &GetTaskResponse, shown: usize) -> String {
    let ready = &reply.would_become_ready;
    let unblocks = format!("It unblocks {}", count(task.unblocks, "task"));
    match (task.unblocks, ready.len()) {
        (0, _) => String::new(),
        (_, 0) => unblocks,
        _ => {
            format!("{unblocks}, and closing it makes {} ready", some_of(ready, shown, ready.len()))
        }
    }
}

fn recommendation(task: &Task, reply: &GetTaskResponse) -> String {
    let id = &task.id;
    let beneath = reply.epic.as_ref().and_then(|epic| epic.states).unwrap_or_default();
    match (task.state(), &task.claim, &reply.start_with) {
        _ if task.status() == TaskStatus::Closed => {
            format!("Nothing is left to do. If it was closed with cub, `cub ledger show {}` says what it took", shell_word(id))
        }
        _ if task.waiting_for() == WaitingFor::Answer => {
            format!("Leave it until a person answers with `cub inbox answer {} TEXT`", shell_word(id))
        }
        _ if matches!(task.waiting_for(), WaitingFor::Review | WaitingFor::Approval) => {
            format!("Leave it until a person has decided. See `cub review show {}`", shell_word(id))
        }
        (_, Some(claim), _) if claim.closed_elsewhere => {
            format!("Merge {}, where it is closed", claim.branch)
        }
        (_, Some(claim), _) if claim.abandoned => {
            format!("Its holder is gone. Take it over with {}", command("claim", id))
        }
        (_, Some(claim), _) if !claim.run_id.is_empty() && claim.branch.is_empty() => {
            "A run is working on it, and closes it once it is done and checked. Follow it with `cub run status`".to_owned()
        }
        // No session or run can end such a claim, so it stays until a person does.
        (_, Some(claim), _) if claim.session_id.is_empty() && claim.branch.is_empty() => format!(
            "Its holder closes it with {}. If nobody works on it, free it with {}",
            command("close", id),
            set_open(id)
        ),
        (TaskState::InProgress, ..) => {
            format!("Its holder closes it with {}", command("close", id))
        }
        (TaskState::Ready, ..) => {
            format!("Nothing blocks this. Claim it and start: {}", command("claim", id))
        }
        _ if !reply.hold.is_empty() => format!("Leave it while {}. When a person decides to go on: {}", reply.hold, lift(task, &reply.hold_label_on)),
        _ if !reply.cycle.is_empty() => {
            format!("Break the cycle: {}", wording::cut(&reply.cycle, std::slice::from_ref(task)))
        }
        (.., Some(first)) => format!(
            "Start with {}, which is ready and which this waits for",
            named(&first.id, &first.title)
        ),
        (TaskState::Unspecified, ..) if beneath.total() == 0 => format!(
            "It has no tasks. Add one with `cub task create \"TITLE\" --parent {}`",
            shell_word(id)
        ),
        (TaskState::Unspecified, ..) if beneath.unclosed() == 0 => {
            format!("All of its tasks are closed: {}", command("close", id))
        }
        _ => format!("Nothing that it waits for is ready. See `cub graph {}`", shell_word(id)),
    }
}

/// The command that ends a hold.
fn lift(task: &Task, label_on: &str) -> String {
    match label_on {
        "" if task.r#type() == TaskType::Gate => command("close", &task.id),
        "" => set_open(&task.id),
        labelled => command("unhold", labelled),
    }
}

fn set_open(id: &str) -> String {
    format!("`cub task update {} --status open`", shell_word(id))
}
