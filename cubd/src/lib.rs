//! All of cub's rules and state. Each layer imports only those before it: `base`, `model`, `store`,
//! `agents`, `services`, `rpc`, `daemon`.

pub mod agents;
pub mod base;
mod daemon;
pub mod model;
mod rpc;
pub mod services;
pub mod store;

pub use daemon::main;
