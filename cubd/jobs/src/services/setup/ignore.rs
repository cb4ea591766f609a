//! The ignore rules, in the store's own `.gitignore` so that the project's is never touched.

use cub_proto::Result;
use cub_proto::v1::FileChange;

use crate::base::Project;
use crate::base::decode;
use crate::base::files::{read_optional, write_if_changed};

const RULES: [&str; 7] = [
    "/local/",
    "/route-log.jsonl",
    "/session.log",
    "/backup/",
    "/ledger/forensics/",
    "/ledger/by-run/",
    ".cub-*.tmp",
];

/// The rules that the file lacks.
pub fn missing(project: &Project) -> Result<Vec<&'static str>> {
    let bytes = read_optional(&project.path(".gitignore"))?.unwrap_or_default();
    let text = decode(&bytes);
    // A rule that the user turned around with `!` is their decision.
    let bare = |rule: &str| rule.trim().trim_start_matches('!').trim_matches('/').to_owned();
    Ok(RULES
        .into_iter()
        .filter(|rule| !text.lines().any(|line| bare(line) == bare(rule)))
        .collect())
}

pub fn ensure(project: &Project) -> Result<FileChange> {
    let path = project.path(".gitignore");
    let mut content = read_optional(&path)?.unwrap_or_default();
    for rule in missing(project)? {
        if !content.is_empty() && !content.ends_with(b"\n") {
            content.push(b'\n');
        }
        content.extend(rule.bytes().chain(*b"\n"));
    }
    Ok(project.file_change(
        &path,
        write_if_changed(&path, &content)?,
        "keeps logs and locks out of git",
    ))
}
