//! Writes lists into an edit of the backlog. A field changes only where its list has changed it.

use std::collections::{HashMap, HashSet};

use cub_proto::Result;
use cub_proto::v1::{StagedAction, TaskStatus, TaskType};
use cub_proto::words::some_of;
use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::Incoming;
use super::identity::Backlog;
use crate::base::{Project, given};
use crate::model::digest::digest;
use crate::model::formats::{Item, Link, Status, matching};
use crate::model::task::links::LABEL_PREFIX;
use crate::model::task::origin::Origin;
use crate::model::task::staged::{Snapshot, bring_over};
use crate::model::task::{Comment, Field, Record, priority};
use crate::services::backlog::{self, TaskView};
use crate::services::tasks::Edit;
use crate::store::tasks::deleted;

const DOUBTS_NAMED: usize = 10;
const IDS_NAMED: usize = 5;
/// How far up a task's parents are followed. A list can make a ring of them.
const DEEPEST: usize = 16;

#[derive(Default)]
pub struct Applied {
    /// In the order of the list's items.
    pub items: Vec<(String, StagedAction)>,
    /// Unclosed tasks that the list no longer has.
    pub dropped: Vec<String>,
}

type Fields = Vec<(Field, Value)>;

/// The ids that a warning is about, under its words.
type Remarks = indexmap::IndexMap<&'static str, Vec<String>>;

pub fn apply(project: &Project, edit: &mut Edit, lists: &[Incoming]) -> Result<Vec<Applied>> {
    if lists.is_empty() {
        return Ok(Vec::new());
    }
    edit.allow_cycles();
    edit.leave_boxes();
    let tasks = edit.before.tasks();
    let prefix = backlog::id_prefix(project, edit.caller, tasks)?;
    let mut backlog = Backlog::new(tasks, deleted::read(project)?, prefix);
    backlog.follow_renames(project.root(), lists);
    let mut made = 0;
    let apply_one = |incoming| {
        let ids = backlog.assign(incoming);
        Merge { incoming, backlog: &backlog, ids: &ids, remarks: Remarks::new() }
            .apply(edit, &mut made)
    };
    lists.iter().map(apply_one).collect()
}

struct Merge<'a> {
    incoming: &'a Incoming,
    backlog: &'a Backlog<'a>,
    ids: &'a [String],
    remarks: Remarks,
}

impl Merge<'_> {
    fn apply(mut self, edit: &mut Edit, made: &mut i64) -> Result<Applied> {
        let (Self { incoming, backlog, ids, .. }, before) = (&self, edit.before);
        let (incoming, backlog, ids) = (*incoming, *backlog, *ids);
        let (items, known) = (&incoming.list.items, backlog.known(incoming));
        let listed: HashSet<&String> = ids.iter().collect();
        let earlier = known.iter().filter(|_| incoming.list.has_fixed_keys);
        let mut by_key: HashMap<_, _> = earlier.map(|(task, it)| (&it.key, &task.id)).collect();
        by_key.extend(items.iter().map(|item| &item.key).zip(ids).rev());
        let twice = items.iter().filter(|item| item.id.is_some()).duplicates_by(|item| &item.key);
        twice.for_each(|item| {
            self.remark("has two tasks under one id, and links go to the first:", &item.key)
        });

        let id_of = |link: &Link| match link {
            Link::Item(at) => Some(&ids[*at]),
            Link::Key(key) => by_key.get(key).copied(),
        };
        let parent = |(item, id): (&Item, _)| Some((id, id_of(item.parent.as_ref()?)?));
        let parents: HashMap<&String, &String> = items.iter().zip(ids).filter_map(parent).collect();

        let mut applied = Applied::default();
        let mut with_new_work = Vec::new();
        for ((item, id), origin) in items.iter().zip(ids).zip(matching::origins(items)) {
            let lineage = std::iter::successors(Some(id), |id| parents.get(id).copied());
            let fields = self.fields(item, &by_key, &lineage.take(DEEPEST).collect_vec());
            let origin = Origin {
                format: incoming.format.name().to_owned(),
                list: incoming.name.clone(),
                status: item.task_status().name().to_owned(),
                remarks: remarks_digest(item),
                has_box: incoming.is_ours && !item.boxes.is_empty(),
                ..origin
            };
            let action = match before.get(id) {
                None if backlog.is_gone(id) => StagedAction::Skipped,
                None => {
                    *made += 1;
                    edit.put(self.create(edit, id, item, &fields, origin, *made));
                    if let (Some(Link::Item(parent)), Status::Open) = (&item.parent, item.status) {
                        with_new_work.push(*parent);
                    }
                    StagedAction::Created
                }
                Some(task) => self.update(edit, task, item, fields, origin, &listed)?,
            };
            applied.items.push((id.clone(), action));
        }
        // A heading is open for as long as it has work, even if a run closed it meanwhile.
        while let Some(at) = with_new_work.pop() {
            let is_heading = items[at].is_epic() && items[at].boxes.is_empty();
            if is_heading && edit.record(&ids[at]).is_some_and(|epic| epic.is_closed()) {
                edit.reopen(&ids[at], "It has new tasks")?;
                applied.items[at].1 = StagedAction::Updated;
                with_new_work.extend(items[at].parent.iter().filter_map(Link::item));
            }
        }

        let dropped = known.iter().map(|(task, _)| task).chain(backlog.staged(incoming));
        let dropped = dropped.filter(|_| !incoming.list.is_partial && !incoming.is_nameless);
        let dropped = dropped.filter(|task| !task.is_closed() && !listed.contains(&task.id));
        applied.dropped = dropped.map(|task| task.id.clone()).collect();
        self.warn(edit);
        Ok(applied)
    }

    fn remark(&mut self, words: &'static str, about: &str) {
        self.remarks.entry(words).or_default().push(about.to_owned());
    }

    fn warn(self, edit: &mut Edit) {
        let Incoming { shown, warnings, .. } = self.incoming;
        warnings.iter().take(DOUBTS_NAMED).unique().for_each(|warning| edit.warn(warning.clone()));
        if warnings.len() > DOUBTS_NAMED {
            let lines =
                self.incoming.list.doubts.iter().skip(DOUBTS_NAMED).filter(|it| it.line > 0);
            let lines = lines.map(|it| it.line).dedup().join(", ");
            let lines = if lines.is_empty() { lines } else { format!(", on lines {lines}") };
            edit.warn(format!(
                "{shown} has {} more of these{lines}",
                warnings.len() - DOUBTS_NAMED
            ));
        }
        for (words, ids) in self.remarks {
            let ids = ids.into_iter().unique().collect_vec();
            edit.warn(format!("{shown} {words} {}", some_of(&ids, IDS_NAMED, ids.len())));
        }
    }

    /// `lineage` is the item's own id, and those above it.
    fn fields(
        &mut self,
        item: &Item,
        by_key: &HashMap<&String, &String>,
        lineage: &[&String],
    ) -> Fields {
        let Incoming { list, links, .. } = self.incoming;
        let mut id_of = |link: &Link| {
            let id = match link {
                Link::Item(at) => Some(&self.ids[*at]),
                Link::Key(key) => by_key.get(key).copied().or_else(|| {
                    if item.status != Status::Done {
                        self.remark(
                            "names tasks that it does not have, which hold nothing up:",
                            &format!("`{key}`"),
                        );
                    }
                    None
                }),
            };
            id.filter(|id| !self.backlog.is_gone(id)).cloned()
        };
        let parent = item.parent.as_ref().and_then(&mut id_of).filter(|id| id != lineage[0]);
        // Other tools allow it. Here a parent waits for its children, so neither could start.
        let waits = item.depends_on.iter().filter_map(id_of).unique();
        let (own, waits): (Vec<_>, Vec<_>) = waits.partition(|id| lineage.contains(&id));
        if !own.is_empty() && item.status != Status::Done {
            self.remark(
                "makes these wait for a parent that waits for them, which is left out:",
                lineage[0],
            );
        }
        let label = list.plan.as_ref().map(|plan| format!("{LABEL_PREFIX}{plan}"));
        let description = links.append_to(&item.description);
        let mut fields = vec![
            (Field::Title, json!(item.title)),
            (Field::Priority, json!(priority::name(item.priority.unwrap_or(priority::DEFAULT)))),
            (Field::Type, json!(item.kind.unwrap_or(TaskType::Task).name())),
            (Field::Description, json!(description)),
            (Field::Labels, item.all_labels().chain(label.as_deref()).unique().collect()),
            (Field::DependsOn, json!(waits)),
            (Field::Parent, json!(parent)),
            (Field::Criteria, item.criteria.iter().unique().cloned().collect()),
        ];
        // A checklist has no place for these.
        if list.plan.is_none() {
            fields.extend([(Field::Assignee, json!(item.assignee)), (Field::Due, json!(item.due))]);
        }
        fields.retain(|(field, _)| !item.unsaid.contains(field));
        fields
    }

    fn create(
        &mut self,
        edit: &Edit,
        id: &str,
        item: &Item,
        fields: &Fields,
        origin: Origin,
        place: i64,
    ) -> Record {
        // A moment apart, so that tasks that are otherwise equal are offered in the list's order.
        let now = edit.now.checked_add(SignedDuration::from_micros(place)).unwrap_or(edit.now);
        let mut record = Record::new(id, &item.title, item.created_at.unwrap_or(now));
        bring_over(&mut record, fields, &[]);
        add_remarks(&mut record, item);
        record.set_status(item.task_status());
        record.set(Field::CameFrom, origin);
        if item.status == Status::Started {
            let words = "has work in progress, which nobody can claim until `cub task update ID --status open`:";
            self.remark(words, id);
        }
        if item.status == Status::Done {
            record.set_time(Field::ClosedAt, item.closed_at.or(item.updated_at));
        } else if let Some(author) = &item.outsider {
            record.propose(
                &format!("{author} wrote it, and is not known to belong to the project"),
                edit.now,
            );
            self.remark("has issues from outside the project, which wait in `cub inbox`:", id);
        }
        record
    }

    fn update(
        &mut self,
        edit: &mut Edit,
        task: TaskView,
        item: &Item,
        mut fields: Fields,
        mut origin: Origin,
        listed: &HashSet<&String>,
    ) -> Result<StagedAction> {
        let (id, now, last) = (&task.id, edit.now, Origin::of(task.task()));
        let was = last.as_ref().and_then(|last| TaskStatus::from_name(&last.status));
        let has_own_work = || task.children().any(|it| !it.is_closed() && !listed.contains(&it.id));
        let is_same = was == Some(item.task_status()) || item.unsaid.contains(&Field::Status);
        let mut is_changed = false;
        let is_taken_in = match (item.task_status(), task.is_closed()) {
            _ if is_same => false,
            // That is cub's own tick.
            (TaskStatus::Closed, true) if origin.has_box => false,
            (TaskStatus::Closed, false) if task.is_held_by_run() => {
                self.remark("says that these are done, and a run is left to decide:", id);
                false
            }
            (TaskStatus::Closed, false) if task.is_epic() && has_own_work() => false,
            // The close ends the claim, and gives the task what was spent on it.
            (TaskStatus::Closed, false) if task.claim().is_some() => {
                edit.close(id, &format!("Done in {}", self.incoming.format.name()))?;
                is_changed = true;
                true
            }
            (TaskStatus::Closed, false) => {
                is_changed = edit.change(id, |record| {
                    record.set_status(TaskStatus::Closed);
                    record.set_time(Field::ClosedAt, item.closed_at.or(Some(now)));
                })?;
                true
            }
            (TaskStatus::Open | TaskStatus::InProgress, true)
                if was == Some(TaskStatus::Closed) =>
            {
                edit.reopen(id, &format!("Not done in {}", self.incoming.format.name()))?;
                self.remark("reopens", id);
                is_changed = true;
                true
            }
            (status, false) if was == Some(task.status) && task.details().claimed_at.is_none() => {
                is_changed = edit.change(id, |record| record.set_status(status))?;
                true
            }
            _ => true,
        };
        if !is_taken_in {
            origin.status = last.clone().unwrap_or_default().status;
        }
        if is_same && origin.has_box && task.is_closed() != (item.status == Status::Done) {
            let words = match task.is_closed() {
                true => "has empty boxes for these, which stay closed until `cub task reopen`:",
                false => "has ticks for these, which stay open until `cub task close`:",
            };
            self.remark(words, id);
        }

        let status = edit.record(id).and_then(|record| record.status());
        let is_begun = matches!(status, Some(TaskStatus::Closed | TaskStatus::InProgress));
        let said = Snapshot::of(task.task());
        let is_text = |field: &Field| matches!(field, Field::Title | Field::Description);
        let is_rewritten =
            fields.iter().any(|(field, text)| is_text(field) && !said.says(*field, text.clone()));
        let outsider =
            item.outsider.as_ref().filter(|_| is_rewritten || (task.is_closed() && !is_begun));
        // Nobody would be asked about the new text, and agents read closed tasks too.
        if outsider.is_some() && is_begun {
            fields.retain(|(field, _)| !is_text(field));
            if status == Some(TaskStatus::InProgress) {
                self.remark(
                    "has new text from outside the project, which is left out while work goes on:",
                    id,
                );
            }
        }
        if task.claim().is_some() {
            fields.retain(|(field, _)| *field != Field::Assignee);
        }
        // With nothing remembered, any value that it has may have been set here.
        let own = match said.0.is_empty() {
            true => fields.iter().map(|(field, _)| *field).collect(),
            false => Vec::from_iter(item.priority.is_none().then_some(Field::Priority)),
        };
        let outsider = outsider.filter(|_| !is_begun);
        is_changed |= edit.change(id, |record| {
            let waiting = record.waiting();
            bring_over(record, &fields, &own);
            // The list's own hold may have ended, which is no answer from a person.
            waiting.iter().for_each(|waiting| record.wait(waiting));
            if last.as_ref().is_none_or(|last| last.remarks != origin.remarks) {
                add_remarks(record, item);
            }
            if let Some(author) = outsider {
                record.propose(&format!("it has changed on GitHub, and {author} is not known to belong to the project"), now);
            }
        })?;
        if outsider.is_some() {
            self.remark("has issues from outside the project, which wait in `cub inbox`:", id);
        }
        if let Some(last) = last {
            origin.list = given(&origin.list).unwrap_or(last.list);
            origin.steps_done =
                if item.status == Status::Done { last.steps_done } else { Vec::new() };
        }
        edit.change(id, |record| record.set(Field::CameFrom, origin))?;
        Ok(if is_changed { StagedAction::Updated } else { StagedAction::Unchanged })
    }
}

fn remarks_digest(item: &Item) -> String {
    let texts =
        item.comments.iter().map(|comment| &*comment.text).chain([&*item.notes]).collect_vec();
    if texts == [""] { String::new() } else { digest(&texts) }
}

/// Adds the notes and comments that the task lacks.
fn add_remarks(record: &mut Record, item: &Item) {
    let notes = record.text(Field::Notes);
    let known: HashSet<&str> = notes.split("\n\n").collect();
    let new = item.notes.split("\n\n").filter(|it| !known.contains(it)).join("\n\n");
    if !new.is_empty() {
        record.add_note(&new);
    }
    let mut comments: Vec<Value> = record.get(Field::Comments).unwrap_or_default();
    let known: HashSet<Value> = comments.iter().cloned().collect();
    comments.extend(item.comments.iter().map(Comment::to_json).filter(|it| !known.contains(it)));
    if comments.len() > known.len() {
        record.set(Field::Comments, comments);
    }
}
