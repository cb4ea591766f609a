//! Marks cub's part of a pull request's description, so that a later push can bring it up to date.

use crate::model::digest::digest;

const BEGIN: &str = "<!-- cub: begin -->";
const END: &str = "<!-- cub: end ";

#[derive(Debug, PartialEq, Eq)]
pub enum Refresh {
    /// It is current, or cub wrote none of it.
    Needless,
    /// A person has edited cub's part, so it stays.
    Edited,
    To(String),
}

pub fn marked(text: &str) -> String {
    format!("{BEGIN}\n{}\n\n{}", text.trim(), end_of(text))
}

/// What becomes of a description, given what cub would write now.
pub fn refresh(description: &str, text: &str) -> Refresh {
    let parts = description.split_once(BEGIN).and_then(|(before, rest)| {
        let (old, rest) = rest.split_at(rest.find(END)?);
        let (end, after) = rest.split_at(rest.find("-->")? + "-->".len());
        Some((before, old, end, after))
    });
    match parts {
        None => Refresh::Needless,
        Some((_, _, end, _)) if end == end_of(text) => Refresh::Needless,
        Some((_, old, end, _)) if end != end_of(old) => Refresh::Edited,
        Some((before, _, _, after)) => Refresh::To(format!("{before}{}{after}", marked(text))),
    }
}

/// GitHub's editor saves every line with CRLF.
fn end_of(text: &str) -> String {
    format!("{END}{} -->", digest(&Vec::from_iter(text.trim().lines())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cubs_own_unedited_part_is_replaced() {
        let around = |text| format!("Look at this.\r\n{}\r\nThanks", marked(text));
        let saved = around("Cost\n$1").replace("Cost\n", "Cost\r\n");
        assert_eq!(refresh(&saved, "Cost\n$2"), Refresh::To(around("Cost\n$2")));
        assert_eq!(refresh(&saved, "Cost\n$1\n"), Refresh::Needless);
        assert_eq!(refresh(&saved.replace("Cost", "Price"), "Cost\n$2"), Refresh::Edited);
        assert_eq!(refresh("Opened by hand", "Cost\n$2"), Refresh::Needless);
    }
}
