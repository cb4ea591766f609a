//! How a staged task points back at its plan. It uses a label and the description, since the
//! Python cub drops any other key from a task that it edits.

const PLAN: &str = "**Plan:** ";
const SPEC: &str = "**Spec:** ";
pub const LABEL_PREFIX: &str = "plan:";

/// Paths from the project's root.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Links {
    pub plan: Option<String>,
    pub spec: Option<String>,
}

pub fn read(description: &str) -> Links {
    let find = |name| {
        description.lines().rev().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
    };
    Links { plan: find(PLAN), spec: find(SPEC) }
}

impl Links {
    pub fn append_to(&self, description: &str) -> String {
        let line =
            |(name, path): (&str, &Option<String>)| Some(format!("{name}{}", path.as_ref()?));
        let lines: Vec<String> =
            [(PLAN, &self.plan), (SPEC, &self.spec)].into_iter().filter_map(line).collect();
        format!("{description}\n\n{}", lines.join("\n")).trim_matches('\n').to_owned()
    }
}

/// The description as the plan gave it.
pub fn without_links(description: &str) -> &str {
    description.rfind(PLAN).map_or(description, |at| description[..at].trim_end())
}

/// Someone else's text, with no line that would bring a file of the project into a prompt.
pub fn disarm(text: &str) -> String {
    [PLAN, SPEC]
        .iter()
        .fold(text.to_owned(), |text, name| text.replace(name, &name.replace('*', "_")))
}
