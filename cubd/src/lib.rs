//! All of cub's rules and state. Each layer imports only those before it: `base`, `model`, `store`,
//! `agents`, `services`, `rpc`, `daemon`.

mod daemon;
mod rpc;

pub use cubd_core::{agents, base, model, store};
pub use cubd_jobs::services;
pub use daemon::main;
