//! Finding entries.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use cub_proto::v1::{
    ExportLedgerResponse, LedgerEntry, LedgerFilter, LedgerOrder, LedgerVelocity,
    ListLedgerRequest, ListLedgerResponse,
};
use cub_proto::{Failure, Result};
use jiff::civil::Date;

use super::epics::Epics;
use super::read::{Ledger, View};
use super::stats::add_up;
use super::wire;
use crate::base::{Order, clock};
use crate::model::cost::Usd;
use crate::model::ledger::{Entry, STAGES, VERIFICATIONS, is_named};
use crate::services::backlog;
use crate::services::sessions::unread_warning;
use crate::store::ledger::{Row, day_text, file_stem, path_of};
use crate::store::runs::RunFolder;

const FIELDS: [&str; 5] = ["id", "title", "files", "spec", "commits"];

impl Ledger<'_> {
    /// One entry in full. The id may lack its prefix. An epic has one as soon as its tasks do.
    pub fn show(&self, id: &str) -> Result<LedgerEntry> {
        let (entry, is_ahead) = match self.entry_named(id) {
            Ok(found) => found,
            Err(failure) => (self.open_epic(id).ok_or(failure)?, false),
        };
        let is_epic = entry.task.as_ref().is_some_and(|task| task.kind == "epic")
            || backlog::task_file(self.project)
                .is_ok_and(|file| file.tasks.get(&entry.id).is_some_and(|task| task.is_epic()));
        let epic_totals = is_epic.then(|| self.epic_totals(&entry.id)).transpose()?;
        let mut entry = LedgerEntry { epic_totals, ..wire::entry(entry, is_ahead) };
        for attempt in &mut entry.attempts {
            let session_id = cub_proto::run_ids::session_of_run(&attempt.run_id);
            attempt.recorded_here = if attempt.session_id.as_deref() == Some(session_id) {
                self.journal.iter().any(|it| it.tally(session_id).is_ok_and(|it| it.is_some()))
            } else {
                RunFolder::named(self.project, &file_stem(&attempt.run_id)).status().is_some()
            };
        }
        let worked_on_it = |session_id: &str| {
            let tally = self.journal.as_ref().and_then(|it| it.tally(session_id).ok()?);
            tally.is_some_and(|it| it.tasks.iter().any(|share| share.task_id == entry.id))
        };
        let unread = self.journal.as_ref().and_then(|it| unread_warning(it, worked_on_it));
        let warnings = self.warnings.iter().cloned().chain(unread).collect();
        Ok(LedgerEntry { warnings, ..entry })
    }

    fn entry_named(&self, id: &str) -> Result<(Entry, bool)> {
        let mut found = self.entry_in(&path_of(self.project, id), id)?;
        if found.is_none() {
            let view = self.view()?;
            let row = find(&view, id, self.warnings_of(&view))?;
            found = self.entry_in(&row.path, &row.id)?;
        }
        found.ok_or_else(|| no_entry(id))
    }

    /// An empty entry for an epic that has none, if its tasks or its plan have.
    fn open_epic(&self, typed: &str) -> Option<Entry> {
        let epics = self.epics(None);
        let epic = epics.backlog()?.resolve(typed).ok().filter(|task| task.is_epic())?;
        let has_work = self.epic_totals(&epic.id).ok()?.entries > 0;
        (has_work && !path_of(self.project, &epic.id).exists())
            .then(|| Entry::new(&epic.id, &epic.title))
    }

    pub(super) fn epics<'a>(&'a self, filter: Option<&'a LedgerFilter>) -> Epics<'a> {
        Epics::new(self.project, filter.and_then(|filter| filter.epic.as_deref()))
    }

    pub(super) fn resolve(&self, id: &str) -> Result<String> {
        let view = self.view()?;
        Ok(find(&view, id, self.warnings_of(&view))?.id.clone())
    }

    pub fn list(&self, request: &ListLedgerRequest) -> Result<ListLedgerResponse> {
        let view = self.view()?;
        let mut rows =
            select(&self.epics(request.filter.as_ref()), &view, request.filter.as_ref())?;
        let (totals, velocity) = (add_up(&rows), velocity(&rows, clock::local_date(clock::now())));
        if request.order() == LedgerOrder::Costliest {
            rows.order_by_key(|row| Reverse(row.cost));
        }
        if request.limit > 0 {
            rows.truncate(request.limit as usize);
        }
        Ok(ListLedgerResponse {
            rows: rows.into_iter().map(Row::to_wire).collect(),
            totals: Some(totals),
            velocity: Some(velocity),
            warnings: self.warnings_of(&view),
        })
    }

    pub fn export(&self, filter: Option<&LedgerFilter>) -> Result<ExportLedgerResponse> {
        let view = self.view()?;
        let mut entries = Vec::new();
        for row in select(&self.epics(filter), &view, filter)?.into_iter().rev() {
            let found = self.entry_in(&row.path, &row.id)?;
            entries.extend(found.map(|(entry, is_ahead)| wire::entry(entry, is_ahead)));
        }
        Ok(ExportLedgerResponse { entries, warnings: self.warnings_of(&view) })
    }
}

fn find<'a>(view: &'a View, typed: &str, warnings: Vec<String>) -> Result<&'a Row> {
    if let Some(row) = view.rows.iter().find(|row| row.id == typed) {
        return Ok(row);
    }
    let matches: Vec<&Row> =
        view.rows.iter().map(|row| &**row).filter(|row| is_named(&row.id, typed)).collect();
    match matches[..] {
        [row] => Ok(row),
        [] => {
            let nearest = view
                .rows
                .iter()
                .map(|row| (strsim::damerau_levenshtein(&row.id, typed), &row.id))
                .min();
            let guess = nearest
                .filter(|(distance, _)| *distance <= 1)
                .map(|(_, id)| format!("Did you mean {id}?"));
            let mut failure = no_entry(typed);
            // The entry may be in a file that cannot be read.
            failure.hints.splice(..0, guess.into_iter().chain(warnings.into_iter().take(3)));
            Err(failure)
        }
        _ => {
            let ids: Vec<&str> = matches.iter().take(5).map(|row| row.id.as_str()).collect();
            Err(Failure::not_found(format!("{typed} could be {}", ids.join(" or ")))
                .hint("Type the whole id"))
        }
    }
}

fn no_entry(id: &str) -> Failure {
    Failure::not_found(format!("the ledger has no entry for {id}"))
        .hint("A task gets one when it is worked on or closed with cub, and not by an import. `cub ledger show` lists the latest")
}

/// The rows that pass `filter`, the latest first.
pub(super) fn select<'a>(
    epics: &Epics,
    view: &'a View,
    filter: Option<&LedgerFilter>,
) -> Result<Vec<&'a Row>> {
    let everything = LedgerFilter::default();
    let filter = filter.unwrap_or(&everything);
    let since = since(filter)?;
    let verification = filter
        .verification
        .as_deref()
        .map(|typed| one_of("verification", typed, &VERIFICATIONS))
        .transpose()?;
    let stage = filter.stage.as_deref().map(|typed| one_of("stage", typed, &STAGES)).transpose()?;
    let fields: Vec<&str> =
        filter.fields.iter().map(|typed| one_of("field", typed, &FIELDS)).collect::<Result<_>>()?;
    let fields = if fields.is_empty() { &FIELDS[..] } else { &fields };
    let query = filter.query.as_deref().map(str::to_lowercase);
    let ids: HashSet<&String> = filter.ids.iter().collect();
    let passes = |row: &&Row| {
        (since.is_none() || row.days().any(|day| day >= since))
            && epics.has(row)
            && verification.is_none_or(|wanted| row.verification == wanted)
            && stage.is_none_or(|wanted| row.stage == wanted)
            && filter.cost_above_usd.is_none_or(|least| row.cost > Usd::from(least))
            && (row.escalated || !filter.escalated)
            && (ids.is_empty() || ids.contains(&row.id))
            && query
                .as_deref()
                .is_none_or(|query| fields.iter().any(|field| holds(row, field, query)))
    };
    Ok(view.rows.iter().map(|row| &**row).filter(passes).collect())
}

pub(super) fn since(filter: &LedgerFilter) -> Result<Option<Date>> {
    let parse = |typed: &str| {
        typed.trim().parse().map_err(|_| {
            Failure::usage(format!("{typed} is not a date"))
                .hint("Write it as YYYY-MM-DD, such as 2026-01-28")
        })
    };
    filter.since.as_deref().map(parse).transpose()
}

fn holds(row: &Row, field: &str, query: &str) -> bool {
    let has = |text: &String| text.to_lowercase().contains(query);
    match field {
        "id" => has(&row.id),
        "title" => has(&row.title),
        "files" => row.files.iter().any(has),
        "spec" => row.spec.iter().any(has),
        _ => row
            .commits
            .iter()
            .any(|(hash, subject)| (query.len() >= 7 && hash.starts_with(query)) || has(subject)),
    }
}

pub(super) fn one_of(what: &str, typed: &str, choices: &[&'static str]) -> Result<&'static str> {
    let plain = typed.trim().to_lowercase().replace('-', "_");
    choices.iter().copied().find(|choice| *choice == plain).ok_or_else(|| {
        Failure::usage(format!("there is no {what} called {typed}"))
            .hint(format!("Use one of: {}", choices.join(", ")))
    })
}

/// `rows` are in order, the latest first.
fn velocity(rows: &[&Row], today: Date) -> LedgerVelocity {
    let finished = || {
        let tasks = rows.iter().filter(|row| row.finished && row.is_task());
        tasks.filter_map(|row| Some((row.day?, row.epic.as_ref())))
    };
    let Some((last_day, _)) = finished().next() else {
        return LedgerVelocity::default();
    };
    let days_before = |day: Date| (last_day.duration_since(day).as_hours() / 24) as u32;
    let week: Vec<_> = finished().take_while(|(day, _)| days_before(*day) < 7).collect();
    let mut epics = BTreeMap::<&String, usize>::new();
    for epic in week.iter().filter_map(|(_, epic)| *epic) {
        *epics.entry(epic).or_default() += 1;
    }
    LedgerVelocity {
        tasks: week.len() as u32,
        days: week.last().map_or(0, |(day, _)| days_before(*day) + 1),
        last_day: day_text(Some(last_day)),
        recent: today.duration_since(last_day).as_hours() < 7 * 24,
        epic: epics
            .into_iter()
            .find(|(_, tasks)| tasks * 2 > week.len())
            .map(|(epic, _)| epic.clone()),
    }
}
