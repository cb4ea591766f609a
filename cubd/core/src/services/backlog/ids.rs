//! Makes ids, and finds the task that a typed one means.

use cub_proto::v1::Caller;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use crate::base::Project;
use crate::model::task::Tasks;

/// A new id is this many times likelier to miss than to hit one that another branch made.
const ODDS: u64 = 20_000;
const SHORTEST: u32 = 4;
const LONGEST_PREFIX: usize = 16;

/// What new ids start with, before the hyphen.
pub fn id_prefix(project: &Project, caller: &Caller, tasks: &Tasks) -> Result<String> {
    let configured = project.config(caller)?.get::<Option<String>>("project_id")?;
    let prefix = prefix_from_name(&configured.unwrap_or_else(|| project.name()));
    let in_use = |prefix: &str| {
        let start = format!("{prefix}-");
        tasks.iter().any(|task| task.id.starts_with(&start))
    };
    // The Python cub takes only three letters, and a project that it began keeps to those.
    let short = prefix.get(..3).filter(|short| !in_use(&prefix) && in_use(short));
    Ok(short.unwrap_or(&prefix).to_owned())
}

/// Lower-case ASCII words joined by hyphens, as many as keep it short.
pub fn prefix_from_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let mut words =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut prefix: String = words.next().unwrap_or("task").chars().take(LONGEST_PREFIX).collect();
    for word in words {
        if prefix.len() + word.len() >= LONGEST_PREFIX {
            break;
        }
        prefix = format!("{prefix}-{word}");
    }
    prefix
}

/// Random, so that two branches need not agree on a counter, and longer as the backlog grows.
pub fn random_id(prefix: &str, backlog_size: usize) -> String {
    let length =
        (ODDS * backlog_size as u64).checked_ilog(36).map_or(0, |digits| digits + 1).max(SHORTEST);
    // fastrand seeds itself from the clock, which two machines can share.
    let mut random = fastrand::Rng::with_seed(uuid::Uuid::new_v4().as_u64_pair().1);
    format!("{prefix}-{}", (0..length).map(|_| random.digit(36)).collect::<String>())
}

pub fn resolve(tasks: &Tasks, typed: &str) -> Result<usize> {
    let typed = typed.trim();
    if let Some(position) = tasks.position(typed) {
        return Ok(position);
    }
    let matching = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
        tasks.iter().positions(|task| matches(&task.id)).collect()
    };
    let mut found = matching(&|id| {
        id.eq_ignore_ascii_case(typed) || tails(id).any(|tail| tail.eq_ignore_ascii_case(typed))
    });
    if found.len() > 1 {
        // "1" means cub-1 before it means cub-048a-1.
        let bare = matching(&|id| tails(id).next() == Some(typed));
        found = if bare.is_empty() { found } else { bare };
    }
    match found[..] {
        [position] => Ok(position),
        [] => Err(unknown(tasks, typed)),
        _ => {
            let mut ids = found.iter().take(5).map(|position| &tasks[*position].id);
            Err(Failure::not_found(format!("{typed} could be any of {} tasks", found.len()))
                .hint(format!("Type the whole id, such as {}", ids.join(" or "))))
        }
    }
}

/// What follows each hyphen.
fn tails(id: &str) -> impl Iterator<Item = &str> {
    id.bytes().enumerate().filter(|(_, byte)| *byte == b'-').map(|(index, _)| &id[index + 1..])
}

fn unknown(tasks: &Tasks, typed: &str) -> Failure {
    let lower = typed.to_lowercase();
    let distance = |id: &str| {
        let forms = std::iter::once(id)
            .chain(tails(id))
            .filter(|form| form.len().abs_diff(typed.len()) <= 2);
        forms.map(|form| strsim::osa_distance(&form.to_lowercase(), &lower)).min()
    };
    let near = tasks.iter().filter(|_| typed.len() <= 64);
    let near = near.filter_map(|task| Some((distance(&task.id)?, task)));
    let tolerance = if typed.len() < 6 { 1 } else { 2 };
    let nearest = near.min_by_key(|(distance, task)| (*distance, task.is_closed()));
    let hint = match nearest.filter(|(distance, _)| *distance <= tolerance) {
        Some((_, task)) => format!("Did you mean {} ({})?", task.id, task.title),
        None => "Find it with `cub task search TEXT` or `cub task list`".to_owned(),
    };
    Failure::not_found(format!("there is no task {typed}")).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_grow_with_the_backlog() {
        assert_eq!([0, 80, 1000, 100_000].map(|size| random_id("x", size).len() - 2), [4, 4, 5, 6]);
    }

    #[test]
    fn any_folder_name_gives_a_usable_prefix() {
        let names = ["My App", "日本語", "--x__y", "a-very-long-project-name"];
        assert_eq!(names.map(prefix_from_name), ["my-app", "task", "x-y", "a-very-long"]);
    }
}
