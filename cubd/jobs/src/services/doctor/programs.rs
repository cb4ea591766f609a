//! Checks that the programs which agents and hooks find are this installation's.

use std::fs::File;
use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};

use cub_proto::endpoint::{NPM_PACKAGE, daemon_program, install_command, is_from_npm};
use cub_proto::v1::Severity;

use super::finding::{Finding, command, or_ok};

const NAME: &str = "binaries";

pub fn check() -> Vec<Finding> {
    let daemon = daemon_program().unwrap_or_default();
    let folder = daemon.parent().unwrap_or(Path::new(""));
    let mut findings: Vec<_> =
        ["cub", "cub-hook"].into_iter().filter_map(|name| check_one(folder, name)).collect();
    if on_path("git").is_none() {
        let message =
            "git is not on the PATH, so no commits are recorded. Install it, then check again";
        findings.push(Finding::new(Severity::Warning, NAME, message, "cub doctor"));
    }
    or_ok(
        findings,
        NAME,
        format!("cub, cubd and cub-hook {} are on the PATH", env!("CARGO_PKG_VERSION")),
    )
}

fn check_one(folder: &Path, name: &str) -> Option<Finding> {
    let Ok(ours) = folder.join(name).canonicalize() else {
        let message = format!("{name} is missing from {}. Install cub again", folder.display());
        return Some(Finding::new(Severity::Error, NAME, message, install_command()));
    };
    let message = match on_path(name) {
        Some(found) if found.canonicalize().is_ok_and(|found| found == ours) => return None,
        Some(found) if is_from_npm() && is_launcher(&found) => return None,
        Some(found) => format!("the PATH has another {name} first, at {}", found.display()),
        None => format!("{name} is not on the PATH, so agents cannot run it"),
    };
    Some(Finding::new(Severity::Warning, NAME, message, put_on_path()))
}

/// The script of the npm package, or a package manager's wrapper around that.
fn is_launcher(program: &Path) -> bool {
    let start = File::open(program).and_then(|file| read_to_string(file.take(16 << 10)));
    start.is_ok_and(|text| text.contains(NPM_PACKAGE))
}

/// The command that makes a shell find this installation first.
pub fn put_on_path() -> String {
    let daemon = daemon_program().unwrap_or_default();
    let folder = daemon.parent().unwrap_or(Path::new("")).to_string_lossy();
    format!("export PATH={}:\"$PATH\"", command([&*folder]))
}

fn on_path(name: &str) -> Option<PathBuf> {
    crate::base::process::find_program(name, &std::env::var_os("PATH").unwrap_or_default())
}
