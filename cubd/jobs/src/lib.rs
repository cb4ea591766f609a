//! The services whose time goes to git, agents and checks. `cargo install` does not optimise them, so
//! a loop over a whole backlog or ledger belongs in `cubd-core`.

pub mod rpc;
pub mod services;

use cubd_core::{agents, base, model, store};
