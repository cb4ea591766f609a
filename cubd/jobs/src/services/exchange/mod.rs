//! Moves backlogs in and out, and keeps watch on a beads backlog that is still in use.

mod beads;
mod clashes;
mod compare;
pub mod drift;
mod export;
mod import;
pub mod lists;
mod losses;
pub mod sources;
#[cfg(test)]
mod tests;
mod update;

pub use export::export;
pub use import::{import, import_issues};
