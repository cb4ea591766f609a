//! Several branches and machines on one backlog.

mod branches;
mod leases;
mod machines;
