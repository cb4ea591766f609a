//! Runs the real binaries in scratch folders, with an empty environment.

pub mod backlog;
#[cfg(target_os = "linux")]
pub mod confine;
pub mod history;
pub mod lists;
mod outcome;
mod sandbox;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use outcome::{Outcome, finish};
pub use sandbox::{Sandbox, Transport};

/// The folder of real data. A test that needs it is ignored by default.
pub fn corpus() -> PathBuf {
    let folder =
        PathBuf::from(std::env::var_os("CUB_CORPUS").expect("set CUB_CORPUS to the corpus folder"));
    assert!(folder.join("beads").is_dir(), "{} is not the corpus", folder.display());
    folder
}

/// The folder with `cub`, `cubd` and `cub-hook`. `CUB_BIN` names another build's.
pub fn binaries() -> PathBuf {
    let own = || PathBuf::from(env!("CARGO_BIN_EXE_cub")).parent().unwrap().to_owned();
    std::env::var_os("CUB_BIN").map_or_else(own, PathBuf::from)
}

/// Waits for something that happens in the background. The deadline only catches a hang.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Checks the promises of `--agent`: its heading, its size, and tables whose rows all line up.
#[track_caller]
pub fn assert_agent_envelope(text: &str) {
    assert!(text.starts_with("# cub"), "{text}");
    assert!(text.chars().count() <= 2000, "{} characters:\n{text}", text.chars().count());
    let cells = |line: &str| line.replace("\\\\", "").replace("\\|", "").matches('|').count();
    for table in text.split("\n\n").filter(|block| block.starts_with('|')) {
        let expected = cells(table.lines().next().unwrap());
        assert!(table.lines().all(|row| row.starts_with('|') && cells(row) == expected), "{table}");
    }
}
