//! Picks out of a prompt the words that could be task ids, so that the prompt itself goes nowhere.

use std::collections::HashSet;

const MAX_WORDS: usize = 2000;
const MAX_ID_BYTES: usize = 128;

/// Each once, in order. An id has a prefix and a separator, or a letter and a digit; the daemon
/// knows which of these words name tasks.
pub(crate) fn possible_ids(prompt: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    prompt
        .split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character))
        .map(|word| word.trim_matches(['-', '_', '.']))
        .filter(|word| {
            word.len() <= MAX_ID_BYTES && has_the_shape_of_an_id(word) && seen.insert(*word)
        })
        .take(MAX_WORDS)
        .map(str::to_owned)
        .collect()
}

fn has_the_shape_of_an_id(word: &str) -> bool {
    word.contains(char::is_alphabetic)
        && word.contains(|c: char| c.is_ascii_digit() || c == '-' || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_around_an_id_is_not_part_of_it() {
        assert_eq!(
            possible_ids(
                "Do `cub-r6s.1`, then (bd-mol-1ip). US-004/T7 too; cub-r6s.1... 42 -- now"
            ),
            ["cub-r6s.1", "bd-mol-1ip", "US-004", "T7"]
        );
    }
}
