//! The real binaries, end to end. They are one test program, since linking is slow.

mod agents;
mod audit;
mod branches;
mod dashboard;
mod doctor;
mod exchange;
mod hooks;
mod ledger;
mod mcp;
mod merge;
mod plan;
mod routes;
mod run;
mod sessions;
mod shell;
mod skills;
mod suggest;
mod support;
mod welcome;
