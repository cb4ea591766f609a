//! Stages a document that has a reader of its own, as `cub import` would bring it in.

use cub_proto::Result;
use cub_proto::v1::{Caller, StagePlanResponse, StagedItem};
use jiff::Timestamp;

use super::source::Source;
use crate::base::Project;
use crate::model::formats;
use crate::services::exchange::lists::{self, Incoming};
use crate::services::tasks::{self, Edit};

/// `None` if the document is left to the plan parser.
pub fn read(project: &Project, source: &Source) -> Result<Option<Incoming>> {
    let (path, text) = (Some(&*source.original), &source.text);
    let read = Incoming::read(project, &source.typed, path, text, formats::reader_for)?;
    Ok(read.map(|mut incoming| {
        // The tasks belong to the copy, which must stay as it is to be known for one.
        if source.file != source.original {
            incoming.name = project.relative(&source.file);
            incoming.links.plan = Some(incoming.name.clone());
            incoming.list.plan = Some(source.slug.clone());
        }
        incoming
    }))
}

pub fn stage(
    project: &Project,
    caller: &Caller,
    incoming: &Incoming,
    dry_run: bool,
    now: Timestamp,
) -> Result<StagePlanResponse> {
    let apply = |edit: &mut Edit| lists::apply(project, edit, std::slice::from_ref(incoming));
    let edited = if dry_run { tasks::preview } else { tasks::edit }(project, caller, now, apply)?;
    let applied = edited.value.into_iter().next().unwrap_or_default();
    let item = |(item, (id, action)): (&formats::Item, (String, _))| StagedItem {
        is_epic: item.is_epic(),
        ..super::staged_item(&edited.after, id, action, &item.title, item.priority)
    };
    Ok(StagePlanResponse {
        items: incoming.list.items.iter().zip(applied.items).map(item).collect(),
        no_longer_planned: applied.dropped,
        warnings: edited.after.warnings.clone(),
        ..Default::default()
    })
}
