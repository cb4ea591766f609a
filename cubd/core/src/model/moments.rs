//! Days and times as people type them.

use cub_proto::{Failure, Result};
use jiff::civil::{Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};

/// "2026-03-01", "today", "tomorrow", or a time from now such as "3d" or "2w".
pub fn day_ahead(typed: &str, today: Date) -> Result<Date> {
    let day = match &*typed.trim().to_lowercase() {
        "today" => Some(today),
        "tomorrow" => today.tomorrow().ok(),
        other => other.parse().ok().or_else(|| {
            // "1m" is a minute, and would pass for a month.
            let span = span(other).filter(|it| it.get_minutes() == 0 && it.get_seconds() == 0)?;
            today.checked_add(span).ok()
        }),
    };
    day.ok_or_else(|| {
        Failure::usage(format!("{typed:?} is not a date"))
            .hint(format!("Write it as {today}, today, tomorrow, 3d or 2w"))
    })
}

/// A date, a time, "today", "yesterday", or an age such as "3h" or "2 days ago". `None` for "".
pub fn time_past(typed: &str, now: &ZonedDateTime) -> Result<Option<Timestamp>> {
    let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
    let time = match &*typed.trim().to_lowercase() {
        "" => return Ok(None),
        "today" => local(now.date().into()),
        "yesterday" => now.date().yesterday().ok().and_then(|day| local(day.into())),
        other => (other.parse().ok())
            .or_else(|| local(other.parse().ok()?))
            .or_else(|| Some(now.checked_sub(span(other)?.abs()).ok()?.timestamp())),
    };
    time.map(Some).ok_or_else(|| {
        Failure::usage(format!("{typed:?} is not a time"))
            .hint(format!("Write it as {}, yesterday, 3h, 2d or 1w", now.date()))
    })
}

fn span(typed: &str) -> Option<Span> {
    typed.trim_start_matches("in ").parse().ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn days_and_ages_count_from_the_local_day() {
        let now = jiff::civil::date(2026, 3, 10).at(1, 0, 0, 0);
        let now = now.to_zoned_datetime(TimeZone::fixed(offset(9))).unwrap();
        for (typed, expected) in [
            ("today", "2026-03-09T15:00:00Z"),
            ("2026-03-10", "2026-03-09T15:00:00Z"),
            ("3h", "2026-03-09T13:00:00Z"),
            ("2 days ago", "2026-03-07T16:00:00Z"),
            ("2026-01-01T00:00:00Z", "2026-01-01T00:00:00Z"),
        ] {
            assert_eq!(time_past(typed, &now).unwrap().unwrap().to_string(), expected, "{typed}");
        }
        let days = ["Tomorrow", "2w", "2026-01-02"].map(|it| day_ahead(it, now.date()).unwrap());
        assert_eq!(days.map(|day| day.to_string()), ["2026-03-11", "2026-03-24", "2026-01-02"]);
        assert!(["soon", "1m"].iter().all(|it| day_ahead(it, now.date()).is_err()));
        assert!(time_past("2026-13-01", &now).is_err());
    }
}
