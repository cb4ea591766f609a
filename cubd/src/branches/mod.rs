//! Ties epics to git branches, and opens their pull requests.

mod bindings;
mod description;
mod forge;
mod lacking;
mod manage;
mod pull_request;
mod remotes;
mod repo;

pub use bindings::{Binding, active_for, load};
pub use lacking::Lacking;
pub use manage::{bind, list, name_for, remember, sync, unbind, was_squashed};
pub use pull_request::open_pull_request;
pub use repo::{Repo, slug};
