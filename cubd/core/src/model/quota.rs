//! How much of a subscription is used, as its agent CLI last reported.

use cub_proto::time::to_wire;
use cub_proto::v1::QuotaWindow;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A stretch of time with a limit of its own, such as five hours or a week.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub minutes: u32,
    pub used_percent: f64,
    pub resets_at: Timestamp,
}

impl Window {
    /// `None` for nonsense. The reset is in seconds since 1970.
    pub fn new(minutes: u32, used_percent: f64, resets_at: i64) -> Option<Self> {
        let resets_at = Timestamp::from_second(resets_at).ok()?;
        // A share times 100 is not always the number that was meant.
        let used_percent = (used_percent * 100.0).round() / 100.0;
        (used_percent.is_finite() && used_percent >= 0.0).then_some(Self {
            minutes,
            used_percent,
            resets_at,
        })
    }
}

/// Of the windows with no more than the share `reserve` left, the one that resets last.
pub fn at_reserve(windows: &[Window], reserve: f64, now: Timestamp) -> Option<Window> {
    let is_low = |it: &&Window| it.used_percent + (reserve * 1e4).round() / 100.0 >= 100.0;
    windows
        .iter()
        .filter(|it| it.resets_at > now)
        .filter(is_low)
        .max_by_key(|it| it.resets_at)
        .copied()
}

impl From<Window> for QuotaWindow {
    fn from(Window { minutes, used_percent, resets_at }: Window) -> Self {
        Self { minutes, used_percent, resets_at: Some(to_wire(resets_at)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reserve_holds_until_every_low_window_has_reset() {
        let windows =
            [Window::new(300, 0.93 * 100.0, 10), Window::new(10_080, 71.0, 20)].map(Option::unwrap);
        let low =
            |reserve, now| at_reserve(&windows, reserve, Timestamp::from_second(now).unwrap());
        let cases = [(0.06, 0), (0.07, 0), (0.07, 10), (0.29, 0), (0.29, 20)];
        assert_eq!(
            cases.map(|(reserve, now)| low(reserve, now).map(|it| it.minutes)),
            [None, Some(300), None, Some(10_080), None]
        );
        assert_eq!(
            [
                Window::new(300, -1.0, 0),
                Window::new(300, 1e308, 0),
                Window::new(300, 1.0, i64::MAX)
            ],
            [None; 3]
        );
    }
}
