//! What is kept in memory of each entry: enough to list, search and add up.

use std::path::PathBuf;

use cub_proto::time::to_wire;
use cub_proto::v1::LedgerRow;
use jiff::Timestamp;
use jiff::civil::Date;

use crate::base::clock::local_date;
use crate::model::cost::{ModelSpend, Usd};
use crate::model::ledger::{Entry, STAGES, Work, equal_parts};

#[derive(Clone)]
pub struct Row {
    pub id: String,
    /// Its file, which another tool may have named differently than we would.
    pub path: PathBuf,
    pub title: String,
    pub finished: bool,
    /// It records only that an epic was closed, and perhaps reopened, and so is no task to count.
    pub is_epic_closing: bool,
    /// It holds what a plan cost, and so is no task either.
    pub is_planning: bool,
    /// An agent that reports no usage worked on it.
    pub has_unknown: bool,
    pub at: Option<Timestamp>,
    pub day: Option<Date>,
    pub work: Vec<Work>,
    /// The task's, when work began.
    pub labels: Vec<String>,
    pub cost: Usd,
    pub tokens: u64,
    pub attempts: u32,
    /// Of each attempt, to tell which of the journal's it lacks.
    pub digests: Vec<i64>,
    pub seconds: u64,
    pub files: Vec<String>,
    /// Hashes and subjects.
    pub commits: Vec<(String, String)>,
    pub spec: Option<String>,
    pub epic: Option<String>,
    pub verification: String,
    pub stage: String,
    /// As [`Entry::unreviewed_on`].
    pub unreviewed_on: Option<String>,
    pub escalated: bool,
    pub model: String,
}

impl Row {
    pub fn new(path: PathBuf, entry: Entry) -> Self {
        let work = entry.work();
        let (at, finished) = (entry.time(), entry.is_finished());
        Self {
            path,
            finished,
            unreviewed_on: entry.unreviewed_on().map(str::to_owned),
            is_planning: entry.is_planning(),
            has_unknown: entry.attempts.iter().any(|attempt| attempt.models.has_unknown()),
            digests: entry.attempts.iter().map(|it| it.digest(&it.commits)).collect(),
            is_epic_closing: entry.task.as_ref().is_some_and(|task| task.kind == "epic")
                && (finished || entry.reopened_at().is_some())
                && work.iter().all(|it| it.parts.is_empty())
                && entry.files_changed.is_empty(),
            at,
            day: at.map(local_date),
            cost: cost(&work),
            tokens: tokens(&work),
            work,
            labels: entry.task.map(|task| task.labels).unwrap_or_default(),
            attempts: entry.attempts.len() as u32,
            seconds: entry.duration_seconds,
            escalated: entry.outcome.is_some_and(|outcome| outcome.escalated),
            id: entry.id,
            title: entry.title,
            files: entry.files_changed,
            commits: entry.commits.into_iter().map(|it| (it.hash, it.message)).collect(),
            spec: entry.lineage.spec_file,
            epic: entry.lineage.epic_id,
            verification: entry.verification.status,
            stage: entry.workflow.stage,
            model: entry.model,
        }
    }

    /// The figures by day and model.
    pub fn parts(&self) -> impl Iterator<Item = &(Option<Date>, ModelSpend)> {
        self.work.iter().flat_map(|work| &work.parts)
    }

    /// Those on which it was worked on or finished.
    pub fn days(&self) -> impl Iterator<Item = Option<Date>> {
        self.work.iter().flat_map(Work::days).chain([self.day])
    }

    /// With only what was spent from that day on.
    #[must_use]
    pub fn since(&self, first: Date) -> Self {
        let work = self.work.iter().filter_map(|work| work.since(first));
        let work = work.map(|it| Work { day: it.day.max(Some(first)), ..it });
        Self { day: self.day.max(Some(first)), ..self.with_work(work.collect()) }
    }

    /// With so many of `all` equal parts of its figures.
    #[must_use]
    pub fn fraction(&self, own: usize, all: usize) -> Self {
        let mut work = self.work.clone();
        for work in &mut work {
            work.seconds = work.seconds / all.max(1) as u64 * own as u64;
            let shares = work.parts.iter().flat_map(|(day, part)| {
                equal_parts(part, all).into_iter().take(own).map(|share| (*day, share))
            });
            work.parts = shares.collect();
        }
        self.with_work(work)
    }

    fn with_work(&self, work: Vec<Work>) -> Self {
        Self {
            cost: cost(&work),
            tokens: tokens(&work),
            attempts: work.iter().filter(|it| it.fate.is_some()).count() as u32,
            seconds: work.iter().map(|it| it.seconds).fold(0, u64::saturating_add),
            work,
            ..self.clone()
        }
    }

    pub fn is_task(&self) -> bool {
        !self.is_epic_closing && !self.is_planning
    }

    /// Some model was seen at work, and every attempt's cost is known.
    pub fn is_cost_known(&self) -> bool {
        (self.cost > Usd::ZERO || self.tokens > 0) && self.work.iter().all(|it| it.cost().is_some())
    }

    pub fn unpriced(&self) -> impl Iterator<Item = &ModelSpend> {
        self.parts().map(|(_, part)| part).filter(|part| part.cost.is_none())
    }

    pub fn unpriced_tokens(&self) -> u64 {
        self.unpriced().map(|part| part.tokens.total()).fold(0, u64::saturating_add)
    }

    pub fn to_wire(&self) -> LedgerRow {
        LedgerRow {
            id: self.id.clone(),
            title: self.title.clone(),
            finished: self.finished,
            at: self.at.map(to_wire),
            day: day_text(self.day),
            cost_usd: self.cost.dollars(),
            tokens: self.tokens,
            unpriced_tokens: self.unpriced_tokens(),
            unknown: self.has_unknown,
            attempts: self.attempts,
            duration_seconds: self.seconds,
            files: self.files.clone(),
            commit: self.commits.first().map(|(hash, _)| format!("{hash:.7}")).unwrap_or_default(),
            spec: self.spec.clone(),
            epic: self.epic.clone(),
            verification: self.verification.clone(),
            stage: (self.stage != STAGES[0]).then(|| self.stage.clone()),
            model: self.model.clone(),
            planning: self.is_planning,
        }
    }
}

fn cost(work: &[Work]) -> Usd {
    work.iter().flat_map(Work::spend).filter_map(|part| part.cost).sum()
}

fn tokens(work: &[Work]) -> u64 {
    work.iter().map(Work::tokens).fold(0, u64::saturating_add)
}

pub fn day_text(day: Option<Date>) -> String {
    day.map(|day| day.to_string()).unwrap_or_default()
}
