//! What has changed in a checkout, and its index.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cub_proto::{Failure, Result};

use super::{Git, Repository};

const PATHS_ON_STDIN: &str = "--pathspec-from-file=- --pathspec-file-nul";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Relative to the top of the checkout.
    pub path: PathBuf,
    pub staged: bool,
    pub untracked: bool,
    pub unmerged: bool,
    /// An untracked repository, which git cannot commit as files.
    pub nested: bool,
}

impl Change {
    /// A linked worktree, as Claude Code makes under `.claude/worktrees/`. Someone may be at work there.
    pub fn is_worktree(&self, git: &Git) -> bool {
        self.nested && git.folder().join(&self.path).join(".git").is_file()
    }
}

/// An entry of the index.
pub struct Tracked {
    pub path: PathBuf,
    mode: String,
    pub object: String,
}

impl Tracked {
    pub fn is_regular(&self) -> bool {
        self.mode.starts_with("100")
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

#[derive(Debug, Default)]
pub struct Status {
    /// Empty on a branch with no commit.
    pub head: String,
    /// Empty when HEAD is detached.
    pub branch: String,
    pub changes: Vec<Change>,
    pub ignored: Vec<PathBuf>,
}

impl Status {
    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        let mut records = output.split(|&byte| byte == 0);
        while let Some(record) = records.next() {
            let after = |fields: usize| {
                record.splitn(fields + 1, |&byte| byte == b' ').nth(fields).unwrap_or_default()
            };
            let text = || String::from_utf8_lossy(after(2)).into_owned();
            let change = |fields| Change {
                path: path_of(after(fields)),
                staged: b"12".contains(&record[0]) && record.get(2) != Some(&b'.'),
                untracked: record[0] == b'?',
                unmerged: record[0] == b'u',
                nested: record.ends_with(b"/"),
            };
            match record.first() {
                _ if record.starts_with(b"# branch.oid ") && after(2) != b"(initial)" => {
                    status.head = text()
                }
                _ if record.starts_with(b"# branch.head ") && after(2) != b"(detached)" => {
                    status.branch = text()
                }
                Some(b'1') => status.changes.push(change(8)),
                // A rename's old name follows it.
                Some(b'2') => status.changes.extend(records.next().map(|_| change(9))),
                Some(b'u') => status.changes.push(change(10)),
                Some(b'?') => status.changes.push(change(1)),
                Some(b'!') => status.ignored.push(path_of(after(1))),
                _ => {}
            }
        }
        status
    }
}

impl Git {
    /// Every changed, untracked and ignored path, with HEAD.
    pub fn status(&self) -> Result<Status> {
        let options = "--branch --no-ahead-behind --no-renames --untracked-files=all \
                       --ignored=matching --ignore-submodules=dirty";
        self.status_with(options, &[])
    }

    pub fn status_with(&self, options: &str, pathspecs: &[&str]) -> Result<Status> {
        let words = format!("status --porcelain=v2 -z {options} --");
        Ok(Status::parse(&self.ask_bytes(&words, pathspecs, &[])?))
    }

    pub fn unmerged(&self) -> Result<Vec<PathBuf>> {
        let changes = self.status()?.changes.into_iter();
        Ok(changes.filter(|change| change.unmerged).map(|change| change.path).collect())
    }

    /// What `git ls-files` lists with these options, at or beneath `paths` if there are any.
    pub fn files(&self, options: &str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let paths = Vec::from_iter(paths.iter().filter_map(|path| path.to_str()));
        let words = format!("--literal-pathspecs ls-files -z {options} --");
        Ok(paths_in(&self.ask_bytes(&words, &paths, &[])?))
    }

    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let entry = |line: &[u8]| {
            let (facts, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
            let mut facts = str::from_utf8(facts).ok()?.split(' ').map(str::to_owned);
            Some(Tracked { path: path_of(&path[1..]), mode: facts.next()?, object: facts.next()? })
        };
        let listed = self.ask_bytes("ls-files -z --stage", &[], &[])?;
        Ok(listed.split(|&byte| byte == 0).filter_map(entry).collect())
    }

    pub fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.ask_if("check-ignore --quiet --", &[path])?.is_some())
    }

    /// The paths that `git diff` lists with these options and commits. For two commits, see [`Self::between`].
    pub fn differing(&self, commits: &[&str]) -> Result<Vec<PathBuf>> {
        let words = "diff --name-only -z --no-renames --no-relative";
        Ok(paths_in(&self.ask_bytes(words, &[commits, &["--"]].concat(), &[])?))
    }

    /// The paths that these commits touch. Of a merge, those that differ from every parent.
    pub fn touched_by<'a>(&self, commits: impl Iterator<Item = &'a str>) -> Result<Vec<PathBuf>> {
        let hashes = String::from_iter(commits.flat_map(|hash| [hash, "\n"]));
        let words = "diff-tree --stdin -r -c --name-only -z --no-commit-id";
        Ok(paths_in(&self.ask_bytes(words, &[], hashes.as_bytes())?))
    }

    /// Puts the paths in the index as they are on disk, present or not.
    pub fn stage(&self, paths: &[PathBuf]) -> Result<()> {
        self.change_paths("update-index --add --remove --replace -z --stdin", &[], paths)
    }

    pub fn unstage(&self, paths: &[PathBuf]) -> Result<()> {
        self.change_paths(
            &format!("--literal-pathspecs reset --quiet {PATHS_ON_STDIN}"),
            &[],
            paths,
        )
    }

    /// Makes the paths what they are in `commit`, removing those that it lacks.
    pub fn restore(&self, commit: &str, paths: &[PathBuf]) -> Result<()> {
        // Where a file became a folder, git would not find the paths that were inside it.
        let all: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|up| all.contains(up));
        let paths = Vec::from_iter(paths.iter().filter(is_outermost).cloned());
        let words = format!("--literal-pathspecs restore --staged --worktree {PATHS_ON_STDIN}");
        self.change_paths(&words, &["--source", commit], &paths)
    }

    /// The tree of `commit`, with `paths` as they are in `other`. It touches no file of the checkout.
    pub fn tree_with(&self, commit: &str, other: &str, paths: &[PathBuf]) -> Result<String> {
        let folder = tempfile::tempdir()?;
        let aside = Self { index: Some(folder.path().join("index")), ..self.clone() };
        aside.change("read-tree", &[commit])?;
        let words = format!("--literal-pathspecs reset --quiet {PATHS_ON_STDIN}");
        aside.change_paths(&words, &[other], paths)?;
        aside.change("write-tree", &[])
    }

    fn change_paths(&self, words: &str, values: &[&str], paths: &[PathBuf]) -> Result<()> {
        // Given no paths, some of these would act on all.
        if !paths.is_empty() {
            let names = paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]);
            self.change_with(words, values, &Vec::from_iter(names).concat())?;
        }
        Ok(())
    }

    /// A path in this worktree's own git folder.
    pub fn own_file(&self, name: &str) -> Result<PathBuf> {
        let repository = Repository::containing(&self.folder).ok_or_else(|| {
            Failure::conflict(format!("{} is in no git repository", self.folder.display()))
                .hint("If it was moved, run `git worktree repair`")
        })?;
        Ok(repository.git_dir.join(name))
    }

    /// Each stash's commit and subject, a line each.
    pub fn stashes(&self) -> Result<String> {
        let has_none =
            |it: Repository| !it.has_reftable() && !it.common_dir.join("logs/refs/stash").exists();
        if Repository::containing(&self.folder).is_some_and(has_none) {
            return Ok(String::new());
        }
        self.ask("stash list", &["--format=%H %gs"])
    }

    /// The git command that was stopped half way, if any.
    pub fn operation_under_way(&self) -> Result<Option<&'static str>> {
        let folder = self.own_file("")?;
        for (sign, operation) in [
            ("rebase-merge", "rebase"),
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ] {
            // The reftable format has no file for a ref.
            let is_in_table = sign.ends_with("_HEAD") && folder.join("reftable").exists();
            if folder.join(sign).exists() || is_in_table && self.resolve(sign)?.is_some() {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }

    /// Forgets a command that was stopped half way, and keeps the files as they are. A merge
    /// stays, for a commit to finish or a reset to end.
    pub fn quit_operation(&self) -> Result<()> {
        let operation = self.operation_under_way()?.filter(|operation| *operation != "merge");
        operation.map_or(Ok(()), |operation| self.change(operation, &["--quit"]).map(drop))
    }
}

pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into()
}

fn paths_in(output: &[u8]) -> Vec<PathBuf> {
    output.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_of).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn odd_names_survive() {
        let status = Status::parse(
            b"# branch.oid abc\0# branch.head (detached)\0\
              1 M. N... 100644 100644 100644 a b with space\0? new\nline\0? clone/\0! target/\0\
              2 R. N... 100644 100644 100644 a b R100 to\0? from\0",
        );
        assert_eq!((&*status.head, &*status.branch), ("abc", ""));
        let seen: Vec<_> = status
            .changes
            .iter()
            .map(|it| (it.path.to_str().unwrap(), it.staged, it.nested))
            .collect();
        assert_eq!(
            seen,
            [
                ("with space", true, false),
                ("new\nline", false, false),
                ("clone", false, true),
                ("to", true, false)
            ]
        );
        assert_eq!(status.ignored, [Path::new("target")]);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(5))]

        #[test]
        fn any_name_is_read_back_after_any_damage(
            damage in "([12u?!#] ?.{0,30}\0?){0,5}",
            name in prop::collection::vec(1..=u8::MAX, 1..20),
        ) {
            let record = [b"\0\x001 .M N... 100644 100644 100644 a b ", &name[..], b"x\0"].concat();
            let status = Status::parse(&[damage.as_bytes(), &record].concat());
            let read = status.changes.last().unwrap().path.as_os_str().as_bytes();
            prop_assert_eq!(read, [&name[..], b"x"].concat());
        }
    }
}
