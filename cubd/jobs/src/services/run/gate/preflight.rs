//! What a run proves before it pays for anything: that setup works, and that each check starts.

use std::path::Path;

use cub_proto::disk;
use serde::Serialize;

use super::Gate;
use crate::base::process::{Exit, Finished};
use crate::services::checks::{self, Check};
use crate::services::run::message::subject_line;
use crate::services::run::verdict::{Cause, NotDone};

/// How launchers say that the tool itself is missing: `python -m`, uv, Poetry, Cargo and rustup.
const TOOL_IS_MISSING: [&str; 5] = [
    ": No module named ",
    "Failed to spawn",
    "Command not found: ",
    "error: no such command",
    "is not installed for the toolchain",
];
const LANES_HINT: &str = "If it works in your checkout, a lane lacks something: install it with `setup` in .cub/config.json, name ignored files in .worktreeinclude, or run with --in-place";

/// A check that fails before any agent has worked.
#[derive(Debug, Clone, Serialize)]
pub struct RedCheck {
    pub name: String,
    pub output: String,
}

impl Gate<'_> {
    pub fn preflight(&self) -> Result<Vec<RedCheck>, NotDone> {
        let run = self.run;
        let checkout = run.checkout.git.folder();
        let mut commands = run.settings.setup.iter().chain(&run.settings.checks);
        if let Some(check) = commands.find(|it| self.lane.is_some() && names(it, checkout)) {
            let reason = format!(
                "the command of {} names your checkout, {}, so it would not see the agent's work",
                check.name,
                checkout.display()
            );
            return Err(NotDone::new(Cause::Runner, reason)
                .hint("Give its paths from the project's root, or run with --in-place"));
        }
        self.go_to(&run.tip()?, Cause::Runner).map_err(|not_done| self.with_log(not_done))?;
        let mut red = Vec::new();
        for check in &run.settings.checks {
            run.reporter.step("", format!("trying the check {} before any work", check.name));
            let finished = self.check(check)?;
            let (starts, what) = (starts(&finished), format!("the check {}", check.name));
            let Err(not_done) = NotDone::unless_passed(Cause::Runner, &what, finished) else {
                continue;
            };
            if not_done.cause == Cause::Stopped {
                return Err(not_done);
            }
            let mut not_done = self.with_log(not_done);
            let proposal = self.missing_setup();
            not_done.hints.push(match (&proposal, &self.lane) {
                (Some(setup), _) => format!(
                    "Lanes lack the project's packages. `cub doctor --fix` sets `setup` to `{setup}`"
                ),
                (None, Some(_)) => LANES_HINT.to_owned(),
                (None, None) => "Fix it, or `checks` in .cub/config.json".to_owned(),
            });
            if !starts || proposal.is_some() {
                let reason = format!("{what} cannot start: {}", last_words(&not_done));
                return Err(NotDone { reason, ..not_done });
            }
            let message = format!(
                "{} before any work. The agent is told, and the run ends unless its first attempt fixes that",
                not_done.reason
            );
            run.reporter.warn("", message, not_done.hints);
            red.push(RedCheck { name: check.name.clone(), output: not_done.output });
        }
        Ok(red)
    }

    /// What would install the project's packages, if nobody has said how that is done.
    fn missing_setup(&self) -> Option<String> {
        let is_unset = self.lane.is_some() && !self.run.settings.has_setup_setting;
        let proposal = checks::propose_setup(&self.folder()).filter(|it| it.is_needed && is_unset);
        proposal.map(|proposal| proposal.command)
    }

    fn with_log(&self, not_done: NotDone) -> NotDone {
        let log = self.run.folder.path.join("preflight.log");
        let saved = disk::open_to_append(&log).and_then(|mut log| {
            Ok(std::io::Write::write_all(&mut log, not_done.whole_output.as_bytes())?)
        });
        if not_done.whole_output.is_empty() || saved.is_err() {
            return not_done;
        }
        let hint = format!(
            "It ended with: {}. Its whole output is in {}",
            last_words(&not_done),
            self.run.project.relative(&log)
        );
        not_done.hint(hint)
    }
}

/// Whether the command has `folder` in it, and not merely a longer name.
fn names(check: &Check, folder: &Path) -> bool {
    let goes_on =
        |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "-_.".contains(it));
    check.command.split(&*folder.to_string_lossy()).skip(1).any(|rest| !goes_on(rest))
}

fn starts(finished: &Finished) -> bool {
    // A test suite that prints one of these phrases prints much else.
    let is_brief = finished.whole_output.lines().count() <= 12;
    let is_missing = TOOL_IS_MISSING.iter().any(|it| {
        finished.last_lines.lines().any(|line| line.contains(it) && !line.contains("Error: "))
    });
    !(matches!(finished.exit, Exit::Code(126 | 127)) || is_brief && is_missing)
}

fn last_words(not_done: &NotDone) -> String {
    let mut lines = not_done.output.lines().filter(|line| !line.trim().is_empty());
    let telling = lines.clone().rfind(|line| line.contains("not found") || line.contains("rror"));
    subject_line(telling.or_else(|| lines.next_back()).unwrap_or(&not_done.reason))
}
