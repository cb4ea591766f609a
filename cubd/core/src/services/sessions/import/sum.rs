//! What an import reports.

use std::collections::{BTreeMap, BTreeSet};

use cub_proto::time::to_wire;
use cub_proto::v1::{ImportedGroup, ImportedSessions};
use jiff::Timestamp;

use crate::model::cost::Spend;
use crate::model::tally::Tally;

/// Of the conversations that no hook watched, whichever import first found them.
#[derive(Default)]
pub struct Sum {
    pub response: ImportedSessions,
    by_harness: BTreeMap<String, (u32, Spend)>,
    on_tasks: Spend,
    tasks: BTreeSet<String>,
    began: Option<Timestamp>,
}

impl Sum {
    pub fn add(&mut self, tally: &Tally) {
        let (count, spend) = self.by_harness.entry(tally.harness.clone()).or_default();
        *count += 1;
        spend.add_all(&tally.spend());
        for share in &tally.tasks {
            self.on_tasks.add_all(&share.spend);
            self.tasks.insert(share.task_id.clone());
        }
        self.began = self.began.into_iter().chain(tally.started_at).min();
        self.response.unread.extend(tally.unread_file().cloned());
    }
}

impl From<Sum> for ImportedSessions {
    fn from(sum: Sum) -> Self {
        let spend: Spend = sum.by_harness.values().flat_map(|(_, spend)| spend.models()).collect();
        let group = |(harness, (sessions, spend)): (String, (u32, Spend))| ImportedGroup {
            harness,
            sessions,
            spend: Some((&spend).into()),
        };
        Self {
            by_harness: sum.by_harness.into_iter().map(group).collect(),
            spend: Some((&spend).into()),
            on_tasks: Some((&sum.on_tasks).into()),
            tasks: sum.tasks.len() as u32,
            began_at: sum.began.map(to_wire),
            ..sum.response
        }
    }
}
