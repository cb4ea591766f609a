//! Reading tasks: what the graph and the claims make of them.

mod analysis;
mod claims;
mod elsewhere;
pub mod ids;
mod load;
pub mod read;
mod view;

pub use analysis::{Analysis, Backlog};
pub use ids::{id_prefix, prefix_from_name};
pub use load::{ask, backlog_of, load, task_file};
pub use view::TaskView;
