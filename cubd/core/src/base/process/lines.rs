//! Turns a program's output into lines, in bounded memory.

use std::collections::VecDeque;

use regex::regex;

const MAX_LINE_BYTES: usize = 8 << 20;
const TAIL_BYTES: usize = 6000;
const TAIL_LINES: usize = 60;
/// How much a recording keeps of each end.
const END_BYTES: usize = 4 << 20;

/// Splits chunks into lines. An overlong line comes out in pieces.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
}

impl Lines {
    pub fn push(&mut self, chunk: &[u8], mut each: impl FnMut(&[u8])) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.partial.len() > MAX_LINE_BYTES {
                self.flush(&mut each);
            }
        }
    }

    /// Gives the last line, if it had no newline.
    pub fn flush(&mut self, mut each: impl FnMut(&[u8])) {
        if !self.partial.is_empty() {
            each(&self.partial);
            self.partial.clear();
        }
    }
}

/// Keeps the end of some output.
#[derive(Default)]
pub struct Tail {
    bytes: Vec<u8>,
}

impl Tail {
    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
        self.bytes.drain(..self.bytes.len().saturating_sub(TAIL_BYTES));
    }

    /// The last lines, without colours or other control characters.
    pub fn last_lines(&self) -> String {
        let text = plain(&self.bytes);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

/// Keeps all of some output, or else its start and its end.
#[derive(Default)]
pub struct Recording {
    start: Vec<u8>,
    end: VecDeque<u8>,
    is_cut: bool,
}

impl Recording {
    pub fn push(&mut self, chunk: &[u8]) {
        let (start, end) = chunk.split_at(chunk.len().min(END_BYTES - self.start.len()));
        self.start.extend_from_slice(start);
        self.end.extend(end);
        self.is_cut |= self.end.len() > END_BYTES;
        self.end.drain(..self.end.len().saturating_sub(END_BYTES));
    }

    pub fn into_text(mut self) -> String {
        if self.is_cut {
            self.start.extend(b"\n[cub: the middle of the output is not kept]\n");
        }
        self.start.extend(self.end);
        plain(&self.start)
    }
}

fn plain(bytes: &[u8]) -> String {
    let controls = regex!(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]");
    controls.replace_all(&String::from_utf8_lossy(bytes), "").into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_are_joined_across_chunks() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        for chunk in ["a", "b\nc\n", "d"] {
            lines.push(chunk.as_bytes(), |line| seen.push(line.to_vec()));
        }
        lines.flush(|line| seen.push(line.to_vec()));
        assert_eq!(seen, [&b"ab\n"[..], b"c\n", b"d"]);
    }

    #[test]
    fn the_tail_is_short_and_plain() {
        let mut tail = Tail::default();
        (0..5000).for_each(|number| tail.push(format!("\x1b[31m{number}\x1b[0m\r\n").as_bytes()));
        let text = tail.last_lines();
        assert!(text.starts_with("4940\n") && text.ends_with("\n4999"), "{text}");
    }

    #[test]
    fn a_recording_of_a_flood_keeps_both_ends() {
        let mut recording = Recording::default();
        for chunk in [&b"first"[..], &vec![b'x'; 3 * END_BYTES], b"last"] {
            recording.push(chunk);
        }
        let text = recording.into_text();
        assert!(text.starts_with("first") && text.contains("not kept") && text.ends_with("last"));
        assert!(text.len() < 2 * END_BYTES + 100);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(5))]

        #[test]
        fn no_byte_is_lost_and_no_control_is_kept(chunks: Vec<Vec<u8>>) {
            let (mut lines, mut tail, mut seen) = (Lines::default(), Tail::default(), Vec::new());
            for chunk in &chunks {
                lines.push(chunk, |line| seen.extend_from_slice(line));
                tail.push(chunk);
            }
            lines.flush(|line| seen.extend_from_slice(line));
            prop_assert_eq!(seen, chunks.concat());
            prop_assert!(!tail.last_lines().contains(['\x1b', '\r', '\0']));
        }
    }
}
