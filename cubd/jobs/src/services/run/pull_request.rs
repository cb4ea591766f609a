//! The pull request with which `cub run --pr` ends.

use std::collections::HashSet;

use cub_proto::Result;
use cub_proto::v1::{OpenPullRequestRequest, RunEnd};

use super::Run;
use super::machine::End;
use crate::model::task::{Field, Record};
use crate::services::branches;

impl Run<'_> {
    /// One that cannot be opened makes the run fail, since nobody may be there to see a warning.
    pub fn end_with_pull_request(&self, end: &mut End) {
        match self.open_pull_request() {
            Ok(why_not) => end.hints.extend(why_not.map(str::to_owned)),
            Err(failure) => {
                end.reason += &format!(", and it opened no pull request: {failure}");
                end.kind = RunEnd::Error;
                end.hints.extend(failure.hints);
            }
        }
    }

    /// Whether machines that closed tasks may have left the pull request to this one.
    fn has_others_closes(&self) -> Result<bool> {
        let main = self.checkout.git.main_branch()?;
        let Some(main) = main.filter(|_| self.pushes() && self.reporter.has_started_tasks()) else {
            return Ok(false);
        };
        let closed = |commit: &str| -> Result<HashSet<String>> {
            let tasks = self.checkout.tasks_in(commit)?.into_iter().filter(Record::is_closed);
            Ok(tasks.map(|task| task.text(Field::Id)).collect())
        };
        Ok(!closed(&self.tip()?)?.is_subset(&closed(&main)?))
    }

    /// Says why there is none, if there is none.
    fn open_pull_request(&self) -> Result<Option<&'static str>> {
        if self.reporter.status().closed.is_empty() && !self.has_others_closes()? {
            return Ok(Some("It closed no task, so it opened no pull request"));
        } else if self.others_at_work()?.is_some() {
            return Ok(Some(
                "Other machines are still at work, so the pull request is left to them",
            ));
        }
        let caller = Some(self.tasks.caller().clone());
        let request = OpenPullRequestRequest { caller, ..OpenPullRequestRequest::default() };
        let commit = || {
            if let Ok(Some(_turn)) = self.take_turn("") {
                self.commit_records("record the pull request");
            }
            // The next run pushes what this one cannot.
            let _ = self.keep_in_step();
        };
        let opened = branches::open_pull_request(self.project, request, commit)?;
        opened.warnings.into_iter().for_each(|warning| self.reporter.warn("", warning, []));
        self.reporter.note_pull_request(&opened.url);
        Ok(None)
    }
}
