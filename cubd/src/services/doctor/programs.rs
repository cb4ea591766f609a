//! Checks that the programs which agents and hooks find are this installation's.

use std::path::{Path, PathBuf};

use cub_proto::endpoint::daemon_program;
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
        let message = format!(
            "{name} is missing from {}. Install cub again from its sources",
            folder.display()
        );
        return Some(Finding::new(
            Severity::Error,
            NAME,
            message,
            "cargo install --locked --path .",
        ));
    };
    let message = match on_path(name) {
        Some(found) if found.canonicalize().is_ok_and(|found| found == ours) => return None,
        Some(found) => format!("the PATH has another {name} first, at {}", found.display()),
        None => format!("{name} is not on the PATH, so agents cannot run it"),
    };
    Some(Finding::new(Severity::Warning, NAME, message, put_on_path()))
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
