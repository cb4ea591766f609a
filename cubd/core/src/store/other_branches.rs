//! The claims and closes on the local and fetched branches that are not merged here.
//!
//! They are worked out when a ref moves, and kept in memory and in `local/`. Until then a read
//! costs a few `stat`s, however many branches there are.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use cub_proto::{Failure, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::files::{Stamp, read_json, write_atomic_unsynced};
use crate::base::git::{Git, Repository, Tips};
use crate::base::{Order, Project, clock, locked};
use crate::model::claims::{Mark, STALE_AFTER};
use crate::model::task::{Field, Task};
use crate::store::tasks::{FILE_NAME, TaskFile};

const SUMMARY: &str = "other-branches.cache";
const BY_TIP: &str = "other-branches-by-tip.cache";
/// Each search of the history starts git.
const MAX_SEARCHES: usize = 20;
const DAY_SECONDS: i64 = 24 * 3600;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct OtherBranches {
    /// Each task is on at most one.
    pub branches: Vec<Branch>,
    /// Why they could not be read.
    #[serde(skip)]
    pub failure: Option<Failure>,
    paths: Vec<PathBuf>,
    /// A digest of those paths' stamps, once they are old enough to trust.
    stamps: Option<u64>,
    /// A digest of the tips.
    tips: u64,
    took_git: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Branch {
    /// Such as `work` or `origin/work`.
    pub name: String,
    pub is_local: bool,
    pub committed_at: Timestamp,
    pub marks: Vec<Mark>,
}

/// What stays true of a tip, however other refs move.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Tip {
    committed_at: Timestamp,
    /// The merged commits that it builds on, which the marks are new against.
    forks: Option<String>,
    marks: Vec<Mark>,
}

type Cache = Mutex<Option<Arc<OtherBranches>>>;

/// As of the last [`refresh`].
pub fn known(project: &Project) -> Arc<OtherBranches> {
    locked(&project.cache::<Cache>()).clone().unwrap_or_default()
}

/// It may run git, so no lock may be held.
pub fn refresh(project: &Project) {
    let (cache, file) = (project.cache::<Cache>(), project.store().local().join(SUMMARY));
    let in_memory = locked(&cache).clone();
    let last = in_memory.or_else(|| read_json(&file).map(Arc::new));
    let is_current =
        |last: &Arc<OtherBranches>| last.stamps.is_some() && last.stamps == stamps_of(&last.paths);
    let found = last.clone().filter(is_current).or_else(|| {
        let found = look(project, &project.repository()?, last.as_deref())
            .unwrap_or_else(|why| OtherBranches { failure: Some(why), ..OtherBranches::default() });
        let is_known = |last: &OtherBranches| {
            last.took_git && (last.stamps, last.tips) == (found.stamps, found.tips)
        };
        if found.took_git {
            if !last.as_deref().is_some_and(is_known) {
                keep(project, SUMMARY, &found);
            }
        } else if last.is_some_and(|last| last.took_git) {
            let _ = cub_proto::disk::remove_file(&file);
        }
        Some(Arc::new(found))
    });
    *locked(&cache) = found;
}

/// A read-only checkout works it out again.
fn keep(project: &Project, name: &str, value: &impl Serialize) {
    if let (Ok(local), Ok(bytes)) = (project.store().create_local(), serde_json::to_vec(value)) {
        let _ = write_atomic_unsynced(&local.join(name), &bytes);
    }
}

fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn stamps_of(paths: &[PathBuf]) -> Option<u64> {
    let moment = SystemTime::now();
    let stamps = Vec::from_iter(paths.iter().map(|path| Stamp::of(path).ok().flatten()));
    let is_settled = stamps.iter().flatten().all(|stamp| stamp.is_settled_at(moment));
    is_settled.then(|| digest(&stamps))
}

fn look(
    project: &Project,
    repository: &Repository,
    last: Option<&OtherBranches>,
) -> Result<OtherBranches> {
    let paths = repository.ref_paths();
    let stamps = stamps_of(&paths);
    let mut tips = repository.tips(&paths)?;
    let head = tips.head.clone();
    tips.branches.retain(|name, tip| Some(&*tip) != head.as_ref() && !is_an_attempts(name));
    let found = OtherBranches { paths, stamps, tips: digest(&tips), ..OtherBranches::default() };
    if let Some(last) = last.filter(|last| last.tips == found.tips) {
        return Ok(OtherBranches {
            branches: last.branches.clone(),
            took_git: last.took_git,
            ..found
        });
    }
    let file = project.path(FILE_NAME);
    let file = file.strip_prefix(&repository.worktree).ok().and_then(|path| path.to_str());
    let Some((head, file)) = head.zip(file).filter(|_| !tips.branches.is_empty()) else {
        return Ok(OtherBranches { took_git: repository.has_reftable(), ..found });
    };
    let git = Git::at(&repository.worktree);
    let branches = marked_branches(project, &git, &head, &tips, file)?;
    Ok(OtherBranches {
        branches: unmerged_marks(&git, &head, file, branches)?,
        took_git: true,
        ..found
    })
}

/// A run keeps an attempt's work there. Its tasks are an old copy of those on the run's branch.
fn is_an_attempts(name: &str) -> bool {
    let pushed = name.strip_prefix("refs/remotes/").and_then(|rest| Some(rest.split_once('/')?.1));
    let name = pushed.or(name.strip_prefix("refs/heads/")).unwrap_or_default();
    (name.starts_with("cub/") || name.starts_with("cub-")) && name.contains("-attempt-")
}

/// What each branch has claimed or closed since it left `head`.
fn marked_branches(
    project: &Project,
    git: &Git,
    head: &str,
    tips: &Tips,
    file: &str,
) -> Result<Vec<Branch>> {
    let mut by_tip: HashMap<String, Tip> =
        read_json(&project.store().local().join(BY_TIP)).unwrap_or_default();
    // In order of name, so a local branch names its commit.
    let named = Vec::from_iter(tips.branches.iter().unique_by(|(_, tip)| *tip));
    by_tip = named.iter().filter_map(|(_, tip)| by_tip.remove_entry(*tip)).collect();
    let is_stale = |tip: &Tip| clock::now().duration_since(tip.committed_at) > STALE_AFTER;
    let fresh = named.iter().map(|(_, tip)| tip.as_str());
    let unmerged =
        git.unmerged_into(head, fresh.filter(|tip| !by_tip.get(*tip).is_some_and(is_stale)))?;
    let continued = unmerged.continued();

    let (mut wanted, mut pairs) = (Vec::new(), Vec::new());
    for (name, commit) in named.into_iter().filter(|(_, tip)| !continued.contains(tip.as_str())) {
        let Some(seconds) = unmerged.time_of(commit) else { continue };
        let tip = by_tip.entry(commit.clone()).or_default();
        tip.committed_at = Timestamp::from_second(seconds).unwrap_or_default();
        if is_stale(tip) {
            continue;
        }
        wanted.push((name, commit));
        let forks = unmerged.forks_of(commit);
        if tip.forks.replace(forks.join(" ")) != tip.forks {
            let base = match forks[..] {
                [] => None,
                [fork] => Some(fork.to_owned()),
                _ => git.merge_base(&[head, commit])?,
            };
            // A shallow clone may lack the commit that the two share.
            pairs.push((commit.clone(), base.unwrap_or_else(|| head.to_owned())));
        }
    }
    if !pairs.is_empty() {
        let mut changed = git.changed_lines(&pairs, file)?;
        for (commit, _) in pairs {
            let lines = changed.remove(&commit).unwrap_or_default();
            by_tip.entry(commit).or_default().marks = new_marks(lines);
        }
    }
    if !by_tip.is_empty() {
        keep(project, BY_TIP, &by_tip);
    }
    let branch = |(name, commit): (&String, &String)| {
        let Tip { committed_at, marks, .. } = by_tip.remove(commit)?;
        let is_local = name.starts_with("refs/heads/");
        let name = name.splitn(3, '/').nth(2)?.to_owned();
        (!marks.is_empty()).then_some(Branch { name, is_local, committed_at, marks })
    };
    Ok(wanted.into_iter().filter_map(branch).collect())
}

fn new_marks(lines: [Vec<Vec<u8>>; 2]) -> Vec<Mark> {
    let [removed, added] =
        lines.map(|lines| lines.into_iter().filter_map(|line| Task::parse(line.into()).ok()));
    let before: HashMap<_, _> = removed.map(|task| (task.id.clone(), task)).collect();
    let is_new = |mark: &Mark| !before.get(&mark.id).is_some_and(|task| mark.is_borne_by(task));
    added.filter_map(|task| Mark::of(&task)).filter(is_new).collect()
}

/// Keeps each task's highest mark, unless a squash or a rebase has brought that to `head`.
fn unmerged_marks(git: &Git, head: &str, file: &str, mut all: Vec<Branch>) -> Result<Vec<Branch>> {
    if all.is_empty() {
        return Ok(all);
    }
    let here = TaskFile::parse(git.file_in(head, file)?.unwrap_or_default().into());
    let mut marks = Vec::new();
    for (index, branch) in all.iter_mut().enumerate() {
        marks.extend(branch.marks.drain(..).map(|mark| (index, mark)));
    }
    marks.order_by_key(|(index, mark)| std::cmp::Reverse((mark.rank(), all[*index].committed_at)));
    let (mut highest, mut searches) = (BTreeMap::new(), 0);
    for (index, mark) in marks {
        highest.entry(mark.id.clone()).or_insert((index, mark));
    }
    for (index, mark) in highest.into_values() {
        let is_merged = match here.tasks.get(&mark.id) {
            Some(task) if task.is_closed() || mark.is_borne_by(task) => true,
            // It may have come here, and been undone.
            Some(task)
                if !mark.at.is_zero()
                    && task.details().updated_at > Some(mark.at)
                    && searches < MAX_SEARCHES =>
            {
                searches += 1;
                let key = if mark.closed { Field::ClosedAt } else { Field::ClaimedAt }.key();
                let text = match mark.waits {
                    true => format!(r#""since":"{}""#, mark.at),
                    false => format!(r#""{key}":"{}""#, clock::format(mark.at)),
                };
                git.has_had(head, file, &text, mark.at.as_second() - DAY_SECONDS)?
            }
            _ => false,
        };
        if !is_merged {
            all[index].marks.push(mark);
        }
    }
    all.retain(|branch| !branch.marks.is_empty());
    Ok(all)
}
