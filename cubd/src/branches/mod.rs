//! Ties epics to git branches, and opens their pull requests.

#[allow(dead_code)]
mod bindings;
mod repo;

pub use bindings::{Binding, load};
pub use repo::{Repo, slug};
