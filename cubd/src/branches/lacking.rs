//! The tasks that a switch of branches would leave behind.

use std::collections::HashSet;

use cub_proto::Failure;

use crate::model::task::Field;
use crate::run::Checkout;

pub struct Lacking {
    /// Committed here, and not there. What is not committed goes along, or git refuses to switch.
    pub ids: Vec<String>,
    /// The other has no task at all.
    pub is_everything: bool,
    /// The branch or commit that is checked out.
    pub here: String,
    there: String,
}

impl Lacking {
    /// Nothing, for a name that git does not know.
    pub fn on(checkout: &Checkout, there: &str) -> Self {
        let repo = &checkout.repo;
        let ids_in =
            |commit| checkout.tasks_in(commit).into_iter().map(|task| task.text(Field::Id));
        let theirs = repo.resolve(there);
        let theirs: Option<HashSet<String>> = theirs.as_deref().map(|tip| ids_in(tip).collect());
        let is_lacking = |id: &String| theirs.as_ref().is_some_and(|theirs| !theirs.contains(id));
        Self {
            ids: ids_in("HEAD").filter(is_lacking).collect(),
            is_everything: theirs.as_ref().is_some_and(HashSet::is_empty),
            here: repo.current_branch().or_else(|| repo.resolve("HEAD")).unwrap_or_default(),
            there: there.to_owned(),
        }
    }

    pub fn refusal(&self, what: &str) -> Failure {
        Failure::conflict(format!("{} lacks {what}, which {} has", self.there, self.here))
    }
}
