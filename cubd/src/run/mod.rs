//! The loop that works through ready tasks with an agent, and closes each only on evidence.

mod folder;

pub use folder::{RunFolder, list, stop};
