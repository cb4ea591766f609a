//! From a spec, through three documents under `plans/<slug>/`, to tasks in the backlog.

mod brief;
mod document;
mod folder;
pub mod headless;
mod locate;
pub mod parse;
mod specs;
pub mod stage;
mod steps;

pub use document::name as stage_name;
pub use steps::{begin_stage, complete_stage, ensure, get, list};
