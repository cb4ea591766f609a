//! A heading with the lines beneath it.

use std::ops::Range;

use super::lines::{Bullet, Kind, Line};

#[derive(Clone)]
pub struct Section<'a> {
    pub level: u8,
    pub title: &'a str,
    /// Indexes of lines, the heading's first.
    pub lines: Range<usize>,
}

impl Section<'_> {
    pub fn body(&self) -> Range<usize> {
        self.lines.start + 1..self.lines.end
    }

    pub fn line_number(&self) -> usize {
        self.lines.start + 1
    }
}

/// The outermost sections in a range of lines.
pub fn within<'a>(lines: &'a [Line<'a>], range: Range<usize>) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    let mut at = range.start;
    while at < range.end {
        let start = at;
        at += 1;
        if let Some((level, title)) = lines[start].heading() {
            at += beneath(level, &lines[at..range.end]).count();
            sections.push(Section { level, title, lines: start..at });
        }
    }
    sections
}

/// The lines under a heading of this level.
pub fn beneath<'a>(level: u8, after: &'a [Line<'a>]) -> impl Iterator<Item = &'a Line<'a>> {
    after.iter().take_while(move |line| line.heading().is_none_or(|(deeper, _)| deeper > level))
}

/// The part of a range that comes before its first heading.
pub fn opening(lines: &[Line], range: Range<usize>) -> Range<usize> {
    let end = range.clone().find(|&at| lines[at].heading().is_some());
    range.start..end.unwrap_or(range.end)
}

/// The list items in a range that are not nested in others, with their indexes.
pub fn bullets<'a>(
    lines: &'a [Line<'a>],
    range: Range<usize>,
) -> impl Iterator<Item = (usize, &'a Bullet<'a>)> {
    range.filter_map(|at| match &lines[at].kind {
        Kind::Bullet(bullet) if !bullet.is_nested => Some((at, bullet)),
        _ => None,
    })
}
