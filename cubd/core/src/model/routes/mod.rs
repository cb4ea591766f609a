//! From the shell lines that agents run to the table of learned routes.

pub mod commands;
pub mod compile;
pub mod shell;
pub mod table;
