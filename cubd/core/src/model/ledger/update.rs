//! What can be added to an entry, and the rules for adding it. Nothing here touches a file, and
//! applying one update twice changes nothing.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{
    Attempt, Commit, Entry, STAGES, StageChange, TaskChanged, TaskSnapshot, Verification, read_time,
};
use crate::base::Order;
use crate::model::cost::{Tokens, Usd};
use crate::model::digest::json_digest;

const CLOSED: &str = "Task closed";
const REOPENED: &str = "Task reopened";

/// What to add to one task's entry. The id need not be a task's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    pub id: String,
    /// For a new entry, or with `task`.
    pub title: String,
    /// The task as it is now. An entry keeps the first one that it gets.
    pub task: Option<TaskSnapshot>,
    pub epic_id: Option<String>,
    pub spec_file: Option<String>,
    pub plan_file: Option<String>,
    /// Replaces the same attempt, if the entry has it. See [`Attempt::is_same_as`].
    pub attempt: Option<Attempt>,
    /// The attempt's transcript is gone or shows no call, so the cost that the entry has for it stands.
    pub uncosted: bool,
    /// The attempt's beginning is not known, so it takes nothing away from what the entry has.
    pub incomplete: bool,
    /// The attempt's commits.
    pub commits: Vec<Commit>,
    /// Files that belong to no attempt.
    pub files: Vec<String>,
    pub verification: Option<Verification>,
    pub finish: Option<Finish>,
}

/// The closing of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub at: Timestamp,
    /// `cli`, `direct-session` or `cub-run`.
    pub by: String,
    pub reason: String,
}

/// The figures that an entry adds up over its attempts.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Totals {
    pub cost: Usd,
    pub tokens: Tokens,
    pub seconds: u64,
}

impl Totals {
    pub fn of(attempts: &[Attempt]) -> Self {
        Self {
            cost: attempts.iter().map(|attempt| Usd::from(attempt.cost_usd)).sum(),
            tokens: attempts.iter().map(|attempt| attempt.tokens).sum(),
            seconds: attempts.iter().fold(0, |sum, it| sum.saturating_add(it.duration_seconds)),
        }
    }
}

impl Update {
    pub fn started_at(&self) -> Option<Timestamp> {
        read_time(&self.attempt.as_ref()?.started_at)
    }

    pub fn digest(&self) -> Option<i64> {
        let hashes: Vec<String> = self.commits.iter().map(|commit| commit.hash.clone()).collect();
        Some(self.attempt.as_ref()?.digest(&hashes))
    }

    /// A claim that led to nothing makes no entry.
    pub fn shows_work(&self) -> bool {
        let has_work = |attempt: &Attempt| {
            attempt.tokens.total() > 0 || !attempt.files.is_empty() || !attempt.is_by_session()
        };
        self.attempt.as_ref().is_some_and(has_work)
            || !self.commits.is_empty()
            || self.finish.is_some()
    }

    /// The entry with this attempt in it, but for the close: the task may have been reopened since.
    pub fn laid_over(&self, entry: Option<Entry>) -> Option<Entry> {
        let attempts = || entry.iter().flat_map(|entry| &entry.attempts);
        let known = attempts().find(|old| self.attempt.iter().any(|new| old.is_same_as(new)));
        if known.map_or(!self.shows_work(), |it| Some(it.digest(&it.commits)) == self.digest()) {
            return entry;
        }
        // It was decided in another clone, which this one's journal never heard of.
        if known.is_some_and(Attempt::is_decided) && self.attempt.iter().any(Attempt::was_stopped) {
            return entry;
        }
        let is_last = attempts().all(|other| read_time(&other.started_at) <= self.started_at());
        let is_new = known.is_none();
        let verification = self.verification.clone().filter(|_| is_last);
        let mut entry = entry.unwrap_or_else(|| Entry::new(&self.id, &self.title));
        entry.apply(&Self { finish: None, verification, ..self.clone() });
        if is_new && !is_last {
            entry.number_attempts_by_start();
        }
        Some(entry)
    }
}

/// A task's tracked entry with its attempts from the journal.
pub fn with_attempts(tracked: Option<Entry>, mut updates: Vec<Update>) -> Option<Entry> {
    updates.order_by_key(Update::started_at);
    // A tracked entry already knows of the close, and of any reopening since.
    let latest = updates.iter().max_by_key(|it| read_time(&it.attempt.as_ref()?.completed_at));
    let finish = latest.filter(|_| tracked.is_none()).and_then(|update| update.finish.clone());
    let mut entry = updates.iter().fold(tracked, |entry, update| update.laid_over(entry))?;
    entry.apply(&Update { finish, ..Update::default() });
    Some(entry)
}

impl Attempt {
    pub fn is_by_session(&self) -> bool {
        self.session_id.as_deref() == Some(cub_proto::run_ids::session_of_run(&self.run_id))
    }

    /// Names it among its task's attempts, as [`Self::is_same_as`] compares them.
    pub fn source(&self) -> String {
        match read_time(&self.started_at).filter(|_| !self.is_by_session()) {
            Some(start) => format!("{}@{}", self.run_id, start.as_microsecond()),
            None => self.run_id.clone(),
        }
    }

    /// Differs between two versions of an attempt that a report would show differently.
    pub fn digest(&self, commits: &[String]) -> i64 {
        let Self { tokens, duration_seconds, success, files, error_category, .. } = self;
        let (cost, ended) = (Usd::from(self.cost_usd), &self.completed_at);
        let figures = (tokens, cost, duration_seconds, ended);
        json_digest(&(self.source(), figures, success, error_category, files, commits))
    }

    /// A session makes one attempt at a task, which grows. A run's attempts differ by their start.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.run_id == other.run_id
            && (self.is_by_session()
                || other.is_by_session()
                || read_time(&self.started_at) == read_time(&other.started_at))
    }
}

impl Entry {
    pub(super) fn version_of(&self, attempt: &Attempt) -> Option<&Attempt> {
        self.attempts.iter().find(|known| known.is_same_as(attempt))
    }

    pub(super) fn number_attempts_by_start(&mut self) {
        self.attempts.order_by_key(|attempt| read_time(&attempt.started_at));
        for (attempt, number) in self.attempts.iter_mut().zip(1..) {
            attempt.attempt_number = number;
        }
    }

    pub fn apply(&mut self, update: &Update) {
        for (field, given) in [
            (&mut self.lineage.epic_id, &update.epic_id),
            (&mut self.lineage.spec_file, &update.spec_file),
            (&mut self.lineage.plan_file, &update.plan_file),
        ] {
            *field = field.take().or_else(|| given.clone());
        }
        if let Some(task) = &update.task {
            self.task.get_or_insert_with(|| task.clone());
            // The Python cub's hooks used the id as the title.
            if self.outcome.is_none() || self.title == self.id {
                self.title.clone_from(&update.title);
            }
        }
        if let Some(attempt) = &update.attempt {
            // `cub reconcile` may have priced it, here or in another clone.
            let is_better_priced = |known: &Attempt| {
                known.tokens == attempt.tokens
                    && known.spend().unpriced_tokens() < attempt.spend().unpriced_tokens()
            };
            match self.version_of(attempt).cloned() {
                Some(known) if update.incomplete => self.add_to(&known, attempt, &update.commits),
                Some(known) if update.uncosted || is_better_priced(&known) => {
                    let attempt = Attempt { days: known.days.clone(), ..attempt.clone() };
                    self.put_attempt(attempt.with_spend(known.spend()), &update.commits);
                }
                _ => self.put_attempt(attempt.clone(), &update.commits),
            }
        }
        add_new(&mut self.files_changed, &update.files, String::as_str);
        if let Some(verification) = &update.verification {
            self.verification = verification.clone();
        }
        if let Some(finish) = update.finish.as_ref().filter(|_| !self.is_finished()) {
            self.finish(finish, update);
        }
    }

    fn add_to(&mut self, known: &Attempt, attempt: &Attempt, commits: &[Commit]) {
        let knew_more = attempt.tokens.total() < known.tokens.total();
        let figures = if knew_more { known } else { attempt };
        let mut both = Attempt {
            success: attempt.success || known.success,
            files: known.files.clone(),
            ..figures.clone()
        };
        add_new(&mut both.files, &attempt.files, String::as_str);
        let mut all_commits = self.commits_of(known);
        add_new(&mut all_commits, commits, |commit| &commit.hash);
        self.put_attempt(both, &all_commits);
    }

    pub fn commits_of(&self, attempt: &Attempt) -> Vec<Commit> {
        self.commits.iter().filter(|it| attempt.commits.contains(&it.hash)).cloned().collect()
    }

    fn finish(&mut self, finish: &Finish, update: &Update) {
        let outcome = self.outcome.get_or_insert_default();
        (outcome.success, outcome.partial) = (true, false);
        self.completed_at = Some(finish.at.into());
        if !finish.reason.is_empty() {
            self.approach.clone_from(&finish.reason);
        }
        self.lineage.epic_id = update.epic_id.clone().or(self.lineage.epic_id.take());
        if let (Some(then), Some(now)) = (&self.task, &update.task) {
            self.task_changed = changes(then, now, finish.at).or(self.task_changed.take());
        }
        self.note_escalation();
        self.move_to(STAGES[0], finish.at, &finish.by, Some(CLOSED));
    }

    pub fn reopen(&mut self, at: Timestamp, by: &str) {
        if self.outcome.take().is_some() {
            self.move_to(STAGES[0], at, by, Some(REOPENED));
        }
    }

    /// When its task was last closed or reopened.
    pub fn decided_at(&self) -> Option<Timestamp> {
        let decides =
            |change: &&StageChange| matches!(change.reason.as_deref(), Some(CLOSED | REOPENED));
        self.state_history.iter().filter(decides).filter_map(|change| read_time(&change.at)).max()
    }

    pub fn reopened_at(&self) -> Option<Timestamp> {
        let reopenings =
            self.state_history.iter().filter(|it| it.reason.as_deref() == Some(REOPENED));
        reopenings.filter_map(|change| read_time(&change.at)).max()
    }

    pub fn move_to(&mut self, stage: &str, at: Timestamp, by: &str, reason: Option<&str>) {
        stage.clone_into(&mut self.workflow.stage);
        self.workflow.stage_updated_at = Some(at.into());
        self.state_history.push(StageChange {
            stage: stage.to_owned(),
            at: Some(at.into()),
            by: by.to_owned(),
            reason: reason.map(str::to_owned),
            ..StageChange::default()
        });
    }

    pub(super) fn put_attempt(&mut self, mut attempt: Attempt, commits: &[Commit]) {
        self.keep_earlier_figures_as_an_attempt();
        let beyond = self.beyond_attempts();
        attempt.commits = commits.iter().map(|commit| commit.hash.clone()).collect();
        add_new(&mut self.files_changed, &attempt.files, String::as_str);
        add_new(&mut self.commits, commits, |commit| &commit.hash);
        match self.attempts.iter().position(|known| known.is_same_as(&attempt)) {
            Some(place) => {
                let old = &self.attempts[place];
                attempt.attempt_number = old.attempt_number;
                attempt.other.clone_from(&old.other);
                let old = std::mem::replace(&mut self.attempts[place], attempt);
                self.forget_what_only_it_had(&old);
            }
            None => {
                attempt.attempt_number = self.attempts.len() as u32 + 1;
                self.attempts.push(attempt);
            }
        }
        self.add_up(beyond);
    }

    /// An amended or undone commit, or a file that turned out to be another task's.
    fn forget_what_only_it_had(&mut self, old: &Attempt) {
        let dropped = |list: fn(&Attempt) -> &Vec<String>| -> HashSet<String> {
            let kept: HashSet<&String> = self.attempts.iter().flat_map(list).collect();
            list(old).iter().filter(|item| !kept.contains(item)).cloned().collect()
        };
        let (files, commits) =
            (dropped(|attempt| &attempt.files), dropped(|attempt| &attempt.commits));
        self.files_changed.retain(|file| !files.contains(file));
        self.commits.retain(|commit| !commits.contains(&commit.hash));
    }

    fn keep_earlier_figures_as_an_attempt(&mut self) {
        if self.attempts.is_empty() && self.beyond_attempts() != Totals::default() {
            self.attempts.push(Attempt {
                attempt_number: 1,
                run_id: "earlier".to_owned(),
                started_at: self.started_at.clone().or_else(|| self.completed_at.clone()),
                completed_at: self.completed_at.clone(),
                harness: self.harness.clone(),
                model: self.model.clone(),
                success: true,
                tokens: self.tokens,
                cost_usd: self.cost_usd,
                duration_seconds: self.duration_seconds,
                ..Attempt::default()
            });
        }
    }

    fn add_up(&mut self, beyond: Totals) {
        let attempts = Totals::of(&self.attempts);
        self.cost_usd = (attempts.cost + beyond.cost).dollars();
        self.tokens = attempts.tokens + beyond.tokens;
        self.duration_seconds = attempts.seconds.saturating_add(beyond.seconds);
        self.iterations = self.attempts.len() as u32;
        let starts =
            self.attempts.iter().map(|attempt| &attempt.started_at).chain([&self.started_at]);
        self.started_at = starts.flatten().min_by_key(|time| time.get()).cloned();
        if self.outcome.is_none() {
            let ends = self.attempts.iter().flat_map(|it| [&it.started_at, &it.completed_at]);
            self.completed_at = ends.flatten().max_by_key(|time| time.get()).cloned();
        }
        let latest = |field: fn(&Attempt) -> &String| {
            self.attempts.iter().map(field).rfind(|text| !text.is_empty()).cloned()
        };
        self.harness = latest(|attempt| &attempt.harness).unwrap_or_default();
        self.model = latest(|attempt| &attempt.model).unwrap_or_default();
        self.note_escalation();
    }

    fn note_escalation(&mut self) {
        // Work by hand has no model, and is no step up.
        let by_models = Vec::from_iter(self.attempts.iter().filter(|it| !it.model.is_empty()));
        let escalates =
            |pair: &[&Attempt]| pair[0].error_category.is_some() && pair[0].model != pair[1].model;
        if let Some(outcome) = self.outcome.as_mut().filter(|_| by_models.windows(2).any(escalates))
        {
            outcome.escalated = true;
            outcome.escalation_path = by_models.iter().map(|it| it.model.clone()).collect();
            outcome.escalation_path.dedup();
        }
    }

    /// What the entry's totals hold that none of its attempts does.
    pub(super) fn beyond_attempts(&self) -> Totals {
        let attempts = Totals::of(&self.attempts);
        Totals {
            cost: Some(Usd::from(self.cost_usd).less(attempts.cost))
                .filter(|&cost| cost > Usd::ROUNDING)
                .unwrap_or_default(),
            tokens: self.tokens.less(attempts.tokens),
            seconds: self.duration_seconds.saturating_sub(attempts.seconds),
        }
    }

    /// The Python cub also gives an outcome to work that ended without a close.
    pub fn is_finished(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.success)
    }

    /// When it was finished, or last worked on.
    pub fn time(&self) -> Option<Timestamp> {
        read_time(&self.completed_at).or_else(|| read_time(&self.started_at))
    }
}

/// Appends the items of `more` that `list` lacks.
pub(super) fn add_new<T: Clone>(list: &mut Vec<T>, more: &[T], key: impl Fn(&T) -> &str) {
    let mut known: HashSet<&str> = list.iter().map(&key).collect();
    let new: Vec<T> = more.iter().filter(|item| known.insert(key(item))).cloned().collect();
    list.extend(new);
}

fn changes(then: &TaskSnapshot, now: &TaskSnapshot, at: Timestamp) -> Option<TaskChanged> {
    let fields = [
        ("title", then.title != now.title),
        ("description", then.description != now.description),
        ("priority", then.priority != now.priority),
        ("labels", then.labels != now.labels),
    ];
    let fields_changed: Vec<String> =
        fields.iter().filter(|(_, changed)| *changed).map(|(name, _)| (*name).to_owned()).collect();
    (!fields_changed.is_empty()).then(|| TaskChanged {
        detected_at: Some(at.into()),
        fields_changed,
        original_description: Some(then.description.clone()),
        final_description: Some(now.description.clone()),
        ..TaskChanged::default()
    })
}
