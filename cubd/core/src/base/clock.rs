//! The time, and how files spell it.

use std::sync::LazyLock;

use cub_proto::env;
pub use cub_proto::time::format;
use cub_proto::time::local_zone;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};

/// Read it once at the edge of a call, and pass it in.
pub fn now() -> Timestamp {
    static FIXED: LazyLock<Option<Timestamp>> =
        LazyLock::new(|| env::text(env::NOW).and_then(|now| now.parse().ok()));
    FIXED.unwrap_or_else(|| {
        // Files hold microseconds, and a time should read back as it was written.
        let now = Timestamp::now();
        Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
    })
}

pub fn local_date(time: Timestamp) -> Date {
    local_zone().to_datetime(time).date()
}

/// Reads a time with a zone, or a local time or date without one.
pub fn parse(text: &str) -> Option<Timestamp> {
    // The Python cub has written this unexpanded format code in place of the fraction.
    let text = text.trim().trim_end_matches(".%f");
    text.parse().ok().or_else(|| local_zone().to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_python_tool_is_read() {
        let exact = parse("2026-02-04T22:13:14Z").unwrap();
        assert_eq!(parse("2026-02-04T17:13:14.000000000-05:00"), Some(exact));
        assert_eq!(parse("2026-02-04T22:13:14.%f"), parse("2026-02-04 22:13:14"));
        assert_eq!(local_date(parse("2026-02-04").unwrap()).to_string(), "2026-02-04");
        assert_eq!(parse("yesterday"), None);
        assert_eq!(format(exact), "2026-02-04T22:13:14Z");
    }
}
