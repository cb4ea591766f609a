//! A pull request's title and description, from the ledger.

use std::fmt::Write;

use cub_proto::words;
use itertools::Itertools;

use super::one_line;
use crate::model::cost::{Spend, Usd};
use crate::model::ledger::Entry;
use crate::model::task::links;
use crate::model::task::origin::Origin;
use crate::services::backlog::{Backlog, TaskView};

/// With this many rows in each list, the description stays within GitHub's 65,536 characters.
const MAX_ROWS: usize = 80;
const MAX_CELL_CHARS: usize = 120;

/// What a branch holds.
pub struct Work<'a> {
    /// The task or epic that was named, or else the branch's epic.
    pub task: Option<TaskView<'a>>,
    pub entries: Vec<Entry>,
    /// Of its commits.
    pub subjects: Vec<&'a str>,
    /// It is checked out, so the backlog is the branch's own.
    pub is_current: bool,
}

pub fn describe(backlog: &Backlog, work: &Work, branch: &str) -> (String, String) {
    let is_epic = |entry: &Entry| backlog.get(&entry.id).is_some_and(|task| task.is_epic());
    let entries: Vec<&Entry> = work.entries.iter().filter(|entry| !is_epic(entry)).collect();
    let done = entries.iter().copied().filter(|entry| entry.outcome.is_some()).collect_vec();
    let mut epics = done.iter().map(|entry| Some(backlog.get(&entry.id)?.epic()?.position));
    let shared_epic = epics.all_equal_value().ok().flatten().filter(|_| done.len() > 1);
    let shared_epic = shared_epic.map(|position| backlog.at(position));
    let title = match (work.task.or(shared_epic), &done[..], &work.subjects[..]) {
        (Some(task), ..) => task.title.clone(),
        (_, [only], _) => only.title.clone(),
        (_, [first, rest @ ..], _) => format!("{}, and {} more", first.title, rest.len()),
        (_, _, [only]) => (*only).to_owned(),
        _ => branch.to_owned(),
    };

    let mut body = String::new();
    if let Some(task) = work.task {
        let description = task.details().description;
        let first_paragraph =
            links::without_links(&description).trim().split("\n\n").next().unwrap_or_default();
        let (epic, text) =
            (if task.is_epic() { "Epic " } else { "" }, escape(first_paragraph, 2000));
        let opening = format!("{epic}{}: {}\n\n{text}", plain(&task.id), plain(&task.title));
        let _ = writeln!(body, "{}", opening.trim_end());
    }
    if entries.is_empty() {
        let rows = work.subjects.iter().map(|subject| format!("- {}", plain(subject)));
        section(&mut body, "Commits", "", rows);
    }
    let rows = entries.iter().map(|entry| {
        let checks =
            if entry.outcome.is_some() { &entry.verification.status } else { "unfinished" };
        let [id, title, checks] = [&entry.id, &entry.title, checks].map(plain);
        let (attempts, cost) = (entry.attempts.len(), cost(&entry.spend()));
        format!("| {id} | {title} | {checks} | {attempts} | {cost} |")
    });
    let header = "| Task | Title | Checks | Attempts | Cost |\n|---|---|---|--:|--:|\n";
    section(&mut body, "Tasks", header, rows);

    let notes = done.iter().flat_map(|entry| &entry.verification.notes).map(String::as_str);
    let unchecked = done.iter().filter(|entry| entry.verification.status != "pass").count();
    let unchecked = (unchecked > 0).then_some(("No passing checks are on record", unchecked));
    let notes = notes.counts().into_iter().sorted().chain(unchecked);
    let rows = notes.map(|(note, count)| format!("- {} ({count} of {})", plain(note), done.len()));
    section(&mut body, "Checks", "", rows);

    let header = "| Task | Reviewer | Verdicts | The last says |\n|---|---|---|---|\n";
    section(&mut body, "Review", header, entries.iter().copied().filter_map(verdicts));

    if let Some(whole) = work.task.filter(|_| work.is_current) {
        let left = backlog.all().filter(|task| !task.is_closed() && !task.is_epic());
        let left = left.filter(|task| task.is_beneath(whole.position));
        let rows = left.map(|task| format!("- {}: {}", plain(&task.id), plain(&task.title)));
        section(&mut body, "Not done yet", "", rows);
    }
    // Each needs its own keyword, and one that is left out would stay open.
    let closed = work.entries.iter().filter(|entry| entry.outcome.is_some());
    let issues =
        closed.filter_map(|entry| Origin::of(backlog.get(&entry.id)?.task())?.open_issue());
    let issues = issues.map(|issue| format!("Closes {issue}")).join(", ");
    section(&mut body, "Issues", "", crate::base::given(&issues).into_iter());
    let spends: Vec<Spend> = work.entries.iter().map(Entry::spend).collect();
    let total: Spend = spends.iter().flat_map(Spend::models).collect();
    let tokens = words::tokens(total.tokens().total());
    let line = match (total.unpriced_tokens(), total.cost() > Usd::ZERO) {
        (1.., false) => format!("{tokens} unpriced tokens"),
        _ => format!("{} for {tokens} tokens", cost(&total)),
    };
    section(&mut body, "Cost", "", is_recorded(&total).then_some(line).into_iter());
    (one_line(&title, 250), body.trim_start().to_owned())
}

/// A row with a second model's verdicts on the work that the branch has, oldest first.
fn verdicts(entry: &Entry) -> Option<String> {
    entry.attempts.iter().find(|attempt| attempt.verdict.is_some())?;
    let all = entry.attempts_since_rejection().iter().filter_map(|it| it.verdict.as_ref());
    let Some(last) = all.clone().next_back() else {
        return Some(format!(
            "| {} | | none | It saw only work that was taken back |",
            plain(&entry.id)
        ));
    };
    let met = last.criteria.iter().filter(|finding| finding.met).count();
    let mut outcomes = all.map(|verdict| verdict.outcome.name()).join(", ");
    if !last.criteria.is_empty() {
        let _ = write!(outcomes, " ({met} of {} criteria met)", last.criteria.len());
    }
    let reviewer = format!("{} {}", last.harness, last.model);
    let cells = [&entry.id, &reviewer, &outcomes, &last.summary].map(|text| plain(text));
    Some(format!("| {} |", cells.join(" | ")))
}

/// Left out when it has no rows.
fn section(body: &mut String, heading: &str, header: &str, rows: impl Iterator<Item = String>) {
    let rows: Vec<String> = rows.collect();
    if !rows.is_empty() {
        let shown = rows[..rows.len().min(MAX_ROWS)].join("\n");
        let _ = writeln!(body, "\n## {heading}\n\n{header}{shown}");
    }
    if rows.len() > MAX_ROWS {
        let _ = writeln!(body, "\nAnd {} more.", rows.len() - MAX_ROWS);
    }
}

/// Spend that was never recorded must not show as $0.
fn is_recorded(spend: &Spend) -> bool {
    spend.cost() > Usd::ZERO || spend.tokens().total() > 0
}

fn cost(spend: &Spend) -> String {
    match is_recorded(spend) {
        true => words::cost(spend.cost().dollars(), spend.unpriced_tokens()),
        false => "-".to_owned(),
    }
}

fn plain(text: &str) -> String {
    escape(text, MAX_CELL_CHARS)
}

/// A user's text on one line, where it makes no markup, mentions nobody and closes no issue.
fn escape(text: &str, most: usize) -> String {
    let mut escaped = String::new();
    for character in one_line(text, most).chars() {
        if "\\`*_[]<>|~$&#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        // GitHub finds mentions and references after it has undone the backslashes.
        if "@#".contains(character) {
            escaped.push('\u{200b}');
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_stays_text() {
        assert_eq!(
            super::plain("a|b\n<i> @all fixes #1"),
            "a\\|b \\<i\\> @\u{200b}all fixes \\#\u{200b}1"
        );
    }
}
