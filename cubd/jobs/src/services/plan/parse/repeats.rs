//! Tasks that a plan mentions twice: once in full, and once in a table or a list.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Item, Problem};

/// Folds each brief mention into the task that it repeats, and refuses an id that is used twice.
pub fn fold(items: Vec<Item>, problems: &mut Vec<Problem>) -> Vec<Item> {
    let has_placed_tasks = items.iter().any(|item| !item.is_epic && !is_loose(item));
    let mut originals: HashMap<(Key, String), Vec<usize>> = HashMap::new();
    let mut repeated = vec![None; items.len()];

    // Items that are written out come first, then rows within an epic, then the rest.
    for index in (0..items.len()).sorted_by_key(|&at| (items[at].is_brief, is_loose(&items[at]))) {
        let item = &items[index];
        let keys = keys(item);
        repeated[index] = keys.iter().filter(|_| item.is_brief).find_map(|key| {
            originals.get(key)?.iter().copied().find(|&at| repeats(item, &items[at], key.0))
        });
        if repeated[index].is_some() {
            continue;
        }
        if let Some(id) = &item.id
            && let Some(first) = originals.get(&(Key::Id, id.to_lowercase()))
        {
            let first = items[first[0]].line;
            problems.push(item.problem(format!("the id `{id}` is already used on line {first}")));
        } else if is_loose(item)
            && item.id.is_none()
            && item.named_epic.is_none()
            && has_placed_tasks
        {
            let why = "is under no epic and matches no other task; move it, or give it an id";
            problems.push(item.problem(format!("`{}` {why}", item.title)));
        }
        keys.into_iter().for_each(|key| originals.entry(key).or_default().push(index));
    }

    let mut kept = Vec::new();
    let mut mentions = Vec::new();
    let mut new_index = Vec::new();
    for (item, original) in items.into_iter().zip(repeated) {
        new_index.push(kept.len());
        match original {
            Some(original) => mentions.push((original, item)),
            None => kept.push(item),
        }
    }
    for item in &mut kept {
        item.epic = item.epic.map(|epic| new_index[epic]);
    }
    for (original, mention) in mentions {
        let item = &mut kept[new_index[original]];
        item.id = item.id.take().or(mention.id);
        item.number = item.number.take().or(mention.number);
        item.priority = item.priority.or(mention.priority);
        item.done |= mention.done;
        if item.description.is_empty() {
            item.description = mention.description;
        }
        item.labels.extend(mention.labels);
        item.criteria.extend(mention.criteria);
        item.depends_on.extend(mention.depends_on);
        item.blocks.extend(mention.blocks);
    }
    kept
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Id,
    Title,
    Number,
}

fn keys(item: &Item) -> Vec<(Key, String)> {
    let names = [item.id.as_ref(), Some(&item.title), item.number.as_ref()];
    let keyed = [Key::Id, Key::Title, Key::Number].into_iter().zip(names);
    keyed.filter_map(|(key, name)| Some((key, name?.to_lowercase()))).collect()
}

fn is_loose(item: &Item) -> bool {
    item.is_brief && item.epic.is_none()
}

fn repeats(item: &Item, original: &Item, key: Key) -> bool {
    let is_summary = !original.is_brief || (is_loose(item) && !is_loose(original));
    let ids_agree = item.id.is_none() || original.id.is_none();
    let is_near = item.epic.is_none() || item.epic == original.epic;
    match key {
        Key::Id => is_summary || item.title.is_empty() || item.title == original.title,
        Key::Title | Key::Number => is_summary && ids_agree && is_near && !original.is_epic,
    }
}
