//! Phrases that several reports share, so that they agree.

use cub_proto::v1::{Chain, Claim, Comment, StateCounts, Task, TaskState};

use crate::report::text::{clip, count, local_time, one_line, shell_word};

const TITLE_IN_A_SENTENCE: usize = 60;

/// "cub-12 (Its title)".
pub fn named(id: &str, title: &str) -> String {
    format!("{id} ({})", clip(&one_line(title), TITLE_IN_A_SENTENCE))
}

/// "`cub task claim cub-12`".
pub fn command(verb: &str, id: &str) -> String {
    format!("`cub task {verb} {}`", shell_word(id))
}

pub fn priority(priority: u32) -> String {
    format!("P{priority}")
}

/// "3 tasks", or a dash for none.
pub fn unblocks(tasks: u32) -> String {
    if tasks == 0 { "-".to_owned() } else { count(tasks, "task") }
}

/// "P1, unblocks 3 tasks".
pub fn merits(priority: u32, unblocks: u32) -> String {
    match unblocks {
        0 => format!("P{priority}"),
        _ => format!("P{priority}, unblocks {}", count(unblocks, "task")),
    }
}

/// Its deadline, which may be that of a task above it.
pub fn due(task: &Task) -> String {
    match (&*task.deadline, task.overdue) {
        ("", _) => task.due.clone(),
        (day, true) => format!("{day} (overdue)"),
        (day, false) => day.to_owned(),
    }
}

/// Why it is on hold, or nothing.
pub fn hold(task: &Task) -> String {
    if task.hold_reason.is_empty() { &task.hold_cause } else { &task.hold_reason }.clone()
}

/// Its comments with people's answers and rejections, oldest first.
pub fn all_said(task: &Task) -> Vec<&Comment> {
    let mut all = Vec::from_iter(task.comments.iter().chain(&task.feedback));
    if !task.feedback.is_empty() {
        all.sort_by_key(|it| it.created_at.map(|at| (at.seconds, at.nanos)));
    }
    all
}

pub fn comments(task: &Task) -> String {
    let paragraphs = all_said(task).into_iter().map(|comment| {
        let by = [one_line(&comment.author).into_owned(), local_time(comment.created_at)];
        let by = Vec::from_iter(by.into_iter().filter(|part| !part.is_empty())).join(", ");
        if by.is_empty() { comment.text.clone() } else { format!("[{by}] {}", comment.text) }
    });
    Vec::from_iter(paragraphs).join("\n\n")
}

/// Its state, or for an epic whether it is closed.
pub fn state(task: &Task) -> &'static str {
    if task.state() == TaskState::Unspecified { task.status().name() } else { task.state().name() }
}

/// "ready", "on hold", "an epic".
pub fn state_in_words(state: TaskState) -> String {
    if state == TaskState::Unspecified {
        "an epic".to_owned()
    } else {
        state.name().replace('_', " ")
    }
}

/// "3 in progress, 2 ready", leaving out the states that no task has.
pub fn states(states: StateCounts) -> String {
    let all = by_state(states).into_iter().filter(|(_, tasks)| *tasks > 0);
    all.map(|(state, tasks)| format!("{tasks} {}", state.to_lowercase()))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn by_state(states: StateCounts) -> [(&'static str, u32); 5] {
    [
        ("Closed", states.closed),
        ("In Progress", states.in_progress),
        ("Ready", states.ready),
        ("Blocked", states.blocked),
        ("On Hold", states.on_hold),
    ]
}

pub fn claim(claim: &Claim) -> String {
    let machine =
        if claim.machine.is_empty() { String::new() } else { format!(" on {}", claim.machine) };
    if claim.closed_elsewhere {
        return format!("closed on {}{machine}, not merged here yet", claim.branch);
    }
    let place =
        if claim.branch.is_empty() { String::new() } else { format!(" on {}", claim.branch) };
    format!(
        "{}{}{place}{machine}",
        if claim.abandoned { "abandoned by " } else { "" },
        claim.holder
    )
}

/// "a -> b -> c", or with its middle left out if it is long.
pub fn chain(chain: &Chain) -> String {
    const WHOLE: usize = 5;
    if chain.length as usize <= WHOLE {
        return chain.ids.join(" -> ");
    }
    let start: Vec<&str> = chain.ids.iter().take(3).map(String::as_str).collect();
    format!(
        "{} -> ({} more) -> {}",
        start.join(" -> "),
        chain.length as usize - start.len() - 1,
        chain.last_id
    )
}

/// How to break a cycle, in which each waits for the one before, by a dependency of one of `tasks`.
pub fn cut(cycle: &[String], tasks: &[Task]) -> String {
    let is_written = |pair: &&[String]| {
        tasks.iter().any(|task| task.id == pair[1] && task.depends_on.contains(&pair[0]))
    };
    match cycle.windows(2).rev().find(is_written) {
        Some(pair) => {
            format!("`cub task dep remove {} {}`", shell_word(&pair[1]), shell_word(&pair[0]))
        }
        None => "`cub doctor` gives the command".to_owned(),
    }
}

pub fn when_none_is_ready(states: StateCounts, filtered: bool) -> &'static str {
    match states {
        StateCounts { blocked: 1.., .. } => "See what holds up the rest with `cub task blocked`",
        StateCounts { in_progress: 1.., .. } => {
            "Finish what is in progress: `cub task list --status in_progress`"
        }
        StateCounts { on_hold: 1.., .. } => {
            "See what is on hold with `cub task list --status on_hold`"
        }
        _ if filtered => "No unclosed task matches. See all ready work with `cub task ready`",
        StateCounts { closed: 1.., .. } => {
            "Everything is closed. Add work with `cub task create \"TITLE\"`"
        }
        _ => "Add a task with `cub task create \"TITLE\"`, or bring in a backlog with `cub import`",
    }
}
