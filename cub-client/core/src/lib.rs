//! The part of the command line that must be quick: calls, rendering and `cub task`. `cargo install`
//! does not optimise the rest.

pub mod commands {
    pub mod tasks;
}
pub mod context;
pub mod output;
pub mod report;
