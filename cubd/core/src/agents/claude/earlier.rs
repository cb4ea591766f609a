//! Where Claude Code keeps its transcripts: in a folder that is named for where it was started.

use std::path::{Path, PathBuf};

use cub_proto::env;

use crate::agents::transcript::{Found, first_texts};
use crate::base::files::{paths_in, with_extension};

/// A longer name ends in a hash instead.
const LONGEST_NAME: usize = 200;

pub fn find(roots: &[PathBuf]) -> Vec<Found> {
    let in_home = |folder| Some(env::path("HOME")?.join(folder));
    let homes = match env::path("CLAUDE_CONFIG_DIR") {
        Some(named) => [Some(named), None],
        None => [in_home(".claude"), in_home(".config/claude")],
    };
    let roots = Vec::from_iter(roots.iter().map(|root| (root, folder_name(root))));
    let mut found = Vec::new();
    for folder in homes.iter().flatten().flat_map(|home| paths_in(&home.join("projects"))) {
        let name = folder_name(Path::new(folder.file_name().unwrap_or_default()));
        if roots.iter().any(|(_, root)| name.starts_with(root)) {
            let root = roots.iter().find(|(_, root)| *root == name).map(|(root, _)| *root);
            let files = with_extension(&folder, "jsonl").into_iter();
            found.extend(files.filter_map(|path| identify(path, &name, root)));
        }
    }
    found
}

/// `root` is the one that `folder` is named for, though `a/b` and `a-b` have the same name.
fn identify(path: PathBuf, folder: &str, root: Option<&PathBuf>) -> Option<Found> {
    let [cwd, session] = first_texts(&path, ["cwd", "sessionId"], usize::MAX);
    let cwd = cwd.map(PathBuf::from);
    // A project that was moved can bring its transcripts along.
    let cwd = cwd.clone().filter(|cwd| folder_name(cwd) == folder).or(root.cloned()).or(cwd)?;
    let stem = path.file_stem()?.to_str()?;
    // An older version keeps a subagent's file beside the main one.
    let parent = session.filter(|_| stem.starts_with("agent-"));
    Some(Found { is_main: parent.is_none(), id: parent.unwrap_or(stem.to_owned()), cwd, path })
}

fn folder_name(folder: &Path) -> String {
    let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    folder.to_string_lossy().encode_utf16().take(LONGEST_NAME).map(plain).map(char::from).collect()
}
