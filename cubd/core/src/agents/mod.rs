//! The agent CLIs, a folder each. No code outside this one tells them apart by name.

mod claude;
mod codex;
mod copilot;
mod fault;
mod gemini;
mod guard;
mod harness;
mod headless;
pub mod hooks;
mod opencode;
mod permissions;
mod reading;
mod reset;
mod retries;
mod session;
mod settings;
mod template;
#[cfg(test)]
mod tests;
pub mod transcript;

pub use claude::SKILLS_FOLDER;
pub use fault::{Fault, FaultKind};
pub use guard::guard;
pub use harness::{Harness, Start};
pub use headless::{Ending, Job, Outcome, Progress, Trip};
pub use permissions::Permissions;
pub use reading::Activity;
pub use session::replay;
pub use settings::{Installed, Setup, choose, names};

/// In order of preference.
pub static ALL: &[&Harness] =
    &[&claude::HARNESS, &codex::HARNESS, &gemini::HARNESS, &opencode::HARNESS, &copilot::HARNESS];

/// The one whose hooks are installed when none is named.
pub static DEFAULT: &Harness = &claude::HARNESS;

/// Where all but [`DEFAULT`] look for a project's skills.
pub const SHARED_SKILLS_FOLDER: &str = ".agents/skills";

/// Every file that some harness takes instructions from, by name.
pub fn instruction_files() -> Vec<&'static str> {
    let names = ALL.iter().flat_map(|harness| harness.instruction_files).copied();
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}
