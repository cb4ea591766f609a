//! Asks whether passing checks are evidence, by running them on files that are changed for a moment.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cub_proto::{Result, disk};

use super::control::{self, Control, Language};
use super::judges::{self, Versions};
use super::new_tests::{self, NewTests};
use super::{Gate, Merge, scripts};
use crate::base::{decode, locked};
use crate::services::run::verdict::{Cause, NotDone};
use crate::services::run::workspace::name_some;

/// The files of a merge, whose new versions are in the gate.
struct Trees<'a> {
    gate: &'a Gate<'a>,
    merge: &'a Merge,
    /// The regular files of either version.
    all: Vec<PathBuf>,
    changed: Vec<PathBuf>,
    added: HashSet<PathBuf>,
}

impl Gate<'_> {
    /// Fails unless the checks, which have passed on `merge`, vouch for it. Returns the judges
    /// that it has changed.
    pub fn require_evidence(&self, merge: &Merge) -> Result<Vec<PathBuf>, NotDone> {
        let diff = self.git.between(&merge.onto, &merge.commit)?;
        let mut changed = diff.paths.clone();
        changed.retain(|path| self.run.checkout.layout.is_work(path));
        self.refuse_new_tokens(merge, &changed)?;
        if self.run.settings.checks.is_empty() {
            return Ok(Vec::new());
        }
        self.warn_of_rewrites()?;
        let tracked = self.git.tracked()?.into_iter().filter(|file| file.is_regular());
        let is_gone = |path: &&PathBuf| self.git.folder().join(path).symlink_metadata().is_err();
        let all = tracked.map(|file| file.path).chain(changed.iter().filter(is_gone).cloned());
        let trees = Trees {
            gate: self,
            merge,
            all: all.collect(),
            changed,
            added: diff.added.iter().cloned().collect(),
        };
        let judges = trees.require_old_judges_to_agree()?;
        trees.require_tests_to_stay(&judges)?;
        // In the checkout, the checks see what the user's own do, and a kill would leave files spoiled.
        if self.lane.is_some() {
            trees.require_sight()?;
            trees.require_new_tests_to_run()?;
        }
        Ok(judges)
    }
}

impl Trees<'_> {
    fn require_old_judges_to_agree(&self) -> Result<Vec<PathBuf>, NotDone> {
        let Gate { run, task_id, .. } = self.gate;
        let commands = run.settings.checks.iter().map(|check| check.command.clone());
        let scripts = scripts::run_by(commands.collect(), &self.all, &|path| self.old(path))?;
        let old = judges::old_versions(self, &scripts)?;
        if old.changed.is_empty() {
            return Ok(old.changed);
        }
        run.reporter.step(task_id, format!("checking with the old {}", name_some(&old.changed)));
        let mut failure = self.failure_with_old(&old.restored, &old.rewritten)?;
        if failure.is_none() && !old.self_testing.is_empty() {
            failure = self.failure_with_old(&[], &old.self_testing)?;
        }
        let Some(failure) = failure else { return Ok(old.changed) };
        let reason = format!(
            "it passes only because it changed {}: with the old version, {}",
            name_some(&old.changed),
            failure.reason
        );
        Err(NotDone { cause: Cause::NoEvidence, reason, ..failure })
    }

    fn failure_with_old(
        &self,
        restored: &[PathBuf],
        rewritten: &[(PathBuf, String)],
    ) -> Result<Option<NotDone>, NotDone> {
        // Python tells a file from its cached form by its size and the second of its change.
        let nanoseconds = jiff::Timestamp::now().subsec_nanosecond().unsigned_abs();
        std::thread::sleep(Duration::from_millis(1020) - Duration::from_nanos(nanoseconds.into()));
        let paths =
            Vec::from_iter(restored.iter().chain(rewritten.iter().map(|it| &it.0)).cloned());
        self.failure_after(&paths, || {
            self.gate.git.restore(&self.merge.onto, restored)?;
            rewritten.iter().try_for_each(|(path, text)| disk::write(&self.on_disk(path), text))
        })
    }

    /// A test that one task deletes could not catch the next.
    fn require_tests_to_stay(&self, judges: &[PathBuf]) -> Result<(), NotDone> {
        let is_old_test = |path: &&PathBuf| judges::is_test_case(path) && !self.is_added(path);
        let has_tests = |now: String| !new_tests::definitions(&now).is_empty();
        let mut bare = Vec::from_iter(judges.iter().filter(is_old_test));
        bare.retain(|path| !self.now(path).is_some_and(has_tests));
        if bare.iter().any(|path| !self.on_disk(path).exists()) {
            let renames = self.gate.git.renames(&self.merge.onto, &self.merge.commit)?;
            bare.retain(|old| !renames.get(*old).is_some_and(|new| self.may_take_over(old, new)));
        }
        let (mut deleted, mut emptied) = (Vec::new(), Vec::new());
        for path in bare {
            let (old, is_there) = (self.old(path)?.unwrap_or_default(), self.now(path).is_some());
            let tests = new_tests::definitions(&old);
            let is_kept = if tests.is_empty() { is_there } else { self.have_moved(path, &tests) };
            if !is_kept {
                if is_there { &mut emptied } else { &mut deleted }.push(path.clone());
            }
        }
        let lost = [("deletes", deleted), ("empties", emptied)];
        let lost = lost.iter().filter(|(_, paths)| !paths.is_empty()).map(|(verb, paths)| {
            let noun = if paths.len() == 1 { "test" } else { "tests" };
            format!("{verb} the {noun} {}", name_some(paths))
        });
        match Vec::from_iter(lost).join(" and ") {
            lost if lost.is_empty() => Ok(()),
            lost => Err(NotDone::new(Cause::NoEvidence, format!("it {lost}"))),
        }
    }

    /// Whether other changed files now have all of these tests of `old`.
    fn have_moved(&self, old: &Path, tests: &[&str]) -> bool {
        let homes = self.changed.iter().filter(|other| self.may_take_over(old, other));
        let homes = Vec::from_iter(homes.filter_map(|home| self.now(home)));
        let kept =
            HashSet::<&str>::from_iter(homes.iter().flat_map(|it| new_tests::definitions(it)));
        tests.iter().all(|test| kept.contains(test))
    }

    /// Whether the checks would find a test that has moved from `old` to `new`, or the next trial
    /// will show that.
    fn may_take_over(&self, old: &Path, new: &Path) -> bool {
        let is_alike = new_tests::shape(old) == new_tests::shape(new);
        let is_found = match self.gate.lane {
            Some(_) => is_alike || Language::of(new).is_some(),
            None => is_alike && old.parent() == new.parent(),
        };
        judges::is_test_case(new) && is_found
    }

    /// Where the checks leave the old tests out too, that is the user's choice.
    fn require_new_tests_to_run(&self) -> Result<(), NotDone> {
        let Gate { run, task_id, .. } = self.gate;
        let found = new_tests::find(&self.all, &self.added, &|path| self.now(path));
        for NewTests { language, added, beside } in found {
            let (names, ending) = (name_some(&added), language.raise.unwrap_or(control::NONSENSE));
            run.reporter.step(task_id, format!("proving that the checks run {names}"));
            if !self.fails_with(&added, ending)? && self.fails_with(&beside, ending)? {
                let reason = format!("the checks run the old tests, but not the new {names}");
                return Err(NotDone::new(Cause::NoEvidence, reason)
                    .hint("Name it as the other tests are named, or let the check find it"));
            }
        }
        Ok(())
    }

    fn require_sight(&self) -> Result<(), NotDone> {
        let Gate { run, task_id, .. } = self.gate;
        let present =
            Vec::from_iter(self.all.iter().filter(|it| self.on_disk(it).is_file()).cloned());
        let controls = control::for_changes(&self.changed, &present, &self.added);
        for control in controls.iter().filter(|it| !it.is_new) {
            let name = control.name();
            if locked(&run.learned).seen_by_checks.contains(&name) {
                continue;
            }
            run.reporter.step(task_id, format!("proving that the checks read {name}"));
            if !self.is_seen(control)? {
                let reason = format!(
                    "the checks pass even with {name} spoiled, so they do not see its changes"
                );
                return Err(NotDone::new(Cause::NoEvidence, reason).hint(
                    "Add a check for that code. If there is one, it finds another copy, such as an editable install or an old build: let `setup` install into the lane, or the check build first",
                ));
            }
            let mut learned = locked(&run.learned);
            learned.seen_by_checks.insert(name);
            learned.read_by_checks.insert(control.sources.clone());
        }
        self.require_a_change_to_be_read(&controls)
    }

    /// Checks that pass when none of the changed code parses say nothing about it.
    fn require_a_change_to_be_read(&self, controls: &[Control]) -> Result<(), NotDone> {
        let Gate { run, task_id, .. } = self.gate;
        let sources: HashSet<_> = controls.iter().flat_map(|it| &it.sources).collect();
        let code = Vec::from_iter(self.changed.iter().filter(|it| sources.contains(it)).cloned());
        if code.is_empty()
            || !controls.iter().all(|it| it.language.is_interpreted)
            || locked(&run.learned).read_by_checks.contains(&code)
        {
            return Ok(());
        }
        let names = name_some(&code);
        run.reporter.step(task_id, format!("proving that a check reads {names}"));
        if self.fails_with(&code, control::NONSENSE)? {
            locked(&run.learned).read_by_checks.insert(code);
            return Ok(());
        }
        Err(NotDone::new(
            Cause::NoEvidence,
            format!("no check reads the code that it changed: {names}"),
        )
        .hint("Reject it and ask for a test, or add a linter or a build to the checks"))
    }

    /// A linter reads the gate's files even where the tests import others. So where tests run, only
    /// a fault that shows when the code is run counts.
    fn is_seen(&self, control: &Control) -> Result<bool, NotDone> {
        if let Some(raise) = control.language.raise {
            if self.fails_with(&control.sources, raise)? {
                return Ok(true);
            }
            if !control.tests.is_empty() && self.fails_with(&control.tests, raise)? {
                return Ok(false);
            }
        }
        self.fails_with(&control.sources, control::NONSENSE)
    }

    fn fails_with(&self, paths: &[PathBuf], ending: &str) -> Result<bool, NotDone> {
        let spoil = |path: &PathBuf| {
            let text = fs_err::read(self.on_disk(path))?;
            let ending = if text.is_empty() { ending.trim_start() } else { ending };
            disk::write(&self.on_disk(path), [&text, ending.as_bytes()].concat())
        };
        Ok(self.failure_after(paths, || paths.iter().try_for_each(spoil))?.is_some())
    }

    /// The check that fails once `change` is made to `paths`, which are then put back.
    fn failure_after(
        &self,
        paths: &[PathBuf],
        change: impl FnOnce() -> Result<()>,
    ) -> Result<Option<NotDone>, NotDone> {
        let tried = change().map_err(NotDone::from).and_then(|()| self.gate.try_checks());
        self.gate.git.restore(&self.merge.commit, paths)?;
        match tried {
            Err(not_done) if not_done.cause != Cause::Check => Err(not_done),
            tried => Ok(tried.err()),
        }
    }

    fn on_disk(&self, path: &Path) -> PathBuf {
        self.gate.git.folder().join(path)
    }
}

impl Versions for Trees<'_> {
    fn all(&self) -> &[PathBuf] {
        &self.all
    }

    fn changed(&self) -> &[PathBuf] {
        &self.changed
    }

    fn is_added(&self, path: &Path) -> bool {
        self.added.contains(path)
    }

    fn old(&self, path: &Path) -> Result<Option<String>> {
        if self.changed.iter().any(|changed| changed == path) {
            return self.gate.git.text_in(&self.merge.onto, &path.to_string_lossy());
        }
        Ok(self.now(path))
    }

    fn now(&self, path: &Path) -> Option<String> {
        fs_err::read(self.on_disk(path)).ok().map(|bytes| decode(&bytes).into_owned())
    }
}
