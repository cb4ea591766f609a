//! Runs the real agent CLIs against a scripted model, in a network namespace with only loopback.
//!
//! ```ignore
//! let rig = Rig::new(&sandbox);
//! rig.script("main", [Turn::shell("cub task claim demo-1"), Turn::text("Done.")]);
//! rig.claude("", "[[main]] get to work").ok();
//! ```

mod apis;
mod costs;
mod hooks;
mod model;
mod namespace;
mod rig;
mod script;
mod smoke;

pub use namespace::find_program;
pub use rig::{Cli, Rig};
pub use script::{Turn, Usage};
