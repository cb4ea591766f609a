//! Keeps a copy of each record that cub writes while a run's agent works in the checkout, since
//! that agent's `git restore .` would undo them all.

use std::path::PathBuf;

use cub_proto::{Result, disk};
use indexmap::IndexMap;

use super::Edit;
use crate::claims::Holder;
use crate::run::RunFolder;
use crate::tasks::Record;
use crate::{Project, files};

pub struct Witness(PathBuf);

impl Witness {
    pub fn begin(project: &Project, run_id: &str) -> Result<Self> {
        let witness = Self::of(project, run_id);
        files::write_atomic_unsynced(&witness.0, b"")?;
        Ok(witness)
    }

    pub fn of(project: &Project, run_id: &str) -> Self {
        Self(RunFolder::named(project, run_id).path.join("writes.jsonl"))
    }

    /// The last version of each record that was written since it began.
    pub fn end(self) -> Vec<Record> {
        let text = files::read_text(&self.0).ok().flatten().unwrap_or_default();
        let _ = disk::remove_file(&self.0);
        let records = text.lines().filter_map(|line| Record::parse(line).ok());
        let latest: IndexMap<_, _> = records.map(|record| (record.text("id"), record)).collect();
        latest.into_values().collect()
    }
}

pub(super) fn tell(edit: &Edit) {
    for claim in edit.claims.values() {
        let Holder::Run { id } = &claim.holder else { continue };
        let Witness(path) = Witness::of(edit.project, id);
        if path.exists() {
            let lines: Vec<_> = edit.staged.values().flatten().map(Record::to_line).collect();
            // The write itself has happened, and matters more.
            let _ = files::append_line(&path, &lines.join("\n"));
        }
    }
}
