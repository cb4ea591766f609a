//! Converts times to and from the wire, and to the local zone.

use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::TimeZone;

use crate::env;

const SYSTEM_ZONE: &str = "/etc/localtime";

pub fn local_zone() -> &'static TimeZone {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
        zone_without_search(env::text("TZ").as_deref()).unwrap_or_else(TimeZone::system)
    });
    &ZONE
}

/// Differs between processes whose [`local_zone`] may.
pub(crate) fn zone_mark() -> String {
    let system = || std::fs::metadata(SYSTEM_ZONE).map(|file| (file.ino(), file.mtime())).ok();
    std::env::var("TZ").unwrap_or_else(|_| format!("{:?}", system()))
}

/// `TimeZone::system` lists the whole zone database first, which costs a quarter of a command.
fn zone_without_search(setting: Option<&str>) -> Option<TimeZone> {
    let from_file = |path| TimeZone::tzif("local", &std::fs::read(path).ok()?).ok();
    let Some(name) = setting else {
        // An empty TZ means UTC.
        return from_file(SYSTEM_ZONE.into()).filter(|_| std::env::var_os("TZ").is_none());
    };
    let database = env::path("TZDIR").unwrap_or_else(|| "/usr/share/zoneinfo".into());
    from_file(database.join(name.trim_start_matches(':'))).or_else(|| TimeZone::posix(name).ok())
}

/// As files and JSON have it: UTC with `Z`, and microseconds unless they are zero.
pub fn format(time: Timestamp) -> String {
    let digits = if time.subsec_microsecond() == 0 { 0 } else { 6 };
    DateTimePrinter::new().precision(Some(digits)).timestamp_to_string(&time)
}

pub fn to_wire(time: Timestamp) -> prost_types::Timestamp {
    let mut wire =
        prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() };
    wire.normalize();
    wire
}

/// `None` for a time outside the years that can be written.
pub fn from_wire(time: prost_types::Timestamp) -> Option<Timestamp> {
    Timestamp::new(time.seconds, time.nanos).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_read_and_an_unknown_name_is_left_to_the_search() {
        let zone = zone_without_search(Some("AAA-9")).unwrap();
        assert_eq!(zone.to_datetime(Timestamp::UNIX_EPOCH).hour(), 9);
        assert!(zone_without_search(Some("No/Where")).is_none());
    }
}
