//! The encodings that a task file may be saved in.

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::base::decode;

/// A whole file of records. Each line is decoded alone, since cub adds UTF-8 lines to a file in
/// Windows-1252 and leaves the others as they are.
pub fn text_of(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    converted(bytes)
        .unwrap_or_else(|| bytes.split_inclusive(|byte| *byte == b'\n').map(decode).collect())
}

/// UTF-16, and lines that end in a bare carriage return, as UTF-8 with line feeds.
pub(super) fn converted(bytes: &[u8]) -> Option<String> {
    // A record's opening brace gives the byte order as surely as a mark does.
    let encoding = match bytes {
        [0xff, 0xfe, ..] | [b'{', 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, b'{', ..] => UTF_16BE,
        _ if memchr::memchr(b'\n', bytes).is_none() && bytes.contains(&b'\r') => {
            return Some(decode(bytes).replace('\r', "\n"));
        }
        _ => return None,
    };
    Some(encoding.decode(bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_in_two_encodings_and_unmarked_utf16_give_the_right_text() {
        assert_eq!(text_of(b"\xef\xbb\xbf\xe9\n\xc3\xa9\n\xe9\n"), "é\né\né\n");
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = "{é}".encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(text_of(&bytes), "{é}");
        }
    }
}
