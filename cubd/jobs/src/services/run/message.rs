//! The messages of the commits that a run makes.

use cub_proto::v1::{Task, TaskType};
use cub_proto::{Failure, Result};

use crate::base::config::Config;

const SETTING: &str = "loop.commit_subject";

pub struct Messages {
    /// With `{type}`, `{scope}` and `{summary}`.
    subject: String,
}

impl Messages {
    pub fn of(config: &Config) -> Result<Self> {
        let subject = subject_line(&config.get::<String>(SETTING)?);
        if !subject.contains("{summary}") {
            return Err(Failure::invalid(format!("the setting {SETTING} has no {{summary}}"))
                .hint("Write it like `{type}({scope}): {summary}`"));
        }
        Ok(Self { subject })
    }

    pub fn for_work(&self, task: &Task) -> String {
        let kind = match task.r#type() {
            TaskType::Feature => "feat",
            TaskType::Bug | TaskType::Bugfix => "fix",
            // A type that the usual commit-msg hooks accept.
            _ => "chore",
        };
        let id = subject_line(&task.id);
        format!("{}\n\nCub-Task: {id}", self.subject(kind, &id, &subject_line(&task.title)))
    }

    pub fn for_merge(task: &Task) -> String {
        format!("Merge {}: {}", task.id, subject_line(&task.title))
    }

    pub fn for_revert(&self, task: &Task, why: &str) -> String {
        let id = subject_line(&task.id);
        let subject = self.subject("revert", &id, &subject_line(&task.title));
        format!("{subject}\n\nRejected: {}\n\nCub-Reverts: {id}", subject_line(why))
    }

    pub fn for_records(&self, summary: &str, run_id: &str) -> String {
        format!("{}\n\nCub-Run: {run_id}", self.subject("chore", "cub", summary))
    }

    fn subject(&self, kind: &str, scope: &str, summary: &str) -> String {
        self.subject.replace("{type}", kind).replace("{scope}", scope).replace("{summary}", summary)
    }
}

/// For a commit that git refused.
pub fn refused_hint(message: &str) -> String {
    let subject = message.lines().next().unwrap_or_default();
    format!("If a git hook objects to the subject {subject:?}, set {SETTING}")
}

/// A user's text as a commit's subject, without secrets.
pub fn subject_line(text: &str) -> String {
    crate::services::branches::one_line(text, 200)
}
