//! What a proposal may learn of a project's root, and of this machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::base::git::Git;
use crate::base::{files, process};

const PROBE_LIMIT: Duration = Duration::from_secs(10);

pub struct Folder<'a> {
    pub root: &'a Path,
    /// Answers [`Self::can_run`].
    pub probe: &'a dyn Fn(&[&str]) -> bool,
}

impl<'a> Folder<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root, probe: &probe }
    }

    pub fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    /// Whether a fresh worktree will have the file too. Many libraries ignore their lock file.
    pub fn shares(&self, name: &str) -> bool {
        self.has(name) && !self.ignores(name)
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let name = |path: PathBuf| Some(path.file_name()?.to_string_lossy().into_owned());
        files::paths_in(&self.root.join(folder)).filter_map(name).collect()
    }

    pub fn ignores(&self, name: &str) -> bool {
        // Outside a repository git gives no answer, and nothing is ignored.
        Git::at(self.root).ignores(name).unwrap_or(false)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        files::read_text(&self.root.join(name)).ok()?
    }

    /// Whether the program is on the PATH and, if it is given arguments, succeeds with them.
    pub fn can_run(&self, words: &[&str]) -> bool {
        (self.probe)(words)
    }
}

fn probe(words: &[&str]) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let Some(program) = process::find_program(words[0], &path) else { return false };
    // Away from the project, whose files could name a toolchain, an alias or a module to run.
    let mut command = Command::new(program);
    command.args(&words[1..]).current_dir("/").env("RUSTUP_AUTO_INSTALL", "0");
    words.len() == 1
        || process::output_within(&mut command, &[], PROBE_LIMIT)
            .is_ok_and(|output| output.status.success())
}
