//! Opens an address in the user's browser.

use std::process::Stdio;

use cub_proto::env;
use tokio::process::Command;

use crate::output::warn;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Some openers return at once, and others only when the browser closes.
pub async fn open(url: String) {
    let words = env::text("BROWSER").and_then(|command| shlex::split(&command)).unwrap_or_default();
    let (program, arguments) = match words.split_first() {
        Some((program, arguments)) => (program.as_str(), arguments),
        None => (OPENER, &[][..]),
    };
    let mut command = Command::new(program);
    command.args(arguments).arg(url);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Ctrl-C is for the dashboard, not for a browser that it started.
    command.process_group(0);
    if !command.status().await.is_ok_and(|status| status.success()) {
        warn(&format!("`{program}` could not open a browser; open the address above yourself"));
    }
}
