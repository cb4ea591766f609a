//! A command describes its result once, and both terminal and `--agent` output come from that.

mod agent;
mod table;
mod terminal;
pub mod text;

pub use table::{Column, Table};
pub use terminal::Screen;

/// `--agent` shows a list this long whole.
pub const WHOLE_ROWS: usize = 15;
/// `--agent` cuts a longer list to this.
pub const CUT_ROWS: usize = 10;
/// The most that `--agent` prints.
pub const MAX_CHARACTERS: usize = 2000;

/// Every string in it is plain text: the renderers escape and shorten it.
#[derive(Debug, Clone, Default)]
pub struct Report {
    command: String,
    summary: String,
    sections: Vec<Section>,
    analysis: Vec<(String, String)>,
    whole: bool,
    filling: bool,
    /// The command that shows what is left out, if `--all` or `--full` does not.
    rest_in: Option<String>,
}

#[derive(Debug, Clone)]
struct Section {
    heading: String,
    body: Body,
    audience: Audience,
}

#[derive(Debug, Clone)]
enum Body {
    Table(Table),
    Facts(Vec<(String, String)>),
    /// Items, and how many there are in all.
    List(Vec<String>, usize),
    Text(String),
    /// Lines whose spacing matters, such as a tree or a chart.
    Drawing(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Audience {
    Both,
    Terminal,
    Agent,
}

impl Report {
    /// `command` is as typed, such as "cub task ready". `summary` is one line with the key numbers.
    pub fn new(command: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { command: command.into(), summary: summary.into(), ..Self::default() }
    }

    /// Lifts the limits of `--agent`, for `--all` and `--full`.
    #[must_use]
    pub fn whole(mut self, whole: bool) -> Self {
        self.whole = whole;
        self
    }

    /// Has `--agent` cut its texts and lists only when all of its room is used up.
    #[must_use]
    pub fn filling(mut self) -> Self {
        self.filling = true;
        self
    }

    /// For a command that cannot be repeated: names another that shows what is left out.
    #[must_use]
    pub fn rest_in(mut self, command: impl Into<String>) -> Self {
        self.rest_in = Some(command.into());
        self
    }

    /// Puts a sentence before the summary.
    #[must_use]
    pub fn led_by(mut self, sentence: &str) -> Self {
        self.summary = format!("{sentence} {}", self.summary);
        self
    }

    /// Like every section, it is left out when it is empty.
    #[must_use]
    pub fn table(self, heading: &str, table: Table) -> Self {
        self.section(heading, Body::Table(table.without_empty_columns()))
    }

    /// Labels with their values. A fact with no value is left out.
    #[must_use]
    pub fn facts<L: Into<String>>(
        self,
        heading: &str,
        facts: impl IntoIterator<Item = (L, String)>,
    ) -> Self {
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        self.section(
            heading,
            Body::Facts(facts.map(|(label, value)| (label.into(), value)).collect()),
        )
    }

    /// `total` is how many there are, if `items` are only the first.
    #[must_use]
    pub fn list(self, heading: &str, items: Vec<String>, total: usize) -> Self {
        let total = total.max(items.len());
        self.section(heading, Body::List(items, total))
    }

    /// Prose of any length. `--agent` shows its beginning.
    #[must_use]
    pub fn text(self, heading: &str, text: impl Into<String>) -> Self {
        self.section(heading, Body::Text(text.into()))
    }

    #[must_use]
    pub fn drawing(self, heading: &str, lines: Vec<String>) -> Self {
        self.section(heading, Body::Drawing(lines))
    }

    /// Keeps the section just added out of `--agent`.
    #[must_use]
    pub fn terminal_only(self) -> Self {
        self.only(Audience::Terminal)
    }

    /// Keeps the section just added off the terminal.
    #[must_use]
    pub fn agent_only(self) -> Self {
        self.only(Audience::Agent)
    }

    /// Adds a line to the Analysis, unless `text` is empty.
    #[must_use]
    pub fn insight(mut self, label: &str, text: impl Into<String>) -> Self {
        let text = text.into();
        if !text.is_empty() {
            self.analysis.push((label.to_owned(), text));
        }
        self
    }

    /// Markdown of at most 2,000 characters, unless the report is whole.
    pub fn for_agent(&self) -> String {
        agent::render(self)
    }

    pub fn for_terminal(&self, screen: Screen) -> String {
        terminal::render(self, screen)
    }

    fn section(mut self, heading: &str, body: Body) -> Self {
        self.sections.push(Section { heading: heading.to_owned(), body, audience: Audience::Both });
        self
    }

    fn only(mut self, audience: Audience) -> Self {
        if let Some(section) = self.sections.last_mut() {
            section.audience = audience;
        }
        self
    }

    fn sections_for(&self, audience: Audience) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| {
            let empty = match &section.body {
                Body::Table(table) => table.rows.is_empty(),
                Body::Facts(facts) => facts.is_empty(),
                Body::List(items, _) | Body::Drawing(items) => items.is_empty(),
                Body::Text(text) => text.trim().is_empty(),
            };
            !empty && [Audience::Both, audience].contains(&section.audience)
        })
    }
}

impl Report {
    fn showing(&self, shown: usize, total: usize) -> Option<String> {
        (shown < total).then(|| {
            format!("Showing {shown} of {total}. Use {} for complete list.", self.more("--all"))
        })
    }

    fn more(&self, flag: &str) -> String {
        self.rest_in.as_ref().map_or_else(|| flag.to_owned(), |command| format!("`{command}`"))
    }
}
