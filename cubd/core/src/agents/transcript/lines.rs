//! Reading the lines that were added to a file since the last look.

use std::fs::{File, Metadata};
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
    let (mut file, metadata) = open(path)?;
    if position.inode != metadata.ino() || !follows_newline(&file, position.offset) {
        *position = Position { inode: metadata.ino(), offset: 0 };
    }
    file.seek(SeekFrom::Start(position.offset))?;
    let mut reader = BufReader::with_capacity(128 << 10, file);
    // The start of a line that the buffer has cut off, and how long that is.
    let (mut held, mut held_length) = (Vec::new(), 0);
    let mut read = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let end = memchr::memchr(b'\n', buffer);
        let piece = &buffer[..end.map_or(buffer.len(), |end| end + 1)];
        let (length, is_whole) = (piece.len(), end.is_some() && held_length == 0);
        held_length += length as u64;
        if is_whole {
            visit(piece);
        } else if held_length < LONGEST_LINE {
            held.extend_from_slice(piece);
            if (end.is_some() || length == 0) && !held.is_empty() {
                visit(&held);
            }
        }
        if length == 0 {
            return Ok(read);
        }
        if end.is_some() {
            position.offset += std::mem::take(&mut held_length);
            held.clear();
        }
        reader.consume(length);
        read += length as u64;
    }
}

/// Gives `visit` all of a file, unless that is as it was at `position`.
pub fn read_whole(
    path: &Path,
    position: &mut Position,
    visit: impl FnOnce(&mut dyn Read),
) -> io::Result<u64> {
    let (mut file, metadata) = open(path)?;
    let end = Position { inode: metadata.ino(), offset: metadata.len() };
    if std::mem::replace(position, end) == end || end.offset == 0 {
        return Ok(0);
    }
    visit(&mut file);
    Ok(end.offset)
}

/// The path comes from a hook's payload, and opening a pipe would wait for ever.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((File::open(path)?, metadata))
}

fn follows_newline(file: &File, offset: u64) -> bool {
    let mut byte = [0];
    offset == 0 || (file.read_exact_at(&mut byte, offset - 1).is_ok() && byte == *b"\n")
}
