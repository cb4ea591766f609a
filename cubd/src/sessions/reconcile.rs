//! Works every session out again, and brings the tracked entries into line.

use cub_proto::v1::{
    FileAction, ReconcileOutcome, ReconcileRequest, ReconcileResponse, Reconciled,
};
use cub_proto::{Result, disk};
use jiff::{SignedDuration, Timestamp};

use super::by_hand;
use super::forensics::Forensics;
use super::live::{self, FiguresLock};
use super::report::one_named;
use super::tally::{TRANSCRIPTS, Tally};
use crate::ledger::Update;
use crate::ledger::waiting::{self, Waiting};
use crate::project::WriteLock;
use crate::tasks::{self, Backlog};
use crate::{Project, ledger, run};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const KILLED: &str = "its run was killed";
const PRICED: &str = "its model has a price now";
const NAMED: &str = "a later commit names it";
const CLOSED: &str = "its task is closed";

struct Job<'a> {
    project: &'a Project,
    backlog: &'a Backlog,
    /// `None` in a dry run.
    store: Option<&'a WriteLock>,
    figures: FiguresLock,
    now: Timestamp,
    response: ReconcileResponse,
}

pub fn reconcile(
    project: &Project,
    request: &ReconcileRequest,
    now: Timestamp,
) -> Result<ReconcileResponse> {
    let prices = live::prices(project)?;
    let mut sessions = Forensics::all(project);
    if !request.session_id.is_empty() {
        let key =
            one_named(&sessions, &ledger::file_stem(&request.session_id), |session| &session.key)?
                .key
                .clone();
        sessions.retain(|session| session.key == key);
    }
    let add_up = |forensics: &Forensics, afresh| {
        Tally::outline(project, forensics)?.add_up(forensics, &prices, afresh)
    };
    // The long reads happen here, before the store is locked. Attempts are numbered in this order.
    let started_at = |forensics: &Forensics| {
        let _figures = live::lock(project).ok()?;
        add_up(forensics, request.force).ok()?.started_at
    };
    let mut in_order: Vec<_> =
        sessions.iter().map(|forensics| (started_at(forensics), forensics)).collect();
    in_order.sort_by_key(|(started_at, _)| *started_at);
    let lock = (!request.dry_run).then(|| project.lock()).transpose()?;
    let backlog = tasks::backlog(project, &request.caller.clone().unwrap_or_default(), now)?;
    let response =
        ReconcileResponse { sessions: sessions.len() as u32, ..ReconcileResponse::default() };
    let mut job = Job {
        project,
        backlog: &backlog,
        store: lock.as_ref(),
        figures: live::lock(project)?,
        now,
        response,
    };

    for (_, forensics) in in_order {
        match add_up(forensics, false) {
            Ok(tally) => job.settle(forensics, &tally)?,
            Err(failure) => {
                job.report(&forensics.key, "", ReconcileOutcome::Failed, failure.message)
            }
        }
    }
    // Figures can outlive the forensics that they came from.
    for (key, news) in waiting::by_session(project) {
        if request.session_id.is_empty() && sessions.iter().all(|session| session.key != key) {
            job.response.sessions += 1;
            job.fold(&key, &key, news, "")?;
        }
    }
    if request.session_id.is_empty() {
        run::unrecorded_spend(project).into_iter().for_each(|update| job.record(update, KILLED));
        // Runs, plans and archived sessions are not added up again, but their entries have the tokens.
        for update in ledger::newly_priced(project, &prices) {
            job.record(update, PRICED);
        }
        for update in ledger::missed_closes(project, &backlog, now) {
            job.record(update, CLOSED);
        }
        by_hand::late_commits(project).into_iter().for_each(|update| job.record(update, NAMED));
        if !request.dry_run {
            run::price_runs(project)?;
        }
    }
    Ok(job.response)
}

impl Job<'_> {
    /// Not by folding, which would vouch for a close that the run's agent made by editing the file.
    fn record(&mut self, update: Update, reason: &str) {
        let task_id = update.id.clone();
        let run_id = update.attempt.as_ref().map(|it| it.run_id.clone()).unwrap_or_default();
        let told = || self.response.results.iter().filter(|told| told.session_id == run_id);
        let is_counted = run_id.is_empty() || told().next().is_some();
        // In a dry run, what its session would change is still as it was.
        if self.store.is_none()
            && told().any(|it| {
                it.task_id == task_id
                    && it.outcome() == ReconcileOutcome::Updated
                    && it.reason != reason
            })
        {
            return;
        }
        let is_new = ledger::entry(self.project, &task_id).is_ok_and(|entry| entry.is_none());
        let (outcome, reason) =
            match self.store.map(|lock| ledger::record(self.project, lock, update)) {
                Some(Err(failure)) => (ReconcileOutcome::Failed, failure.message),
                _ if is_new => (ReconcileOutcome::Created, reason.to_owned()),
                _ => (ReconcileOutcome::Updated, reason.to_owned()),
            };
        self.response.sessions += u32::from(!is_counted);
        self.report(&run_id, &task_id, outcome, reason);
    }

    fn settle(&mut self, forensics: &Forensics, tally: &Tally) -> Result<()> {
        if tally.tasks.is_empty() {
            self.report(
                &tally.id,
                "",
                ReconcileOutcome::Skipped,
                "it worked on no task".to_owned(),
            );
        }
        let caveat = if tally.transcript_found {
            ""
        } else {
            "no transcript was found, so no cost was added"
        };
        let is_folded = self.fold(&forensics.key, &tally.id, tally.news(self.project), caveat)?;
        if self.store.is_some() {
            tally.save(&self.figures, forensics)?;
        }
        let is_old = tally.ended
            && tally.last_seen_at.is_some_and(|seen| self.now.duration_since(seen) > KEPT_FOR);
        if is_folded && is_old && (self.store.is_none() || forensics.archive()?) {
            self.response.archived.push(tally.id.clone());
            if self.store.is_some() {
                let _ = disk::remove_file(&forensics.local_path(TRANSCRIPTS));
                live::forget(forensics);
            }
        }
        Ok(())
    }

    /// Returns whether nothing is left waiting.
    fn fold(
        &mut self,
        key: &str,
        session_id: &str,
        mut left: Vec<Waiting>,
        caveat: &str,
    ) -> Result<bool> {
        left.retain(|news| {
            if ledger::awaits_merge(self.project, self.backlog, news) {
                let reason = "its figures wait until its branch is merged".to_owned();
                self.report(session_id, &news.update.id, ReconcileOutcome::Skipped, reason);
                return true;
            }
            // In a dry run, the entry that an earlier session would create is still not there.
            let is_created = self.response.results.iter().any(|earlier| {
                earlier.task_id == news.update.id && earlier.outcome() == ReconcileOutcome::Created
            });
            let (outcome, reason) =
                match ledger::fold(self.project, self.store, self.backlog, news, self.now) {
                    Ok(FileAction::Created) if !is_created => {
                        (ReconcileOutcome::Created, caveat.to_owned())
                    }
                    Ok(FileAction::Created | FileAction::Updated) => {
                        (ReconcileOutcome::Updated, caveat.to_owned())
                    }
                    Ok(_) => (ReconcileOutcome::Skipped, "nothing to add".to_owned()),
                    Err(failure) => (ReconcileOutcome::Failed, failure.message),
                };
            self.report(session_id, &news.update.id, outcome, reason);
            outcome == ReconcileOutcome::Failed
        });
        if self.store.is_some() {
            waiting::put(self.project, key, &left)?;
        }
        Ok(left.is_empty())
    }

    fn report(
        &mut self,
        session_id: &str,
        task_id: &str,
        outcome: ReconcileOutcome,
        reason: String,
    ) {
        let (session_id, task_id) = (session_id.to_owned(), task_id.to_owned());
        self.response.results.push(Reconciled {
            session_id,
            task_id,
            outcome: outcome.into(),
            reason,
        });
    }
}
