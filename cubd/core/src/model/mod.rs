//! The rules, as pure functions. Nothing here does I/O or reads the clock.

pub mod attribution;
pub mod binding;
pub mod claims;
pub mod cost;
pub mod digest;
pub mod event;
pub mod forecast;
pub mod formats;
pub mod graph;
pub mod history;
pub mod holder;
pub mod json;
pub mod leases;
pub mod ledger;
pub mod merge;
pub mod moments;
pub mod quota;
pub mod routes;
pub mod tally;
pub mod task;
pub mod unwatched;
