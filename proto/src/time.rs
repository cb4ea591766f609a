//! Converts times to and from the wire.

use jiff::Timestamp;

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
