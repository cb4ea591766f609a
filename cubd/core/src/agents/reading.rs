//! What is learnt from a harness's output, and the helpers that read it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Fault;
use crate::base::clock;
use crate::model::cost::transcript::Call;
use crate::model::cost::{ModelSpend, Prices, Spend, Tokens, Usd};
use crate::model::quota::Window;

const MAX_DENIED: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Activity {
    Tool { name: String, subject: String },
    Text(String),
}

/// What a harness has said so far.
#[derive(Default)]
pub(super) struct Reading {
    pub session_id: String,
    pub model: String,
    /// By model. The empty name stands for `model`.
    pub tokens: BTreeMap<String, Tokens>,
    /// Those of the calls behind `tokens` that were seen one by one.
    pub calls: Vec<Call>,
    /// The stream has given the session's totals, which win over the transcript's.
    pub has_totals: bool,
    /// It never tells what it uses.
    pub is_unmeasured: bool,
    pub reported_cost: Option<f64>,
    /// How the harness divides that cost among models.
    pub cost_shares: BTreeMap<String, f64>,
    /// The models whose price the harness only guessed.
    pub guessed: Vec<String>,
    /// The agent has said its last word, so stopping it would save nothing.
    pub finished: bool,
    pub fault: Option<Fault>,
    /// Why the record that was just read announces a retry. Its `resets_at` is when.
    pub retry: Option<Fault>,
    /// The harness is retrying something that cannot succeed, or not soon.
    pub hopeless: bool,
    /// The latest that it reported.
    pub quota: Vec<Window>,
    pub last_text: String,
    pub denied: Vec<String>,
    /// Not yet passed on.
    pub activity: Vec<Activity>,
}

impl Reading {
    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            text.clone_into(&mut self.last_text);
            self.activity.push(Activity::Text(text.to_owned()));
        }
    }

    pub fn call(&mut self, tool: &str, input: &Value) {
        self.activity.push(Activity::Tool { name: tool.to_owned(), subject: subject(input) });
    }

    pub fn deny(&mut self, tool: &str, input: &Value) {
        let call = format!("{tool} {}", subject(input)).trim().to_owned();
        if self.denied.len() < MAX_DENIED && !self.denied.contains(&call) {
            self.denied.push(call);
        }
    }

    pub fn note_quota(&mut self, windows: Vec<Window>) {
        if !windows.is_empty() {
            self.quota = windows;
        }
    }

    pub fn add_tokens(&mut self, model: &str, tokens: Tokens) {
        *self.tokens.entry(model.to_owned()).or_default() += tokens;
    }

    /// Counts a call, and returns its place in `calls`.
    pub fn add_call(&mut self, model: &str, tokens: Tokens, mode: Option<String>) -> usize {
        self.add_tokens(model, tokens);
        let (at, model) = (clock::now(), model.to_owned());
        self.calls.push(Call { at, model, tokens, mode, ..Call::default() });
        self.calls.len() - 1
    }

    /// One model's tokens at the ordinary rate, with the difference that each call's own rate makes.
    fn listed(&self, key: &str, tokens: Tokens, prices: &Prices) -> ModelSpend {
        let (model, now) = (if key.is_empty() { &self.model } else { key }, clock::now());
        let mut sum = prices.of_sum(model, tokens, now);
        let is_only = self.tokens.len() == 1;
        let mut ordinary = Usd::ZERO;
        for call in self.calls.iter().filter(|call| is_only || call.model == key) {
            let own = if call.model.is_empty() {
                prices.of_call(&Call { model: model.to_owned(), ..call.clone() })
            } else {
                prices.of_call(call)
            };
            if let Some((sum, own)) = sum.cost.as_mut().zip(own.cost) {
                *sum += own;
                ordinary += prices.of_sum(model, call.tokens, now).cost.unwrap_or_default();
            }
        }
        // The harness may state the cost of a model that the table lacks.
        let own = || self.calls.iter().filter(|call| call.model == key);
        let stated = || own().next().and(own().map(|call| call.cost).sum());
        ModelSpend { cost: sum.cost.map(|cost| cost.less(ordinary)).or_else(stated), ..sum }
    }

    /// At the user's prices, or else the harness's own figure, or else the table's prices.
    pub fn spend(&self, prices: &Prices) -> Spend {
        if self.is_unmeasured {
            return Spend::unknown();
        }
        let used = self.tokens.iter().filter(|(_, tokens)| tokens.total() > 0);
        let mut parts: Vec<_> =
            used.map(|(key, &tokens)| self.listed(key, tokens, prices)).collect();
        // OpenCode says zero for a model that it cannot price.
        if let Some(dollars) = self.reported_cost.filter(|&dollars| dollars > 0.0) {
            if parts.is_empty() {
                parts.push(ModelSpend { model: self.model.clone(), ..ModelSpend::default() });
            }
            let share = |part: &ModelSpend| {
                self.cost_shares
                    .get(&part.model)
                    .map_or(0, |dollars| (dollars * 1e9).round() as u64)
            };
            let costs = Usd::from(dollars).split(&parts.iter().map(share).collect::<Vec<_>>());
            for (part, cost) in parts.iter_mut().zip(costs) {
                let is_users = part.cost.is_some() && prices.is_users(&part.model);
                if !is_users && !self.guessed.contains(&part.model) {
                    part.cost = Some(cost);
                }
            }
        }
        parts.iter().collect()
    }
}

/// The string, or nothing.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The count, or zero. The cap keeps sums of nonsense from overflowing.
pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0).min(1 << 36)
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The one line of a tool's input that says most about the call.
fn subject(input: &Value) -> String {
    const KEYS: &[&str] = &[
        "command",
        "file_path",
        "filePath",
        "notebook_path",
        "pattern",
        "path",
        "url",
        "query",
        "description",
    ];
    let subject = KEYS.iter().find_map(|&key| input[key].as_str()).unwrap_or_default();
    let line = subject.trim().lines().next().unwrap_or_default();
    line[..line.floor_char_boundary(300)].to_owned()
}

/// What a folder holds, last name first.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|first, second| second.cmp(first));
    paths
}

pub(super) fn file_ending_in(folder: &Path, ending: &str) -> Option<PathBuf> {
    entries(folder).into_iter().find(|path| path.to_string_lossy().ends_with(ending))
}
