//! Remembers on which days a person was shown each piece of advice.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// After this many days, advice counts as new again.
const MEMORY_DAYS: i64 = 7;

/// Two days for each key, so that showing advice again today leaves today's ranking as it was.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown(BTreeMap<String, Vec<Date>>);

impl Shown {
    pub fn on_an_earlier_day(&self, key: &str, today: Date) -> bool {
        let days = self.0.get(key).into_iter().flatten();
        days.into_iter().any(|day| (1..=MEMORY_DAYS).contains(&days_between(*day, today)))
    }

    /// Returns whether there is anything new to store.
    pub fn record(&mut self, keys: impl IntoIterator<Item = String>, today: Date) -> bool {
        let mut changed = false;
        for key in keys {
            let days = self.0.entry(key).or_default();
            if !days.contains(&today) {
                *days = days.last().copied().into_iter().chain([today]).collect();
                changed = true;
            }
        }
        self.0.retain(|_, days| days.iter().any(|day| days_between(*day, today) <= MEMORY_DAYS));
        changed
    }
}

fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn only_a_showing_on_one_of_the_seven_days_before_counts() {
        let mut shown = Shown::default();
        assert!(shown.record(["a".to_owned()], date(2026, 3, 10)));
        let counts =
            [9, 10, 11, 17, 18].map(|day| shown.on_an_earlier_day("a", date(2026, 3, day)));
        assert_eq!(counts, [false, false, true, true, false]);
    }

    #[test]
    fn showing_it_again_today_keeps_yesterday() {
        let mut shown = Shown::default();
        shown.record(["a".to_owned()], date(2026, 3, 10));
        shown.record(["a".to_owned()], date(2026, 3, 11));
        assert!(!shown.record(["a".to_owned()], date(2026, 3, 11)));
        assert!(shown.on_an_earlier_day("a", date(2026, 3, 11)));
    }
}
