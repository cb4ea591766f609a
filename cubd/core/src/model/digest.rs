//! Short digests that are stored in files, and the ids made from them.

use sha2::{Digest, Sha256};

/// Six letters and digits that depend only on `parts`, on every machine and in every version.
pub fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0"));
    hash.iter().take(6).filter_map(|byte| char::from_digit(u32::from(*byte) % 36, 36)).collect()
}

/// In hexadecimal.
pub fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An id for something that came without one, which the next reading of it gives again.
pub fn stable_id(prefix: &str, parts: &[&str]) -> String {
    format!("{prefix}-{}", digest(parts))
}

/// A number that stands for a value's JSON, and is the same in every build.
pub fn json_digest(value: &impl serde::Serialize) -> i64 {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hash[..8].iter().fold(0, |number, &byte| number << 8 | i64::from(byte))
}
