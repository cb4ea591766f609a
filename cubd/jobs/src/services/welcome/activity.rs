//! The last thing that happened in a project.

use cub_proto::words::{clip, count};
use jiff::Timestamp;

use crate::base::Project;
use crate::base::git::or_log;
use crate::services::backlog::Backlog;

/// The latest commit, or the latest creation, claim or close of a task.
pub fn last(project: &Project, backlog: &Backlog, now: Timestamp) -> Option<String> {
    let created = backlog.all().filter_map(|task| Some((task.created_at?, "created", task)));
    let claimed = backlog.in_progress().filter_map(|it| Some((it.claim()?.since, "claimed", it)));
    let claimed = claimed.filter(|(since, ..)| !since.is_zero());
    let closed = backlog.all().filter_map(|task| Some((task.closed_at?, "closed", task)));
    let of_task = created.chain(claimed).chain(closed).max_by_key(|(at, ..)| *at);
    let of_task = of_task
        .map(|(at, verb, task)| (at, format!("{verb} {}: {}", task.id, clip(&task.title, 60))));
    let (at, what) =
        of_task.into_iter().chain(last_commit(project)).max_by_key(|(at, _)| at.as_second())?;
    Some(format!("{}, {what}", ago(at, now)))
}

fn last_commit(project: &Project) -> Option<(Timestamp, String)> {
    project.repository()?;
    let git = project.git();
    let line = or_log(git.unless_unknown(&["HEAD"], git.ask("log -1", &["--format=%ct %s"])))?;
    let (seconds, subject) = line.split_once(' ')?;
    let at = Timestamp::from_second(seconds.parse().ok()?).ok()?;
    Some((at, format!("committed \"{}\"", clip(subject, 60))))
}

fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ 1..60 => count(minutes, "minute") + " ago",
        minutes @ 60..2880 => count(minutes / 60, "hour") + " ago",
        minutes => count(minutes / 1440, "day") + " ago",
    }
}
