//! Text with a fixed amount of room.

/// Lines that together stay within a number of characters, counted as the harnesses count them.
pub struct Text {
    lines: String,
    pub room: usize,
}

impl Text {
    pub fn with_room(room: usize) -> Self {
        Self { lines: String::new(), room }
    }

    /// Adds the line if all of it fits.
    pub fn add(&mut self, line: &str) {
        let Some(room) = self.room.checked_sub(length(line) + 1) else { return };
        self.room = room;
        self.lines.extend([line, "\n"]);
    }

    /// Adds a heading and as many of `total` items as fit, then says how many are left out and
    /// which command shows them.
    pub fn add_list(
        &mut self,
        heading: &str,
        items: impl IntoIterator<Item = String>,
        total: usize,
        command: &str,
    ) {
        let more = |shown: usize| format!("- and {} more: `{command}`", total - shown);
        if total == 0 || self.room < length(heading) + length(&more(0)) + 2 {
            return;
        }
        self.add(heading);
        let mut shown = 0;
        for item in items.into_iter().take(total) {
            let kept_free = if shown + 1 < total { length(&more(0)) + 1 } else { 0 };
            if length(&item) + 3 + kept_free > self.room {
                break;
            }
            self.add(&format!("- {item}"));
            shown += 1;
        }
        if shown < total {
            self.add(&more(shown));
        }
    }

    pub fn finish(self) -> String {
        self.lines.trim_end().to_owned()
    }
}

pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// A user's text on one line of at most `limit` characters, so that it cannot pass for a line of ours.
pub fn inline(text: &str, limit: usize) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let (mut line, mut used) = (String::new(), 0);
    for character in words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1) {
        used += character.len_utf16();
        if used > limit {
            line.pop();
            line.push('…');
            break;
        }
        line.push(character);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_says_what_it_leaves_out_in_any_room() {
        for room in 0..80 {
            let mut text = Text::with_room(room);
            text.add_list("H", (0..5).map(|_| "0123456789".to_owned()), 5, "c");
            let text = text.finish();
            let shown = text.matches("0123456789").count();
            assert!(length(&text) <= room);
            let says_so = text.ends_with(&format!("and {} more: `c`", 5 - shown));
            assert!(text.is_empty() || shown == 5 || says_so, "{text}");
        }
    }

    #[test]
    fn a_users_text_becomes_one_short_line() {
        assert_eq!(inline(" a\n\n# b\x1b ", 9), "a # b");
        assert_eq!(inline("abc😀😀", 5), "abc…");
    }
}
