//! All of cub's rules and state: a folder per capability, under a thin RPC layer.

pub mod agents;
pub mod audit;
pub mod branches;
pub mod checks;
pub mod clock;
pub mod config;
mod daemon;
pub mod doctor;
pub mod exchange;
pub mod files;
pub mod git;
pub mod hooks;
pub mod ledger;
pub mod merge;
pub mod model;
pub mod plan;
pub mod process;
pub mod project;
pub mod routes;
mod rpc;
pub mod run;
pub mod secrets;
pub mod sessions;
pub mod setup;
pub mod skills;
pub mod status;
pub mod store;
pub mod suggest;
pub mod tasks;
#[cfg(test)]
mod testing;
pub mod welcome;

pub use daemon::main;
pub use project::Project;
