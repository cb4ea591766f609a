//! Shows a long text through the pager that git would use.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use cub_proto::{Result, env};
use signal_hook::consts::SIGINT;

use crate::output;

/// Off while a pager runs, in which Ctrl-C only ends a search or a wait.
static ENDS_ON_INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::new(AtomicBool::new(true));
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&flag));
    flag
});

pub fn show(text: &str) -> Result<()> {
    let Some(pager) = io::stdout().is_terminal().then(pager).flatten() else {
        return output::print(text).map(drop);
    };
    let mut command = Command::new("/bin/sh");
    // The shell must outlive a Ctrl-C too. A trap with a command is not inherited.
    command.args(["-c", &format!("trap : INT; {pager}")]).stdin(Stdio::piped());
    // As git sets them: keep the colours, and leave at once if all fits on the screen.
    let options = [("LESS", "FRX"), ("LV", "-c")];
    command.envs(options.into_iter().filter(|(name, _)| env::text(name).is_none()));
    let mut child = command.spawn()?;
    ENDS_ON_INTERRUPT.store(false, Ordering::SeqCst);
    // The reader may quit before the end.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    let ended = child.wait();
    ENDS_ON_INTERRUPT.store(true, Ordering::SeqCst);
    if ended?.code() == Some(NOT_FOUND) {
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
