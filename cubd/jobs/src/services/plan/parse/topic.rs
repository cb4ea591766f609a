//! What a heading's words say about its section, where no keyword marks it as an epic or a task.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// `Context`, `Key design decisions`: never work.
    Prose,
    /// `Implementation`, `Changes`: a list of the work.
    Steps,
    /// `Add the flag`, `Documentation`: one piece of work.
    Work,
    /// `Approach`, `Files to modify`: the work, unless the plan has steps as well.
    Outline,
    Unknown,
}

const PROSE: &str = concat!(
    r"(?:(?:key|critical|main|important|design|technical|architectur(?:e|al)|open|known|manual|automated|",
    r"executive|implementation|current|existing|expected|desired|success|acceptance|potential|test|security|",
    r"performance|other|additional|related|external|overall|high-level|context|plan|task|epic|effort|model|",
    r"estimated|total|validation|backwards?|functional|exit|end-to-end|e2e) )*",
    r"(?:context|background|summary|overview|introduction|goal|non-goal|objective|motivation|problem|root cause|",
    r"requirement|constraint|scope|out of scope|state|behaviou?r|finding|analysis|research|decision|rationale|",
    r"trade-?off|alternative|consideration|edge case|risk|note|question|assumption|reference|resource|appendix|",
    r"verification|validation|testing|test plan|rollback|criteria|definition of done|outcome|result|impact|",
    r"compatibility|example|glossary|estimate|effort|parallel.*|timeline|total|checkpoint|distribution|prerequisite|",
    r"dependenc(?:y|ies)|path|ready to start|next step|future \w+|breaking change|architecture|contents|why\b.*)s?",
    r"(?: (?:plan|steps|strategy|checklist|statement|considered|graph|table|made))?",
    r"(?: (?:and|&|/|of) .*)?(?:\s*[:–—(].*| - .*)?",
);
const OUTLINE: &str = concat!(
    r"(?:\w+ )?(?:approach|solution|design|strategy|proposal|fix|order|sequence)|how(?: it works)?|",
    r"order of \w+|(?:(?:critical|key|new|modified|affected|changed) )?files(?: (?:to|modified|changed|touched)\b.*)?",
);
const WORK: &str = concat!(
    r"(?:add|create|write|update|remove|delete|rename|move|replace|fix|implement|refactor|extract|migrate|wire|",
    r"set up|make|use|build|document|deploy) .*|(?:\w+ )?(?:tests|docs|documentation|clean-?up|migrations?)(?: .*)?",
);
const STEPS: &str = r".*\b(?:steps|implementation|changes|edits|modifications|plan|to-?dos?|tasks|work|phases|checklist)\b.*";

pub fn of(title: &str) -> Topic {
    use Topic::{Outline, Prose, Steps, Work};
    static TOPICS: LazyLock<[(Topic, Regex); 4]> = LazyLock::new(|| {
        // Unicode classes make a pattern slow to compile, and these words are English.
        let ascii = |words: &str| words.replace(r"\w", "[a-z]").replace(r"\b", r"(?-u:\b)");
        let whole = |words| pattern(&format!("^(?:{})$", ascii(words)));
        [(Prose, PROSE), (Outline, OUTLINE), (Work, WORK), (Steps, STEPS)]
            .map(|(topic, words)| (topic, whole(words)))
    });
    let words = title.trim_matches(|c: char| !c.is_alphabetic() && c != ')').to_lowercase();
    TOPICS.iter().find(|(_, found)| found.is_match(&words)).map_or(Topic::Unknown, |found| found.0)
}

/// A heading within an epic that is text for the epic, such as a checkpoint or a note.
pub fn is_aside(title: &str) -> bool {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^\W*(?:(?:checkpoint|milestone)s?\b|(?:\w+ ){0,2}(?:checkpoint|note|risk|goal|overview|summary|background|",
            r"context|description|scope|question|assumption|rationale|decision|deliverable|outcome|reference|",
            r"verification|dependencies|graph|criteria|objective|estimate|approach)s?\s*(?:[:–—(]|-\s|$))"
        ))
    });
    // `Update the release notes` only ends like one.
    ASIDE.is_match(title) && of(title) != Topic::Work
}
