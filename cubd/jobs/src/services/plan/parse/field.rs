//! `Name: value` lines, in any weight and letter case.

use std::sync::LazyLock;

use regex::{Regex, regex};

use super::pattern;

/// How many places in a line are tried for a split. Each try reads the whole line.
pub const MAX_TRIES: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Epic,
    Priority,
    Type,
    Status,
    Labels,
    Model,
    Complexity,
    DependsOn,
    Blocks,
    Context,
    Steps,
    Criteria,
    Files,
    Tasks,
}

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        let letters: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
        Some(match letters.to_lowercase().as_str() {
            "id" | "taskid" => Self::Id,
            "epic" | "parent" => Self::Epic,
            "priority" | "prio" | "pri" => Self::Priority,
            "type" => Self::Type,
            "status" => Self::Status,
            "labels" | "label" | "tags" => Self::Labels,
            "model" => Self::Model,
            "complexity" => Self::Complexity,
            "dependson" | "dependsupon" | "depends" | "dependencies" | "dependency" | "deps"
            | "blockedby" | "blockedon" | "blockers" | "waitsfor" | "prerequisites" => {
                Self::DependsOn
            }
            "blocks" | "unblocks" => Self::Blocks,
            "context" | "description" => Self::Context,
            "implementationsteps" | "steps" => Self::Steps,
            "acceptancecriteria" | "acceptance" | "criteria" | "successcriteria" | "donewhen"
            | "definitionofdone" => Self::Criteria,
            "files" => Self::Files,
            "tasks" => Self::Tasks,
            _ => return None,
        })
    }

    /// Whether ignoring the field would change which task is worked on next.
    pub fn orders_work(self) -> bool {
        matches!(self, Self::Priority | Self::DependsOn | Self::Blocks)
    }

    fn is_prose(self) -> bool {
        matches!(self, Self::Context | Self::Steps | Self::Criteria | Self::Files)
    }
}

/// The fields on one line: none, one or several. Beside them, what is no field of ours, such as
/// `Estimate: 2h`, is given as context.
pub fn read(line: &str) -> Vec<(Field, String)> {
    let Some((name, value)) = labelled(line) else { return Vec::new() };
    if let Some(field) = Field::named(name).filter(|field| field.is_prose()) {
        return vec![(field, value.to_owned())];
    }
    let parts = parts(line);
    if parts.iter().all(|part| one(part).is_none()) {
        return Vec::new();
    }
    let fields = parts.into_iter().map(|part| one(part).unwrap_or((Field::Context, part.trim())));
    fields.map(|(field, value)| (field, value.to_owned())).collect()
}

/// Takes the fields off the end of a title, as in `Add login. Priority: P1. Depends on: 2`.
pub fn split_off(text: &str) -> (&str, Vec<(Field, String)>) {
    let fields = NEXT_FIELD.captures_iter(text).take(MAX_TRIES).find_map(|found| {
        let fields = read(&text[found.get(1)?.start()..]);
        let is_meant = |(field, value): &(Field, String)| match field {
            Field::Priority => crate::model::task::priority::from_words(value).is_some(),
            _ => field.orders_work(),
        };
        fields.first().is_some_and(is_meant).then_some((&text[..found.get(0)?.start()], fields))
    });
    fields.unwrap_or((text, Vec::new()))
}

static NEXT_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:[,;.]\s|\s[|·–—/-]\s|\s\s|<br>)\s*([*_]{0,3}",
        r"(?:priority|depends on|dependencies|blocked by|blocks|labels|complexity|estimate|effort)[*_]{0,3}:)",
    ))
});

fn parts(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in line.split(['|', '·', '•']) {
        let mut start = 0;
        for found in NEXT_FIELD.captures_iter(piece) {
            let Some((all, label)) = found.get(0).zip(found.get(1)) else { continue };
            parts.push(&piece[start..all.start()]);
            start = label.start();
        }
        parts.push(&piece[start..]);
    }
    parts.retain(|part| !part.trim().is_empty());
    parts
}

fn one(text: &str) -> Option<(Field, &str)> {
    let (name, value) = labelled(text)?;
    Some((Field::named(name)?, value))
}

/// An emoji may come before the name, and a remark in brackets after it.
fn labelled(text: &str) -> Option<(&str, &str)> {
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^[\s*_\p{So}\x{fe0f}]*([A-Za-z][A-Za-z _-]{0,24}?)(?: \([a-z ]+\))?",
            r"(?:[*_]{0,3}\s*[:：][*_]{0,3}|[*_]{2,3}$)(.*)",
        ))
    });
    let found = LABELLED.captures(text)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str().trim()))
}

pub fn is_done(status: &str) -> bool {
    let word = status.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    ["done", "complete", "completed", "closed"].contains(&word.as_str())
}

/// A value without the emphasis, backticks or full stop around it.
pub fn bare(value: &str) -> &str {
    value.trim_matches(|c: char| c.is_whitespace() || "*`\"'[].".contains(c))
}

pub fn is_nothing(value: &str) -> bool {
    regex!(r"(?i)^[\W_]*(?:(?:none|nothing|n/a|no dependencies|no blockers)[_)*.]*(?:\s*[(,;–—].*|\s+-\s.*)?)?$").is_match(bare(value))
}

pub fn task_type(value: &str) -> Option<&'static str> {
    let types = ["task", "feature", "bug", "bugfix", "gate"];
    types.into_iter().find(|name| bare(value).eq_ignore_ascii_case(name))
}
