//! What an import undoes or cannot make sense of, so that none of it happens in silence.

use cub_proto::v1::BacklogFormat;
use cub_proto::words::some_of;
use indexmap::IndexSet;

use super::sources::Source;
use crate::model::task::{Field, Record};
use crate::services::tasks::Edit;

const NAMED: usize = 5;

#[derive(Default)]
pub struct Losses {
    /// What the merge did where both sides changed a field.
    pub decisions: Vec<String>,
    /// Tasks that keep values of ours which the other side may have changed.
    pub doubts: Vec<String>,
    reopened: IndexSet<String>,
    labels: IndexSet<String>,
    unread_keys: IndexSet<String>,
    /// The ids that tasks name, which should all be tasks in the end.
    named: IndexSet<String>,
}

impl Losses {
    pub fn note(&mut self, source: &Source, before: Option<&Record>, after: &Record) {
        if let Some(before) = before {
            let (id, kept) = (after.text(Field::Id), after.list(Field::Labels));
            let lost = before.list(Field::Labels).into_iter().filter(|label| !kept.contains(label));
            self.labels.extend(lost.map(|label| format!("`{label}` from {id}")));
            if before.is_closed() && !after.is_closed() {
                self.reopened.insert(id);
            }
        }
        // Beads has one shape, whose every part has its place.
        if source.format != BacklogFormat::Beads {
            let is_new = |key| before.is_none_or(|before| before.keys().all(|old| old != key));
            let unread = after.keys().filter(|key| Field::of_key(key).is_none() && is_new(*key));
            self.unread_keys.extend(unread.map(|key| format!("`{key}`")));
            let links = [Field::DependsOn, Field::Blocks, Field::Parent];
            self.named.extend(links.into_iter().flat_map(|field| after.list(field)));
        }
    }

    pub fn warn(self, source: &Source, edit: &mut Edit) {
        let unknown = self.named.iter().filter(|id| !edit.exists(id));
        let unknown = unknown.map(|id| format!("`{id}`")).collect();
        let name = &source.name;
        let more = self.decisions.len().saturating_sub(NAMED);
        self.decisions.into_iter().take(NAMED).for_each(|decision| edit.warn(decision));
        if more > 0 {
            edit.warn(format!("both sides changed {more} more; look for `[Merged` in the notes of the updated tasks"));
        }
        // All are named, since the next import takes them as settled.
        if !self.doubts.is_empty() {
            edit.warn(format!(
                "cannot tell which side changed these, so ours stay. {name} differs in {}. Where it is right, use `cub task update`, `close` or `reopen`",
                self.doubts.join(", ")
            ));
        }
        for (what, which) in [
            (format!("the newer version in {name} reopens"), self.reopened),
            (format!("the newer version in {name} removes the label"), self.labels),
            (format!("{name} has keys that cub keeps but does not read:"), self.unread_keys),
            (format!("{name} names ids that no task has, which hold nothing up:"), unknown),
        ] {
            if !which.is_empty() {
                edit.warn(format!("{what} {}", some_of(&which, NAMED, which.len())));
            }
        }
    }
}
