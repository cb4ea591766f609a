//! Asks git which commits a `git reset` undid.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::base::Project;
use crate::base::git::or_log;
use crate::model::event::{Event, Kind};

/// One move of HEAD by `git reset`.
#[derive(Clone)]
pub struct Reset {
    pub from: String,
    pub to: String,
    /// When, by the reflog.
    pub second: i64,
}

/// What `resets` did to the commits among `events`.
///
/// Give it only resets that have just happened. A commit that was moved to a branch with one is
/// not undone, and must not seem so once that branch has been squashed and deleted.
pub fn effects<'a>(
    project: &Project,
    resets: &[Reset],
    events: impl Iterator<Item = &'a Event>,
) -> Vec<Kind> {
    let mut was_undone = IndexMap::<&str, bool>::new();
    for event in events {
        match &event.kind {
            Kind::GitCommit(commit) => _ = was_undone.entry(&commit.hash).or_default(),
            Kind::GitReset { hash, restored } => _ = was_undone.insert(hash, !restored),
            _ => {}
        }
    }
    if was_undone.is_empty() {
        return Vec::new();
    }
    let earlier: Vec<&str> =
        was_undone.iter().filter(|(_, was)| **was).map(|(hash, _)| *hash).collect();
    let Some(undone) = undone(project, resets, &earlier) else {
        return Vec::new();
    };
    let changed = was_undone.into_iter().filter(|(hash, was)| undone.contains(*hash) != *was);
    changed.map(|(hash, restored)| Kind::GitReset { hash: hash.to_owned(), restored }).collect()
}

/// The commits that no branch or tag has, among those that `resets` left behind and the `earlier`
/// ones. `None` if there is no reset, or git does not answer.
pub fn undone(project: &Project, resets: &[Reset], earlier: &[&str]) -> Option<HashSet<String>> {
    if resets.is_empty() {
        return None;
    }
    let mut tips = Vec::from_iter(resets.iter().flat_map(|reset| [&*reset.from, &*reset.to]));
    tips.extend(earlier.iter().filter(|hash| !hash.starts_with('-')));
    tips.extend(["--not", "HEAD", "--branches", "--tags", "--remotes", "--"]);
    let listed = or_log(project.git().ask("rev-list --parents --ignore-missing", &tips))?;
    let lost: HashMap<&str, &str> =
        listed.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
    let lost_history = |tip: &str| {
        let (mut found, mut open) = (HashSet::new(), vec![tip]);
        while let Some(hash) = open.pop() {
            if let Some(parents) = lost.get(hash).filter(|_| found.insert(hash.to_owned())) {
                open.extend(parents.split(' '));
            }
        }
        found
    };
    // What a reset kept may have been rebased since, which undoes nothing.
    let left =
        resets.iter().flat_map(|reset| &lost_history(&reset.from) - &lost_history(&reset.to));
    let still = earlier.iter().filter(|hash| lost.contains_key(*hash));
    Some(left.chain(still.map(|hash| (*hash).to_owned())).collect())
}
