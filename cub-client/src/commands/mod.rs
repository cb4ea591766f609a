//! A module per capability: its arguments, its calls and its report.

pub mod audit;
pub mod branches;
pub mod daemon;
pub mod dashboard;
pub mod doctor;
pub mod exchange;
pub mod graph;
pub mod history;
pub mod hooks;
pub mod ledger;
pub mod mcp;
pub mod merge;
pub mod plan;
pub mod project;
pub mod review;
pub mod routes;
pub mod run;
pub mod sessions;
pub mod shell;
pub mod skills;
pub mod suggest;
pub mod team;
pub mod welcome;

pub use cub_client_core::commands::{status, tasks};
