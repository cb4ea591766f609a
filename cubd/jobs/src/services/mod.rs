//! What a user can ask for, a folder each.

pub mod audit;
pub mod branches;
pub mod checks;
pub mod doctor;
pub mod exchange;
pub mod install;
pub mod merge;
pub mod plan;
pub mod review;
pub mod run;
pub mod setup;
pub mod skills;
pub mod status;
pub mod suggest;
pub mod team;
pub mod welcome;

pub use cubd_core::services::*;
