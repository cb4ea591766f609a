//! Short digests that are stored in files, and the ids made from them.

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
