//! What each line of a Markdown document is.
//!
//! The rest of the parser works on lines rather than on the tree, because Markdown folds a field
//! that follows a list without a blank line into the list's last item, and no author means that.

use std::borrow::Cow;
use std::ops::Range;

use cub_proto::markdown::{MAX_MARKER_COLUMN, is_too_deep};
use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::regex;

use super::{Problem, field, heading, section};
pub use crate::model::formats::markdown::inline;

#[derive(Debug)]
pub struct Line<'a> {
    pub number: usize,
    pub raw: &'a str,
    pub kind: Kind<'a>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind<'a> {
    Blank,
    Text,
    Quote,
    Code,
    Rule,
    /// Comments, front matter and the underline of a heading.
    Hidden,
    Heading {
        level: u8,
        text: String,
    },
    Bullet(Bullet<'a>),
    /// A table's header, then its rows. The line between them has no cells.
    Row {
        is_header: bool,
        cells: Vec<&'a str>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bullet<'a> {
    pub is_nested: bool,
    pub is_numbered: bool,
    pub ticked: Option<bool>,
    pub text: &'a str,
}

impl Bullet<'_> {
    pub fn is_ordered(&self) -> bool {
        self.is_numbered || self.ticked.is_some()
    }
}

impl Line<'_> {
    pub fn is_indented(&self) -> bool {
        self.raw.starts_with([' ', '\t'])
    }

    /// The number that a numbered list item is written with.
    pub fn list_number(&self) -> Option<String> {
        let is_numbered = matches!(&self.kind, Kind::Bullet(bullet) if bullet.is_numbered);
        self.raw.trim_start().split(['.', ')']).next().filter(|_| is_numbered).map(str::to_owned)
    }

    pub fn heading(&self) -> Option<(u8, &str)> {
        match &self.kind {
            Kind::Heading { level, text } => Some((*level, text)),
            _ => None,
        }
    }
}

pub fn classify<'a>(text: &'a str, problems: &mut Vec<Problem>) -> Vec<Line<'a>> {
    let mut starts = Vec::new();
    let mut lines = Vec::new();
    for (index, raw) in text.split_inclusive('\n').enumerate() {
        starts.push(raw.as_ptr().addr() - text.as_ptr().addr());
        let raw = raw.trim_end();
        let kind = if raw.is_empty() { Kind::Blank } else { Kind::Text };
        lines.push(Line { number: index + 1, raw, kind });
    }
    if let Some(line) = lines.iter().find(|line| is_too_deep(line.raw)) {
        let message = format!(
            "this list or quote is nested past the limit of {MAX_MARKER_COLUMN} columns; make it shallower"
        );
        problems.push(Problem::new(line.number, message));
        return Vec::new();
    }
    let skipped = front_matter(&lines);
    lines[..skipped].iter_mut().for_each(|line| line.kind = Kind::Hidden);
    let body = starts.get(skipped).copied().unwrap_or(text.len());
    let line_at = |offset: usize| starts.partition_point(|&start| start <= offset + body) - 1;

    let (mut lists, mut quotes, mut row) = (0_usize, 0_usize, 0);
    for (event, range) in Parser::new_ext(&text[body..], Options::ENABLE_TABLES).into_offset_iter()
    {
        let span = line_at(range.start)..line_at(range.end.max(range.start + 1) - 1) + 1;
        let source = &text[body + range.start..body + range.end];
        match event {
            Event::Start(Tag::BlockQuote(_)) => {
                quotes += 1;
                if quotes == 1 {
                    mark(&mut lines, span, &Kind::Quote);
                }
            }
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            _ if quotes > 0 => {}
            Event::Start(Tag::List(_)) => lists += 1,
            Event::End(TagEnd::List(_)) => lists -= 1,
            Event::Start(Tag::Item) => {
                // The range of an indented item can begin on the line before its marker.
                let indent = source.len() - source.trim_start().len();
                let line = &mut lines[line_at(range.start + indent)];
                if line.kind == Kind::Text
                    && let Some(bullet) = bullet(line.raw, lists > 1)
                {
                    line.kind = Kind::Bullet(bullet);
                }
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                if matches!(kind, CodeBlockKind::Fenced(_)) {
                    problems.extend(swallowed_task(&lines[span.clone()]));
                } else if let Some(line) = lines[span.clone()].iter().find(|line| opens_item(line))
                {
                    let message = "this heading is indented, which makes it code; remove the indent, or put it in a code fence";
                    problems.push(Problem::new(line.number, message));
                }
                mark(&mut lines, span, &Kind::Code);
            }
            Event::Start(Tag::HtmlBlock) if source.trim_start().starts_with("<!--") => {
                if !source.contains("-->") {
                    let message = "this comment is never closed with `-->`";
                    problems.push(Problem::new(span.start + 1, message));
                }
                mark(&mut lines, span, &Kind::Hidden);
            }
            Event::Start(Tag::Heading { level, .. }) => {
                mark_heading(&mut lines[span], level as u8, source)
            }
            Event::Rule => mark(&mut lines, span, &Kind::Rule),
            Event::Start(Tag::Table(_)) => {
                mark(&mut lines, span, &Kind::Row { is_header: false, cells: Vec::new() });
            }
            Event::Start(tag @ (Tag::TableHead | Tag::TableRow)) => {
                row = span.start;
                lines[row].kind = Kind::Row { is_header: tag == Tag::TableHead, cells: Vec::new() };
            }
            Event::Start(Tag::TableCell) => {
                if let Kind::Row { cells, .. } = &mut lines[row].kind {
                    cells.push(source.trim());
                }
            }
            _ => {}
        }
    }
    lines.iter_mut().for_each(fix);
    lines
}

fn mark<'a>(lines: &mut [Line<'a>], span: Range<usize>, kind: &Kind<'a>) {
    lines[span].iter_mut().for_each(|line| line.kind = kind.clone());
}

fn front_matter(lines: &[Line]) -> usize {
    let opens = lines.first().is_some_and(|line| line.raw == "---")
        && lines.get(1).is_some_and(|it| it.raw.contains(':') && !it.raw.starts_with(['#', '*']));
    let length = lines.iter().skip(1).position(|line| line.raw == "---");
    length.filter(|_| opens).map_or(0, |length| length + 2)
}

fn bullet(raw: &str, is_nested: bool) -> Option<Bullet<'_>> {
    let found =
        regex!(r"^\s*(?:[-*+•]|(\d+)[.)])(?:\s+|$)(?:\[([ xX]?)\](?:\s+|$))?(.*)").captures(raw)?;
    Some(Bullet {
        is_nested,
        is_numbered: found.get(1).is_some(),
        ticked: found.get(2).map(|tick| !tick.as_str().trim().is_empty()),
        text: found.get(3)?.as_str(),
    })
}

fn mark_heading(lines: &mut [Line], level: u8, source: &str) {
    let [text @ .., underline] = lines else { return };
    if text.is_empty() {
        underline.kind =
            Kind::Heading { level, text: inline(source.trim().trim_start_matches('#')) };
        return;
    }
    // Text above `---` is a heading to Markdown, but most authors meant a paragraph and a rule.
    let title = inline(text[0].raw);
    let is_meant = heading::with_keyword(&title).is_some()
        || (underline.raw.trim() != "---" && field::read(text[0].raw).is_empty());
    if text.len() == 1 && is_meant {
        text[0].kind = Kind::Heading { level, text: title };
        underline.kind = Kind::Hidden;
    } else {
        underline.kind = Kind::Rule;
    }
}

/// Recognises what Markdown takes for plain text although its author meant more:
/// `###Task: x`, `**Task: x**`, `**Step 1: x**`, a task in a `<summary>`, and bullets pasted from
/// a word processor.
fn fix(line: &mut Line) {
    if line.kind != Kind::Text {
        return;
    }
    let raw = line.raw.trim_start();
    let title = raw.trim_start_matches('#');
    let hashes = raw.len() - title.len();
    if raw.starts_with('•') {
        line.kind = bullet(raw, false).map_or(Kind::Text, Kind::Bullet);
    } else if raw.starts_with("**") && !line.is_indented() && heading::stage(&inline(raw)).is_some()
    {
        let text = inline(raw);
        if raw.ends_with("**") {
            line.kind = Kind::Heading { level: if heading::is_phase(&text) { 5 } else { 6 }, text };
        }
    } else if matches!(raw, "<details>" | "</details>") {
        line.kind = Kind::Hidden;
    } else if raw.contains("<summary>") {
        let text = inline(&regex!(r"</?(?:details|summary|b|strong|h\d)>").replace_all(raw, ""));
        if let Some(found) = heading::with_keyword(&text) {
            line.kind = Kind::Heading { level: if found.is_epic { 2 } else { 3 }, text };
        }
    } else if hashes > 0 || raw.starts_with("**") {
        let text = inline(title);
        let Some(found) = heading::with_keyword(&text) else { return };
        // `**Epic:** name` is a field of a task.
        if hashes == 0 && found.is_epic && !raw.ends_with("**") {
            return;
        }
        let usual = if found.is_epic { 2 } else { 5 };
        let level = if hashes > 0 { hashes.min(6) as u8 } else { usual };
        line.kind = Kind::Heading { level, text };
    }
}

/// Whether the line would be the heading of an epic or a task, were it not in code.
fn opens_item(line: &Line) -> bool {
    let title = line.raw.trim_start().strip_prefix("##").map(|rest| rest.trim_start_matches('#'));
    title.is_some_and(|title| heading::with_keyword(&inline(title)).is_some())
}

/// A fence that is never closed turns the rest of the plan into code.
fn swallowed_task(block: &[Line]) -> Option<Problem> {
    let is_fence = |line: &Line| regex!("^(?:`{3,}|~{3,})$").is_match(line.raw.trim());
    let (first, rest) = block.split_first()?;
    let opening = first.raw.trim_start();
    // A second opening fence of the same length shows that the first one was left open.
    let marks = opening.len() - opening.trim_start_matches('`').len();
    let reopens = |line: &Line| {
        let raw = line.raw.trim_start();
        marks > 0 && raw.len() - raw.trim_start_matches('`').len() == marks && !is_fence(line)
    };
    if rest.last().is_some_and(is_fence) && !rest.iter().any(reopens) {
        return None;
    }
    let task = rest.iter().find(|line| opens_item(line))?;
    let message =
        format!("this code fence is never closed, so it hides the heading on line {}", task.number);
    Some(Problem::new(first.number, message))
}

/// Blanks the fence that models like to put around a whole document. Line numbers stay.
pub fn unfence(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') {
        return Cow::Owned(unfence(&text.replace("\r\n", "\n").replace('\r', "\n")).into_owned());
    }
    let mut lines: Vec<&str> = text.lines().collect();
    let is_fence = |line: &&str| line.starts_with("```");
    let fences = lines.iter().positions(is_fence).minmax().into_option();
    let Some((first, last)) = fences else { return Cow::Borrowed(text) };
    let language = lines[first].trim_start_matches('`').trim();
    let is_chatter = |lines: &[&str]| {
        !lines.iter().any(|line| line.starts_with('#') || bullet(line, false).is_some())
    };
    let wraps = first < last
        && matches!(language, "" | "md" | "markdown")
        && is_chatter(&lines[..first])
        && is_chatter(&lines[last..])
        && lines[first + 1].starts_with('#');
    if !wraps {
        return Cow::Borrowed(text);
    }
    lines.truncate(last);
    lines[..=first].fill("");
    Cow::Owned(lines.join("\n") + "\n")
}

/// The headings of a document that have something beneath them.
pub fn sections(text: &str) -> Vec<String> {
    let text = unfence(text);
    let lines = classify(&text, &mut Vec::new());
    let has_text = |line: &Line| {
        !matches!(line.kind, Kind::Blank | Kind::Hidden | Kind::Rule | Kind::Heading { .. })
    };
    let filled = lines.iter().filter_map(|line| {
        let (level, title) = line.heading()?;
        section::beneath(level, &lines[line.number..]).any(has_text).then(|| title.to_owned())
    });
    filled.collect()
}
