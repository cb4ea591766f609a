//! List prices: a built-in table that `cost.prices` in the configuration extends.

use std::collections::BTreeMap;

use cub_proto::{Failure, Result};
use serde::{Deserialize, Serialize};

use super::{ModelSpend, Tokens, Usd};
use crate::base::config::Config;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

/// Input, output, cache read, five-minute and one-hour cache write, as Claude Code charges them.
const BUILT_IN: &[(&str, [f64; 5])] = &[
    ("claude-fable-5-2", [8.0, 40.0, 0.2, 10.0, 16.0]),
    ("claude-opus-5-6", [4.0, 20.0, 0.2, 5.0, 8.0]),
    ("claude-sonnet-5-6", [2.0, 10.0, 0.1, 2.5, 4.0]),
    ("claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125, 0.2]),
    ("claude-sonnet-4-5", [3.0, 15.0, 0.3, 3.75, 6.0]),
];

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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Prices {
    configured: BTreeMap<String, Price>,
}

impl Prices {
    pub fn of(config: &Config) -> Result<Self> {
        let prices: Self = config.get("cost.prices")?;
        match prices.configured.iter().find(|(_, price)| price.is_negative()) {
            Some((model, _)) => {
                Err(Failure::invalid(format!("cost.prices has a negative price for {model}"))
                    .hint("Give US dollars per million tokens"))
            }
            None => Ok(prices),
        }
    }

    /// What `tokens` cost with `model`, or `None` if it has no price.
    pub fn cost(&self, model: &str, tokens: Tokens) -> Option<Usd> {
        let configured = self.configured.get(model).or_else(|| self.configured.get(family(model)));
        configured.copied().or_else(|| built_in(model)).map(|price| price.of(tokens))
    }

    /// `tokens` with their cost, for a [`Spend`](super::Spend).
    pub fn spend(&self, model: &str, tokens: Tokens) -> ModelSpend {
        ModelSpend { model: model.to_owned(), tokens, cost: self.cost(model, tokens) }
    }
}

pub(super) fn built_in(model: &str) -> Option<Price> {
    let family = family(model);
    let &(_, [input, output, read, write_5m, write_1h]) =
        BUILT_IN.iter().find(|(name, _)| *name == family)?;
    Some(Price {
        input,
        output,
        cache_read: Some(read),
        cache_write_5m: Some(write_5m),
        cache_write_1h: Some(write_1h),
    })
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
    match name.rsplit_once('-') {
        Some((stem, date)) if date.len() == 8 && date.bytes().all(|byte| byte.is_ascii_digit()) => {
            stem
        }
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: Tokens =
        Tokens { input: 100, output: 50, cache_read: 1000, cache_write: 300, cache_write_1h: 100 };

    #[test]
    fn each_tier_has_its_own_price() {
        assert_eq!(Prices::default().cost("claude-opus-5-6", CALL), Some(0.0034.into()));
    }

    #[test]
    fn a_date_or_a_provider_does_not_hide_a_model_and_a_near_name_is_not_guessed() {
        let prices = Prices::default();
        let plain = prices.cost("claude-sonnet-4-5", CALL);
        assert_eq!(prices.cost("anthropic/claude-sonnet-4-5-20250929[1m]", CALL), plain);
        assert_eq!(prices.cost("us.anthropic.claude-sonnet-4-5-20250929-v1:0", CALL), plain);
        assert_eq!(prices.cost("claude-sonnet-4-5-turbo", CALL), None);
    }

    #[test]
    fn configuration_adds_and_overrides() {
        let table =
            r#"{"local": {"input": 1, "output": 2}, "claude-opus-5-6": {"input": 0, "output": 0}}"#;
        let prices: Prices = serde_json::from_str(table).unwrap();
        assert_eq!(prices.cost("local", CALL), Some(0.0015.into()));
        assert_eq!(prices.cost("claude-opus-5-6", CALL), Some(Usd::ZERO));
    }
}
