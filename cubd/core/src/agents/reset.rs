//! Reads from a provider's words when its limit ends.

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

/// Google's daily quotas start again at midnight there.
const PACIFIC: &str = "PST8PDT,M3.2.0,M11.1.0";
const AMOUNT: &str = r"([0-9]+(?:\.[0-9]+)?) ?(ms|milli|[dhms])[a-z]*";

/// `message` is in lower case, and `now` in the zone of the harness that printed it.
pub(super) fn time_in(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    (local_time(message, now))
        .or_else(|| universal_time(message))
        .or_else(|| next_quota_day(message, now))
        .or_else(|| now.timestamp().checked_add(delay(message)?).ok())
}

fn find<'a>(pattern: &str, message: &'a str) -> Option<Captures<'a>> {
    Regex::new(pattern).ok()?.captures(message)
}

/// `try again at 6:10 pm`, with `jan 7th, 2027` before the time unless that is today.
fn local_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let found = find(r"try again at (?:(\w+ \d+)[a-z]*(, \d+) )?(\d+:\d+ [ap]m)", message)?;
    let date = match found.get(1).zip(found.get(2)) {
        Some((day, year)) => {
            Date::strptime("%b %d, %Y", [day.as_str(), year.as_str()].concat()).ok()?
        }
        None => now.date(),
    };
    // The seconds were cut off, and a call that comes too early is refused.
    let time = Time::strptime("%I:%M %p", &found[3]).ok()?.with().second(59).build().ok()?;
    now.time_zone().to_timestamp(date.to_datetime(time)).ok()
}

/// `regain access on 2027-01-01 at 00:00 utc`.
fn universal_time(message: &str) -> Option<Timestamp> {
    let found = find(r"regain access on (\S+) at (\S+) utc", message)?;
    format!("{}T{}Z", &found[1], &found[2]).parse().ok()
}

fn next_quota_day(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let zone = TimeZone::posix(PACIFIC).ok().filter(|_| message.contains("daily quota"))?;
    Some(now.with_time_zone(zone).tomorrow().ok()?.start_of_day().ok()?.timestamp())
}

/// `retry in 7.5s`, `reset after 2h3m4s`, `try again in 2 days 3 hours`.
fn delay(message: &str) -> Option<SignedDuration> {
    let pattern = format!("(?:try again|retry|resets?) (?:in|after) ((?:{AMOUNT}(?:,| |and)*)+)");
    let amounts = find(&pattern, message)?.get(1)?.as_str();
    let seconds = |amount: Captures| {
        let unit = match &amount[2] {
            "d" => 86_400.0,
            "h" => 3600.0,
            "m" if amount[0].contains("month") => return None,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        Some(amount[1].parse::<f64>().ok()? * unit)
    };
    let total = Regex::new(AMOUNT).ok()?.captures_iter(amounts).map(seconds).sum::<Option<_>>()?;
    SignedDuration::try_from_secs_f64(total).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_providers_way_to_name_a_time_is_read() {
        let now = "2026-07-01T09:00:00Z".parse::<Timestamp>().unwrap();
        let now = now.to_zoned_datetime(TimeZone::fixed(jiff::tz::offset(2)));
        for (message, expected) in [
            ("or try again at 6:10 PM.", "2026-07-01T16:10:59Z"),
            ("Try again at Jan 2nd, 2027 12:05 AM.", "2027-01-01T22:05:59Z"),
            ("You will regain access on 2026-08-01 at 00:00 UTC.", "2026-08-01T00:00:00Z"),
            ("You have exhausted your daily quota. Retry in 3s", "2026-07-02T07:00:00Z"),
            ("Please retry in 7200.5s.", "2026-07-01T11:00:00.5Z"),
            ("Please try again in 250ms.", "2026-07-01T09:00:00.25Z"),
            ("Your quota will reset after 2h3m4s.", "2026-07-01T11:03:04Z"),
            ("It will reset in 2 days, 3 hours and 1 minute. 5 more", "2026-07-03T12:01:00Z"),
            ("Retry after 20 seconds", "2026-07-01T09:00:20Z"),
            ("Try again later.", ""),
            ("try again in a moment", ""),
            ("try again in 1 month", ""),
            ("try again at 25:61 PM", ""),
            ("retry in 99999999999999999999999 days", ""),
        ] {
            let found = time_in(&message.to_lowercase(), &now);
            assert_eq!(found, expected.parse().ok(), "{message}");
        }
    }
}
