//! The skills as Codex, Gemini CLI, OpenCode and Copilot CLI take them: a folder each, with no
//! slash command, arguments or grant of tools.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{ROUTER, Skill, shipped};
use crate::agents::SHARED_SKILLS_FOLDER;
use crate::base::Project;

/// A pattern in Claude Code's version, and what takes its place.
static CHANGES: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"(?m)^(argument-hint|allowed-tools):.*\n", ""),
        // Only Copilot CLI knows this key.
        (
            r"(?m)^(description: .*)(\ndisable-model-invocation)",
            "$1. Use it only when the user asks for a run$2",
        ),
        (r"(?m)^.*\$ARGUMENTS.*", "The request is in the user's message."),
        (r"(?m)^@(\S+)$", "Read them in `$1`, if it exists."),
        (r"\bwith Bash\b", "in the shell"),
        (r"\btype `/cub", "ask for the skill `/cub"),
        (r"([ `])/cub:", "${1}cub-"),
        (r"([ `])/cub\b", "${1}cub"),
    ]
    .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
});

pub fn name(skill: &Skill) -> String {
    if skill.name == ROUTER { ROUTER.to_owned() } else { format!("{ROUTER}-{}", skill.name) }
}

pub fn path(skill: &Skill, project: &Project) -> PathBuf {
    project.root().join(from_root(skill))
}

/// `path` is from the project's root.
pub fn is_shared_skill(path: &Path) -> bool {
    path.starts_with(SHARED_SKILLS_FOLDER) && shipped().iter().any(|it| from_root(it) == path)
}

fn from_root(skill: &Skill) -> PathBuf {
    Path::new(SHARED_SKILLS_FOLDER).join(name(skill)).join("SKILL.md")
}

pub fn text(skill: &Skill) -> String {
    let named = skill.text.replacen("---\n", &format!("---\nname: {}\n", name(skill)), 1);
    CHANGES.iter().fold(named, |text, (pattern, with)| pattern.replace_all(&text, *with).into())
}
