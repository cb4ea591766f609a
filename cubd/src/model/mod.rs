//! The rules, as pure functions. Nothing here does I/O or reads the clock.

pub mod attribution;
pub mod binding;
pub mod claims;
pub mod event;
pub mod history;
pub mod tally;
