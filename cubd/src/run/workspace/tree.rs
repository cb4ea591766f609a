//! What has changed in a checkout, and whose each change is.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use serde::{Deserialize, Serialize};

use crate::branches::Repo;

/// What the runner commits by itself after each attempt, within the store.
const RECORDS: &[&str] =
    &["tasks.jsonl", "deleted.jsonl", "ledger/", "branches.json", "learned-routes.md"];
/// What is never committed, within the store, whatever `.gitignore` says.
const PRIVATE: &[&str] = &[
    "local/",
    "route-log.jsonl",
    "session.log",
    "backup/",
    "ledger/forensics/",
    "ledger/by-run/",
    "cache/",
    "dashboard.db",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Record,
    Private,
    /// The rest of the store, such as the configuration. A task may change these.
    Setting,
    Project,
}

/// Where the project and its store lie within the repository.
#[derive(Debug, Clone)]
pub struct Layout {
    pub project: PathBuf,
    /// `None` for a store outside the repository.
    pub store: Option<PathBuf>,
}

impl Layout {
    pub fn new(repo: &Repo, project: &Path, store: &Path) -> Self {
        let within =
            |path: &Path| Some(path.canonicalize().ok()?.strip_prefix(repo.top()).ok()?.to_owned());
        Self { project: within(project).unwrap_or_default(), store: within(store) }
    }

    pub fn kind(&self, path: &Path) -> Kind {
        let Some(inner) = self.store.as_ref().and_then(|store| path.strip_prefix(store).ok())
        else {
            return Kind::Project;
        };
        let among = |names: &[&str]| names.iter().any(|name| inner.starts_with(name));
        if among(PRIVATE) || inner.extension().is_some_and(|extension| extension == "tmp") {
            Kind::Private
        } else if among(RECORDS) {
            Kind::Record
        } else {
            Kind::Setting
        }
    }

    pub fn is_work(&self, path: &Path) -> bool {
        matches!(self.kind(path), Kind::Setting | Kind::Project)
    }
}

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
    pub fn is_worktree(&self, repo: &Repo) -> bool {
        self.nested && repo.top().join(&self.path).join(".git").is_file()
    }
}

#[derive(Debug, Default)]
pub struct Status {
    pub head: String,
    /// Empty when HEAD is detached.
    pub branch: String,
    pub changes: Vec<Change>,
    pub ignored: Vec<PathBuf>,
}

impl Status {
    pub fn of(repo: &Repo) -> Result<Self> {
        let args = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
                    --untracked-files=all --ignored=matching --ignore-submodules=dirty";
        Ok(Self::parse(&repo.bytes(&args.split_whitespace().collect::<Vec<_>>(), &[])?))
    }

    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        for record in output.split(|&byte| byte == 0) {
            let after = |fields: usize| {
                record.splitn(fields + 1, |&byte| byte == b' ').nth(fields).unwrap_or_default()
            };
            let text = || String::from_utf8_lossy(after(2)).into_owned();
            let change = |fields| Change {
                path: path_of(after(fields)),
                staged: record[0] == b'1' && record.get(2) != Some(&b'.'),
                untracked: record[0] == b'?',
                unmerged: record[0] == b'u',
                nested: record.ends_with(b"/"),
            };
            match record.first() {
                _ if record.starts_with(b"# branch.oid ") => status.head = text(),
                _ if record.starts_with(b"# branch.head ") && after(2) != b"(detached)" => {
                    status.branch = text()
                }
                Some(b'1') => status.changes.push(change(8)),
                Some(b'u') => status.changes.push(change(10)),
                Some(b'?') => status.changes.push(change(1)),
                Some(b'!') => status.ignored.push(path_of(after(1))),
                _ => {}
            }
        }
        status
    }
}

/// What was in the checkout before the agent started, beside committed files. It is not the
/// agent's work, so it is neither committed nor cleared away.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Foreign {
    /// Ignored files and folders stay foreign even if the agent rewrites `.gitignore`.
    ignored: Vec<String>,
    /// Uncommitted files are foreign until they change: their size and time.
    uncommitted: BTreeMap<String, Option<(u64, i64, i64)>>,
}

impl Foreign {
    pub fn note(repo: &Repo, status: &Status) -> Self {
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let stamped = |change: &Change| (name(&change.path), stamp(repo, &change.path));
        let mut ignored: Vec<String> = status.ignored.iter().map(|path| name(path)).collect();
        ignored.extend(
            status.changes.iter().filter(|change| change.nested).map(|change| name(&change.path)),
        );
        ignored.sort_unstable();
        Self { ignored, uncommitted: status.changes.iter().map(stamped).collect() }
    }

    pub fn holds(&self, repo: &Repo, path: &Path) -> bool {
        path.ancestors()
            .any(|part| self.ignored.binary_search(&part.to_string_lossy().into_owned()).is_ok())
            || self
                .uncommitted
                .get(&*path.to_string_lossy())
                .is_some_and(|before| *before == stamp(repo, path))
    }
}

fn stamp(repo: &Repo, path: &Path) -> Option<(u64, i64, i64)> {
    let file = repo.top().join(path).symlink_metadata().ok()?;
    Some((file.len(), file.mtime(), file.mtime_nsec()))
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into()
}

/// The paths that differ between two commits, or between `--cached` and one.
pub fn differing(repo: &Repo, commits: &[&str]) -> Result<Vec<PathBuf>> {
    let args = [&["diff", "--name-only", "-z", "--no-renames", "--no-relative"], commits, &["--"]]
        .concat();
    Ok(paths_in(&repo.bytes(&args, &[])?).collect())
}

/// In what git prints for `--name-only -z`.
pub fn paths_in(output: &[u8]) -> impl Iterator<Item = PathBuf> {
    output.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_of)
}

/// Puts the paths in the index as they are on disk, present or not.
pub fn stage(repo: &Repo, paths: &[PathBuf]) -> Result<()> {
    for_paths(repo, &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], paths)
}

pub fn unstage(repo: &Repo, paths: &[PathBuf]) -> Result<()> {
    for_paths(
        repo,
        &[
            "--literal-pathspecs",
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ],
        paths,
    )
}

/// Makes the paths what they are in `commit`, removing those that it lacks.
pub fn restore(repo: &Repo, commit: &str, paths: &[PathBuf]) -> Result<()> {
    // Where a file became a folder, its name covers what is inside, which git would then not find.
    let all: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|above| all.contains(above));
    let paths = &Vec::from_iter(paths.iter().filter(is_outermost).cloned());
    let args = ["--literal-pathspecs", "restore", "--source", commit, "--staged", "--worktree"];
    for_paths(
        repo,
        &[&args[..], &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat(),
        paths,
    )
}

fn for_paths(repo: &Repo, args: &[&str], paths: &[PathBuf]) -> Result<()> {
    // Given no paths, some of these would act on all.
    if !paths.is_empty() {
        let input: Vec<u8> =
            paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        repo.bytes(args, &input)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn odd_names_survive() {
        let status = Status::parse(
            b"# branch.oid abc\0# branch.head (detached)\0\
              1 M. N... 100644 100644 100644 a b with space\0? new\nline\0? clone/\0! target/\0",
        );
        assert_eq!((&*status.head, &*status.branch), ("abc", ""));
        let seen: Vec<_> = status
            .changes
            .iter()
            .map(|it| (it.path.to_str().unwrap(), it.staged, it.nested))
            .collect();
        assert_eq!(
            seen,
            [("with space", true, false), ("new\nline", false, false), ("clone", false, true)]
        );
        assert_eq!(status.ignored, [Path::new("target")]);
    }

    #[test]
    fn only_this_projects_store_is_special() {
        let layout = Layout { project: "app".into(), store: Some("app/.cub".into()) };
        let kinds = [
            "app/.cub/ledger/by-task/a.json",
            "app/.cub/ledger/forensics/s",
            "app/.cub/config.json",
            ".cub/tasks.jsonl",
        ]
        .map(|path| layout.kind(Path::new(path)));
        assert_eq!(kinds, [Kind::Record, Kind::Private, Kind::Setting, Kind::Project]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(5))]

        #[test]
        fn any_name_is_read_back_after_any_damage(
            damage in "([1u?!#] ?.{0,30}\0?){0,5}",
            name in prop::collection::vec(1..=u8::MAX, 1..20),
        ) {
            let record = [b"\x001 .M N... 100644 100644 100644 a b ", &name[..], b"x\0"].concat();
            let status = Status::parse(&[damage.as_bytes(), &record].concat());
            let read = status.changes.last().unwrap().path.as_os_str().as_bytes();
            prop_assert_eq!(read, [&name[..], b"x"].concat());
        }
    }
}
