//! What is kept in memory of each entry: enough to list, search and add up.

use std::path::PathBuf;

use cub_proto::time::to_wire;
use cub_proto::v1::LedgerRow;
use jiff::Timestamp;
use jiff::civil::Date;

use crate::base::clock::local_date;
use crate::model::cost::{ModelSpend, Usd};
use crate::model::ledger::{Entry, STAGES};

pub struct Row {
    pub id: String,
    /// Its file, which another tool may have named differently than we would.
    pub path: PathBuf,
    pub title: String,
    pub finished: bool,
    /// It records only that an epic was closed, and so is no task to count.
    pub is_epic_closing: bool,
    /// It holds what a plan cost, and so is no task either.
    pub is_planning: bool,
    pub at: Option<Timestamp>,
    pub day: Option<Date>,
    /// The figures by day and model.
    pub parts: Vec<(Option<Date>, ModelSpend)>,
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
    pub escalated: bool,
    pub model: String,
}

impl Row {
    pub fn new(path: PathBuf, entry: Entry) -> Self {
        let parts = entry.spend_over_time().into_iter();
        let parts = Vec::from_iter(parts.map(|(at, part)| (at.map(local_date), part)));
        let (at, finished) = (entry.time(), entry.is_finished());
        Self {
            path,
            finished,
            is_planning: entry.is_planning(),
            digests: entry.attempts.iter().map(|it| it.digest(&it.commits)).collect(),
            is_epic_closing: finished
                && entry.task.is_some_and(|task| task.kind == "epic")
                && parts.is_empty()
                && entry.files_changed.is_empty(),
            at,
            day: at.map(local_date),
            cost: parts.iter().filter_map(|(_, part)| part.cost).sum(),
            tokens: parts.iter().map(|(_, part)| part.tokens.total()).fold(0, u64::saturating_add),
            parts,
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

    pub fn is_task(&self) -> bool {
        !self.is_epic_closing && !self.is_planning
    }

    /// Some model was seen at work, and every one has a price.
    pub fn is_cost_known(&self) -> bool {
        (self.cost > Usd::ZERO || self.tokens > 0) && self.unpriced_tokens() == 0
    }

    pub fn unpriced(&self) -> impl Iterator<Item = &ModelSpend> {
        self.parts.iter().map(|(_, part)| part).filter(|part| part.cost.is_none())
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

pub fn day_text(day: Option<Date>) -> String {
    day.map(|day| day.to_string()).unwrap_or_default()
}
