//! The part of the command line that must be quick: calls, rendering, `cub task` and `cub status`.
//! `cargo install` does not optimise the rest.

pub mod commands {
    pub mod status;
    pub mod tasks;
}
pub mod context;
pub mod output;
pub mod report;
pub mod start;
