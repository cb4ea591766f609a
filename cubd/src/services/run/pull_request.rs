//! The pull request with which `cub run --pr` ends.

use cub_proto::Result;
use cub_proto::v1::{OpenPullRequestRequest, RunEnd};

use super::Run;
use super::machine::End;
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

    /// Says why there is none, if there is none.
    fn open_pull_request(&self) -> Result<Option<&'static str>> {
        if self.reporter.status().closed.is_empty() {
            return Ok(Some("It closed no task, so it opened no pull request"));
        } else if self.are_others_at_work()? {
            return Ok(Some(
                "Other machines are still at work, so the pull request is left to them",
            ));
        }
        let caller = Some(self.tasks.caller().clone());
        let request = OpenPullRequestRequest { caller, ..OpenPullRequestRequest::default() };
        let opened = branches::open_pull_request(self.project, request)?;
        opened.warnings.into_iter().for_each(|warning| self.reporter.warn("", warning, []));
        self.reporter.note_pull_request(&opened.url);
        Ok(None)
    }
}
