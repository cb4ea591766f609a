//! What a user can ask for, a folder each.

pub mod audit;
pub mod backlog;
pub mod branches;
pub mod checks;
pub mod doctor;
pub mod exchange;
pub mod history;
pub mod hooks;
pub mod inbox;
pub mod ledger;
pub mod merge;
pub mod plan;
pub mod review;
pub mod routes;
pub mod run;
pub mod sessions;
pub mod setup;
pub mod skills;
pub mod status;
pub mod suggest;
pub mod tasks;
pub mod team;
pub mod welcome;
