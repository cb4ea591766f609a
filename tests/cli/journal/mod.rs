//! The journal: claims and costs outlive git, sandboxes, crashes and an upgrade.

mod entries;
mod keeping;
#[cfg(target_os = "linux")]
mod read_only;
mod sequences;
mod upgrade;
