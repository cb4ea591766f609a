//! Moves backlogs in and out, and keeps watch on a beads backlog that is still in use.

mod beads;
mod canonical;
mod clashes;
mod compare;
pub mod drift;
mod export;
mod import;
pub mod json;
mod last_import;
mod losses;
pub mod sources;
#[cfg(test)]
mod tests;
mod update;

pub use canonical::{DERIVED_KEYS, canonical};
pub use export::export;
pub use import::import;
pub use last_import::IMPORTED_KEY;

use sha2::{Digest, Sha256};

/// Six letters and digits that depend only on `parts`, on every machine and in every version.
pub fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    hash.iter().take(6).filter_map(|byte| char::from_digit(u32::from(*byte) % 36, 36)).collect()
}

/// An id for something that came without one, which the next reading of it gives again.
pub fn stable_id(prefix: &str, parts: &[&str]) -> String {
    format!("{prefix}-{}", digest(parts))
}
