//! The real CLIs accept the arguments of bare `cub`, and their models get the welcome.

use std::time::{Duration, Instant};

use super::project;
use super::terminal::Terminal;
use crate::agents::Rig;
use crate::support::Transport;

/// `typed` is for a harness that waits for the person's first message.
fn the_model_gets_the_welcome(harness: &str, typed: Option<&str>) {
    let sandbox = project(Transport::Pipe, &[]);
    sandbox.git("init -q");
    let rig = Rig::new(&sandbox);
    let mut command = rig.command("cub");
    command.args(["--harness", harness]);
    let mut terminal = Terminal::start(command);
    let deadline = Instant::now() + Duration::from_secs(120);
    // Keys that arrive before the harness reads them are lost, so they are pressed until they work.
    let mut keys = typed.into_iter().flat_map(|text| [text, "\r"]).cycle();
    while !rig.requests().iter().any(|request| request.text().contains("Start demo-a")) {
        assert!(
            Instant::now() < deadline && terminal.child.try_wait().unwrap().is_none(),
            "{}",
            terminal.screen()
        );
        std::thread::sleep(Duration::from_millis(700));
        terminal.press(keys.next().unwrap_or_default());
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_code() {
    the_model_gets_the_welcome("claude", Some("hello"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex() {
    the_model_gets_the_welcome("codex", Some("hello"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_cli() {
    the_model_gets_the_welcome("gemini", None);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode() {
    the_model_gets_the_welcome("opencode", None);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn copilot_cli() {
    the_model_gets_the_welcome("copilot", None);
}
