//! Finds the tasks that reworded or moved items may be. Each item is compared with a bounded number
//! of tasks, those that share something with it, so the time grows in step with the plan.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use crate::model::task::links::without_links;
use crate::model::task::staged::{Snapshot, fingerprint};
use crate::model::task::{Field, Task};
use crate::services::plan::parse::Item;

/// If no more tasks than this share a thing with an item, it is compared with them all.
const FEW: usize = 32;
/// Otherwise, with this many around its own place in the plan.
const NEAREST: usize = 8;
const RAREST_WORDS: usize = 2;

/// Something that an item and a task can have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Mark {
    Id(String),
    Title(String),
    /// The fingerprint of the title that the plan gives or gave.
    PlannedTitle(String),
    Letters(String),
    Description(String),
    Epic(Option<String>),
    WordInEpic(Option<String>, String),
}

/// What is compared of an item or a task.
pub struct Profile {
    title: String,
    planned_title: String,
    letters: String,
    description: Option<String>,
    epic: Option<String>,
    is_closed: bool,
    /// For each of an epic's tasks, the marks that it is known by.
    children: Vec<Vec<Mark>>,
    marks_of_children: HashSet<Mark>,
}

impl Profile {
    pub fn of_item(item: &Item, epic: Option<&str>, children: &[&Item]) -> Self {
        let child =
            |child: &&Item| child_marks(child.id.as_deref(), &child.title, &child.description);
        Self {
            planned_title: fingerprint(&item.title.clone().into()),
            ..Self::new(&item.title, &item.description, epic, children.iter().map(child).collect())
        }
    }

    pub fn of_task(task: &Task, children: &[&Task]) -> Self {
        let description = |task: &Task| without_links(&task.details().description).to_owned();
        let child = |child: &&Task| child_marks(Some(&child.id), &child.title, &description(child));
        let children = children.iter().map(child).collect();
        Self {
            planned_title: Snapshot::of(task).fingerprint(Field::Title).to_owned(),
            is_closed: task.is_closed(),
            ..Self::new(&task.title, &description(task), task.parent.as_deref(), children)
        }
    }

    fn new(title: &str, description: &str, epic: Option<&str>, children: Vec<Vec<Mark>>) -> Self {
        Self {
            title: plain(title),
            planned_title: String::new(),
            letters: title.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect(),
            description: is_telling(description).then(|| description.to_owned()),
            epic: epic.map(str::to_owned),
            is_closed: false,
            marks_of_children: children.iter().flatten().cloned().collect(),
            children,
        }
    }

    fn marks(&self) -> impl Iterator<Item = Mark> {
        let always = [
            Mark::Title(self.title.clone()),
            Mark::PlannedTitle(self.planned_title.clone()),
            Mark::Letters(self.letters.clone()),
            Mark::Epic(self.epic.clone()),
        ];
        always.into_iter().chain(self.description.clone().map(Mark::Description))
    }

    fn words(&self) -> impl Iterator<Item = Mark> {
        let words: BTreeSet<&str> = self.title.split(|c: char| !c.is_alphanumeric()).collect();
        words.into_iter().map(|word| Mark::WordInEpic(self.epic.clone(), word.to_owned()))
    }
}

/// The places of the items and the tasks that may well be one, the likeliest first. Both are in
/// their plan's order. `is_planned` says whether the plan still has an epic.
pub fn pairs(
    items: &[Profile],
    tasks: &[Profile],
    is_planned: &dyn Fn(&str) -> bool,
) -> Vec<(usize, usize)> {
    let index = Index::of(tasks);
    let mut pairs = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let place = at * tasks.len() / items.len();
        let scored =
            |task: usize| (score(item, &tasks[task], is_planned), task.abs_diff(place), at, task);
        let candidates = index.candidates(item, place).into_iter();
        pairs.extend(candidates.map(scored).filter(|pair| pair.0 > 0.0));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    pairs.into_iter().map(|(.., item, task)| (item, task)).collect()
}

/// The places of the tasks that have each mark, in order.
struct Index {
    own: HashMap<Mark, Vec<usize>>,
    of_children: HashMap<Mark, Vec<usize>>,
}

impl Index {
    fn of(tasks: &[Profile]) -> Self {
        let own = tasks.iter().map(|task| task.marks().chain(task.words()));
        let of_children = tasks.iter().map(|task| task.marks_of_children.iter().cloned());
        Self { own: places(own), of_children: places(of_children) }
    }

    fn candidates(&self, item: &Profile, place: usize) -> BTreeSet<usize> {
        let by_word = item.words().filter_map(|word| self.own.get(&word));
        let by_word = by_word.sorted_by_key(|tasks| tasks.len()).take(RAREST_WORDS);
        let sharing = item.marks().filter_map(|mark| self.own.get(&mark)).chain(by_word);

        let epics = item.marks_of_children.iter().filter_map(|mark| self.of_children.get(mark));
        let hits = epics.flat_map(|epics| near(epics, place)).counts().into_iter();
        let by_children = hits.sorted_by_key(|&(epic, hits)| (Reverse(hits), epic));
        let by_children = by_children.take(FEW).map(|(epic, _)| *epic);

        sharing.flat_map(|tasks| near(tasks, place)).copied().chain(by_children).collect()
    }
}

fn places(marks: impl Iterator<Item: Iterator<Item = Mark>>) -> HashMap<Mark, Vec<usize>> {
    marks.enumerate().flat_map(|(at, marks)| marks.map(move |mark| (mark, at))).into_group_map()
}

fn near(places: &[usize], place: usize) -> &[usize] {
    if places.len() <= FEW {
        return places;
    }
    let start = places.partition_point(|other| *other < place).saturating_sub(NEAREST / 2);
    &places[start.min(places.len() - NEAREST)..][..NEAREST]
}

/// Above zero if the item may well be this task.
fn score(item: &Profile, task: &Profile, is_planned: &dyn Fn(&str) -> bool) -> f64 {
    let titles = if item.planned_title == task.planned_title {
        1.0
    } else {
        strsim::normalized_levenshtein(&item.title, &task.title)
    };
    // Mistaking new work for a task that is closed would lose it, so that takes more evidence.
    let is_alike =
        if task.is_closed { titles >= 1.0 || item.letters == task.letters } else { titles > 0.6 };

    let was_there =
        |child: &&Vec<Mark>| child.iter().any(|mark| task.marks_of_children.contains(mark));
    let (shared, had) = (item.children.iter().filter(was_there).count(), task.children.len());
    let has_same_children = shared > 0
        && shared * 2 >= item.children.len().max(had)
        && (!task.is_closed || shared >= had);

    // A file may be used again for another plan, which also has an "Add tests".
    let was_moved = task.epic.as_deref().is_none_or(is_planned);
    let signs = [
        titles >= 1.0 && was_moved,
        is_alike && item.epic == task.epic,
        item.description.is_some() && item.description == task.description,
        has_same_children,
    ];
    match signs.iter().filter(|sign| **sign).count() {
        0 => 0.0,
        count => (count + shared) as f64 + titles,
    }
}

fn child_marks(id: Option<&str>, title: &str, description: &str) -> Vec<Mark> {
    let id = id.map(|id| Mark::Id(id.to_owned()));
    let description = is_telling(description).then(|| Mark::Description(description.to_owned()));
    [id, Some(Mark::Title(title.to_owned())), description].into_iter().flatten().collect()
}

/// A few words, such as an estimate, are shared by many tasks.
pub fn is_telling(description: &str) -> bool {
    description.split_whitespace().nth(2).is_some()
}

/// From 0 to 1.
pub fn of_titles(a: &str, b: &str) -> f64 {
    strsim::normalized_levenshtein(&plain(a), &plain(b))
}

fn plain(title: &str) -> String {
    title.chars().take(200).filter(|c| !"`*".contains(*c)).collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_meets_few_tasks_however_many_are_alike_and_its_own_is_among_them() {
        let profile = |title: String| Profile {
            planned_title: title.clone(),
            ..Profile::new(&title, "The same few words", Some("e"), Vec::new())
        };
        let tasks: Vec<_> = (0..5000).map(|n| profile(format!("Write the part p{n}"))).collect();
        let found = Index::of(&tasks).candidates(&profile("Build the part p4000".into()), 7);
        assert!(found.contains(&4000) && found.len() <= FEW, "{found:?}");
    }
}
