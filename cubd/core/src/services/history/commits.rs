//! The changes to tasks that only git knows of: teammates', an editor's, and old ones.

use std::collections::HashSet;

use cub_proto::Result;
use cub_proto::time::to_wire;
use cub_proto::v1::LoggedChange;
use indexmap::IndexMap;
use jiff::Timestamp;

use super::{Wanted, describe};
use crate::base::Project;
use crate::model::digest::json_digest;
use crate::model::event::ChangedLine;
use crate::model::task::{Field, Record};
use crate::store::tasks::FILE_NAME;

/// How many commits git is asked for at first. Each has to compare the whole file.
const FIRST_PAGE: usize = 32;
/// No line of a patch begins with it.
const COMMIT_MARK: char = '\u{1}';

/// The outcomes of the journal's writes, so that no change is told twice.
#[derive(Default)]
pub(super) struct Known(HashSet<i64>);

impl Known {
    pub fn add(&mut self, lines: &[ChangedLine]) {
        self.0.extend(lines.iter().map(outcome));
    }
}

fn outcome(line: &ChangedLine) -> i64 {
    json_digest(&(&line.task_id, &line.after))
}

pub(super) fn changes(
    project: &Project,
    wanted: &Wanted,
    known: &Known,
) -> Result<Vec<LoggedChange>> {
    let (git, mut changes) = (project.git(), Vec::new());
    let file = project.repository().and_then(|_| git.relative(&project.path(FILE_NAME)));
    let Some(file) = file else { return Ok(changes) };
    let mut options =
        Vec::from_iter(wanted.since.map(|it| format!("--max-age={}", it.as_second())));
    options.extend(["HEAD".into(), "--".into(), format!(":(literal){}", file.display())]);
    let options = Vec::from_iter(options.iter().map(String::as_str));
    let (mut skip, mut page) = (0, FIRST_PAGE);
    while changes.len() < wanted.changes {
        let words = format!(
            "log --format=%x01%H%x09%at%x09%aN -p -U0 --text --no-merges --no-color --no-textconv \
             --no-ext-diff --no-renames --no-follow --root --skip={skip} --max-count={page}"
        );
        let log = format!("\n{}", git.unless_unknown(&["HEAD"], git.ask(&words, &options))?);
        let mark = format!("\n{COMMIT_MARK}");
        let commits = Vec::from_iter(log.split(&mark).skip(1));
        changes.extend(commits.iter().filter_map(|commit| change_in(commit, wanted, known)));
        if commits.len() < page {
            break;
        }
        (skip, page) = (skip + page, page * 2);
    }
    Ok(changes)
}

fn change_in(commit: &str, wanted: &Wanted, known: &Known) -> Option<LoggedChange> {
    let (head, patch) = commit.split_once('\n')?;
    let mut head = head.splitn(3, '\t');
    let (hash, time, author) = (head.next()?, head.next()?.parse().ok()?, head.next()?);
    let time = Timestamp::from_second(time).ok().filter(|time| Some(*time) >= wanted.since)?;
    let mut lines = lines_in(patch, wanted.task.as_deref().unwrap_or_default());
    lines.retain(|line| wanted.takes(line) && !known.0.contains(&outcome(line)));
    let change = LoggedChange {
        id: describe::short(hash),
        time: Some(to_wire(time)),
        actor: author.to_owned(),
        is_commit: true,
        ..describe::lines(&lines, wanted.tasks)
    };
    (change.total_tasks > 0).then_some(change)
}

/// `id` only spares the parsing of other tasks' lines.
fn lines_in(patch: &str, id: &str) -> Vec<ChangedLine> {
    let plain = id.split(|it: char| !it.is_ascii_alphanumeric() && it != '-').next().unwrap_or("");
    let mut by_id = IndexMap::new();
    for (sign, text) in patch.lines().filter_map(|line| line.split_at_checked(1)) {
        if matches!(sign, "+" | "-")
            && text.contains(plain)
            && let Ok(record) = Record::parse(text.trim_start_matches('\u{feff}'))
        {
            let task_id = record.text(Field::Id);
            let blank = ChangedLine { task_id: task_id.clone(), ..ChangedLine::default() };
            let line: &mut ChangedLine = by_id.entry(task_id).or_insert(blank);
            *(if sign == "+" { &mut line.after } else { &mut line.before }) =
                Some(record.to_line());
        }
    }
    by_id.into_values().filter(|line| !line.task_id.is_empty()).collect()
}
