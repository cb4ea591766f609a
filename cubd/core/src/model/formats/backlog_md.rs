//! One task of Backlog.md: YAML front matter, then sections.

use cub_proto::v1::BacklogFormat;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex::regex;
use serde_json::Value;

use super::markdown::{Kind, Line, front_matter, is_ticked};
use super::{
    Comment, Document, Item, Link, List, MET, Problem, Reader, Status, each, paragraphs, scalar,
    slug,
};

const FOLDERS: [&str; 3] = ["tasks", "completed", "drafts"];
const SECTIONS: [&str; 7] = [
    "description",
    "acceptance criteria",
    "definition of done",
    "implementation plan",
    "implementation notes",
    "final summary",
    "comments",
];

pub struct BacklogMd;

impl Reader for BacklogMd {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::BacklogMd
    }

    fn claims(&self, document: &Document) -> bool {
        let matter = &document.lines[front_matter(&document.lines).unwrap_or_default()];
        let has = |key: &str| matter.iter().any(|line| line.raw.split(':').next() == Some(key));
        let is_home = document.folders().any(|folder| FOLDERS.contains(&folder));
        has("id")
            && ((is_home && (has("title") || has("status")))
                || (has("status") && has("created_date")))
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        let range = front_matter(&document.lines).unwrap_or_default();
        let matter = &document.lines[range.clone()];
        let line_of = |key: &str| {
            matter.iter().find(|line| line.raw.starts_with(key)).map_or(1, |line| line.number)
        };
        let fields = fields(matter)?;
        let text = |key: &str| scalar(&fields[key]);
        let list = |key: &str| each(&fields[key]).iter().map(scalar).filter(|it| !it.is_empty());
        if let Some(key) = ["id", "title"].into_iter().find(|key| text(key).is_empty()) {
            return Err(Problem::new(line_of(key), format!("the task has no {key}")));
        }
        let milestone = list("milestone").map(|name| format!("milestone:{}", slug(&name)));
        let mut item = Item {
            line: line_of("id"),
            key: key(&text("id")),
            id: Some(text("id").to_lowercase().split_whitespace().join("-")),
            // The tool gives an archived task's id to the next one.
            context: text("created_date"),
            title: text("title"),
            labels: list("labels").chain(milestone).collect(),
            assignee: list("assignee").next().map(|name| name.trim_start_matches('@').to_owned()),
            parent: list("parent_task_id").next().map(|id| Link::Key(key(&id))),
            depends_on: list("dependencies").map(|id| Link::Key(key(&id))).collect(),
            created_at: time(&text("created_date")),
            updated_at: time(&text("updated_date")),
            due: text("due_date").get(..10).and_then(|date| date.parse().ok()),
            ..Item::default()
        };
        let mut doubts = Vec::from_iter(document.fault.clone());
        let mut doubt = |key: &str, result: &str| {
            let why = format!("cub does not know the {key} `{}`, so {result}", text(key));
            doubts.push(Problem::new(line_of(key), why));
        };
        item.set_kind(&text("type"));
        match document.folders().next_back() {
            Some("completed") => item.status = Status::Done,
            Some("drafts") => drop(item.set_status("draft")),
            _ if item.set_status(&text("status")) => {}
            _ => doubt("status", "the task is on hold"),
        }
        if !item.set_priority(&text("priority")) {
            doubt("priority", "that is a label");
        }
        if item.due.is_none() && !text("due_date").is_empty() {
            doubt("due_date", "the task has none");
        }
        item.closed_at = time(&text("completed_date")).or(item.updated_at).or(item.created_at);
        read_sections(document.lines.get(range.end + 1..).unwrap_or_default(), &mut item);
        let references = list("references").chain(list("documentation")).join(", ");
        if !references.is_empty() {
            item.description = paragraphs([item.description, format!("References: {references}")]);
        }
        let folders = document.folders().collect_vec();
        let home = folders.iter().rposition(|folder| FOLDERS.contains(folder));
        let name = Some(folders[..home.unwrap_or(folders.len())].join("/"));
        Ok(List {
            items: vec![item],
            doubts,
            name,
            has_fixed_keys: true,
            is_partial: true,
            ..List::default()
        })
    }
}

fn fields(matter: &[Line]) -> Result<Value, Problem> {
    // As the tool does, it takes `@name` and a title with a colon, though YAML wants them quoted.
    let quoted = |line: &Line| {
        let title = line.raw.strip_prefix("title:").map(str::trim);
        match title.filter(|title| !title.is_empty() && !title.starts_with(['"', '\'', '>', '|'])) {
            Some(title)
                if title.contains(": ")
                    || title.starts_with(['[', '`', '@'])
                    || title.contains(" #") =>
            {
                format!("title: {}", Value::from(title))
            }
            _ => regex!(r"(^\s*-\s+|^\w+:\s*\[?\s*|,\s*)(@[\w.-]+)(\s*(?:[,\]]|$))")
                .replace_all(line.raw, "$1\"$2\"$3")
                .into_owned(),
        }
    };
    let first = matter.first().map_or(1, |line| line.number);
    let read = |text: String| serde_saphyr::from_str::<Value>(&text);
    let fixed = matter.iter().map(quoted).join("\n");
    read(fixed).or_else(|_| read(matter.iter().map(|line| line.raw).join("\n"))).map_err(|error| {
        let line = error.location().map_or(0, |at| at.line().saturating_sub(1) as usize);
        Problem::new(first + line, "the front matter is not valid YAML")
    })
}

fn read_sections(lines: &[Line], item: &mut Item) {
    let (mut section, mut description, mut notes) = ("description", Vec::new(), Vec::new());
    let mut comments = Vec::new();
    for line in lines {
        if let Kind::Heading { level: 2, text, .. } = line.kind {
            let name = text.to_lowercase();
            section = match SECTIONS.into_iter().find(|known| name.starts_with(known)) {
                Some(known) => known,
                None if section == "acceptance criteria" => "other",
                None => section,
            };
            if SECTIONS[..2].contains(&&*name) || name == "comments" {
                continue;
            }
        }
        match (section, &line.kind) {
            (_, Kind::Hidden) if line.raw.starts_with("<!--") => {}
            ("acceptance criteria", Kind::Item { text, check }) if line.indent == 0 => {
                let is_met = check.as_ref().is_some_and(|check| is_ticked(check.mark));
                let met = if is_met && item.status != Status::Done { MET } else { "" };
                item.criteria.push(format!("{met}{}", regex!(r"^#[0-9]+\s+").replace(text, "")));
            }
            ("acceptance criteria", Kind::Blank) => {}
            ("acceptance criteria", _) if line.indent > 0 && !item.criteria.is_empty() => {
                let last = item.criteria.len() - 1;
                item.criteria[last].extend([" ", line.raw.trim()]);
            }
            ("implementation notes" | "final summary", _) => notes.push(line.raw),
            ("comments", _) => comments.push(line.raw),
            _ => description.push(line.raw),
        }
    }
    let text =
        |lines: &[&str]| lines.iter().dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n");
    item.description = text(&description).trim().to_owned();
    // Each is its fields, a rule, its text and a rule.
    let parts = comments.split(|line| *line == "---").map(text).collect_vec();
    let mut loose = Vec::new();
    let mut parts = parts.iter().map(|part| part.trim());
    while let Some(head) = parts.next() {
        let field = |name| head.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        match field("created:") {
            Some(created) => item.comments.push(Comment {
                author: field("author:").unwrap_or_default().trim_start_matches('@').to_owned(),
                created_at: time(created),
                text: parts.next().unwrap_or_default().to_owned(),
            }),
            None => loose.push(head),
        }
    }
    item.notes = paragraphs([text(&notes), paragraphs(loose)]);
}

/// A project can change its prefix and its padding, and old links keep the old ones.
fn key(id: &str) -> String {
    let id = id.to_lowercase();
    let Some(found) = regex!(r"^([a-z]+-)?([0-9]+(?:\.[0-9]+)*)$").captures(&id) else { return id };
    let draft = if id.starts_with("draft-") { "draft-" } else { "" };
    let mut numbers = found[2]
        .split('.')
        .map(|part| part.parse::<u64>().map_or(part.to_owned(), |it| it.to_string()));
    format!("{draft}{}", numbers.join("."))
}

/// The tool writes UTC, and does not say so.
fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
