//! Files that only save time. One counts if it is whole and was made from what is here now.

use std::hash::{BuildHasher, Hash};
use std::path::Path;

use cub_proto::time::local_zone;
use foldhash::quality::FixedState;
use jiff::Timestamp;
use prost::Message;

use super::{Stamp, read_optional, write_atomic_unsynced};

/// The same in every process of one build.
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Stands for `source`, the build and the time zone.
pub fn origin(source: impl Hash) -> u64 {
    let build = std::env::current_exe().ok().and_then(|program| Stamp::of(&program).ok()?);
    // A zone may have no name, so its offsets in January and July stand for it too.
    let offset = |second| Some(local_zone().to_offset(Timestamp::from_second(second).ok()?));
    hash((build, local_zone().iana_name(), [1_768_000_000, 1_784_000_000].map(offset), source))
}

/// They are protobuf, since JSON takes longer to read than the rest of a command.
pub fn load<T: Message + Default>(path: &Path, origin: u64) -> Option<T> {
    let bytes = read_optional(path).ok()??;
    let (sum, body) = bytes.split_first_chunk()?;
    (*sum == hash((origin, body)).to_le_bytes()).then(|| T::decode(body).ok())?
}

/// Answers are right without it, as in a read-only store.
pub fn save(path: &Path, origin: u64, content: &impl Message) {
    let body = content.encode_to_vec();
    let sum = hash((origin, &body[..])).to_le_bytes();
    let _ = write_atomic_unsynced(path, &[&sum[..], &body].concat());
}
