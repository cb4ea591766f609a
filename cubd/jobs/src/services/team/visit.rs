//! One clone's turn at the remote.

use std::time::Duration;

use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::Team;
use crate::base::clock;
use crate::base::files::FileLock;
use crate::model::claims::Reopenings;
use crate::model::leases::{Lease, Leases, Write};
use crate::store::leases;

/// A push can lose a race for a ref's lock to one that then fails too.
const TRIES: usize = 3;
/// So that a command line stays short.
pub(super) const WRITES_TO_A_PUSH: usize = 200;
/// Where a shared branch is fetched to. The user's `--force-with-lease` relies on `refs/remotes/`
/// moving only when they fetch.
pub(super) const FETCHED: &str = "refs/cub/fetched/";
/// For a call that moves a branch's objects, and may run the user's hooks.
const BRANCH_LIMIT: Duration = Duration::from_secs(15 * 60);

/// While it lasts, no other process of this clone takes or ends a lease.
pub struct Visit<'a> {
    pub(super) team: &'a Team<'a>,
    lock: FileLock,
    pub leases: Leases,
    /// It has heard the remote's leases.
    pub is_fresh: bool,
    pub(super) has_written: bool,
    /// Each fetch brings this branch too.
    branch: Option<&'a str>,
    cancelled: &'a dyn Fn() -> bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Push {
    Done,
    /// With git's words. The visit has fetched since.
    Refused(String),
}

impl<'a> Team<'a> {
    pub fn visit(&'a self) -> Result<Visit<'a>> {
        self.visit_with(None, &|| false)
    }

    pub fn visit_with(
        &'a self,
        branch: Option<&'a str>,
        cancelled: &'a dyn Fn() -> bool,
    ) -> Result<Visit<'a>> {
        self.require_remote()?;
        let busy =
            || Failure::other(format!("another command here is waiting for {}", self.remote));
        let lock = leases::lock(self.project, self.wait)?.ok_or_else(busy)?;
        let leases = Leases::clone(&*leases::read(self.project)?);
        Ok(Visit {
            team: self,
            lock,
            leases,
            is_fresh: false,
            has_written: false,
            branch,
            cancelled,
        })
    }

    /// Gives the remote a branch of this clone. Nothing is forced.
    pub fn push_branch(&self, branch: &str, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let values = ["--", &self.remote, &format!("refs/heads/{branch}:refs/heads/{branch}")];
        let words = "push --quiet --no-follow-tags --recurse-submodules=no";
        self.git.call_unattended(words, &values, BRANCH_LIMIT, cancelled)?.map_err(Failure::other)
    }

    /// It asks the remote, and changes nothing here.
    pub fn has_branch(&self, branch: &str) -> Result<bool> {
        let values = ["--", &self.remote, &format!("refs/heads/{branch}")];
        match self.git.call_unattended("ls-remote --exit-code", &values, self.wait, &|| false)? {
            // It says nothing if it finds nothing.
            Err(why) if !why.is_empty() => Err(Failure::other(why)),
            found => Ok(found.is_ok()),
        }
    }

    /// What follows `start` in the names of the branches that were last fetched.
    pub fn fetched_endings(&self, start: &str) -> Result<Vec<String>> {
        let start = format!("{FETCHED}{start}");
        let names = self.git.ask("for-each-ref --format=%(refname)", &[&format!("{start}*")])?;
        Ok(names.lines().filter_map(|name| Some(name.strip_prefix(&start)?.to_owned())).collect())
    }

    /// The commit that the remote's branch had at the last fetch.
    pub fn fetched(&self, branch: &str) -> Result<Option<String>> {
        self.git.resolve(&format!("{FETCHED}{branch}"))
    }
}

impl Visit<'_> {
    pub fn save(&self) -> Result<()> {
        leases::save(self.team.project, &self.lock, &self.leases)
    }

    /// One round trip.
    pub fn fetch(&mut self) -> Result<()> {
        let Team { git, remote, refs, .. } = self.team;
        let asked_at = clock::now();
        let mut values = vec!["--".to_owned(), remote.clone(), format!("+{refs}*:{refs}*")];
        // A pattern, since a plain name fails while the remote has no such branch.
        values.extend(self.branch.map(|name| format!("+refs/heads/{name}*:{FETCHED}{name}*")));
        // Leases have no history, so looking for shared commits would only cost round trips.
        let fetch = match self.branch {
            Some(_) => "fetch --negotiation-tip=HEAD",
            None => "-c fetch.negotiationAlgorithm=noop fetch",
        };
        let words = format!(
            "{fetch} --quiet --prune --no-prune-tags --no-tags --refmap= --no-write-fetch-head \
             --no-recurse-submodules"
        );
        self.call(&words, &values, self.branch.is_some())?.map_err(|why| self.unreachable(&why))?;
        // One that cannot be read has expired long ago.
        let lease = |[key, object, text]: [String; 3]| {
            (key, object, serde_json::from_str(&text).unwrap_or_default())
        };
        let listed = git.notes_in(refs)?.into_iter().map(lease).collect();
        self.leases.hear(listed, asked_at, clock::now());
        self.is_fresh = true;
        self.save()
    }

    /// Makes the writes, and moves the visit's branch forward to `commit`, all or nothing. It takes
    /// one round trip, and a second after a failure, which may be only that of the reply.
    pub fn push(&mut self, writes: &[Write], commit: Option<&str>) -> Result<Push> {
        let Team { git, remote, refs, .. } = self.team;
        self.save()?;
        let texts = writes.iter().flat_map(|write| &write.lease).map(serde_json::to_string);
        let texts: Vec<_> = texts.try_collect().map_err(std::io::Error::from)?;
        let mut stored = git.store_notes(&texts)?.into_iter();
        let objects =
            Vec::from_iter(writes.iter().map(|it| it.lease.as_ref().and_then(|_| stored.next())));

        let (mut values, mut moves) = (Vec::new(), Vec::new());
        for (Write { key, expected, .. }, object) in writes.iter().zip(&objects) {
            let expected = expected.as_deref().unwrap_or_default();
            values.push(format!("--force-with-lease={refs}{key}:{expected}"));
            moves.push(format!("{}:{refs}{key}", object.as_deref().unwrap_or_default()));
        }
        let branch = commit.zip(self.branch);
        // The user's pre-push hook is for their code. Their branch is never forced.
        values.extend(branch.is_none().then(|| "--no-verify".to_owned()));
        values.extend(branch.is_none().then(|| "--no-signed".to_owned()));
        moves.extend(branch.map(|(commit, name)| format!("{commit}:refs/heads/{name}")));
        values.extend(["--".to_owned(), remote.clone()].into_iter().chain(moves));
        let words = "push --quiet --atomic --no-follow-tags --recurse-submodules=no";
        let Err(why) = self.call(words, &values, branch.is_some())? else {
            for (write, object) in writes.iter().zip(objects) {
                self.leases.wrote(write, object, clock::now());
            }
            if let Some((commit, name)) = branch {
                git.change("update-ref", &[&format!("{FETCHED}{name}"), commit])?;
            }
            return self.save().map(|()| Push::Done);
        };

        self.fetch()?;
        let object_at =
            |write: &Write| self.leases.seen.get(&write.key).map(|it| it.object.clone());
        let mut has_arrived = writes.iter().map(object_at).eq(objects);
        if let Some((commit, name)) = branch.filter(|_| has_arrived) {
            let tip = self.team.fetched(name)?;
            has_arrived = tip.map_or(Ok(false), |tip| git.is_ancestor(commit, &tip))?;
        }
        Ok(if has_arrived { Push::Done } else { Push::Refused(why) })
    }

    /// Whether this clone got the task. If not, it knows who has.
    pub fn take(&mut self, wish: &Lease, reopenings: Reopenings) -> Result<bool> {
        let is_taken =
            self.leases.of_task(&wish.task).any(|(_, it)| !self.leases.is_own(&it.lease));
        if is_taken && !self.is_fresh {
            self.fetch()?;
        }
        self.write_until_done(|leases| {
            Vec::from_iter(leases.take(wish.clone(), reopenings, clock::now()))
        })
    }

    /// Whether the task's lease is still this clone's, which then has it for its whole length.
    pub fn renew(&mut self, task: &str) -> Result<bool> {
        self.write_until_done(|leases| Vec::from_iter(leases.fence(task, None, clock::now())))
    }

    /// Ends this clone's lease of a task that is not done, whatever the task waits for.
    pub fn give_up(&mut self, task: &str) -> Result<()> {
        self.write_until_done(|leases| Vec::from_iter(leases.end(task)))?;
        if self.leases.held(task).is_none() {
            self.leases.own.remove(task);
        }
        self.save()
    }

    /// Tells the remote of this clone's claims, closes and reopenings, and renews what is due. With
    /// nothing to tell, it makes no call.
    pub fn publish(&mut self) -> Result<()> {
        if !self.is_fresh && !self.has_news()? {
            return Ok(());
        }
        if !self.is_fresh {
            self.fetch()?;
        }
        let local = self.team.local(&self.leases)?;
        self.leases.tidy(&local);
        let mut is_cut = true;
        while is_cut {
            self.write_until_done(|leases| {
                let mut writes = leases.plan(&local, clock::now());
                is_cut = writes.len() > WRITES_TO_A_PUSH;
                writes.truncate(WRITES_TO_A_PUSH);
                writes
            })?;
        }
        // This notes the closes that the remote has now.
        self.leases.plan(&local, clock::now());
        self.save()
    }

    pub(super) fn has_news(&self) -> Result<bool> {
        let local = self.team.local(&self.leases)?;
        Ok(!self.leases.clone().plan(&local, clock::now()).is_empty())
    }

    /// Plans again after each refusal. Returns false once the plan is to write nothing.
    pub(super) fn write_until_done(
        &mut self,
        mut plan: impl FnMut(&mut Leases) -> Vec<Write>,
    ) -> Result<bool> {
        let (mut tries, mut why) = (0, String::new());
        loop {
            let writes = plan(&mut self.leases);
            if writes.is_empty() {
                return Ok(false);
            }
            if tries == TRIES {
                return Err(Failure::other(format!(
                    "{} refuses cub's refs ({why})",
                    self.team.remote
                ))
                .hint("Check that you may push to it, and that it allows refs under refs/cub/"));
            }
            match self.push(&writes, None)? {
                Push::Done => {
                    self.has_written = true;
                    return Ok(true);
                }
                Push::Refused(reason) => (tries, why) = (tries + 1, reason),
            }
        }
    }

    fn call(&self, words: &str, values: &[String], has_branch: bool) -> Result<Result<(), String>> {
        let limit = if has_branch { BRANCH_LIMIT.max(self.team.wait) } else { self.team.wait };
        let values = Vec::from_iter(values.iter().map(String::as_str));
        let called = self.team.git.call_unattended(words, &values, limit, self.cancelled);
        called.map_err(|failure| self.unreachable(&failure.message))
    }

    fn unreachable(&self, why: &str) -> Failure {
        let remote = &self.team.remote;
        Failure::other(format!("cannot reach {remote} ({why})")).hint(format!(
            "See whether `git fetch {remote}` works without asking for a password. If it is only slow, raise team.wait_seconds"
        ))
    }
}
