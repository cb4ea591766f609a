//! Takes a file with conflict markers apart into its sides.

use cub_proto::{Failure, Result};

use super::Versions;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Shared,
    Ours,
    Base,
    Theirs,
}

fn marker(line: &str) -> Option<Part> {
    match line.get(..7)? {
        "<<<<<<<" => Some(Part::Ours),
        "|||||||" => Some(Part::Base),
        "=======" => Some(Part::Theirs),
        ">>>>>>>" => Some(Part::Shared),
        _ => None,
    }
}

/// The number of the first line that opens or closes a conflict.
pub fn first(text: &str) -> Option<usize> {
    let is_edge = |line| matches!(marker(line), Some(Part::Ours | Part::Shared));
    Some(text.lines().position(is_edge)? + 1)
}

/// `None` if there are no markers. The base is known only if every conflict shows it, as with git's
/// `diff3` style.
pub fn split(text: &str) -> Result<Option<Versions<String>>> {
    let Some(first) = first(text) else { return Ok(None) };
    let (mut base, mut ours, mut theirs) = (String::new(), String::new(), String::new());
    let (mut part, mut has_base) = (Part::Shared, true);
    let out_of_order = |line| {
        let message = format!("the conflict markers around line {line} are incomplete or nested");
        Failure::invalid(message)
            .hint("Resolve that conflict by hand, or start again with `git checkout --merge FILE`")
    };
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        match (part, marker(line)) {
            (Part::Shared, Some(next @ Part::Ours))
            | (Part::Ours, Some(next @ Part::Base))
            | (Part::Base, Some(next @ Part::Theirs))
            | (Part::Theirs, Some(next @ Part::Shared)) => part = next,
            (Part::Ours, Some(Part::Theirs)) => (part, has_base) = (Part::Theirs, false),
            // Outside a conflict, `=======` underlines a heading.
            (Part::Shared, None | Some(Part::Theirs)) => {
                [&mut base, &mut ours, &mut theirs]
                    .into_iter()
                    .for_each(|side| side.push_str(line));
            }
            (Part::Ours, None) => ours.push_str(line),
            (Part::Base, None) => base.push_str(line),
            (Part::Theirs, None) => theirs.push_str(line),
            _ => return Err(out_of_order(number)),
        }
    }
    if part != Part::Shared {
        return Err(out_of_order(first));
    }
    Ok(Some(Versions { base: has_base.then_some(base), ours, theirs }))
}

/// The text without its marker lines. A file of records means the same however they nest.
pub fn strip(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| marker(line).is_none()).collect()
}
