//! Tells git to use the merge driver. The attributes are committed; each clone needs the setting.

use cub_proto::Result;
use cub_proto::v1::FileAction::{Kept, Unchanged, Updated};
use cub_proto::v1::FileChange;

use crate::base::{Project, decode, files};

const ATTRIBUTES: &str = ".gitattributes";
const SETTING: &str = "merge.cub.driver";

/// Where cub is missing or fails, git's own merge takes over. Git would otherwise report a
/// conflict but leave our side in the file unmarked, and `git add` would then drop theirs.
const DRIVER: &str =
    "cub merge-driver %O %A %B %P || git merge-file --diff3 -L ours -L base -L theirs %A %O %B";

const PATTERNS: [&str; 7] = [
    "/tasks.jsonl",
    "/deleted.jsonl",
    "/learned-routes.md",
    "/branches.json",
    "/ledger/index.jsonl",
    "/ledger/by-task/*.json",
    "/ledger/by-epic/*/entry.json",
];

/// What keeps git from using the driver in this repository, if anything. [`install`] fixes it.
pub fn check(project: &Project) -> Result<Option<String>> {
    let path = project.path(ATTRIBUTES);
    if missing(&files::read_text(&path)?.unwrap_or_default()).next().is_some() {
        return Ok(Some(format!("{} does not name cub's merge driver", project.relative(&path))));
    }
    Ok((!is_configured(project)?).then(|| "this clone has no merge driver for cub's files".into()))
}

/// Does nothing outside a git repository. It runs `git config`, so only a private daemon may.
pub fn install(project: &Project) -> Result<Vec<FileChange>> {
    if project.repository().is_none() {
        return Ok(Vec::new());
    }
    let path = project.path(ATTRIBUTES);
    let mut content = files::read_optional(&path)?.unwrap_or_default();
    let added: String =
        missing(&decode(&content)).map(|pattern| format!("{pattern} merge=cub\n")).collect();
    if !added.is_empty() && content.last().is_some_and(|last| *last != b'\n') {
        content.push(b'\n');
    }
    content.extend(added.bytes());
    let written = files::write_if_changed(&path, &content)?;
    let attributes = project.file_change(&path, written, "which files git merges by task");

    let set = || project.git().change("config --local", &[SETTING, DRIVER]).map(|_| Updated);
    let configured = is_configured(project).and_then(|is| if is { Ok(Unchanged) } else { set() });
    // An agent's sandbox makes .git read-only, which must not stop the rest of a setup.
    let (action, detail) = match configured {
        Ok(action) => (action, "the merge driver".to_owned()),
        Err(failure) => (Kept, format!("the merge driver is not set: {failure}")),
    };
    let setting = FileChange { path: ".git/config".to_owned(), action: action.into(), detail };
    Ok(vec![attributes, setting])
}

/// The setting for a merge that cub makes itself, which needs nothing on the `PATH`.
pub fn own_driver() -> Result<String> {
    let client = cub_proto::endpoint::daemon_program()?.with_file_name("cub");
    let client = shlex::try_quote(&client.to_string_lossy()).unwrap_or_default().into_owned();
    Ok(format!("{SETTING}={client} merge-driver %O %A %B %P"))
}

/// Any command counts, since a user may have given the path to their `cub`.
fn is_configured(project: &Project) -> Result<bool> {
    Ok(project.git().setting(SETTING)?.is_some_and(|driver| !driver.trim().is_empty()))
}

/// A line of the user's own that chooses another way to merge a file is respected.
fn missing(attributes: &str) -> impl Iterator<Item = &'static str> {
    PATTERNS.into_iter().filter(move |pattern| {
        !attributes.lines().any(|line| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(|first| first.trim_start_matches('/') == &pattern[1..])
                && words.any(|word| word.trim_start_matches(['-', '!']).starts_with("merge"))
        })
    })
}
