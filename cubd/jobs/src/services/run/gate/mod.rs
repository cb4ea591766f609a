//! Where work is merged and checked. No agent writes there, so the verdict is about exactly what
//! lands. In a run with `--in-place`, the checkout stands in for it.

mod control;
mod inner_tests;
mod judges;
mod new_tests;
mod preflight;
mod replay;
mod scripts;
mod tokens;
mod trials;

use std::path::PathBuf;

use cub_proto::Result;
use cub_proto::v1::RunCheck;
use cub_proto::v1::run_event::Detail;
use jiff::Timestamp;

pub use preflight::RedCheck;

use super::Run;
use super::lane::Lane;
use super::verdict::{Cause, NotDone};
use super::workspace::name_some;
use crate::base::git::Git;
use crate::base::process::Finished;
use crate::model::ledger::Verification;
use crate::services::checks::Check;
use crate::services::merge;
use crate::store::boxes;
use crate::store::lanes::Role;

const MAX_CONFLICT_BYTES: usize = 8000;

pub struct Gate<'a> {
    run: &'a Run<'a>,
    /// Empty before the first task.
    task_id: String,
    lane: Option<Lane<'a>>,
    git: Git,
    /// It is the checkout, and may take that off its branch.
    may_detach: bool,
}

/// A commit that can land.
pub struct Merge {
    /// Where the run's branch was.
    pub onto: String,
    pub commit: String,
}

impl<'a> Gate<'a> {
    pub fn open(run: &'a Run<'a>, task_id: &str) -> Result<Self> {
        let lane = (!run.settings.in_place).then(|| Lane::take(run, Role::Gate)).transpose()?;
        let git = lane.as_ref().map_or(&run.checkout.git, |lane| &lane.git).clone();
        Ok(Self { run, task_id: task_id.to_owned(), lane, git, may_detach: false })
    }

    /// Lends a gate for work that is not in the checkout. In place, that leaves its branch meanwhile.
    pub fn for_other_work<T>(
        run: &'a Run<'a>,
        task_id: &str,
        work: impl FnOnce(&Self) -> Result<T, NotDone>,
    ) -> Result<T, NotDone> {
        let gate = Self { may_detach: run.settings.in_place, ..Self::open(run, task_id)? };
        let done = work(&gate);
        if gate.may_detach {
            gate.git.change("reset --quiet --merge", &[])?;
            gate.git.switch(&run.branch, "HEAD")?;
        }
        done
    }

    /// Makes its files those of `commit`, ready for the checks.
    pub fn go_to(&self, commit: &str, if_setup_fails: Cause) -> Result<(), NotDone> {
        if self.may_detach {
            self.git.change("switch --quiet --detach", &[commit])?;
        }
        let Some(lane) = &self.lane else { return Ok(()) };
        lane.check_out(commit, None)?;
        lane.prepare(Role::Gate, &self.task_id, if_setup_fails)
    }

    /// Merges `work` into the tip of the run's branch, which does not move yet.
    pub fn merge(&self, work: &str, message: &str) -> Result<Merge, NotDone> {
        let (git, branch) = (&self.git, &self.run.branch);
        let onto = self.run.tip()?;
        if self.run.checkout.git.is_ancestor(&onto, work)? {
            return Ok(Merge { onto, commit: work.to_owned() });
        }
        // The hooks of a merge may need what setup installs.
        self.go_to(&onto, Cause::Runner)?;
        let words = "merge --quiet --ff --no-verify-signatures --no-edit --no-log --message";
        let finished = git.change_watched(words, &[message, work], &|| self.run.must_stop_now())?;
        let conflicts = if finished.succeeded() { Vec::new() } else { git.unmerged()? };
        if conflicts.is_empty() {
            NotDone::unless_passed(Cause::Commit, "git merge", finished)?;
            return Ok(Merge { onto, commit: git.ask("rev-parse HEAD", &[])? });
        }
        let mut output = git.ask("diff --no-color --no-ext-diff --diff-filter=U", &[])?;
        output.truncate(output.floor_char_boundary(MAX_CONFLICT_BYTES));
        let reason = format!("its changes conflict with {branch} in {}", name_some(&conflicts));
        Err(NotDone { output, ..NotDone::new(Cause::Conflict, reason) })
    }

    /// Merges the commits of other machines into the tip of the run's branch, which does not move yet.
    pub fn merge_shared(&self, theirs: &str) -> Result<Merge, NotDone> {
        let (run, git) = (self.run, &self.git);
        let onto = run.tip()?;
        let is_behind = run.checkout.git.is_ancestor(&onto, theirs)?;
        let Some(lane) = self.lane.as_ref().filter(|_| !is_behind) else {
            return Ok(Merge { onto, commit: theirs.to_owned() });
        };
        lane.check_out(&onto, None)?;
        let message =
            run.settings.messages.for_records("merge other machines' work", &run.folder.id);
        // No hook runs, since the gate is not set up for one.
        let words = "merge --quiet --no-verify --no-verify-signatures --no-edit --no-log --message";
        let Err(failure) = git.with(merge::setup::own_driver()?).change(words, &[&message, theirs])
        else {
            return Ok(Merge { onto, commit: git.ask("rev-parse HEAD", &[])? });
        };
        let conflicts = git.unmerged()?;
        if !conflicts.is_empty() && self.merge_ticks(&conflicts)? {
            git.change("commit --quiet --no-verify --message", &[&message])?;
            return Ok(Merge { onto, commit: git.ask("rev-parse HEAD", &[])? });
        }
        let reason = match &conflicts[..] {
            [] => failure.message,
            files => format!(
                "the remote's {} conflicts with this checkout in {}",
                run.branch,
                name_some(files)
            ),
        };
        let hint = match &*git.ask("rev-parse --is-shallow-repository", &[])? {
            "true" => "This clone is shallow. Run `git fetch --unshallow`".to_owned(),
            _ => format!("Merge the two with `git merge {theirs:.12}`"),
        };
        Err(NotDone::new(Cause::Runner, reason).hint(hint + ", then `cub run` again").resumed())
    }

    /// Resolves the conflicts if each is only between ticks, and says whether they are.
    fn merge_ticks(&self, conflicts: &[PathBuf]) -> Result<bool> {
        for path in conflicts {
            let name = path.to_string_lossy();
            let [base, ours, theirs] =
                [":1", ":2", ":3"].map(|stage| self.git.file_in(stage, &name));
            let (Some(base), Some(ours), Some(theirs)) = (base?, ours?, theirs?) else {
                return Ok(false);
            };
            let Some(merged) = boxes::merge_ticks(&base, &ours, &theirs) else { return Ok(false) };
            cub_proto::disk::write(&self.git.folder().join(path), merged)?;
            self.git.change("--literal-pathspecs add --", &[&name])?;
        }
        Ok(true)
    }

    pub fn check(&self, check: &Check) -> Result<Finished> {
        let variables = self.lane.as_ref().map(Lane::variables).unwrap_or_default();
        self.run.execute(check, &self.folder(), variables)
    }

    /// Runs the checks up to the first that fails.
    pub fn run_checks(&self) -> (Verification, Result<(), NotDone>) {
        let (run, id) = (self.run, &self.task_id);
        let mut notes = Vec::new();
        let verified = run.settings.checks.iter().try_for_each(|check| {
            run.reporter.step(id, format!("checking: {}", check.name));
            let finished = self.check(check)?;
            let (passed, seconds) = (finished.succeeded(), finished.duration.as_secs_f64());
            let output = if passed { String::new() } else { finished.last_lines.clone() };
            let how = if passed { "passed".to_owned() } else { finished.exit.to_string() };
            notes.push(format!("{}: {how}", check.name));
            let event = RunCheck { name: check.name.clone(), passed, seconds, output };
            let message = format!("The check {} {how}", check.name);
            run.reporter.emit(id, message, [], Detail::Check(event));
            NotDone::unless_passed(Cause::Check, &format!("the check {}", check.name), finished)
        });
        let status = match &verified {
            Ok(()) if notes.is_empty() => "skip",
            Ok(()) => "pass",
            Err(not_done) if not_done.cause == Cause::Check => "fail",
            Err(_) => "pending",
        };
        let checked_at = Some(Timestamp::now().into());
        let verification = Verification {
            status: status.to_owned(),
            checked_at,
            notes,
            ..Verification::default()
        };
        (verification, verified)
    }

    /// Runs the checks up to the first that fails, and reports none of them.
    pub fn try_checks(&self) -> Result<(), NotDone> {
        self.run.settings.checks.iter().try_for_each(|check| {
            let what = format!("the check {}", check.name);
            NotDone::unless_passed(Cause::Check, &what, self.check(check)?)
        })
    }

    /// A formatter among the checks changes only the gate's copy. In place, its changes are committed.
    fn warn_of_rewrites(&self) -> Result<()> {
        let rewritten =
            if self.lane.is_some() { self.git.differing(&["HEAD"])? } else { Vec::new() };
        if !rewritten.is_empty() {
            let message = format!(
                "the checks changed {}, and what a check writes does not land",
                name_some(&rewritten)
            );
            let hint = "Run formatters and generators in a git pre-commit hook, and let the check only compare";
            self.run.reporter.warn(&self.task_id, message, [hint.to_owned()]);
        }
        Ok(())
    }

    fn folder(&self) -> PathBuf {
        self.run.checkout.layout.root_in(&self.git)
    }
}
