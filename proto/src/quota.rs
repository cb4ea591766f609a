//! A subscription's windows, in the words that a run and the status line share.

use crate::v1::QuotaWindow;

const WEEK: u32 = 7 * 24 * 60;

/// Claude Code's names for its windows, and their minutes.
pub const CLAUDE_WINDOWS: [(&str, u32); 2] = [("five_hour", 5 * 60), ("seven_day", WEEK)];

/// "5h 42%, week 17%".
pub fn used(windows: &[QuotaWindow]) -> String {
    let words = |window: &QuotaWindow| {
        let length = match window.minutes {
            WEEK => "week".to_owned(),
            minutes if minutes % (24 * 60) == 0 => format!("{}d", minutes / (24 * 60)),
            minutes if minutes % 60 == 0 => format!("{}h", minutes / 60),
            minutes => format!("{minutes}m"),
        };
        format!("{length} {:.0}%", window.used_percent)
    };
    windows.iter().map(words).collect::<Vec<_>>().join(", ")
}
