//! What an agent asks for at every step, a folder each.

pub mod backlog;
pub mod history;
pub mod hooks;
pub mod inbox;
pub mod ledger;
pub mod routes;
pub mod sessions;
pub mod tasks;
