//! Ties epics to git branches, and opens their pull requests.

mod bindings;
mod description;
mod forge;
mod lacking;
mod manage;
mod names;
mod own_part;
mod pull_request;
mod remotes;

pub use bindings::{Binding, active_for, load};
pub use lacking::{Lacking, tasks_in};
pub use manage::{bind, list, remember, sync, unbind};
pub use names::{name_for, one_line, slug};
pub use pull_request::open_pull_request;
