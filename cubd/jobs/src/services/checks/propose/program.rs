//! Tells beforehand that a command's program is missing.

use std::path::Path;
use std::process::Command;

/// The program that a shell line starts with, if a shell would not find it. It is not run.
pub fn missing_program<'a>(line: &'a str, folder: &Path) -> Option<&'a str> {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_.+=".contains(c));
    let sets_variable =
        |word: &&str| word.contains('=') && is_plain(word) && !word.starts_with("PATH=");
    let program = line.split_whitespace().find(|word| !sets_variable(word))?;
    if !is_plain(program) || program.contains('=') {
        return None;
    }
    // Only the shell knows its own builtins and keywords.
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"command -v -- "$0""#, program]).current_dir(folder);
    (!shell.output().ok()?.status.success()).then_some(program)
}
