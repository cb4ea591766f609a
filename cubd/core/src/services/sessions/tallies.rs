//! Keeps each session's tally up to date. No lock of the store's is held meanwhile.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use cub_proto::Result;
use cub_proto::v1::{Caller, FailureKind};
use jiff::{SignedDuration, Timestamp};

use crate::agents::transcript;
use crate::base::{Project, clock, locked};
use crate::model::cost::Prices;
use crate::model::cost::transcript::Transcript;
use crate::model::tally::{Outline, Tally};
use crate::store::journal::{Journal, Watch};

/// A harness writes its own total as it exits, after its last hook.
const AFTER_END: SignedDuration = SignedDuration::from_mins(2);
/// A session that was killed says nothing.
const AFTER_SILENCE: SignedDuration = SignedDuration::from_hours(12);

/// Keeps a daemon's threads from reading one transcript side by side.
#[derive(Default)]
struct Reading(Mutex<()>);

/// The prices of the user who owns the daemon: a session's cost must not depend on who asks.
pub fn prices(project: &Project) -> Result<Prices> {
    Prices::of(&project.config(&Caller::from_environment())?)
}

/// Adds up the sessions that have new events or a longer transcript. With none it costs a `stat`
/// for each running one. It returns a warning if the user can fix what prevents it.
pub fn bring_up_to_date(journal: &Journal) -> Option<String> {
    let failure = add_up_stale(journal, clock::now()).err()?;
    tracing::debug!(%failure, "sessions' figures are behind");
    matches!(failure.kind, FailureKind::Invalid | FailureKind::Conflict)
        .then(|| format!("the cost of running sessions is behind: {failure}"))
}

fn add_up_stale(journal: &Journal, now: Timestamp) -> Result<()> {
    let reading = journal.project.cache::<Reading>();
    let _reading = locked(&reading.0);
    let head = journal.head()?;
    let with_events = journal.sessions_with_new_events()?;
    let mut stale = BTreeSet::from_iter(with_events.iter().flatten().cloned());
    for (id, watch) in journal.watched_sessions()? {
        if watch.size != size_of(&watch.harness, &watch.transcripts) {
            stale.insert(id);
        } else if watch.until < now {
            journal.stop_watching(&id, &watch)?;
        }
    }
    if !stale.is_empty() {
        let prices = prices(journal.project)?;
        stale.iter().try_for_each(|id| add_up(journal, id, &prices, false).map(drop))?;
    }
    if with_events.is_some() {
        journal.mark_tallied(head)?;
    }
    Ok(())
}

/// Reads what is new in the session's transcript, or all of it if `afresh`, and stores its tally.
pub fn add_up(journal: &Journal, id: &str, prices: &Prices, afresh: bool) -> Result<Tally> {
    // These come before what they measure is read, so that whatever is added meanwhile shows.
    let head = journal.head()?;
    let outline = Outline::new(id, journal.old_sum(id)?, journal.history(id)?);
    let (harness, transcripts) = (outline.tally.harness.clone(), outline.tally.transcripts.clone());
    let size = size_of(&harness, &transcripts);
    if outline.is_only_its_sum() {
        return Ok(outline.tally);
    }

    let read_on = |mut transcript: Transcript| {
        let files = transcripts.iter().map(Path::new);
        let read: u64 = files.map(|main| transcript::read(&mut transcript, &harness, main)).sum();
        (transcript, read)
    };
    let known = journal.transcript(id)?.unwrap_or_default();
    // A file that is gone, or that shows no call any more, must not take its cost with it.
    let again =
        (afresh && transcript::can_be_read_again(&known)).then(|| read_on(Transcript::default()));
    let again = again.filter(|(transcript, _)| !transcript.calls.is_empty());
    let (transcript, read) = again.unwrap_or_else(|| read_on(known));
    tracing::debug!(session = id, bytes = read, "read a transcript");
    let tally = outline.add_up(&transcript, prices);
    let patience = if tally.ended { AFTER_END } else { AFTER_SILENCE };
    let until = tally.last_seen_at.and_then(|seen| seen.checked_add(patience).ok());
    let watch = Watch { harness, transcripts, size, until: until.unwrap_or_default() };
    journal.put_tally(&tally, head, &watch, (read > 0).then_some(&transcript))?;
    Ok(tally)
}

fn size_of(harness: &str, transcripts: &[String]) -> u64 {
    transcripts.iter().map(|path| transcript::size(harness, Path::new(path))).sum()
}
