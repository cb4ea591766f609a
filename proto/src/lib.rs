//! The `cub.v1` gRPC API, and how a client finds and reaches a daemon.

pub mod call;
mod caller;
pub mod connect;
pub mod disk;
pub mod endpoint;
pub mod env;
mod failure;
pub mod guesses;
pub mod harnesses;
pub mod labels;
pub mod markdown;
mod names;
pub mod pipe;
pub mod quota;
pub mod run_ids;
mod store;
pub mod time;
mod totals;
pub mod words;

pub use failure::{Failure, Result};
pub use store::{Store, is_worktree_root};

/// The generated messages and clients.
#[allow(clippy::all)]
pub mod v1 {
    include!("../generated/cub.v1.rs");
}

/// Every method of the API, for [`call`].
pub mod methods {
    use crate::call::{Method, Stream};
    use crate::v1;

    include!("../generated/methods.rs");
}

/// The encoded file descriptors of the API, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!("../generated/descriptors.bin");

/// The largest message either side accepts. A whole backlog can travel in one reply.
pub const MAX_MESSAGE_BYTES: usize = u32::MAX as usize;
