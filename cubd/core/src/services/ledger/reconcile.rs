//! Works every session out again, and brings the tracked entries into line.

use cub_proto::Result;
use cub_proto::run_ids::session_of_run;
use cub_proto::v1::{
    FileAction, ReconcileOutcome, ReconcileRequest, ReconcileResponse, Reconciled,
};
use jiff::Timestamp;

use super::publish::{is_due, knows_of, write_attempt};
use super::read::is_running;
use super::write::apply;
use super::{by_hand, run_prices};
use crate::base::project::WriteLock;
use crate::base::{Order, Project};
use crate::model::cost::{ModelSpend, Prices};
use crate::model::ledger::{Entry, Finish, Update, read_time};
use crate::model::tally::Tally;
use crate::services::backlog::{self, Backlog};
use crate::services::sessions;
use crate::store::journal::{Journal, RecordedAttempt};
use crate::store::ledger::tracked_where;

const KILLED: &str = "its run was killed";
const UNCOSTED: &str = "no transcript was found, so no cost was added";
const UNREAD: &str = "its transcript has no usage that cub can read, so no cost was added";
const UNMERGED: &str = "its figures wait until its branch is merged";
const PRICED: &str = "its model has a price now";
const NAMED: &str = "a later commit names it";
const CLOSED: &str = "its task is closed";

struct Job<'a> {
    journal: &'a Journal<'a>,
    backlog: &'a Backlog,
    /// `None` in a dry run.
    lock: Option<&'a WriteLock>,
    now: Timestamp,
    response: ReconcileResponse,
}

pub fn reconcile(
    project: &Project,
    request: &ReconcileRequest,
    now: Timestamp,
) -> Result<ReconcileResponse> {
    let (journal, prices) = (Journal::open(project)?, sessions::prices(project)?);
    let is_whole = request.session_id.is_empty();
    // Transcripts and git are read here, before the store is locked.
    journal.import_forensics()?;
    sessions::bring_up_to_date(&journal);
    if is_whole && !request.dry_run && !journal.is_overlaid() {
        sessions::import_again(&journal, &request.caller.clone().unwrap_or_default(), now)?;
    }
    let ids = if is_whole {
        journal.session_ids("")?.into_iter().filter(|it| it.1).map(|(id, _)| id).collect()
    } else {
        vec![sessions::one_named(&journal, &request.session_id)?]
    };
    let add_up = |id: &String| sessions::add_up(&journal, id, &prices, request.force);
    let mut tallies: Vec<Tally> = ids.iter().map(add_up).collect::<Result<_>>()?;
    // Attempts are numbered as they are written.
    tallies.order_by_key(|tally| tally.started_at);
    let late_commits = if is_whole { by_hand::late_commits(project) } else { Vec::new() };

    let lock = (!request.dry_run).then(|| project.lock()).transpose()?;
    let backlog = backlog::load(project, &request.caller.clone().unwrap_or_default(), now)?;
    let response = ReconcileResponse { sessions: ids.len() as u32, ..ReconcileResponse::default() };
    let mut job = Job { journal: &journal, backlog: &backlog, lock: lock.as_ref(), now, response };
    tallies.iter().for_each(|tally| job.write_session(tally));
    if is_whole {
        job.write_other_attempts(&ids)?;
        // Runs, plans and old sessions are not added up again, but their entries have the tokens.
        newly_priced(project, &prices, now)
            .into_iter()
            .for_each(|update| job.apply(update, PRICED));
        missed_closes(project, &backlog, now).into_iter().for_each(|it| job.apply(it, CLOSED));
        late_commits.into_iter().for_each(|update| job.apply(update, NAMED));
        job.response.archived = journal.old_sessions(now)?;
    }
    let response = job.response;
    drop(lock);
    if is_whole && !request.dry_run {
        run_prices::update(project)?;
        journal.compact(now)?;
    }
    Ok(response)
}

impl Job<'_> {
    fn write_session(&mut self, tally: &Tally) {
        if tally.tasks.is_empty() {
            self.report(&tally.id, "", ReconcileOutcome::Skipped, "it worked on no task");
        }
        for share in &tally.tasks {
            let attempt = RecordedAttempt::of_session(tally, share);
            let caveat = match (tally.transcript_found, tally.unread) {
                (false, _) => UNCOSTED,
                (true, true) => UNREAD,
                (true, false) => "",
            };
            let (outcome, reason) = self.write(&attempt, caveat);
            self.report(&tally.id, &share.task_id, outcome, &reason);
        }
    }

    /// Those of runs, plans and old sessions, which are worth a line only if they change something.
    fn write_other_attempts(&mut self, sessions: &[String]) -> Result<()> {
        let mut attempts = Vec::new();
        for key in self.journal.attempt_keys(None)? {
            if !sessions.iter().any(|id| id == session_of_run(&key.source))
                && !is_running(self.journal, &key)
            {
                let reason = if key.running.is_some() { KILLED } else { "" };
                attempts.extend(self.journal.attempt(&key)?.map(|attempt| (attempt, reason)));
            }
        }
        attempts.order_by_key(|(attempt, _)| attempt.update.started_at());
        for (attempt, reason) in attempts {
            let (outcome, reason) = self.write(&attempt, reason);
            if outcome != ReconcileOutcome::Skipped {
                self.report_update(&attempt.update, outcome, &reason);
            }
        }
        Ok(())
    }

    /// Unlike a task write, this also records unfinished work, if this branch has its claim or
    /// was the only one to see it.
    fn write(&self, attempt: &RecordedAttempt, caveat: &str) -> (ReconcileOutcome, String) {
        let Self { journal, backlog, lock, now, .. } = *self;
        let has_claim =
            backlog.get(&attempt.update.id).is_some_and(|task| knows_of(&task, attempt));
        if !(has_claim || attempt.is_only_on(&journal.place()) || is_due(journal, backlog, attempt))
        {
            return (ReconcileOutcome::Skipped, UNMERGED.to_owned());
        }
        let written = write_attempt(journal.project, lock, backlog, &attempt.update, now);
        self.outcome(&attempt.update.id, written, caveat)
    }

    fn apply(&mut self, update: Update, reason: &str) {
        // In a dry run, what its session would change is still as it was.
        let is_told = self.response.results.iter().any(|told| {
            told.task_id == update.id
                && update.attempt.as_ref().is_some_and(|it| it.run_id == told.session_id)
                && told.outcome() == ReconcileOutcome::Updated
                && told.reason != reason
        });
        if self.lock.is_some() || !is_told {
            let written = apply(self.journal.project, self.lock, update.clone());
            let (outcome, reason) = self.outcome(&update.id, written, reason);
            self.report_update(&update, outcome, &reason);
        }
    }

    fn outcome(
        &self,
        id: &str,
        written: Result<FileAction>,
        why: &str,
    ) -> (ReconcileOutcome, String) {
        // In a dry run, the entry that an earlier attempt would create is still not there.
        let is_created = (self.response.results.iter())
            .any(|earlier| earlier.task_id == id && earlier.outcome() == ReconcileOutcome::Created);
        match written {
            Ok(FileAction::Created) if !is_created => (ReconcileOutcome::Created, why.to_owned()),
            Ok(FileAction::Created | FileAction::Updated) => {
                (ReconcileOutcome::Updated, why.to_owned())
            }
            Ok(_) => (ReconcileOutcome::Skipped, "nothing to add".to_owned()),
            Err(failure) => (ReconcileOutcome::Failed, failure.message),
        }
    }

    fn report_update(&mut self, update: &Update, outcome: ReconcileOutcome, reason: &str) {
        let run_id = update.attempt.as_ref().map(|it| it.run_id.as_str()).unwrap_or_default();
        let is_counted = self.response.results.iter().any(|told| told.session_id == run_id);
        self.response.sessions += u32::from(!run_id.is_empty() && !is_counted);
        self.report(run_id, &update.id, outcome, reason);
    }

    fn report(&mut self, session_id: &str, task_id: &str, outcome: ReconcileOutcome, reason: &str) {
        self.response.results.push(Reconciled {
            session_id: session_id.to_owned(),
            task_id: task_id.to_owned(),
            outcome: outcome.into(),
            reason: reason.to_owned(),
        });
    }
}

/// The tracked attempts that used a model which has got a price since, each with that cost added.
fn newly_priced(project: &Project, prices: &Prices, now: Timestamp) -> Vec<Update> {
    let has_price = |part: &ModelSpend| part.cost.is_none() && prices.knows(&part.model);
    let mut updates = Vec::new();
    for entry in tracked_where(project, |row| row.unpriced().any(has_price)) {
        for attempt in entry.attempts.iter().filter(|it| it.spend().models().iter().any(has_price))
        {
            let at = read_time(&attempt.started_at).or(entry.time()).unwrap_or(now);
            updates.push(Update {
                id: entry.id.clone(),
                attempt: Some(attempt.clone().with_spend(prices.fill_in(&attempt.models, at))),
                commits: entry.commits_of(attempt),
                ..Update::default()
            });
        }
    }
    updates
}

/// A close for each entry that the Python cub gave up on, and whose task has been closed since.
fn missed_closes(project: &Project, backlog: &Backlog, now: Timestamp) -> Vec<Update> {
    let close = |entry: Entry| {
        let task = backlog.get(&entry.id).filter(|task| task.is_closed())?;
        let at = task.closed_at.or(entry.time()).unwrap_or(now);
        let finish = Finish { at, by: "cli".to_owned(), reason: String::new() };
        Some(Update { finish: Some(finish), ..Update::about(backlog, &entry.id, now) })
    };
    let unfinished = tracked_where(project, |row| !row.finished).into_iter();
    unfinished.filter(|entry| entry.outcome.is_some()).filter_map(close).collect()
}
