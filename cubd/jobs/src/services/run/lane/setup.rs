//! Runs the `setup` command in a lane, and again only when what it installs from has changed.

use std::path::Path;

use cub_proto::Result;

use super::Lane;
use crate::base::git::Tracked;
use crate::model::digest::digest;
use crate::services::checks::Check;
use crate::services::run::verdict::{Cause, NotDone};
use crate::store::lanes::Role;

/// Beside the files that end in `.lock`.
const LISTS_OF_PACKAGES: [&str; 14] = [
    ".gitmodules",
    "Cargo.toml",
    "Gemfile",
    "bun.lockb",
    "composer.json",
    "go.mod",
    "go.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json",
    "pnpm-lock.yaml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];

impl Lane<'_> {
    /// Brings in what git does not have. A failure of setup is put down to `cause`.
    pub fn prepare(&self, role: Role, task_id: &str, cause: Cause) -> Result<(), NotDone> {
        let run = self.run;
        let due = run.settings.setup.as_ref().map_or(Ok(None), |setup| self.if_due(setup))?;
        if role == Role::Gate {
            self.remove_leftovers(due.is_some())?;
        }
        run.borrowed.copy(role, run.checkout.git.folder(), self.git.folder())?;
        let Some((setup, wanted)) = due else { return Ok(()) };
        self.slot.change_note(|note| note.set_up_for.clear())?;
        run.reporter.step(task_id, format!("setting up {}: {}", self.slot.name(), setup.command));
        let mut variables = self.variables();
        // Or an installer would point the user's own environment at this lane.
        variables.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| (name.to_owned(), None)));
        NotDone::unless_passed(cause, "setup", run.execute(setup, &self.folder(), variables)?)?;

        let paths = self.outside_git()?.into_iter();
        Ok(self.slot.change_note(|note| {
            note.set_up_for = wanted;
            note.from_setup = paths.filter_map(|path| Some(path.to_str()?.to_owned())).collect();
        })?)
    }

    /// `setup` with a digest of its inputs, unless it has run for those and its files are there.
    fn if_due<'a>(&self, setup: &'a Check) -> Result<Option<(&'a Check, String)>> {
        let mut files = self.git.tracked()?;
        files.retain(|file| is_input(file, &setup.command));
        let files = Vec::from_iter(files.iter().map(|it| format!("{} {:?}", it.object, it.path)));
        let (note, wanted) = (self.slot.note(), digest(&[&setup.command, &files.join("\n")]));
        let is_there = |path: &String| self.git.folder().join(path).symlink_metadata().is_ok();
        let is_done = note.set_up_for == wanted && note.from_setup.iter().all(is_there);
        Ok((!is_done).then_some((setup, wanted)))
    }
}

fn is_input(file: &Tracked, command: &str) -> bool {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let is_named = |word: &str| {
        let word = Path::new(word.trim_matches(['"', '\'', ';']).trim_start_matches("./"));
        word.file_name().is_some() && file.path.ends_with(word)
    };
    file.is_submodule()
        || name.ends_with(".lock")
        || LISTS_OF_PACKAGES.contains(&&*name)
        || name.ends_with(".txt") && file.path.to_string_lossy().contains("requirements")
        || command.split_whitespace().any(is_named)
}
