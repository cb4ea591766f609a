//! What the model is told when a session starts, and when a prompt names tasks.

mod text;

use cub_proto::v1::{StateCounts, Suggestion, TaskState};
use itertools::Itertools;

use self::text::{Text, inline, length};
use crate::base::Order;
use crate::model::claims::CurrentClaim;
use crate::services::backlog::{Backlog, TaskView};

const MAX_CHARACTERS: usize = 2000;
const MAX_LISTED: usize = 5;
const MAX_HELD_IN_FULL: usize = 3;
/// What the held tasks leave for the ready ones.
const ROOM_FOR_READY: usize = 200;
const ID: usize = 80;
const TITLE: usize = 100;

const WORKFLOW: &str = "Claim a task before you work on it (`cub task claim <id>`), and close it when it is done \
    (`cub task close <id> -r \"<what changed>\"`). A claim prints the whole brief, and `--next` on a close also claims the next task.";

/// The project's state, with the tasks that `session_id` holds in full.
pub fn at_session_start(
    project: &str,
    backlog: &Backlog,
    session_id: &str,
    suggestion: Option<&Suggestion>,
) -> String {
    let ending = suggestion.map(advice).into_iter().chain([WORKFLOW.to_owned()]).join("\n");
    let mut text = Text::with_room(MAX_CHARACTERS - length(&ending) - 2);
    let StateCounts { ready, in_progress, blocked, on_hold, closed } = backlog.state_counts();
    let project = inline(project, 60);
    text.add(&format!("cub tracks the tasks of {project}: {ready} ready, {in_progress} in progress, {blocked} blocked, {on_hold} on hold, {closed} closed."));

    if let waiting @ 1.. = backlog.waiting().len() {
        let tasks = cub_proto::words::count(waiting, "task");
        text.add(&format!("Waiting for your user, who alone decides on them: {tasks}. `cub inbox --agent` says why."));
    }

    let is_own =
        |it: CurrentClaim| !it.closed_elsewhere && it.holder.session_id() == Some(session_id);
    let (mut own, others): (Vec<_>, Vec<_>) =
        backlog.in_progress().partition(|task| task.claim().is_some_and(is_own));
    own.order_by_key(|task| std::cmp::Reverse(task.claim().map(|claim| claim.since)));
    if !own.is_empty() {
        let ids = own.iter().map(|task| &task.id).join(", ");
        text.add(&format!("\nYou hold {}:", inline(&ids, 150)));
        own.truncate(MAX_HELD_IN_FULL);
        add_cards(&mut text, &own, ROOM_FOR_READY);
    }
    let listed = backlog.ready().take(MAX_LISTED).map(ready_line);
    text.add_list("\nReady:", listed, ready as usize, "cub task ready --agent");
    let listed = others.iter().take(MAX_LISTED).map(|task| line(task, &inline(&holder(task), 120)));
    let command = "cub task list --status in_progress --agent";
    text.add_list("\nIn progress:", listed, others.len(), command);
    format!("{}\n\n{ending}", text.finish())
}

/// The tasks that these words name, each once. The project's own prefix may be left out.
pub fn mentioned<'a>(backlog: &'a Backlog, prefix: &str, words: &[String]) -> Vec<TaskView<'a>> {
    let named = |word: &String| {
        let prefixed = (word.len() > 2).then(|| format!("{prefix}-{word}"));
        let spellings =
            [word.clone(), word.to_lowercase(), word.to_uppercase()].into_iter().chain(prefixed);
        { spellings }.find_map(|id| backlog.tasks().position(&id))
    };
    words.iter().filter_map(named).unique().map(|position| backlog.at(position)).collect()
}

pub fn for_prompt(tasks: &[TaskView]) -> String {
    if tasks.is_empty() {
        return String::new();
    }
    let (in_full, rest) = tasks.split_at(tasks.len().min(MAX_LISTED));
    let mut text = Text::with_room(MAX_CHARACTERS);
    text.add("The prompt names these cub tasks. `cub task show <id> --full` has all of each.");
    add_cards(&mut text, in_full, if rest.is_empty() { 0 } else { 200 });
    let ids = rest.iter().map(|task| inline(&task.id, ID));
    text.add_list("\nIt also names:", ids, rest.len(), "cub task show <id>");
    text.finish()
}

/// Shares the room, less `kept_free`, among the tasks. What a short one leaves goes to the next.
fn add_cards(text: &mut Text, tasks: &[TaskView], kept_free: usize) {
    for (done, task) in tasks.iter().enumerate() {
        let share = text.room.saturating_sub(kept_free) / (tasks.len() - done);
        text.add(&card(task, share));
    }
}

/// The acceptance criteria come before the description, since they say when the work is done.
fn card(task: &TaskView, room: usize) -> String {
    let mut text = Text::with_room(room);
    let id = inline(&task.id, ID);
    text.add(&format!("\n{id}: {}", inline(&task.title, TITLE)));
    text.add(&inline(&standing(task), 200));
    let details = task.details();
    let criteria = &details.acceptance_criteria;
    let each = (text.room.saturating_sub(40) / criteria.len().max(1)).saturating_sub(3).max(150);
    let items = criteria.iter().map(|criterion| inline(criterion, each));
    let command = format!("cub task show {id} --full");
    text.add_list("Acceptance criteria:", items, criteria.len(), &command);
    if !details.description.trim().is_empty() && text.room > 60 {
        text.add(&inline(&format!("Description: {}", details.description), text.room - 1));
    }
    text.finish()
}

/// Such as "P1 bug, blocked by a-1, a-2; in epic a-0".
fn standing(task: &TaskView) -> String {
    let state = match task.state() {
        TaskState::Unspecified if task.is_closed() => "closed".to_owned(),
        TaskState::Unspecified => {
            format!("{} of {} tasks closed", task.progress().closed, task.progress().total())
        }
        TaskState::InProgress => format!("in progress, {}", holder(task)),
        TaskState::OnHold => format!("on hold: {}", task.hold().unwrap_or_default()),
        TaskState::Blocked => {
            let blockers = task.waits_for().into_iter().take(20).map(|(it, _)| &it.task().id);
            format!("blocked by {}", blockers.format(", "))
        }
        state => state.name().to_owned(),
    };
    let epic = task.epic().map(|epic| format!("; in epic {}", epic.id)).unwrap_or_default();
    let due = task.deadline().map(|day| format!("; due {day}")).unwrap_or_default();
    format!("P{} {}, {state}{due}{epic}", task.priority, task.kind.name())
}

fn ready_line(task: TaskView) -> String {
    match task.unblocks() {
        0 => line(&task, &format!("P{}", task.priority)),
        count => line(&task, &format!("P{}, unblocks {count}", task.priority)),
    }
}

fn line(task: &TaskView, remark: &str) -> String {
    format!("{} ({remark}): {}", inline(&task.id, ID), inline(&task.title, TITLE))
}

fn holder(task: &TaskView) -> String {
    match task.claim() {
        Some(claim) if claim.closed_elsewhere => {
            format!("closed on {}", claim.elsewhere.unwrap_or_default())
        }
        Some(claim) if claim.abandoned => "abandoned, and free to claim".to_owned(),
        Some(claim) => format!("held by {}", claim.holder),
        None => "waits for a person's review".to_owned(),
    }
}

/// A command is given whole or not at all.
fn advice(suggestion: &Suggestion) -> String {
    let command = suggestion.command.as_deref().or(suggestion.skill.as_deref());
    let command = command.filter(|command| inline(command, 120) == *command);
    let command = command.map(|command| format!(" `{command}`")).unwrap_or_default();
    let reason = format!("{}. {}", suggestion.action.trim_end_matches('.'), suggestion.rationale);
    format!("Top suggestion: {}{command}", inline(&reason, 220))
}
