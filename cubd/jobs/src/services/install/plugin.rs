//! The hooks of a harness that takes code in place of settings. The whole file is cub's.

use cub_proto::Result;
use cub_proto::v1::{FileAction, FileChange};

use super::Target;
use crate::agents::hooks::Hooks;
use crate::base::Project;

/// How every version of a plugin begins.
const MARK: &str = "// Written by cub.";

pub(super) fn is_ours(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').starts_with(MARK)
}

/// The text of cub's plugin in the project, in whatever version.
pub fn installed(project: &Project, harness: &Hooks) -> Option<String> {
    let target = Target::read(project, harness.settings).ok()?;
    Some(target.text().replace("\r\n", "\n")).filter(|text| is_ours(text))
}

/// `None` for a harness that takes no plugin.
pub(super) fn install(
    project: &Project,
    harness: &Hooks,
    force: bool,
) -> Result<Option<FileChange>> {
    let Some(text) = harness.plugin else { return Ok(None) };
    let target = Target::read(project, harness.settings)?;
    if !force && !target.text().is_empty() && !is_ours(target.text()) {
        let why =
            format!("cub did not write it; `{} --force` replaces it", harness.install_command());
        return Ok(Some(target.change(FileAction::Kept, &why)));
    }
    target.write(text.to_owned(), &format!("{} hooks", harness.title)).map(Some)
}
