//! Finds a task's item again, in a list that has been edited since.

use std::collections::{HashMap, VecDeque};

use itertools::Itertools;

use super::{Item, List, Status};
use crate::base::Order;
use crate::model::digest::digest;
use crate::model::task::Task;
use crate::model::task::origin::Origin;

/// An item is compared with every task that is left under its heading, if there are no more.
const FEW: usize = 32;

/// A task that came from the list.
pub struct Known<'a> {
    pub origin: &'a Origin,
    pub title: &'a str,
    pub is_closed: bool,
    pub is_epic: bool,
}

impl<'a> Known<'a> {
    pub fn of(task: &'a Task, origin: &'a Origin) -> Self {
        Self { origin, title: &task.title, is_closed: task.is_closed(), is_epic: task.is_epic() }
    }
}

/// What each item is known by. The rest of each origin is empty.
pub fn origins(items: &[Item]) -> Vec<Origin> {
    let same = |item: &Item| (item.title.clone(), item.context.clone(), item.key.clone());
    let (titles, twins) = (items.iter().counts_by(|it| &it.title), items.iter().counts_by(same));
    let mut seen = HashMap::new();
    let origin = |item: &Item| {
        let place = seen.entry(same(item)).and_modify(|place| *place += 1).or_insert(0);
        Origin {
            key: item.key.clone(),
            title: digest(&[&item.title]),
            context: if item.context.is_empty() { String::new() } else { digest(&[&item.context]) },
            twins: (titles[&item.title] > 1).then(|| (*place, twins[&same(item)])),
            ..Origin::default()
        }
    };
    items.iter().map(origin).collect()
}

/// For each task, the item that is surely its own. A wrong tick would be worse than none.
pub fn surely(items: &[Item], tasks: &[Known]) -> Vec<Option<usize>> {
    let now = origins(items);
    let places = || now.iter().zip(0..);
    let by_all = places().map(|(it, at)| ((&it.title, &it.context, &it.key), at)).into_group_map();
    let by_title = places().map(|(it, at)| (&it.title, at)).into_group_map();
    let by_key = places().map(|(it, at)| ((&it.context, &it.key), at)).into_group_map();
    let only = |found: Option<&Vec<usize>>| found?.iter().copied().exactly_one().ok();
    let find = |Known { origin: was, title, .. }: &Known| {
        let (place, count) = was.twins.unwrap_or((0, 1));
        let same = by_all.get(&(&was.title, &was.context, &was.key));
        let namesakes = by_title.get(&was.title);
        let same =
            same.filter(|same| same.len() == count).and_then(|same| same.get(place).copied());
        let moved = || only(namesakes).filter(|_| was.twins.is_none());
        // People add remarks to a line, and its key shows that it is still the same one.
        let extended = || {
            let at = only(by_key.get(&(&was.context, &was.key)))?;
            let rest = items[at].title.strip_prefix(title)?;
            let is_same =
                !was.key.is_empty() && namesakes.is_none() && was.title == digest(&[title]);
            (is_same && !rest.starts_with(char::is_alphanumeric)).then_some(at)
        };
        same.or_else(moved).or_else(extended)
    };
    tasks.iter().map(find).collect()
}

/// For each item, the task that it most likely is. Where the tasks `may_be_others`, of another
/// list, only an item that is the same in every way counts.
pub fn likely(list: &List, tasks: &[Known], may_be_others: bool) -> Vec<Option<usize>> {
    let now = origins(&list.items);
    let mut pairs = Pairs { found: vec![None; now.len()], is_taken: vec![false; tasks.len()] };
    // Which of the title, the context and the key must be the same, from the surest to the least.
    let rounds: &[[bool; 3]] = match list.has_fixed_keys {
        true => &[[true, true, true], [false, true, true], [true, false, true]],
        false if may_be_others => &[[true, true, true]],
        false => {
            &[[true, true, true], [true, true, false], [true, false, true], [true, false, false]]
        }
    };
    for round in rounds {
        let mark = |it: &Origin| {
            let parts = [&it.title, &it.context, &it.key].into_iter().zip(round);
            parts.filter(|(_, counts)| **counts).map(|(part, _)| part).join("\0")
        };
        let free = pairs.free_tasks().map(|at| (mark(tasks[at].origin), at)).into_group_map();
        let mut free: HashMap<_, VecDeque<_>> =
            free.into_iter().map(|(k, v)| (k, v.into())).collect();
        for at in pairs.free_items() {
            let Some(queue) = free.get_mut(&mark(&now[at])) else { continue };
            // Another "Add tests" under another heading is new work, however the first one ended.
            let is_new = |task: usize| {
                *round == [true, false, false]
                    && tasks[task].origin.twins.is_some()
                    && would_lose_work(&list.items[at], &tasks[task])
            };
            if let Some(task) = queue.pop_front().filter(|task| !is_new(*task)) {
                pairs.join(at, task);
            }
        }
    }
    if !list.has_fixed_keys && !may_be_others {
        pairs.by_likeness(&list.items, tasks, |at| &now[at].key, |task| &task.origin.key);
        pairs.by_likeness(&list.items, tasks, |at| &now[at].context, |task| &task.origin.context);
    }
    pairs.found
}

struct Pairs {
    found: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn free_tasks(&self) -> impl Iterator<Item = usize> {
        self.is_taken.iter().positions(|is_taken| !is_taken)
    }

    fn free_items(&self) -> Vec<usize> {
        self.found.iter().positions(Option::is_none).collect()
    }

    fn join(&mut self, item: usize, task: usize) {
        (self.found[item], self.is_taken[task]) = (Some(task), true);
    }

    /// Compares the titles of the items and the tasks that are in one group.
    fn by_likeness<'a>(
        &mut self,
        items: &[Item],
        tasks: &'a [Known],
        of_item: impl Fn(usize) -> &'a String,
        of_task: impl Fn(&'a Known) -> &'a String,
    ) {
        let groups = self.free_tasks().map(|at| (of_task(&tasks[at]), at)).into_group_map();
        let mut scored = Vec::new();
        for at in self.free_items() {
            let group = groups.get(of_item(at)).filter(|group| group.len() <= FEW);
            let score = |&task: &usize| Some((likeness(&items[at], &tasks[task])?, at, task));
            scored.extend(group.into_iter().flatten().filter_map(score));
        }
        scored.order_by(|a, b| b.0.total_cmp(&a.0));
        for (_, item, task) in scored {
            if self.found[item].is_none() && !self.is_taken[task] {
                self.join(item, task);
            }
        }
    }
}

fn would_lose_work(item: &Item, task: &Known) -> bool {
    task.is_closed && item.status != Status::Done
}

fn likeness(item: &Item, task: &Known) -> Option<f64> {
    let [new, old] = [&*item.title, task.title]
        .map(|it| it.chars().take(200).collect::<String>().to_lowercase());
    let is_longer = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let is_extended = is_longer(&new, &old) || is_longer(&old, &new);
    let score = strsim::normalized_levenshtein(&new, &old);
    let has_same_key = !item.key.is_empty() && item.key == task.origin.key;
    let is_alike = match would_lose_work(item, task) && !item.is_epic() {
        true => is_extended && has_same_key,
        false => is_extended || score > if has_same_key { 0.4 } else { 0.6 },
    };
    (is_alike && (has_same_key || item.is_epic() == task.is_epic)).then_some(score)
}
