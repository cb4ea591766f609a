//! Pricing a conversation's calls so that they add up to the totals that its harness stated.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::prices::family;
use super::transcript::{StatedTotal, Transcript};
use super::{ModelSpend, Prices, Tokens, Usd};
use crate::base::Order;

/// Something that the conversation paid for.
#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    /// When the call was made. `None` for what only a stated total shows, such as the call
    /// that names the conversation.
    pub at: Option<Timestamp>,
    pub agent: Option<String>,
    pub spend: ModelSpend,
}

/// What the hooks saw of the processes that held a conversation.
#[derive(Debug, Default)]
pub struct Lifetime {
    /// Each time that one took it up, in order.
    pub starts: Vec<Timestamp>,
    /// When it began, if it began as a copy of another.
    pub forked_at: Option<Timestamp>,
}

/// Every charge that is the conversation's own, in order of time, then those without one.
pub fn charges(transcript: &Transcript, lifetime: &Lifetime, prices: &Prices) -> Vec<Charge> {
    let (copied, mut own): (Vec<_>, Vec<_>) = transcript.calls.values().partition(|call| {
        call.copied_from.is_some() || lifetime.forked_at.is_some_and(|forked| call.at < forked)
    });
    own.order_by_key(|call| call.at);
    let mut charges: Vec<Charge> = own
        .iter()
        .map(|call| Charge {
            at: Some(call.at),
            agent: call.agent.clone(),
            spend: prices.of_call(call),
        })
        .collect();

    let is_fork = lifetime.forked_at.is_some() || !copied.is_empty();
    let began = lifetime.forked_at.or(own.first().map(|call| call.at)).unwrap_or(Timestamp::MAX);
    let last_copied = copied.iter().map(|call| call.at).max();
    let nothing = StatedTotal::default();
    let mut unseen = Vec::new();
    let mut previous: Option<&StatedTotal> = None;
    let mut first_open = 0;
    for total in &transcript.totals {
        let continues = |earlier: &&StatedTotal| {
            earlier.counted_since == total.counted_since && earlier.cost <= total.cost
        };
        let base = match previous {
            Some(previous) => Some(Some(previous).filter(continues).unwrap_or(&nothing)),
            None if !is_fork => Some(&nothing),
            // A fork's total includes its parent's, unless the counting began afresh.
            None => (transcript.parent_totals.iter().flatten())
                .rfind(|parent| parent.after <= began && continues(parent))
                .or(last_copied
                    .filter(|&copied| total.counted_since > Some(copied))
                    .map(|_| &nothing)),
        };
        let next_start = lifetime.starts.iter().copied().find(|&start| start > total.after);
        let end = total.before.into_iter().chain(next_start).min();
        let open = &mut charges[first_open..];
        let count = open.partition_point(|charge| end.is_none() || charge.at < end);
        // Without knowing what was inherited, the total says nothing about this conversation.
        if let Some(base) = base {
            let added = Added::between(base, total);
            let start = (lifetime.starts.iter().copied().chain(total.counted_since))
                .filter(|&start| start <= total.after)
                .max();
            let covered = covered(&mut open[..count], &added, start);
            // With no hook, nothing says which of the calls were a killed process's.
            if !(lifetime.starts.is_empty() && !added.models.is_empty() && added.lacks(covered)) {
                unseen.extend(added.spread(covered, prices));
            }
        }
        first_open += count;
        previous = Some(total);
    }
    charges.extend(unseen.into_iter().map(|spend| Charge { at: None, agent: None, spend }));
    charges
}

/// The calls that a total counted. A process that was killed stated nothing, so the next one's
/// total lacks its calls, and they keep the table's price.
fn covered<'a>(
    charges: &'a mut [Charge],
    added: &Added,
    process_start: Option<Timestamp>,
) -> &'a mut [Charge] {
    let is_earlier = |charge: &Charge| charge.at < process_start;
    let first = if added.lacks(charges) { charges.partition_point(is_earlier) } else { 0 };
    &mut charges[first..]
}

/// What one stated total adds to the one before it.
struct Added<'a> {
    cost: Usd,
    /// By family, since a total and a call may spell one model differently.
    models: BTreeMap<&'a str, AddedModel>,
    guessed: bool,
    at: Timestamp,
}

#[derive(Clone, Copy, Default)]
struct AddedModel {
    tokens: Tokens,
    cost: Usd,
}

impl<'a> Added<'a> {
    fn between(base: &StatedTotal, total: &'a StatedTotal) -> Self {
        let mut models = BTreeMap::<&str, AddedModel>::new();
        for (name, &(tokens, cost)) in &total.models {
            let (base_tokens, base_cost) = base.models.get(name).copied().unwrap_or_default();
            let model = models.entry(family(name)).or_default();
            model.tokens += tokens.less(base_tokens);
            model.cost += cost.less(base_cost);
        }
        models.retain(|_, model| model.tokens.total() > 0 || model.cost > Usd::ZERO);
        Self { cost: total.cost.less(base.cost), models, guessed: total.guessed, at: total.after }
    }

    fn lacks(&self, charges: &[Charge]) -> bool {
        let seen: Tokens = charges.iter().map(|charge| charge.spend.tokens).sum();
        self.models.values().map(|model| model.tokens).sum::<Tokens>().total() < seen.total()
    }

    /// Reprices `charges` to match, and returns what the total holds beyond them.
    fn spread(&self, charges: &mut [Charge], prices: &Prices) -> Vec<ModelSpend> {
        let named = |charge: &Charge| self.models.contains_key(family(&charge.spend.model));
        if self.models.is_empty() || !charges.iter().all(named) {
            return self.spread_whole(charges, prices);
        }
        let mut unseen = Vec::new();
        for (&name, stated) in &self.models {
            let mut parts: Vec<&mut ModelSpend> = charges
                .iter_mut()
                .map(|charge| &mut charge.spend)
                .filter(|spend| family(&spend.model) == name)
                .collect();
            let extra = stated.tokens.less(parts.iter().map(|part| part.tokens).sum());
            let model = parts.first().map_or(name, |part| &part.model);
            let mut rest = prices.of_sum(model, extra, self.at);
            // It does not say which of its prices it guessed, and a guess is no price.
            let is_taken = !self.guessed && !prices.is_users(model);
            let has_rest = extra.total() > 0 || parts.is_empty();
            if has_rest {
                parts.push(&mut rest);
            }
            if is_taken {
                reprice(&mut parts, stated.cost);
            }
            unseen.extend(has_rest.then_some(rest));
        }
        let by_model: Usd = self.models.values().map(|model| model.cost).sum();
        unseen.extend(unexplained(self.cost.less(by_model), Tokens::default()));
        unseen
    }

    /// For a total that does not name the models of its calls, as behind a gateway.
    fn spread_whole(&self, charges: &mut [Charge], prices: &Prices) -> Vec<ModelSpend> {
        if self.guessed || charges.iter().any(|charge| prices.is_users(&charge.spend.model)) {
            return Vec::new();
        }
        let mut parts: Vec<&mut ModelSpend> =
            charges.iter_mut().map(|charge| &mut charge.spend).collect();
        let listed: Option<Usd> = parts.iter().map(|part| part.cost).sum();
        if let Some(listed) = listed.filter(|&listed| listed <= self.cost) {
            let stated: Tokens = self.models.values().map(|model| model.tokens).sum();
            let extra = stated.less(parts.iter().map(|part| part.tokens).sum());
            return unexplained(self.cost.less(listed), extra).into_iter().collect();
        }
        reprice(&mut parts, self.cost);
        Vec::new()
    }
}

/// A cost that belongs to no known model, unless it is only rounding.
fn unexplained(cost: Usd, tokens: Tokens) -> Option<ModelSpend> {
    (cost > Usd::ROUNDING).then(|| ModelSpend { model: String::new(), tokens, cost: Some(cost) })
}

/// Shares `cost` among `parts`, by their list prices if all have one.
fn reprice(parts: &mut [&mut ModelSpend], cost: Usd) {
    let listed: Option<Vec<u64>> =
        parts.iter().map(|part| part.cost.map(Usd::billionths)).collect();
    let weights =
        listed.unwrap_or_else(|| parts.iter().map(|part| usual_weight(part.tokens)).collect());
    for (part, share) in parts.iter_mut().zip(cost.split(&weights)) {
        part.cost = Some(share);
    }
}

/// Tokens weighed by the usual ratios between the tiers' prices.
fn usual_weight(tokens: Tokens) -> u64 {
    let tiers = [
        (tokens.input, 20),
        (tokens.output, 100),
        (tokens.cache_read, 2),
        (tokens.cache_write, 25),
        (tokens.cache_write_1h, 15),
    ];
    tiers
        .into_iter()
        .map(|(count, weight)| count.saturating_mul(weight))
        .fold(0, u64::saturating_add)
}
