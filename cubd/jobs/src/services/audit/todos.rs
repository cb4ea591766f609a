//! Finds markers of unfinished work in comments, and the tasks that they name.

use cub_proto::v1::AuditFinding;
use cub_proto::v1::AuditFindingKind::{TodoOfClosedTask, TodoWithoutTask};
use cub_proto::words::clip;
use regex::{Match, regex};

/// The marker and what follows it. It counts where it opens a comment, in any language's syntax, so
/// that a string or a sentence that only mentions one does not.
fn marker_in(line: &str, prose: bool) -> Option<Match<'_>> {
    let in_code = regex!(
        r#"(?:(?:^|[\s;,){}])(?:/{2,}!?|/\*+!?|\{?#+|--+|<!--|;+|%+|\(\*|\{-|"""|''')\s*@?|^\s*(?:[*'!]|REM)\s+@?)((?:TODO|FIXME|XXX|HACK)\b.*)"#
    );
    // In prose, `#` and `*` start headings and lists.
    let in_prose = regex!(r"<!--\s*((?:TODO|FIXME|XXX|HACK)\b.*)");
    // On a line of its own, as in a block comment or a paragraph, a marker needs its punctuation.
    let bare = regex!(r"^\s*((?:TODO|FIXME)(?:\([^)]*\))?:\s+\S.*)");
    // So it does further into a comment.
    let later = regex!(r"(?:^|\s)(?://|/\*|#|--\s|<!--).*\s((?:TODO|FIXME)(?:\([^)]+\)|:\s).*)");
    let patterns: &[_] = if prose { &[in_prose, bare] } else { &[in_code, bare, later] };
    patterns.iter().find_map(|pattern| pattern.captures(line))?.get(1)
}

/// `is_closed` answers for a task's id, and gives `None` for any other word.
pub fn check(
    path: &str,
    text: &str,
    prose: bool,
    is_closed: impl Fn(&str) -> Option<bool>,
) -> Vec<AuditFinding> {
    let mut fenced = false;
    let mut findings = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        fenced ^= prose && ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if fenced || !["TODO", "FIXME", "XXX", "HACK"].iter().any(|word| line.contains(word)) {
            continue;
        }
        let marker = marker_in(line, prose).filter(|marker| !is_quoted(&line[..marker.start()]));
        let Some(marker) = marker else { continue };
        let marker =
            marker.as_str().trim_end().trim_end_matches("-->").trim_end_matches("*/").trim_end();
        let named: Vec<_> =
            words(marker).filter_map(|word| Some((word, is_closed(word)?))).collect();
        let shown = clip(marker, 120);
        let (kind, message) = match named.first() {
            None => (TodoWithoutTask, shown.into_owned()),
            Some(_) if named.iter().any(|(_, closed)| !closed) => continue,
            Some((id, _)) => (TodoOfClosedTask, format!("{id} is closed: {shown}")),
        };
        findings.push(super::finding(kind, path, number, message));
    }
    findings
}

/// Whether the text ends inside a string or a code span.
fn is_quoted(before: &str) -> bool {
    let before =
        before.replace("\\\\", "").replace("\\\"", "").replace("\"\"\"", "").replace("'\"'", "");
    ['"', '`'].iter().any(|quote| before.matches(*quote).count() % 2 == 1)
}

/// The words of a text that could be task ids.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter))
        .map(|word| word.trim_matches(['.', '-']))
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str, prose: bool) -> Vec<cub_proto::v1::AuditFindingKind> {
        let tasks = std::collections::HashMap::from([("app-1", true), ("app-1.2", false)]);
        let is_closed = |word: &str| tasks.get(word).copied();
        check("f", text, prose, is_closed).iter().map(AuditFinding::kind).collect()
    }

    #[test]
    fn a_marker_is_found_in_the_comments_of_many_languages() {
        let lines = [
            "// TODO: x",
            "x(); //TODO x",
            "/// FIXME",
            "  # TODO x",
            "/* HACK */",
            " * TODO: x",
            " * @TODO x",
            "-- TODO x",
            "<!-- TODO x -->",
            ";; XXX x",
            "% TODO",
            "\"\"\"TODO: x\"\"\"",
            "   TODO: in a block",
            "f(\"a\") // TODO(ann): x",
            "// TODO(app-404): no such task",
            "{/* TODO x */}",
            "x(); // Slow. TODO: cache it",
        ];
        for line in lines {
            assert_eq!(kinds(line, false), [TodoWithoutTask], "{line}");
        }
    }

    #[test]
    fn a_mention_is_no_marker() {
        let lines = [
            "let s = \"a // TODO x\";",
            "Status::TODO,",
            "  TODO,",
            "// Reads TODO markers",
            "// TODOS",
            "// like ` # TODO`",
            "a * TODO",
            "// XXXX",
        ];
        for line in lines {
            assert_eq!(kinds(line, false), [], "{line}");
        }
        assert_eq!(kinds("# TODO\n* TODO lists\n```\nTODO: example\n```\n", true), []);
        assert_eq!(kinds("<!-- TODO x -->\r\nTODO: write this\r\n", true).len(), 2);
    }

    #[test]
    fn only_an_open_task_excuses_a_marker() {
        assert_eq!(kinds("// TODO(app-1): x", false), [TodoOfClosedTask]);
        assert_eq!(kinds("// TODO: see app-1.", false), [TodoOfClosedTask]);
        assert_eq!(kinds("// TODO(app-1.2): x", false), []);
        assert_eq!(kinds("// TODO: after app-1, do app-1.2", false), []);
    }
}
