//! Reads text as people, editors and Windows save it.

use std::io;
use std::path::Path;

use cub_proto::{Failure, Result};
use serde::de::DeserializeOwned;

use crate::base::decode;

/// `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    Ok(if is_there(path)? { optional(fs_err::read(path))? } else { None })
}

/// The decoded file, or `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read_optional(path)?.map(|bytes| decode(&bytes).into_owned()))
}

/// For a record that cub can do without: `None` if it is missing or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&read_text(path).ok()??).ok()
}

/// Parses a JSON document. The failure names the file, the place and the usual causes.
pub fn parse_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let hint =
            if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
                "Resolve the merge conflict there"
            } else if line.contains("//") || line.contains("/*") {
                "Fix that line. JSON allows no comments"
            } else if line.contains(['“', '”']) {
                "Fix that line. JSON needs straight quotes"
            } else {
                "Fix that line, or restore the file from git"
            };
        Failure::invalid(format!("cannot read {}: {error}", path.display())).hint(hint)
    })
}

pub(super) fn open_regular(path: &Path) -> Result<Option<fs_err::File>> {
    Ok(if is_there(path)? { optional(fs_err::File::open(path))? } else { None })
}

/// Fails for a named pipe, which would wait for ever, and for a device, which might never end.
fn is_there(path: &Path) -> Result<bool> {
    match optional(fs_err::metadata(path))? {
        None => Ok(false),
        Some(found) if found.is_file() => Ok(true),
        Some(_) => Err(Failure::invalid(format!("{} is not a regular file", path.display()))
            .hint("Move it out of the way, or name a file")),
    }
}

pub(super) fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_encodings_give_the_same_text() {
        let utf16: Vec<u8> = "{é}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let marked = [&[0xff, 0xfe], &utf16[..]].concat();
        for bytes in ["{é}".as_bytes(), "\u{feff}{é}".as_bytes(), b"{\xe9}", &marked] {
            assert_eq!(decode(bytes), "{é}");
        }
    }
}
