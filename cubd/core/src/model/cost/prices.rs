//! List prices: the built-in table, under the user's own prices and aliases.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use cub_proto::{Failure, Result};
use jiff::Timestamp;
use serde::Deserialize;

use super::table::Rates;
use super::transcript::Call;
use super::{ModelSpend, Spend, Tokens, Usd};
use crate::base::config::Config;
use crate::base::locked;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// Without it, cached tokens cost as much as input.
    pub cache_read: Option<f64>,
    /// Without it, as much as input.
    pub cache_write_5m: Option<f64>,
    /// Without it, as much as the five-minute tier.
    pub cache_write_1h: Option<f64>,
}

impl Price {
    fn is_negative(self) -> bool {
        let tiers = [self.cache_read, self.cache_write_5m, self.cache_write_1h];
        tiers.into_iter().flatten().chain([self.input, self.output]).any(|rate| rate < 0.0)
    }

    fn of(self, tokens: Tokens) -> Usd {
        let write_5m = self.cache_write_5m.unwrap_or(self.input);
        let kept_an_hour = tokens.cache_write_1h.min(tokens.cache_write);
        let tiers = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write - kept_an_hour, write_5m),
            (kept_an_hour, self.cache_write_1h.unwrap_or(write_5m)),
        ];
        tiers
            .into_iter()
            .map(|(count, per_million)| Usd::from(count as f64 * per_million / 1e6))
            .sum()
    }
}

/// The prices in force. The default is the built-in table alone.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    configured: BTreeMap<String, Price>,
    aliases: BTreeMap<String, String>,
    /// What the table had for each model that was asked about.
    found: Arc<Mutex<HashMap<String, Option<Rates>>>>,
}

impl Prices {
    pub fn of(config: &Config) -> Result<Self> {
        let (configured, aliases) = (config.get("cost.prices")?, config.get("cost.aliases")?);
        let prices = Self { configured, aliases, ..Self::default() };
        match prices.configured.iter().find(|(_, price)| price.is_negative()) {
            Some((model, _)) => {
                Err(Failure::invalid(format!("cost.prices has a negative price for {model}"))
                    .hint("Give US dollars per million tokens"))
            }
            None => Ok(prices),
        }
    }

    pub fn knows(&self, model: &str) -> bool {
        self.price(model, Timestamp::UNIX_EPOCH, None, 0).is_some()
    }

    /// Whether the user has said what `model` costs, which then wins over what a harness says.
    pub fn is_users(&self, model: &str) -> bool {
        let is_named = entry(&self.configured, model).is_some();
        is_named || (entry(&self.aliases, model).is_some() && self.knows(model))
    }

    /// Each alias that leads to no price, with the model that it names.
    pub fn dead_aliases(&self) -> impl Iterator<Item = (&String, &String)> {
        self.aliases.iter().filter(|(alias, _)| !self.knows(alias))
    }

    /// One call, at the rate for its time, its mode and the size of its prompt.
    pub fn of_call(&self, call: &Call) -> ModelSpend {
        let prompt = Tokens { output: 0, ..call.tokens }.total();
        let price = self.price(&call.model, call.at, call.mode.as_deref(), prompt);
        let listed = spend(&call.model, call.tokens, price);
        let stated = call.cost.filter(|_| !self.is_users(&call.model));
        ModelSpend { cost: stated.or(listed.cost), ..listed }
    }

    /// `spend`, with a cost for each part that lacks one and could have one.
    pub fn fill_in(&self, spend: &Spend, at: Timestamp) -> Spend {
        let priced = |part: &ModelSpend| match part.cost {
            Some(_) => part.clone(),
            None => self.of_sum(&part.model, part.tokens, at),
        };
        Vec::from_iter(spend.models().iter().map(priced)).iter().collect()
    }

    /// The tokens of calls that cannot be told apart, at the ordinary rate.
    pub fn of_sum(&self, model: &str, tokens: Tokens, at: Timestamp) -> ModelSpend {
        spend(model, tokens, self.price(model, at, None, 0))
    }

    fn price(&self, model: &str, at: Timestamp, mode: Option<&str>, prompt: u64) -> Option<Price> {
        let meant = entry(&self.aliases, model).map_or(model, String::as_str);
        if let Some(&price) = [model, meant].iter().find_map(|name| entry(&self.configured, name)) {
            return Some(price);
        }
        let mut found = locked(&self.found);
        if !found.contains_key(meant) {
            found.insert(meant.to_owned(), Rates::of(meant));
        }
        found[meant].as_ref()?.price(at, mode, prompt)
    }
}

fn spend(model: &str, tokens: Tokens, price: Option<Price>) -> ModelSpend {
    ModelSpend { model: model.to_owned(), tokens, cost: price.map(|price| price.of(tokens)) }
}

fn entry<'a, T>(settings: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    settings.get(model).or_else(|| settings.get(family(model)))
}

/// A model's name without its provider, release date or context size:
/// `anthropic/claude-sonnet-4-5-20250929[1m]` is `claude-sonnet-4-5`.
pub(super) fn family(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    let name = name.split(['[', '@']).next().unwrap_or(name);
    // Bedrock writes `us.anthropic.claude-sonnet-4-5-20250929-v1:0`.
    let name = name.split_once("anthropic.").map_or(name, |(_, name)| {
        name.rsplit_once("-v").map_or(name, |(unversioned, _)| unversioned)
    });
    let without = |shape: &str| {
        let (stem, ending) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
        let digits_as_zeros = ending.bytes().map(|it| if it.is_ascii_digit() { b'0' } else { it });
        digits_as_zeros.eq(shape.bytes()).then_some(stem)
    };
    ["-00000000", "-0000-00-00", "-latest"].into_iter().find_map(without).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: Tokens =
        Tokens { input: 100, output: 50, cache_read: 1000, cache_write: 300, cache_write_1h: 100 };
    const NOON: &str = "2026-12-20T12:00:00Z";

    fn call(model: &str, tokens: Tokens) -> Call {
        Call { at: NOON.parse().unwrap(), model: model.to_owned(), tokens, ..Call::default() }
    }

    fn listed(call: &Call) -> Option<f64> {
        Prices::default().of_call(call).cost.map(Usd::dollars)
    }

    fn thousand_each(model: &str) -> Call {
        call(model, Tokens { input: 1000, output: 1000, ..Tokens::default() })
    }

    #[test]
    fn each_tier_has_its_own_price() {
        assert_eq!(listed(&call("claude-opus-5-6", CALL)), Some(0.0034));
    }

    #[test]
    fn a_date_or_a_provider_does_not_hide_a_model_and_a_near_name_is_not_guessed() {
        for (name, cost) in [
            ("claude-sonnet-4-5", Some(0.018)),
            ("anthropic/claude-sonnet-4-5-20250929[1m]", Some(0.018)),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", Some(0.018)),
            ("claude-sonnet-4-5@20250929", Some(0.018)),
            ("my-gateway/Claude-Sonnet-4-5", Some(0.018)),
            ("gpt-6-sol-2026-09-01", Some(0.012)),
            ("azure/gpt-5.5", Some(0.035)),
            ("o3", Some(0.01)),
            ("gemini-3.1-pro-preview-customtools", Some(0.014)),
            // A provider that is named has its own price.
            ("amazon-bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", Some(0.0198)),
            ("claude-sonnet-4-5-turbo", None),
            ("claude-opus-4-10", None),
            ("aide-gpt-5", None),
            ("provider/é", None),
            ("", None),
        ] {
            assert_eq!(listed(&thousand_each(name)), cost, "{name}");
        }
    }

    #[test]
    fn a_long_prompt_reprices_its_whole_call_and_a_sum_is_no_long_prompt() {
        let tokens =
            |input| Tokens { input, output: 1000, cache_read: 90_000, ..Tokens::default() };
        let haiku = |input| listed(&call("claude-haiku-5-5", tokens(input)));
        assert_eq!([haiku(10_000), haiku(10_001)], [Some(0.0024), Some(0.0120005)]);
        let sum = Prices::default().of_sum("claude-haiku-5-5", tokens(910_000), Timestamp::MAX);
        assert_eq!(sum.cost, Some(0.0924.into()));
    }

    #[test]
    fn a_mode_has_its_own_rate_or_else_the_ordinary_one() {
        let in_mode = |model, mode: &str| {
            listed(&Call { mode: Some(mode.to_owned()), ..thousand_each(model) }).unwrap()
        };
        assert_eq!(in_mode("claude-opus-5-6", "fast"), 0.048);
        assert_eq!(in_mode("claude-sonnet-5-6", "fast"), 0.012);
        let tiers = ["priority", "flex", "default"].map(|mode| in_mode("gpt-5.5", mode));
        assert_eq!(tiers, [0.0875, 0.0175, 0.035]);
    }

    #[test]
    fn a_call_costs_what_it_did_at_its_time() {
        let at = |model, at: &str| {
            listed(&Call { at: at.parse().unwrap(), ..thousand_each(model) }).unwrap()
        };
        let times = ["2026-08-20T23:59:59Z", "2026-08-21T00:00:00Z", NOON];
        assert_eq!(times.map(|time| at("gpt-5.6-sol", time)), [0.035, 0.024, 0.035]);
        let times = ["2026-12-20T03:59:59Z", "2026-12-20T04:00:00Z"];
        assert_eq!(times.map(|time| at("deepseek-flash", time)), [0.0015, 0.00075]);
    }

    #[test]
    fn configuration_adds_and_overrides() {
        let table =
            r#"{"local": {"input": 1, "output": 2}, "claude-opus-5-6": {"input": 0, "output": 0}}"#;
        let aliases =
            r#"{"ours": "gpt-5.5", "big": "claude-opus-5-6", "local": "o3", "lost": "x"}"#;
        let prices = Prices {
            configured: serde_json::from_str(table).unwrap(),
            aliases: serde_json::from_str(aliases).unwrap(),
            ..Prices::default()
        };
        let cost = |model| prices.of_call(&call(model, CALL)).cost.map(Usd::dollars);
        assert_eq!(
            ["local", "claude-opus-5-6", "ours", "big", "lost"].map(cost),
            [Some(0.0015), Some(0.0), listed(&call("gpt-5.5", CALL)), Some(0.0), None]
        );
        assert_eq!(prices.dead_aliases().map(|(alias, _)| alias).collect::<Vec<_>>(), ["lost"]);
    }
}
