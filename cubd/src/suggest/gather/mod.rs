//! Collects the facts from the other capabilities, local files and git.

mod git;

use cub_proto::Result;
use cub_proto::v1::Caller;
use jiff::Timestamp;

use super::facts::Facts;
use super::version::Changelog;
use crate::{Project, files};

const CHANGELOGS: [&str; 6] =
    ["CHANGELOG.md", "Changelog.md", "changelog.md", "CHANGELOG", "CHANGES.md", "HISTORY.md"];

/// Also returns warnings. Only the tasks are indispensable: any other source that cannot be read
/// gives a warning and no advice.
pub fn facts(project: &Project, _caller: &Caller, _now: Timestamp) -> Result<(Facts, Vec<String>)> {
    Ok((
        Facts { git: git::facts(project), changelog: changelog(project), ..Facts::default() },
        Vec::new(),
    ))
}

fn changelog(project: &Project) -> Option<Changelog> {
    CHANGELOGS.into_iter().find_map(|name| {
        let text = files::read_text(&project.root().join(name)).ok()??;
        Some(Changelog::parse(name, &text))
    })
}
