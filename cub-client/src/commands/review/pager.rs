//! Shows a long text through the pager that git would use.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use cub_proto::{Result, env};

use crate::output;

pub fn show(text: &str) -> Result<()> {
    let Some(pager) = io::stdout().is_terminal().then(pager).flatten() else {
        return output::print(text).map(drop);
    };
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &pager]).stdin(Stdio::piped());
    // As git sets them: keep the colours, and leave at once if all fits on the screen.
    let options = [("LESS", "FRX"), ("LV", "-c")];
    command.envs(options.into_iter().filter(|(name, _)| env::text(name).is_none()));
    let mut child = command.spawn()?;
    // The reader may quit before the end.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    if child.wait()?.code() == Some(NOT_FOUND) {
        output::print(text)?;
    }
    Ok(())
}

/// The shell's exit code for a program that is not installed.
const NOT_FOUND: i32 = 127;

fn pager() -> Option<String> {
    let asked = Command::new("git").args(["var", "GIT_PAGER"]).output().ok()?;
    Some(String::from_utf8(asked.stdout).ok()?.trim().to_owned()).filter(|it| !it.is_empty())
}
