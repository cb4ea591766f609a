//! Keeping the figures of running sessions current.
//!
//! Each has a mark in `local/live/` that says how large its forensics and transcripts were when
//! they were last added up. Looking costs a few `stat` calls, so every report can afford to.

use std::path::Path;

use cub_proto::v1::Caller;
use cub_proto::{Result, disk};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::forensics::Forensics;
use super::tally::{Tally, load, store};
use crate::cost::{Prices, transcript};
use crate::files::FileLock;
use crate::ledger::waiting;
use crate::{Project, clock};

const FOLDER: &str = "live";
/// A harness writes its own total as it exits, after its last hook.
const AFTER_END: SignedDuration = SignedDuration::from_mins(2);
/// A session that was killed says nothing. Its next event would mark it again.
const AFTER_SILENCE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Default, Serialize, Deserialize)]
struct Mark {
    harness: String,
    ended: bool,
    transcripts: Vec<String>,
    forensics_size: u64,
    transcripts_size: u64,
    until: Timestamp,
}

impl Mark {
    fn is_current(&self, forensics: &Forensics) -> bool {
        self.forensics_size == forensics.size()
            && self.transcripts_size == size_of(&self.harness, &self.transcripts)
    }
}

fn size_of(harness: &str, transcripts: &[String]) -> u64 {
    transcripts.iter().map(|path| transcript::size(harness, Path::new(path))).sum()
}

/// Held while figures are worked out or folded in. Take it after the store's lock, never before.
pub struct FiguresLock {
    _held: FileLock,
}

pub fn lock(project: &Project) -> Result<FiguresLock> {
    let path = project.store().create_local()?.join("sessions.lock");
    Ok(FiguresLock { _held: FileLock::acquire(&path)? })
}

/// The prices of the user who owns the daemon: a session's cost must not depend on who asks.
pub fn prices(project: &Project) -> Result<Prices> {
    Prices::of(&project.config(&Caller::from_environment())?)
}

/// Marks a session, unless it is marked.
pub fn follow(forensics: &Forensics) -> Result<()> {
    let path = forensics.local_path(FOLDER);
    if path.exists() { Ok(()) } else { store(&path, &Mark::default()) }
}

pub fn forget(forensics: &Forensics) {
    let _ = disk::remove_file(&forensics.local_path(FOLDER));
}

pub fn keys(project: &Project) -> Vec<String> {
    let names =
        std::fs::read_dir(project.store().local().join(FOLDER)).into_iter().flatten().flatten();
    names
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
        .collect()
}

/// Whether a session other than this one may be running, in `harness` or in any.
pub fn has_other(project: &Project, harness: Option<&str>, session_id: &str) -> bool {
    let own = Forensics::of(project, session_id).key;
    let could_be = |mark: Mark| {
        !mark.ended
            && (mark.harness.is_empty() || harness.is_none_or(|harness| mark.harness == harness))
    };
    let mut others = keys(project).into_iter().filter(|key| *key != own);
    others.any(|key| {
        load(&Forensics::with_key(project, key).local_path(FOLDER)).is_some_and(could_be)
    })
}

/// Brings the figures of every running session up to date, reading only what is new in its
/// transcript. It writes nothing outside `local/`.
pub fn catch_up(project: &Project) -> Result<()> {
    let now = clock::now();
    let mut outcome = Ok(());
    for key in keys(project) {
        outcome = outcome.and(catch_up_with(project, &Forensics::with_key(project, key), now));
    }
    outcome
}

fn catch_up_with(project: &Project, forensics: &Forensics, now: Timestamp) -> Result<()> {
    let path = forensics.local_path(FOLDER);
    let current = || load::<Mark>(&path).filter(|mark| mark.is_current(forensics));
    if current().is_some_and(|mark| now < mark.until) {
        return Ok(());
    }
    let lock = lock(project)?;
    // Whoever held the lock may have done the work.
    match current() {
        Some(mark) if now < mark.until => Ok(()),
        Some(mark) => {
            disk::remove_file(&path)?;
            // An event that came just now saw the mark and made none.
            if mark.is_current(forensics) { Ok(()) } else { follow(forensics) }
        }
        None => refresh(project, &lock, forensics, now),
    }
}

fn refresh(
    project: &Project,
    lock: &FiguresLock,
    forensics: &Forensics,
    now: Timestamp,
) -> Result<()> {
    let before = Tally::stored(forensics);
    // Sizes come before reading, so that whatever is added meanwhile shows as news.
    let forensics_size = forensics.size();
    let outline = Tally::outline(project, forensics)?;
    let transcripts_size = size_of(&outline.tally.harness, &outline.tally.transcripts);
    let tally = outline.add_up(forensics, &prices(project)?, false)?;
    let news = tally.news(project);
    if forensics_size > 0 {
        if before.is_none_or(|before| before.news(project) != news) {
            waiting::put(project, &forensics.key, &news)?;
        }
        tally.save(lock, forensics)?;
    }
    let until = now.checked_add(if tally.ended { AFTER_END } else { AFTER_SILENCE }).unwrap_or(now);
    let Tally { harness, ended, transcripts, .. } = tally;
    store(
        &forensics.local_path(FOLDER),
        &Mark { harness, ended, transcripts, forensics_size, transcripts_size, until },
    )
}
