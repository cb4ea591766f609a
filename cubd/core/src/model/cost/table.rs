//! The built-in list prices, which `.ci/update-prices` writes from pydantic's genai-prices.
//!
//! The file is searched as text and only the line of a model in use is parsed, so it costs a
//! process nothing until a call is priced. Its lines have tabs between their fields:
//!
//! ```text
//! DATE       where it is from
//! provider   ID      its names   the names of its own models   the providers whose prices it passes on
//! ID         a model's names     its rates, as JSON
//! ```

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use memchr::memmem;
use serde::Deserialize;

use super::prices::{Price, family};

const TABLE: &str = include_str!("table.tsv");

/// The day on which the table was written.
pub fn date() -> Date {
    TABLE.split('\t').next().and_then(|date| date.parse().ok()).unwrap_or_default()
}

/// All that one model has ever cost. Of the rates that fit a call, the last applies.
#[derive(Debug, Deserialize)]
pub(super) struct Rates(Vec<Rate>);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rate {
    /// Without one, it is also for the modes that have no rate of their own.
    mode: Option<String>,
    from: Option<Date>,
    /// The part of each day, in UTC.
    hours: Option<(Time, Time)>,
    /// Each prices the whole of a call whose prompt has more than this many tokens.
    tiers: Vec<(u64, Price)>,
}

impl Rates {
    pub fn of(model: &str) -> Option<Self> {
        let name = model.to_lowercase();
        let at_named_provider = || {
            let (provider, model) = name.split_once('/')?;
            let by_id = providers().find(|it| it.id == provider);
            by_id.or_else(|| providers().find(|it| fits(it.names, provider)))?.rates(model)
        };
        let at_its_maker =
            |model: &str| providers().find(|it| fits(it.models, model))?.rates(model);
        at_named_provider().or_else(|| at_its_maker(&name)).or_else(|| at_its_maker(family(&name)))
    }

    pub fn price(&self, at: Timestamp, mode: Option<&str>, prompt: u64) -> Option<Price> {
        let at = Offset::UTC.to_datetime(at);
        let is_within = |(start, end): (Time, Time)| match (start <= at.time(), at.time() < end) {
            (begun, unfinished) if start <= end => begun && unfinished,
            (begun, unfinished) => begun || unfinished,
        };
        let rate = self.0.iter().rfind(|rate| {
            rate.mode.as_deref().is_none_or(|own| Some(own) == mode)
                && rate.from.is_none_or(|from| from <= at.date())
                && rate.hours.is_none_or(is_within)
        })?;
        rate.tiers.iter().rfind(|&&(above, _)| above == 0 || above < prompt).map(|tier| tier.1)
    }
}

struct Provider {
    id: &'static str,
    names: &'static str,
    models: &'static str,
    passes_on: &'static str,
}

impl Provider {
    fn rates(&self, model: &str) -> Option<Rates> {
        let find = |model: &str| {
            let sellers = [self.id].into_iter().chain(self.passes_on.split_whitespace());
            let mut models = sellers.flat_map(lines_of).filter_map(|line| line.split_once('\t'));
            models.find(|(names, _)| fits(names, model))
        };
        let (_, rates) = find(model).or_else(|| find(family(model)))?;
        serde_json::from_str(rates).ok()
    }
}

fn providers() -> impl Iterator<Item = Provider> {
    lines_of("provider").map(|line| {
        let mut fields = line.split('\t');
        let [id, names, models, passes_on] = [(); 4].map(|()| fields.next().unwrap_or_default());
        Provider { id, names, models, passes_on }
    })
}

/// The rest of each line that has this first field. Such lines stand together.
fn lines_of(first: &'static str) -> impl Iterator<Item = &'static str> {
    let start = memmem::find(TABLE.as_bytes(), format!("\n{first}\t").as_bytes());
    let lines = start.into_iter().flat_map(|start| TABLE[start + 1..].lines());
    lines.map_while(move |line| line.strip_prefix(first)?.strip_prefix('\t'))
}

/// In a pattern, `*` stands for any text at either end, and `^` begins a regular expression.
fn fits(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| {
        let text = pattern.trim_matches('*');
        match (pattern.starts_with('*'), pattern.ends_with('*')) {
            _ if pattern.starts_with('^') => regex::bytes::RegexBuilder::new(pattern)
                .unicode(false)
                .build()
                .is_ok_and(|regex| regex.is_match(name.as_bytes())),
            (true, true) => name.contains(text),
            (true, false) => name.ends_with(text),
            (false, true) => name.starts_with(text),
            (false, false) => name == text,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_gives_a_price_for_any_call() {
        let models: Vec<_> = providers().flat_map(|provider| lines_of(provider.id)).collect();
        assert_eq!(1 + providers().count() + models.len(), TABLE.lines().count());
        for line in models {
            let rates: Rates = serde_json::from_str(line.split_once('\t').unwrap().1).expect(line);
            assert!(rates.price(Timestamp::UNIX_EPOCH, Some("unheard-of"), 0).is_some(), "{line}");
            assert!(rates.0.is_sorted_by_key(|rate| rate.mode.is_some()), "{line}");
        }
        for pattern in TABLE.split_whitespace().filter(|word| word.starts_with('^')) {
            regex::bytes::RegexBuilder::new(pattern).unicode(false).build().expect(pattern);
        }
        assert!(date().year() >= 2026);
    }
}
