//! What each line of a checklist is, and where its check box stands.

use std::ops::Range;

use cub_proto::markdown::{MAX_MARKER_COLUMN, is_too_deep};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::regex;

use super::Problem;

#[derive(Debug)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub raw: &'a str,
    /// In columns.
    pub indent: usize,
    pub kind: Kind<'a>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Blank,
    Text,
    Code,
    /// Comments, rules, front matter and the underline of a heading.
    Hidden,
    Heading {
        level: usize,
        text: &'a str,
        check: Option<Check<'a>>,
    },
    Item {
        text: &'a str,
        check: Option<Check<'a>>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Check<'a> {
    /// What is between the brackets, without spaces.
    pub mark: &'a str,
    /// Where the document has that, with them.
    pub place: Range<usize>,
    /// As in `- [ ]*`.
    pub is_starred: bool,
}

impl<'a> Line<'a> {
    pub fn heading(&self) -> Option<&'a str> {
        match self.kind {
            Kind::Heading { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The text after a list item's check box.
    pub fn boxed(&self) -> Option<&'a str> {
        match self.kind {
            Kind::Item { text, check: Some(_) } => Some(text),
            _ => None,
        }
    }
}

pub fn is_ticked(mark: &str) -> bool {
    ["x", "X", "✓", "✔", "✔\u{fe0f}", "✅"].contains(&mark.trim())
}

/// The lines, and what would make a reading of them wrong.
pub(super) fn lines(text: &str) -> (Vec<Line<'_>>, Option<Problem>) {
    let separator = if text.contains('\n') { '\n' } else { '\r' };
    let (mut lines, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
    for (raw, number) in text.split_inclusive(separator).zip(1..) {
        lines.push(line(raw.trim_end(), number, start));
        starts.push(start);
        start += raw.len();
    }
    if let Some(line) = lines.iter().find(|line| is_too_deep(line.raw)) {
        let why = format!("this list is nested past the limit of {MAX_MARKER_COLUMN} columns");
        let fault = Problem::new(line.number, why);
        return (lines, Some(fault));
    }
    let skipped = front_matter(&lines).map_or(0, |matter| matter.end + 1);
    lines[..skipped].iter_mut().for_each(|line| line.kind = Kind::Hidden);
    let body = starts.get(skipped).copied().unwrap_or(text.len());
    let line_at = |offset: usize| starts.partition_point(|&start| start <= offset + body) - 1;

    let mut fault = None;
    let source = text[body..].replace(separator, "\n");
    for (event, range) in Parser::new(&source).into_offset_iter() {
        let Event::Start(tag) = event else { continue };
        let span = &mut lines[line_at(range.start)..=line_at(range.end.max(range.start + 1) - 1)];
        let block = source[range].trim();
        let (is_code, is_closed) = match (tag, &mut *span) {
            (Tag::CodeBlock(CodeBlockKind::Fenced(_)), _) => (true, block.ends_with(['`', '~'])),
            (Tag::HtmlBlock, _) if block.starts_with("<!--") => (false, block.contains("-->")),
            (Tag::Heading { level, .. }, [title, underline]) if title.kind == Kind::Text => {
                // Most who write `---` beneath a sentence mean a rule.
                if underline.raw.trim() != "---"
                    || !(title.raw.ends_with('.') || title.raw.starts_with('*'))
                {
                    let text = title.raw.trim();
                    title.kind = Kind::Heading { level: level as usize, text, check: None };
                    underline.kind = Kind::Hidden;
                }
                continue;
            }
            _ => continue,
        };
        if let Some(hidden) = span.iter().find(|line| !is_closed && line.boxed().is_some()) {
            let what = if is_code { "code fence" } else { "comment" };
            let why = format!("this {what} is never closed, so it hides line {}", hidden.number);
            fault.get_or_insert(Problem::new(span[0].number, why));
        }
        for line in span {
            line.kind = if is_code { Kind::Code } else { Kind::Hidden };
        }
    }
    let is_marker = |line: &&Line| line.kind != Kind::Code && line.raw.starts_with("<<<<<<< ");
    let conflict = lines.iter().find(is_marker);
    let conflict =
        conflict.map(|it| Problem::new(it.number, "a merge conflict was left unresolved"));
    let is_coloured = |line: &&Line| {
        line.kind != Kind::Code && regex!(r"^\s*\x1b\[[0-9;]*m\s*[-*+#0-9]").is_match(line.raw)
    };
    let why = "a terminal's colour codes hide what this line is. Take them out";
    let coloured = lines.iter().find(is_coloured).map(|it| Problem::new(it.number, why));
    (lines, conflict.or(coloured).or(fault))
}

/// The lines between its two rules.
pub(super) fn front_matter(lines: &[Line]) -> Option<Range<usize>> {
    let first = lines.iter().position(|line| !line.raw.is_empty())?;
    let has_key = regex!(r"^[A-Za-z_-]+\s*:").is_match(
        lines[first + 1..]
            .iter()
            .map(|it| it.raw)
            .find(|it| !it.is_empty() && !it.starts_with('#'))?,
    );
    let is_rule = |line: &Line| line.raw == "---";
    if !is_rule(&lines[first]) || !has_key {
        return None;
    }
    Some(first + 1..first + 1 + lines[first + 1..].iter().position(is_rule)?)
}

fn line(raw: &str, number: usize, start: usize) -> Line<'_> {
    let rest = raw.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let width = |c| if c == '\t' { 4 } else { usize::from(c != '\u{feff}') };
    let indent = raw[..raw.len() - rest.len()].chars().map(width).sum();
    let after = |marker: usize| check(&rest[marker..], start + raw.len() - rest.len() + marker);
    let kind = if rest.is_empty() {
        Kind::Blank
    } else if regex!(r"^(?:-{3,}|\*{3,}|_{3,})$").is_match(rest) {
        Kind::Hidden
    } else if let Some(marker) = regex!(r"^#{1,6}\s+(?:- )?").find(rest).filter(|_| indent < 4) {
        let (check, text) = after(marker.end());
        Kind::Heading { level: rest.len() - rest.trim_start_matches('#').len(), text, check }
    } else {
        let marker = regex!(r"^(?:[-*+•–]|[0-9]+[.)])\s*").find(rest).map_or("", |it| it.as_str());
        let (check, text) = after(marker.len());
        // People also write `-[ ]`, and a box with no bullet at all.
        let is_box = check.as_ref().is_some_and(|it| it.mark.is_empty() || is_ticked(it.mark));
        if is_box || marker.ends_with(char::is_whitespace) {
            Kind::Item { text, check }
        } else {
            Kind::Text
        }
    };
    Line { number, raw, indent, kind }
}

/// The box that `text` begins with, and what follows it. `[P]` and `[1]` are no boxes.
fn check(text: &str, start: usize) -> (Option<Check<'_>>, &str) {
    let found = regex!(r"^\[(\s?(?:[xX]|[^\w\s\]]\x{fe0f}?)?\s?)\](\\?\*(?:\s|$))?").captures(text);
    let Some(found) = found.filter(|found| !text[found[0].len()..].starts_with('(')) else {
        return (None, text);
    };
    let inside = 1..1 + found[1].len();
    let (mark, place) = (text[inside.clone()].trim(), start + inside.start..start + inside.end);
    (Some(Check { mark, place, is_starred: found.get(2).is_some() }), text[found[0].len()..].trim())
}

/// The text of one line without emphasis, link targets and escapes. Code spans stay as written.
pub fn inline(markdown: &str) -> String {
    if markdown.trim() == "#" {
        return "#".to_owned();
    }
    // As a heading, so that `1. Title` is not read as a list.
    let source = format!("# {}", markdown.trim());
    let mut text = String::new();
    for (event, range) in Parser::new(&source).into_offset_iter() {
        let written = &source[range];
        match event {
            Event::Text(piece) | Event::InlineHtml(piece) => text.push_str(&piece),
            Event::Code(_) => text.push_str(written),
            // `__init__.py` is far more common in a plan than emphasis with underscores.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if written.starts_with("__") && !written.contains([' ', ':']) =>
            {
                text.push_str("__");
            }
            _ => {}
        }
    }
    text.replace('\u{a0}', " ").trim().to_owned()
}
