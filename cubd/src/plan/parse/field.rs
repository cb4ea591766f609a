//! `Name: value` lines, in any weight and letter case.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Epic,
    Priority,
    Type,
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

/// The fields on one line: none, one, or several with `|` between them.
pub fn read(line: &str) -> Vec<(Field, String)> {
    let Some((field, value)) = one(line) else { return Vec::new() };
    if field.is_prose() {
        return vec![(field, value.to_owned())];
    }
    let mut parts = value.split(['|', '·', '•']);
    let mut fields = vec![(field, parts.next().unwrap_or_default().trim().to_owned())];
    for part in parts {
        // What is no field of ours, such as `Estimate: 2h`, stays in the description.
        let (field, value) = one(part).unwrap_or((Field::Context, part.trim()));
        fields.push((field, value.to_owned()));
    }
    fields
}

fn one(text: &str) -> Option<(Field, &str)> {
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*[*_]{0,3}([A-Za-z][A-Za-z _-]{0,24}?)(?:[*_]{0,3}\s*[:：][*_]{0,3}|[*_]{2,3}$)(.*)",
        )
    });
    let found = LABELLED.captures(text)?;
    Some((Field::named(&found[1])?, found.get(2)?.as_str().trim()))
}

/// A value without the emphasis, backticks or full stop around it.
pub fn bare(value: &str) -> &str {
    value.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '*' | '`' | '"' | '\'' | '[' | ']' | '.')
    })
}

pub fn is_nothing(value: &str) -> bool {
    static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^[\W_]*(?:(?:none|nothing|n/a|no dependencies|no blockers)[_)*.]*(?:\s*[(,;–—].*|\s+-\s.*)?)?$",
        )
    });
    NOTHING.is_match(bare(value))
}

pub fn priority(value: &str) -> Option<u8> {
    let first =
        value.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())?.to_lowercase();
    if bare(value).starts_with('-') {
        return None;
    }
    match first.as_str() {
        "critical" | "urgent" | "highest" => Some(0),
        "high" => Some(1),
        "medium" | "normal" => Some(2),
        "low" => Some(3),
        "lowest" | "backlog" => Some(4),
        number => number
            .strip_prefix('p')
            .unwrap_or(number)
            .parse()
            .ok()
            .filter(|priority| *priority <= 4),
    }
}

pub fn task_type(value: &str) -> Option<&'static str> {
    ["task", "feature", "bug", "bugfix", "gate"]
        .into_iter()
        .find(|name| bare(value).eq_ignore_ascii_case(name))
}
