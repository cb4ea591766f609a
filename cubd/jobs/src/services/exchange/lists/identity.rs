//! Says which task each item of a list is, so that importing twice makes nothing twice.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use cub_proto::v1::BacklogFormat;
use itertools::Itertools;

use super::Incoming;
use crate::model::digest::{digest, stable_id};
use crate::model::formats::matching::{self, Known};
use crate::model::formats::{Item, Status};
use crate::model::json;
use crate::model::task::links::{self, LABEL_PREFIX};
use crate::model::task::origin::Origin;
use crate::model::task::staged::fingerprint;
use crate::model::task::{Field, Task, Tasks};
use crate::store::tasks::deleted::Deletions;

/// The backlog as it was before the import, looked through once for all of its lists.
pub struct Backlog<'a> {
    tasks: &'a Tasks,
    deleted: Deletions,
    prefix: String,
    by_list: HashMap<String, Vec<(&'a Task, Origin)>>,
    /// The name that a list of this import had before its file was renamed.
    old_names: HashMap<String, String>,
    /// What `cub stage` made of each file before that had a reader.
    by_plan: HashMap<String, Vec<&'a Task>>,
    /// The deleted tasks, by their plan's label and the fingerprint of their title.
    gone: HashMap<(String, String), Vec<String>>,
    /// The ids that items of this import have.
    taken: HashSet<String>,
}

impl<'a> Backlog<'a> {
    pub fn new(tasks: &'a Tasks, deleted: Deletions, prefix: String) -> Self {
        let (mut by_list, mut by_plan) = (Vec::new(), Vec::new());
        for task in tasks.iter() {
            match Origin::of(task) {
                Some(origin) => by_list.push((origin.list.clone(), (task, origin))),
                None if task.label_value(LABEL_PREFIX).is_some() => {
                    by_plan
                        .extend(links::read(&task.details().description).plan.map(|it| (it, task)));
                }
                None => {}
            }
        }
        // Twins are paired in their order.
        by_list.sort_by_key(|(_, (task, origin))| (origin.twins, task.created_at));
        let gone = deleted.iter().filter(|(id, _)| tasks.get(id).is_none()).flat_map(|(id, it)| {
            let title = json::text(&it.staged, Field::Title);
            let labels = json::strings(&it.staged, Field::Labels).into_iter();
            labels.map(move |label| ((label.to_owned(), title.to_owned()), id.clone()))
        });
        let gone = gone.into_group_map();
        let (by_list, by_plan) =
            (by_list.into_iter().into_group_map(), by_plan.into_iter().into_group_map());
        Self {
            tasks,
            deleted,
            prefix,
            by_list,
            old_names: HashMap::new(),
            by_plan,
            gone,
            taken: HashSet::new(),
        }
    }

    /// A new file is a list whose own file is gone if it has all of that one's tasks, under the same
    /// headings. Not so if it has finished work unticked: that is a checklist which is used again.
    pub fn follow_renames(&mut self, root: &Path, lists: &[Incoming]) {
        let new = lists.iter().filter(|it| it.is_ours && self.known(it).is_empty()).collect_vec();
        let archived = HashSet::<&String>::from_iter(lists.iter().flat_map(|it| &it.formerly));
        let lost = self.by_list.iter().filter(|(name, _)| {
            !new.is_empty() && !archived.contains(name) && !root.join(name).exists()
        });
        let lost = lost.map(|(name, tasks)| (name, tasks.iter().filter(|it| it.1.has_box)));
        let mut lost = lost.filter(|(_, tasks)| tasks.clone().next().is_some()).collect_vec();
        lost.sort_by_key(|(name, _)| *name);
        for Incoming { name, list, .. } in new {
            let places =
                matching::origins(&list.items).into_iter().map(|it| (it.title, it.context));
            let statuses = places.zip(list.items.iter().map(|item| item.status)).into_group_map();
            let is_kept = |(task, was): &(&Task, Origin)| {
                let now = statuses.get(&(was.title.clone(), was.context.clone()));
                now.is_some_and(|now| !task.is_closed() || now.contains(&Status::Done))
            };
            if let Some(at) = lost.iter().position(|(_, tasks)| tasks.clone().all(is_kept)) {
                self.old_names.insert(name.clone(), lost.remove(at).0.clone());
            }
        }
    }

    /// The tasks that came from this list.
    pub fn known(&self, incoming: &Incoming) -> &[(&'a Task, Origin)] {
        let names =
            [Some(&incoming.name), incoming.formerly.as_ref(), self.old_names.get(&incoming.name)];
        names
            .into_iter()
            .flatten()
            .find_map(|name| self.by_list.get(name))
            .map_or(&[], Vec::as_slice)
    }

    /// The tasks that the plan parser made of this list.
    pub fn staged(&self, incoming: &Incoming) -> &[&'a Task] {
        self.by_plan.get(&incoming.name).map_or(&[], Vec::as_slice)
    }

    pub fn is_gone(&self, id: &str) -> bool {
        self.tasks.get(id).is_none() && self.deleted.contains_key(id)
    }

    pub fn assign(&mut self, incoming: &Incoming) -> Vec<String> {
        let (list, free) = (&incoming.list, self.known(incoming).iter());
        let known = free.filter(|(task, _)| !self.taken.contains(&task.id)).cloned().collect_vec();
        let views = known.iter().map(|(task, origin)| Known::of(task, origin)).collect_vec();
        let found = matching::likely(list, &views, incoming.is_nameless).into_iter();
        let mut found = found.map(|at| Some(known[at?].0.id.clone())).collect_vec();
        // The epic of a whole list is called after its file, which may have another name now.
        if !self.by_list.contains_key(&incoming.name)
            && list.items.first().is_some_and(Item::is_epic)
        {
            let tops = known.iter().filter(|(task, _)| task.is_epic() && task.parent.is_none());
            let top = tops.map(|(task, _)| task.id.clone()).exactly_one().ok();
            if found[0].is_none() && !found.contains(&top) {
                found[0] = top;
            }
        }
        self.taken.extend(found.iter().flatten().cloned());

        let staged = self.staged(incoming).iter().rev();
        let mut staged =
            staged.copied().into_group_map_by(|task| gist(&task.title, task.is_epic()));
        let mut attempts = HashMap::new();
        let mut give = |(item, found): (&Item, Option<String>)| {
            let earlier = || {
                staged.get_mut(&gist(&item.title, item.is_epic()))?.pop().map(|it| it.id.clone())
            };
            let id = found.or_else(earlier).or_else(|| self.by_id(incoming, item));
            let id = id.or_else(|| self.among_the_deleted(incoming, item));
            let id = id.unwrap_or_else(|| self.new_id(incoming, item, &mut attempts));
            self.taken.insert(id.clone());
            id
        };
        list.items.iter().zip(found).map(&mut give).collect()
    }

    /// The same task may have come by another path, or in a plain import that kept its number.
    fn by_id(&self, incoming: &Incoming, item: &Item) -> Option<String> {
        let is_same = |task: &&Task| match Origin::of(task) {
            Some(origin) => {
                let is_unnamed = origin.list.is_empty() || incoming.name.is_empty();
                (origin.format == incoming.format.name() && origin.key == item.key)
                    && (origin.title == digest(&[&item.title])
                        || (is_unnamed && incoming.format == BacklogFormat::Github))
            }
            None => task.title == item.title,
        };
        let tasks = [item.id.as_ref()?, &item.key].into_iter().filter_map(|id| self.tasks.get(id));
        tasks.filter(is_same).map(|task| task.id.clone()).find(|id| !self.taken.contains(id))
    }

    /// A task that was retitled and then deleted does not have the id that its title gives.
    fn among_the_deleted(&mut self, incoming: &Incoming, item: &Item) -> Option<String> {
        let label = format!("{LABEL_PREFIX}{}", incoming.list.plan.as_ref()?);
        self.gone.get_mut(&(label, fingerprint(&item.title.clone().into())))?.pop()
    }

    /// The same in every clone, so that two people who import one list get the same tasks.
    fn new_id(
        &self,
        incoming: &Incoming,
        item: &Item,
        attempts: &mut HashMap<String, usize>,
    ) -> String {
        let is_free = |id: &String| !self.taken.contains(id) && self.tasks.get(id).is_none();
        let is_plain = |id: &String| {
            id.starts_with(char::is_alphanumeric)
                && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        // Where ids are used again, a deleted task is not all that ever has its id.
        let is_anothers = |id: &String| {
            let said = self.deleted.get(id).map(|it| json::text(&it.staged, Field::Title));
            let is_retitled =
                said.is_some_and(|said| said != fingerprint(&item.title.clone().into()));
            is_retitled && incoming.format != BacklogFormat::Github
        };
        if let Some(id) =
            item.id.clone().filter(|id| is_free(id) && is_plain(id) && !is_anothers(id))
        {
            return id;
        }
        let seed = digest(&[&incoming.name, &item.context, &item.title]);
        let attempt = attempts.entry(seed.clone()).or_default();
        loop {
            let id = stable_id(&self.prefix, &[&seed, &attempt.to_string()]);
            *attempt += 1;
            if is_free(&id) {
                return id;
            }
        }
    }
}

/// What the plan parser and a reader both make of a line: the start of its first sentence. The
/// parser gave a plan one epic.
fn gist(title: &str, is_epic: bool) -> (String, bool) {
    let title = regex::regex!(r"^(?:\[[^\]]*\]\s*)+").replace(title, "");
    let sentence = title.split(". ").next().unwrap_or_default().to_lowercase();
    (sentence.chars().filter(|c| c.is_alphanumeric()).take(40).collect(), is_epic)
}
