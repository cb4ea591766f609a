//! The real binaries, end to end. They are one test program, since linking is slow.

mod agents;
mod audit;
mod branches;
mod daemon;
mod dashboard;
mod doctor;
mod exchange;
#[cfg(target_os = "linux")]
mod faults;
mod history;
mod hooks;
mod journal;
mod ledger;
mod mcp;
mod merge;
mod plan;
mod project;
mod python;
mod review;
mod routes;
mod run;
mod safety;
mod sessions;
mod shell;
mod skills;
mod suggest;
mod support;
mod tasks;
mod team;
mod welcome;
