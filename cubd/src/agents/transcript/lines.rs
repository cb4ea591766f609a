//! Reading the lines that were added to a file since the last look.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use crate::model::cost::transcript::Position;

/// No record with usage comes near this, so longer lines are passed over and memory stays bounded.
const LONGEST_LINE: u64 = 16 << 20;

/// Gives `visit` each line after `position`, moves it on, and returns how many bytes were read.
///
/// A last line without its newline may still be growing, so it is visited now and again next
/// time. A file that was replaced or cut short is read from its start.
pub fn read_new(
    path: &Path,
    position: &mut Position,
    mut visit: impl FnMut(&[u8]),
) -> io::Result<u64> {
    // The path comes from a hook's payload, and opening a pipe would wait for ever.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut file = File::open(path)?;
    if position.inode != metadata.ino() || !follows_newline(&file, position.offset) {
        *position = Position { inode: metadata.ino(), offset: 0 };
    }
    file.seek(SeekFrom::Start(position.offset))?;
    let mut reader = BufReader::with_capacity(256 << 10, file);
    let mut line = Vec::new();
    let mut read = 0;
    let mut line_length = 0;
    loop {
        line.clear();
        let length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
        if length == 0 {
            return Ok(read);
        }
        if line_length == 0 && length < LONGEST_LINE {
            visit(&line);
        }
        read += length;
        line_length += length;
        if line.ends_with(b"\n") {
            position.offset += std::mem::take(&mut line_length);
        } else if length < LONGEST_LINE {
            return Ok(read);
        }
    }
}

fn follows_newline(file: &File, offset: u64) -> bool {
    let mut byte = [0];
    offset == 0 || (file.read_exact_at(&mut byte, offset - 1).is_ok() && byte == *b"\n")
}
