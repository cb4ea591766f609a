//! `cub session import`: counts the project's conversations that no hook watched.

mod folders;
mod recorded;
mod sum;
mod task_commits;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;

use cub_proto::v1::{Caller, ImportProgress, ImportedSessions};
use cub_proto::{Failure, Result};
use jiff::Timestamp;

use self::folders::Folders;
use self::recorded::Recorded;
use self::sum::Sum;
use super::{bring_up_to_date, prices, unread_warning};
use crate::agents::Harness;
use crate::agents::transcript::{self, Conversation};
use crate::base::{Order, Project, machine, secrets};
use crate::model::cost::transcript::Transcript;
use crate::model::event::{Event, Kind};
use crate::model::tally::Tally;
use crate::model::unwatched::{self, Counted, Deleted};
use crate::services::backlog::{self, Backlog};
use crate::store::journal::Journal;

/// Before a conversation's id, it names the calls of it that no hook or entry has.
const REST: &str = "rest-of-";
/// Other processes get their turn at the journal between two transactions.
const SESSIONS_AT_ONCE: usize = 100;
const MOST_READERS: usize = 4;
/// For each reader, so that a long transcript does not hold up the others.
const READ_AHEAD: usize = 4;

pub fn import(
    project: &Project,
    caller: &Caller,
    now: Timestamp,
    tell: &dyn Fn(ImportProgress),
) -> Result<ImportedSessions> {
    let folders = Folders::of(project);
    let found = transcript::conversations(&folders.roots, |cwd| folders.hold(cwd));
    if found.is_empty() {
        return Ok(ImportedSessions::default());
    }
    let journal = Journal::open(project)?;
    journal.import_forensics()?;
    let behind = bring_up_to_date(&journal);
    let mut jobs = Vec::new();
    for conversation in found {
        let known = journal.tally(&conversation.id)?;
        name_transcripts(&journal, &conversation, known.as_ref())?;
        jobs.push((conversation, known));
    }
    let imported = count(&journal, jobs, caller, now, tell)?;
    let warnings = behind.into_iter().chain(unread_warning(&journal, |_| true)).collect();
    Ok(ImportedSessions { warnings, ..imported })
}

/// Counts the conversations of earlier imports again, at today's prices, and looks for no others.
pub fn import_again(journal: &Journal, caller: &Caller, now: Timestamp) -> Result<()> {
    let mut jobs = Vec::new();
    for (id, _) in journal.session_ids("")?.into_iter().filter(|(_, has_events)| !has_events) {
        if let Some(known) = journal.tally(&id)?.filter(|known| known.unwatched)
            && let Some(harness) = Harness::named(&known.harness)
        {
            let id = id.strip_prefix(REST).unwrap_or(&id).to_owned();
            let conversation = Conversation {
                harness: harness.name(),
                id: id.clone(),
                cwd: known.cwd.clone().into(),
                transcripts: known.transcripts.iter().map(PathBuf::from).collect(),
                bytes: 0,
                created: known.last_seen_at.unwrap_or(now),
            };
            jobs.push((conversation, journal.tally(&id)?));
        }
    }
    count(journal, jobs, caller, now, &|_| ()).map(drop)
}

fn count(
    journal: &Journal,
    mut jobs: Vec<Job>,
    caller: &Caller,
    now: Timestamp,
    tell: &dyn Fn(ImportProgress),
) -> Result<ImportedSessions> {
    let (project, mut sum) = (journal.project, Sum::default());
    let is_whole = |known: &Tally| !known.unwatched && known.resumed_at.is_none();
    if jobs.iter().all(|(_, known)| known.as_ref().is_some_and(is_whole)) {
        return Ok(ImportedSessions { recorded: jobs.len() as u32, ..sum.into() });
    }
    // Whoever has been charged with a call keeps it.
    jobs.order_by_key(|(_, known)| known.as_ref().map_or(2, |it| u8::from(it.unwatched)));

    let (backlog, prices) = (backlog::load(project, caller, now)?, prices(project)?);
    let recorded = Recorded::in_ledger(journal)?;
    let commits = LazyCell::new(|| task_commits::in_git(project, &backlog));
    let gone = deleted_since_import(journal, &jobs)?;
    let (mut counted, mut changed) = (Counted::default(), Vec::new());
    let machine = machine::name_in_ledger(project, caller);
    let mut charge = |id: &str,
                      conversation,
                      known: Option<&Tally>,
                      mut transcript: Transcript,
                      counted: &mut Counted| {
        let before = known.map_or_else(|| gone.copied_into(&transcript), |known| known.copied);
        let copied = counted.take(&mut transcript, before);
        let in_git: &[_] = if transcript.commit_commands.is_empty() {
            &[]
        } else {
            commits.as_ref().map_err(Failure::clone)?
        };
        let kept = task_commits::in_tally(known);
        let tally = unwatched::add_up(id, &transcript, &[&kept, in_git], &prices);
        let person = known.map_or(&caller.user, |known| &known.person).clone();
        let machine = known.map_or(&machine, |known| &known.machine).clone();
        let tally = Tally { copied, person, machine, ..tally };
        let tally = match (completed(tally, conversation, &backlog), known) {
            // A file that has gone must not take its cost with it.
            (tally, Some(known)) if !tally.transcript_found || tokens(&tally) < tokens(known) => {
                known.clone().with_new_prices(&prices)
            }
            (tally, None) if tokens(&tally) == 0 && !tally.unread => return Ok(()),
            (tally, _) => tally,
        };
        sum.add(&tally);
        if known != Some(&tally) {
            sum.response.added += u32::from(known.is_none());
            sum.response.updated += u32::from(known.is_some());
            changed.push(tally);
        }
        if changed.len() == SESSIONS_AT_ONCE {
            store(journal, &std::mem::take(&mut changed))?;
        }
        Ok(())
    };

    let total_bytes: u64 = jobs.iter().map(|(conversation, _)| conversation.bytes).sum();
    let mut progress =
        ImportProgress { total_bytes, total: jobs.len() as u32, ..Default::default() };
    let (mut already, mut new_rests) = (0, Vec::new());
    read_all(&jobs, |(conversation, known), mut transcript| {
        let percent = |bytes: u64| bytes * 100 / total_bytes.max(1);
        let shown = percent(progress.read_bytes);
        (progress.read, progress.read_bytes) =
            (progress.read + 1, progress.read_bytes + conversation.bytes);
        if percent(progress.read_bytes) > shown {
            tell(progress);
        }
        let (id, known) = (&conversation.id, known.as_ref());
        if known.map_or_else(|| !recorded.has(id, &transcript), |known| known.unwatched) {
            return charge(id, conversation, known, transcript, &mut counted);
        }
        already += 1;
        let rest = recorded.split_off_rest(id, known, &mut transcript);
        counted.take(&mut transcript, known.and_then(|known| known.copied));
        let id = format!("{REST}{id}");
        match journal.tally(&id)? {
            Some(known) => return charge(&id, conversation, Some(&known), rest, &mut counted),
            None if rest.calls.is_empty() => {}
            None => new_rests.push((id, conversation, rest)),
        }
        Ok(())
    })?;
    // Last, since such calls may be a copy of a conversation that has its own file.
    for (id, conversation, rest) in new_rests {
        charge(&id, conversation, None, rest, &mut counted)?;
    }
    store(journal, &changed)?;
    Ok(ImportedSessions { recorded: already, ..sum.into() })
}

/// Only a conversation that is new could repeat one of them unnoticed.
fn deleted_since_import(journal: &Journal, jobs: &[Job]) -> Result<Deleted> {
    let mut deleted = Deleted::default();
    if jobs.iter().any(|(_, known)| known.as_ref().is_none_or(|it| it.resumed_at.is_some())) {
        let found = HashSet::<&str>::from_iter(jobs.iter().map(|(it, _)| it.id.as_str()));
        for (id, has_events) in journal.session_ids("")? {
            if !has_events && !found.contains(id.strip_prefix(REST).unwrap_or(&id)) {
                journal.tally(&id)?.iter().for_each(|tally| deleted.add(tally));
            }
        }
    }
    Ok(deleted)
}

fn tokens(tally: &Tally) -> u64 {
    tally.spend().tokens().total()
}

fn store(journal: &Journal, tallies: &[Tally]) -> Result<()> {
    journal.put_unwatched(tallies)?;
    if journal.is_overlaid() && !tallies.is_empty() {
        return Err(Failure::conflict("the earlier conversations cannot be added to the journal")
            .hint(
                "Run `cub session import` where git's folder can be written, outside a sandbox",
            ));
    }
    Ok(())
}

/// A session that ran cub's commands with no hook has its claims in the journal, and lacks only these.
fn name_transcripts(journal: &Journal, found: &Conversation, known: Option<&Tally>) -> Result<()> {
    let lacking = known.filter(|known| known.transcripts.is_empty() && !known.imported);
    let Some(at) = lacking.and_then(|known| known.last_seen_at) else { return Ok(()) };
    let event = |path: &PathBuf| Event {
        harness: Some(found.harness.to_owned()),
        transcript_path: Some(path.display().to_string()),
        ..Event::new(&found.id, at, Kind::Heartbeat)
    };
    journal.append(found.transcripts.iter().map(event)).map(drop)
}

type Job = (Conversation, Option<Tally>);

/// Reads on several threads, and gives `take` the transcripts in order.
fn read_all<'a>(
    jobs: &'a [Job],
    mut take: impl FnMut(&'a Job, Transcript) -> Result<()>,
) -> Result<()> {
    let read = |(conversation, _): &Job| {
        let mut whole = Transcript::default();
        for path in &conversation.transcripts {
            transcript::read(&mut whole, conversation.harness, path);
        }
        whole
    };
    let readers = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_READERS);
    std::thread::scope(|scope| {
        let start = |first| {
            let (sender, receiver) = sync_channel(READ_AHEAD);
            let mut own = jobs.iter().skip(first).step_by(readers);
            let work = move || own.all(|job| sender.send(read(job)).is_ok());
            // Where no thread can be had, this one reads.
            drop(std::thread::Builder::new().spawn_scoped(scope, work));
            receiver
        };
        let queues = Vec::from_iter((0..readers).map(start));
        (jobs.iter().zip(queues.iter().cycle()))
            .try_for_each(|(job, queue)| take(job, queue.recv().unwrap_or_else(|_| read(job))))
    })
}

/// With what the transcript's records do not say.
fn completed(mut tally: Tally, conversation: &Conversation, backlog: &Backlog) -> Tally {
    for share in &mut tally.tasks {
        let closed = backlog.get(&share.task_id).filter(|task| task.is_closed());
        share.closed =
            closed.and_then(|it| Some((it.closed_at.or(share.ended_at)?, String::new())));
        share.claimed_at = None;
        for commit in &mut share.commits {
            commit.message = secrets::clean(&commit.message).into_owned();
        }
    }
    Tally {
        harness: conversation.harness.to_owned(),
        cwd: conversation.cwd.display().to_string(),
        transcripts: conversation.transcripts.iter().map(|it| it.display().to_string()).collect(),
        last_seen_at: tally.last_seen_at.or(Some(conversation.created)),
        ..tally
    }
}
