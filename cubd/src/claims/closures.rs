//! `local/closed.jsonl`: the tasks closed in this worktree, so that no other offers them as work
//! before the branch is merged.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use cub_proto::{Result, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Project;
use crate::files::{Cached, append_line};

#[derive(Serialize, Deserialize)]
struct Closure {
    id: String,
    at: Timestamp,
}

#[derive(Default)]
pub(super) struct Closures(Cached<BTreeMap<String, Timestamp>>);

impl Closures {
    /// When each task was last closed there.
    pub fn read(&self, store: &Store) -> Result<Arc<BTreeMap<String, Timestamp>>> {
        self.0.get(&path(store), |bytes| {
            let closures =
                bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Closure>);
            Ok(closures.map(|closure| (closure.id, closure.at)).collect())
        })
    }
}

pub fn record_closed(project: &Project, id: &str, at: Timestamp) -> Result<()> {
    let line =
        serde_json::to_string(&Closure { id: id.to_owned(), at }).map_err(std::io::Error::from)?;
    append_line(&path(project.store()), &line)
}

fn path(store: &Store) -> PathBuf {
    store.local().join("closed.jsonl")
}
