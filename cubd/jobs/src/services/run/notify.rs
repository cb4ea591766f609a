//! Tells a person that the run has ended or needs one. No failure here stops a run.

use std::process::Command;
use std::time::Duration;

use cub_proto::v1::{Task, WaitingFor};
use cub_proto::words::{clip, cost_or_unknown, count};
use cub_proto::{Result, env};
use serde_json::{Value, json};

use super::Run;
use super::message::subject_line;
use crate::base::config::Config;
use crate::base::{process, secrets};
use crate::model::task::waiting::{Need, Waiting};

const PATIENCE: Duration = Duration::from_secs(30);
/// Scripts get the facts in one variable, which Linux limits to 128 KiB.
const MAX_TASKS_BYTES: usize = 80_000;
const MAX_REASON_CHARS: usize = 4000;

pub struct Notifier {
    desktop: bool,
    /// A line for `sh -c`.
    command: Option<String>,
}

impl Notifier {
    pub fn of(config: &Config) -> Result<Self> {
        let command: Option<String> = config.get("notify.command")?;
        let command = command.filter(|command| !command.trim().is_empty());
        Ok(Self { desktop: config.get("notify.desktop")?, command })
    }
}

impl Run<'_> {
    pub fn notify_of_wait(&self, task: &Task, waiting: &Waiting) {
        let needs = match waiting.need {
            Need::Answer => "has a question",
            Need::Review | Need::Approval => "waits for your review",
            Need::Help => "needs your help",
        };
        let text =
            format!("{} ({}) {needs}: {}", task.id, subject_line(&task.title), waiting.reason);
        self.notify("needs_person", &text, &waiting.reason, Some(&task.id));
    }

    pub fn notify_of_end(&self, reason: &str) {
        let (status, reason) = (self.reporter.status(), reason.trim_end_matches('.'));
        let spend = status.spend.unwrap_or_default();
        let cost = cost_or_unknown(spend.cost_usd, spend.unpriced.into(), spend.unknown);
        let waiting = self.tasks.backlog().map_or(0, |backlog| backlog.waiting().len());
        let text = format!(
            "Run {} ended: {reason}. {} closed on {} for {cost}, and {waiting} waiting for you",
            status.id,
            count(status.closed.len(), "task"),
            self.branch
        );
        self.notify("run_ended", &text, reason, None);
    }

    /// `object` with what the run has done so far, to `only_task` or to all.
    pub fn with_facts(
        &self,
        mut object: Value,
        reason: Option<&str>,
        only_task: Option<&str>,
    ) -> Value {
        let (status, backlog) = (self.reporter.status(), self.tasks.backlog().ok());
        let groups =
            [("held", &status.held), ("failed", &status.failed), ("closed", &status.closed)];
        let tasks = groups.into_iter().flat_map(|(how, ids)| ids.iter().map(move |id| (how, id)));
        let describe = |(outcome, id): (&str, &String)| {
            let task = backlog.as_ref().and_then(|backlog| backlog.get(id));
            let need =
                task.and_then(|task| task.waiting()).map(|it| WaitingFor::from(it.need).name());
            let why = status.unfinished.iter().find(|task| task.id == *id);
            json!({
                "id": id, "title": task.map(|task| subject_line(&task.title)), "outcome": outcome,
                "waiting_for": need, "reason": why.map(|task| subject_line(&task.reason)),
            })
        };
        let mut bytes = 0;
        let tasks = tasks.filter(|(_, id)| only_task.is_none_or(|only| only == *id)).map(describe);
        let tasks = tasks.take_while(|task| {
            bytes += task.to_string().len();
            bytes <= MAX_TASKS_BYTES
        });
        let spend = status.spend.unwrap_or_default();
        object["run_id"] = json!(self.folder.id);
        object["pull_request"] = json!(crate::base::given(&status.pull_request));
        object["branch"] = json!(self.branch);
        object["reason"] = json!(reason.map(|reason| self.fit_to_send(reason)));
        object["cost_usd"] =
            json!(Some(spend.cost_usd).filter(|_| !spend.unknown && !spend.unpriced));
        object["tasks"] = tasks.collect();
        object
    }

    fn fit_to_send(&self, text: &str) -> String {
        clip(&secrets::redact(text, self.project.root()), MAX_REASON_CHARS).into_owned()
    }

    fn notify(&self, event: &str, text: &str, reason: &str, task_id: Option<&str>) {
        let (notifier, project) = (&self.settings.notifier, self.project.name());
        let text = self.fit_to_send(text);
        if let Some(mut command) =
            desktop(&project, &subject_line(&text)).filter(|_| notifier.desktop)
        {
            // Many machines have no such program, and nobody asked for it.
            let _ = process::output_within(process::isolate(&mut command), b"", PATIENCE);
        }
        let Some(line) = &notifier.command else { return };
        // Slack and its likes take `text` as markup, in which these could mention everyone.
        let own = json!({"event": event, "project": project, "text": without_markup(&text)});
        let input = format!("{}\n", self.with_facts(own, Some(reason), task_id));
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).current_dir(self.project.root());
        let why = match process::output_within(
            process::isolate(&mut command),
            input.as_bytes(),
            PATIENCE,
        ) {
            Ok(output) if output.status.success() => return,
            Ok(output) => process::complaint(&output),
            Err(error) => error.to_string(),
        };
        self.reporter.warn("", format!("notify.command failed: {}", subject_line(&why)), []);
    }
}

/// `None` where there is no desktop.
fn desktop(project: &str, text: &str) -> Option<Command> {
    let title = format!("cub: {project}");
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        let show = "display notification (item 2 of argv) with title (item 1 of argv)";
        command.args(["-e", "on run argv", "-e", show, "-e", "end run", &title, text]);
    } else {
        ["DBUS_SESSION_BUS_ADDRESS", "WAYLAND_DISPLAY", "DISPLAY"]
            .into_iter()
            .find_map(env::text)?;
        command = Command::new("notify-send");
        // It undoes backslashes in the text.
        command.args(["--app-name=cub", "--", &title, &without_markup(text).replace('\\', r"\\")]);
    }
    Some(command)
}

fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
