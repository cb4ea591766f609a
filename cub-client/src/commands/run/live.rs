//! The lines at the foot of a terminal that show what a run is doing now.

use std::io::{self, IsTerminal};

use cub_proto::env;
use cub_proto::v1::RunStatus;

use super::views::{budget_use, cost, elapsed, quota_use, tally};
use crate::output::{self, Format};
use crate::report::Screen;
use crate::report::text::{clip, clip_to_width, one_line};

/// More would scroll a small window, and could then not be wiped.
const MAX_LINES: usize = 12;

pub struct Live {
    shown: bool,
    drawn: usize,
}

impl Live {
    pub fn new(format: Format) -> Self {
        let capable = io::stdout().is_terminal() && env::text("TERM").as_deref() != Some("dumb");
        Self { shown: capable && format == Format::Terminal, drawn: 0 }
    }

    pub fn is_shown(&self) -> bool {
        self.shown
    }

    pub fn draw(&mut self, runs: &[RunStatus]) {
        // One column is left free, since a line that wraps could not be wiped.
        let width = Screen::of_stdout().width.unwrap_or(80).saturating_sub(1);
        let lines: Vec<String> = runs.iter().flat_map(lines).take(MAX_LINES).collect();
        let text: String = lines
            .iter()
            .map(|line| format!("{}\n", clip_to_width(&one_line(line), width)))
            .collect();
        let _ = output::print(&(self.wipe() + &text));
        self.drawn = lines.len();
    }

    /// Makes way for lines that stay.
    pub fn clear(&mut self) {
        let _ = output::print(&self.wipe());
        self.drawn = 0;
    }

    fn wipe(&self) -> String {
        if self.drawn == 0 { String::new() } else { format!("\r\x1b[{}A\x1b[J", self.drawn) }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.clear();
    }
}

fn lines(run: &RunStatus) -> Vec<String> {
    let whole = format!(
        "── {} · {} · {} · {}",
        run.id,
        elapsed(run.started_at, run.ended_at),
        tally(run),
        budget_use(run)
    );
    let tasks = run.current.iter().map(|task| {
        let title = task.start.as_ref().map_or("", |start| &start.title);
        let activity = if task.activity.is_empty() { "starting" } else { &task.activity };
        format!(
            "   {} {} · {} · {} · {activity}",
            task.id,
            clip(title, 24),
            elapsed(task.started_at, None),
            cost(task.spend)
        )
    });
    let quota = (!run.quotas.is_empty()).then(|| format!("   Quota used: {}", quota_use(run)));
    [whole].into_iter().chain(quota).chain(tasks).collect()
}
