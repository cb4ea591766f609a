//! Several branches and machines on one backlog.

mod branches;
mod fleet;
mod gitea;
mod leases;
pub mod machines;
