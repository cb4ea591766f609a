//! Tells beforehand that a check's program is missing.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Check;

impl Check {
    /// The program that it starts with, if the shell would not find that and the check would
    /// therefore fail. A path does not count, since a task may create that file.
    pub fn missing_program(&self, folder: &Path) -> Option<&str> {
        let name = self.command.split_whitespace().next()?;
        let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || "_.+-".contains(it));
        let may_recover =
            self.command.trim().replace("&&", "").contains(['|', ';', '&', '(', '\n']);
        if !is_name || may_recover {
            return None;
        }
        let mut lookup = Command::new("/bin/sh");
        lookup.args(["-c", r#"command -v -- "$0""#, name]).current_dir(folder).stdin(Stdio::null());
        (!lookup.output().ok()?.status.success()).then_some(name)
    }
}
