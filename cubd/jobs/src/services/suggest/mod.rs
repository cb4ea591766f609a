//! Says what is most worth doing: gathers facts, turns them into advice, and ranks it.

mod advice;
mod facts;
mod gather;
mod rank;
mod rules;
mod shown;
mod version;

use cub_proto::Result;
use cub_proto::v1::{
    SuggestRequest, SuggestResponse, Suggestion, SuggestionCategory, SuggestionSource,
};
use jiff::Timestamp;

use self::shown::Shown;
use crate::base::{Project, clock, files};
use crate::services::backlog::read::rows;
use crate::services::ledger::Ledger;

const SHOWN_FILE: &str = "suggestions-shown.json";

pub fn suggest(
    project: &Project,
    request: &SuggestRequest,
    now: Timestamp,
) -> Result<SuggestResponse> {
    suggest_from(project, &Ledger::current(project), request, now)
}

fn suggest_from(
    project: &Project,
    ledger: &Ledger,
    request: &SuggestRequest,
    now: Timestamp,
) -> Result<SuggestResponse> {
    let caller = request.caller.clone().unwrap_or_default();
    let (facts, warnings) =
        ledger.with_summary(|summary| gather::facts(project, ledger, summary, &caller, now))?;
    let mut advice = rules::advise(&facts, now);
    advice.retain(|advice| {
        [SuggestionCategory::Unspecified, advice.kind.category()].contains(&request.category())
            && [SuggestionSource::Unspecified, advice.kind.source()].contains(&request.source())
    });

    // A record that is missing or damaged only makes all advice count as new.
    let mut shown: Shown =
        files::read_json(&project.store().local().join(SHOWN_FILE)).unwrap_or_default();
    let today = clock::local_date(now);
    let mut ranked = rank::rank(advice, now, |key| shown.on_an_earlier_day(key, today));
    let total = ranked.len() as u32;
    ranked.truncate(rows(request.limit));
    if request.shown_to_person
        && shown.record(ranked.iter().map(|one| one.advice.key()), today)
        && let Err(failure) = write_shown(project, &shown)
    {
        // A read-only store still gets its advice.
        tracing::debug!(%failure, "cannot remember what was suggested");
    }
    let suggestions = ranked.into_iter().map(Into::into).collect();
    Ok(SuggestResponse { suggestions, total, warnings })
}

/// The best suggestion, for a model or a page. It does not count as shown to a person.
pub fn top(project: &Project, now: Timestamp) -> Option<Suggestion> {
    let request = SuggestRequest { limit: 1, ..SuggestRequest::default() };
    let ledger = Ledger::without_reading_transcripts(project);
    suggest_from(project, &ledger, &request, now).ok()?.suggestions.pop()
}

fn write_shown(project: &Project, shown: &Shown) -> Result<()> {
    let text = serde_json::to_vec(shown).map_err(std::io::Error::from)?;
    files::write_atomic_unsynced(&project.store().create_local()?.join(SHOWN_FILE), &text)
}
