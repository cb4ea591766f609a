//! What one check has to say.

use std::path::Path;

use cub_proto::Failure;
use cub_proto::v1::{Diagnosis, Severity};

use super::repair::Repair;

pub const FIX: &str = "cub doctor --fix";
const EDITOR: &str = "${EDITOR:-vi}";

#[derive(Debug, Clone)]
pub struct Finding {
    name: &'static str,
    pub(super) severity: Severity,
    pub(super) message: String,
    fix: String,
    pub(super) repair: Option<Repair>,
}

impl Finding {
    pub(super) fn ok(name: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Ok, name, message, "")
    }

    /// `fix` is a command that fixes it.
    pub(super) fn new(
        severity: Severity,
        name: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { name, severity, message: message.into(), fix: fix.into(), repair: None }
    }

    /// Something that only `cub doctor --fix` repairs.
    pub(super) fn repairable(
        severity: Severity,
        name: &'static str,
        message: impl Into<String>,
        repair: Repair,
    ) -> Self {
        Self::new(severity, name, message, FIX).or_by(repair)
    }

    /// A check that could not be made. Its hints say what to do before checking again.
    pub(super) fn failed(name: &'static str, failure: Failure) -> Self {
        Self::new(Severity::Error, name, failure.with_hints(), "cub doctor")
    }

    pub(super) fn only_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub(super) fn fixed_by(self, fix: String) -> Self {
        Self { fix, ..self }
    }

    /// Lets `cub doctor --fix` do what the command would.
    pub(super) fn or_by(self, repair: Repair) -> Self {
        Self { repair: Some(repair), ..self }
    }

    /// An editor and git are given paths from the root, which lead nowhere from another folder.
    pub(super) fn run_in(self, root: &Path) -> Self {
        if ![EDITOR, "git "].iter().any(|program| self.fix.starts_with(program)) {
            return self;
        }
        let fix = format!("({} && {})", command(["cd", &root.to_string_lossy()]), self.fix);
        self.fixed_by(fix)
    }
}

impl From<Finding> for Diagnosis {
    fn from(Finding { name, severity, message, fix, repair }: Finding) -> Self {
        let (name, severity) = (name.to_owned(), severity.into());
        Self { name, severity, message, fix, automatic: repair.is_some() }
    }
}

/// The findings, or where there are none, a line that says all is well.
pub fn or_ok(findings: Vec<Finding>, name: &'static str, fine: impl Into<String>) -> Vec<Finding> {
    if findings.is_empty() { vec![Finding::ok(name, fine)] } else { findings }
}

/// A command line with each word quoted for a shell.
pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

/// `cub task` with a subcommand, ids and flags. An id that starts with `-` must not pass for a flag.
pub fn task_command(subcommand: &str, ids: &[&str], flags: &[&str]) -> String {
    let is_unsafe = ids.iter().any(|id| id.starts_with('-'));
    let words = if is_unsafe { [flags, &["--"], ids].concat() } else { [ids, flags].concat() };
    format!("cub task {subcommand} {}", command(words))
}

/// A command that opens a file for a mistake that only a person can fix.
pub fn edit(path: &str, line: Option<usize>) -> String {
    let place = line.map(|line| format!("+{line} ")).unwrap_or_default();
    format!("{EDITOR} {place}{}", command([path]))
}
