//! Asks git about uncommitted and unpushed work, branches and tags. It never touches the network.

use std::collections::HashSet;
use std::path::Path;

use cub_proto::Result;
use itertools::Itertools;
use jiff::Timestamp;

use crate::base::Project;
use crate::base::git::{Change, Git};
use crate::services::suggest::facts::{GitFacts, IdleBranch, Unpushed};
use crate::services::suggest::version::Version;
use crate::store::ledger::uncommitted;
use crate::store::runs::RunFolder;

const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];
/// Branches that are meant to stay, however old their last commit.
const LONG_LIVED: [&str; 4] = ["gh-pages", "cub-sync", "stable", "production"];
/// How many changed files to look at for the time of the last edit.
const MOST_STATS: usize = 200;

struct Reference<'a> {
    name: &'a str,
    committed: Option<Timestamp>,
    upstream: &'a str,
    remote: &'a str,
    checked_out: bool,
    points_to: &'a str,
}

pub fn facts(project: &Project) -> Result<Option<GitFacts>> {
    let (Some(repository), git) = (project.repository(), project.git()) else { return Ok(None) };
    let mut changed = uncommitted(project, &repository, "--ignore-submodules=dirty")?;
    let runs = RunFolder::all(project).into_iter().filter(RunFolder::is_live).collect_vec();
    // A run commits cub's own files itself.
    let is_cubs =
        |it: &Change| repository.worktree.join(&it.path).starts_with(project.store().path());
    changed.retain(|change| runs.is_empty() || !is_cubs(change));
    let format = "--format=%(refname)%00%(committerdate:unix)%00%(upstream)%00%(upstream:remotename)%00%(symref)%00%(worktreepath)";
    let listing = git.ask("for-each-ref", &[format, "refs/heads", "refs/remotes", "refs/tags"])?;
    let references: Vec<_> = listing.lines().filter_map(Reference::parse).collect();
    let remotes = git.ask("remote", &[])?;

    let branch = repository.branch();
    let current = branch.as_deref().and_then(|branch| local(&references, branch));

    let trunk = trunk(&references);
    let tags = references.iter().filter_map(|reference| reference.name.strip_prefix("refs/tags/"));
    let tags =
        tags.filter_map(|it| Some((Version::parse(it)?, it.to_owned()))).sorted().collect_vec();
    let since_tag = |(_, tag): &(_, String)| git.commits_ahead(&format!("refs/tags/{tag}"), "HEAD");
    Ok(Some(GitFacts {
        is_taken_by_run: runs.iter().any(|run| run.in_place_file().exists()),
        has_commits: branch.is_none() || current.is_some(),
        is_aside: trunk.is_some() && !branch.as_deref().is_some_and(|name| stays(name, trunk)),
        is_modified: changed.iter().any(|change| !change.untracked),
        uncommitted_files: changed.len() as u32,
        conflicted_files: changed.iter().filter(|change| change.unmerged).count() as u32,
        last_edit: last_edit(&repository.worktree, &changed),
        unpushed: current
            .map_or(Ok(None), |current| unpushed(&git, current, &references, &remotes))?,
        idle_branches: idle_branches(&git, &references, trunk)?,
        trunk: trunk.map(str::to_owned),
        has_remote: !remotes.is_empty(),
        commits_since_tag: tags.last().map_or(Ok(None), since_tag)?.unwrap_or(0),
        branch,
        tags,
        ..GitFacts::default()
    }))
}

impl<'a> Reference<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let [name, time_text, upstream, remote, points_to, worktree] =
            line.split('\0').collect_array()?;
        let (committed, checked_out) = (time(time_text), !worktree.is_empty());
        Some(Self { name, committed, upstream, remote, checked_out, points_to })
    }
}

fn time(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

fn local<'a, 'b>(references: &'a [Reference<'b>], branch: &str) -> Option<&'a Reference<'b>> {
    references.iter().find(|reference| reference.name.strip_prefix("refs/heads/") == Some(branch))
}

fn trunk<'a>(references: &[Reference<'a>]) -> Option<&'a str> {
    let of_origin =
        references.iter().filter_map(|it| it.points_to.strip_prefix("refs/remotes/origin/"));
    of_origin.chain(TRUNKS).find(|name| local(references, name).is_some())
}

/// `None` where it cannot be known: a deletion has no time, and a folder's hides its files'.
fn last_edit(worktree: &Path, changed: &[Change]) -> Option<Timestamp> {
    if changed.len() > MOST_STATS {
        return None;
    }
    let modified = |Change { path, .. }: &Change| {
        let file = worktree.join(path).symlink_metadata().ok().filter(|file| !file.is_dir())?;
        Timestamp::try_from(file.modified().ok()?).ok()
    };
    changed.iter().map(modified).collect::<Option<Vec<_>>>()?.into_iter().max()
}

fn unpushed(
    git: &Git,
    current: &Reference,
    references: &[Reference],
    remotes: &str,
) -> Result<Option<Unpushed>> {
    let known = |name: &&str| remotes.lines().any(|remote| remote == *name);
    let remote = [current.remote, "origin"].into_iter().find(known).or(remotes.lines().next());
    let Some(remote) = remote else { return Ok(None) };
    let counterpart = current.name.replacen("refs/heads", &format!("refs/remotes/{remote}"), 1);
    let exists = references.iter().any(|reference| reference.name == counterpart);
    // Its upstream was deleted, as after a merged pull request: pushing would bring that back.
    if current.upstream == counterpart && !exists {
        return Ok(None);
    }
    // A clone of one branch, such as a shallow one, keeps no record of what was pushed to another.
    let merge_setting = current.name.replacen("refs/heads/", "branch.", 1) + ".merge";
    if current.upstream.is_empty() && git.setting(&merge_setting)?.is_some() {
        return Ok(None);
    }
    let times = git.ask("log --format=%ct HEAD --not", &[&format!("--remotes={remote}"), "--"])?;
    let behind =
        if exists && !times.is_empty() { git.commits_ahead("HEAD", &counterpart)? } else { None };
    Ok((!times.is_empty()).then(|| Unpushed {
        commits: times.lines().count() as u32,
        oldest: times.lines().filter_map(time).min(),
        remote: remote.to_owned(),
        tracked: current.upstream == counterpart,
        behind: behind.unwrap_or(0),
    }))
}

fn stays(name: &str, trunk: Option<&str>) -> bool {
    let is_named_to_stay = TRUNKS.contains(&name) || LONG_LIVED.contains(&name);
    Some(name) == trunk || is_named_to_stay || name.starts_with("release/")
}

fn idle_branches(
    git: &Git,
    references: &[Reference],
    trunk: Option<&str>,
) -> Result<Vec<IdleBranch>> {
    let idle: Vec<_> = (references.iter().filter(|reference| !reference.checked_out))
        .filter_map(|it| Some((it.name.strip_prefix("refs/heads/")?, it.committed?)))
        .filter(|(name, _)| !stays(name, trunk))
        .collect();
    if idle.is_empty() {
        return Ok(Vec::new());
    }
    let merged_into = |target: &str, format: &str| -> Result<HashSet<String>> {
        let options = [&*format!("--format={format}"), &format!("--merged={target}"), "refs/heads"];
        let listing = git.unless_unknown(&[target], git.ask("for-each-ref", &options))?;
        Ok(listing.lines().map(str::to_owned).collect())
    };
    let in_trunk =
        trunk.map(|trunk| merged_into(&format!("refs/heads/{trunk}"), "%(refname:strip=2)"));
    let in_trunk = in_trunk.transpose()?.unwrap_or_default();
    // `git branch -d` wants a branch that is in HEAD, and not ahead of its upstream.
    let in_head = merged_into("HEAD", "%(refname:strip=2) %(upstream:trackshort)")?;
    let deletable = |name: &str| {
        ["", "=", "<"].iter().any(|track| in_head.contains(&format!("{name} {track}")))
    };
    let idle = idle.into_iter().map(|(name, last_commit)| IdleBranch {
        name: name.to_owned(),
        last_commit,
        merged: in_trunk.contains(name),
    });
    Ok(idle.filter(|branch| !branch.merged || deletable(&branch.name)).collect())
}
