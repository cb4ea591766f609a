//! Finds checks whose program is missing, before an attempt is paid for.

use std::path::Path;

use cub_proto::{Failure, Result};

use super::notices::Notice;
use super::scripts::Moment;
use super::settings::Settings;
use crate::harness::Permissions;

const HINT: &str = "Install it, or mend `checks` in .cub/config.json";

/// Fails if a check is sure not to start. Warns if its program may still be installed in time.
pub fn look_for(settings: &Settings, root: &Path) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    for (place, check) in settings.checks.iter().enumerate() {
        let Some(program) = check.missing_program(root) else { continue };
        let message = format!("the check {} needs {program}, which is not on the PATH", check.name);
        // An earlier check may be the one that installs it.
        if place == 0 && !may_install(settings, root) {
            return Err(Failure::not_found(message).hint(HINT));
        }
        notices.push((message, vec![HINT.to_owned()]));
    }
    Ok(notices)
}

/// Whether a script or an agent has the means to put a program on the `PATH`.
fn may_install(settings: &Settings, root: &Path) -> bool {
    let usual = Permissions::for_tasks(settings.checks.iter().map(|check| &*check.command));
    let path = std::env::var_os("PATH").unwrap_or_default();
    [Moment::PreLoop, Moment::PreTask].into_iter().any(|moment| settings.scripts.has_any(moment))
        || settings.permissions != usual
        || !settings.setup.job(String::new(), root).extra_args.is_empty()
        || std::env::split_paths(&path)
            .any(|folder| folder.is_relative() || folder.starts_with(root))
}
