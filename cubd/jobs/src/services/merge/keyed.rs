//! Merges files with one record on each line, by id. A line that needs no change keeps its bytes.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde::Deserialize;
use serde_json::Value;

use super::{Side, WasDeleted};
use crate::model::merge::{Versions, merge_values};
use crate::model::task::{Field, Record};

/// A record's id, or the whole of a line that is no record.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key<'a> {
    Id(Cow<'a, str>),
    Other(&'a str),
}

pub type Lines<'a> = IndexMap<Key<'a>, Cow<'a, str>>;

/// What differs between the kinds of file.
pub trait Policy {
    /// Whether two lines say the same, however they are spelled.
    fn same(&self, a: &str, b: &str) -> bool;

    /// Merges two changed versions of one record.
    fn combine(&self, lines: Versions<&str>, decisions: &mut Vec<String>) -> String;

    /// A new id and line for `b`, if it is a different record that was given the same id as `a`
    /// and is the one to give way.
    fn renumber(&self, _a: &str, _b: &str) -> Option<(String, String)> {
        None
    }

    /// The line, if it names the id `from` and now names `to`.
    fn relink(&self, _line: &str, _from: &str, _to: &str) -> Option<String> {
        None
    }
}

/// Records whose fields mean nothing to the merge.
pub struct Plain;

impl Policy for Plain {
    fn same(&self, a: &str, b: &str) -> bool {
        parse(a) == parse(b)
    }

    fn combine(&self, lines: Versions<&str>, _: &mut Vec<String>) -> String {
        merge_values(lines.base.map(parse).as_ref(), &parse(lines.ours), &parse(lines.theirs))
            .to_string()
    }
}

fn parse(line: &str) -> Value {
    Record::parse(line).map_or_else(|_| line.into(), |record| record.to_map().into())
}

pub fn key(line: &str) -> Key<'_> {
    #[derive(Deserialize)]
    struct Identified<'a> {
        #[serde(borrow)]
        id: Cow<'a, str>,
    }
    let record =
        line.trim_start().starts_with('{').then(|| serde_json::from_str::<Identified>(line).ok());
    // The store also reads `"ID"` and a number, so those must merge by id too.
    let loosely = || Some(Record::parse(line).ok()?.text(Field::Id)).filter(|id| !id.is_empty());
    let id = record.flatten().map(|record| record.id).or_else(|| loosely().map(Cow::Owned));
    id.map_or(Key::Other(line), Key::Id)
}

/// Reads one version of the file. Lines with one id, as a union merge leaves them, become one.
pub fn read<'a>(text: &'a str, policy: &dyn Policy, decisions: &mut Vec<String>) -> Lines<'a> {
    let mut lines = Lines::new();
    // Joining files that each have a byte order mark leaves one in the middle.
    let unmarked = text.lines().map(|line| line.trim_start_matches('\u{feff}'));
    for line in unmarked.filter(|line| !line.trim().is_empty()) {
        let mut first = match lines.entry(key(line)) {
            Entry::Occupied(first) => first,
            Entry::Vacant(place) => place.insert_entry(line.into()),
        };
        if first.get() == line || policy.same(first.get(), line) {
            continue;
        }
        let renumbered = policy.renumber(first.get(), line).or_else(|| {
            let renumbered = policy.renumber(line, first.get())?;
            first.insert(line.into());
            Some(renumbered)
        });
        match renumbered {
            Some((id, line)) => {
                decisions.push(collision(first.key(), &id));
                lines.entry(Key::Id(id.into())).or_insert(line.into());
            }
            None => {
                let combined = policy
                    .combine(Versions { base: None, ours: first.get(), theirs: line }, decisions);
                first.insert(combined.into());
            }
        }
    }
    lines
}

fn collision(old: &Key, new: &str) -> String {
    let old = match old {
        Key::Id(id) => id,
        Key::Other(line) => *line,
    };
    format!(
        "two tasks were given the id {old}; the newer is now {new}, and `cub doctor --fix` moves its ledger entry"
    )
}

pub fn merge(
    texts: Versions<&str>,
    policy: &dyn Policy,
    was_deleted: WasDeleted,
    decisions: &mut Vec<String>,
) -> String {
    let mut base = read(texts.base.unwrap_or_default(), policy, &mut Vec::new());
    let mut ours = read(texts.ours, policy, decisions);
    let mut theirs = read(texts.theirs, policy, decisions);
    separate(&mut base, &ours, &mut theirs, policy, decisions);
    separate(&mut base, &theirs, &mut ours, policy, decisions);

    let same = |a: &str, b: &str| a == b || policy.same(a, b);
    let is_crlf = texts.ours.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let mut merged = String::new();
    for key in order(&ours, &theirs) {
        let [base, ours, theirs] =
            [&base, &ours, &theirs].map(|lines| lines.get(key).map(|line| &**line));
        let is_unchanged = |line: &str| base.is_some_and(|base| same(base, line));
        let line: Cow<str> = match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours == theirs || base == Some(theirs) => ours.into(),
            (Some(ours), Some(theirs)) if is_unchanged(ours) => theirs.into(),
            (Some(ours), Some(theirs)) if is_unchanged(theirs) || same(ours, theirs) => ours.into(),
            (Some(ours), Some(theirs)) => {
                policy.combine(Versions { base, ours, theirs }, decisions).into()
            }
            (Some(line), None) | (None, Some(line)) => {
                let side = if ours.is_some() { Side::Ours } else { Side::Theirs };
                match key {
                    _ if is_unchanged(line) => continue,
                    Key::Id(id) if was_deleted(side, id, line) => continue,
                    Key::Id(id) if base.is_some() => {
                        let why = "was deleted on one side and changed on the other, so it is kept";
                        decisions.push(format!("{id} {why}"));
                    }
                    _ => {}
                }
                line.into()
            }
            (None, None) => continue,
        };
        merged.extend([&*line, if is_crlf { "\r\n" } else { "\n" }]);
    }
    merged
}

/// Gives a new id to each record of `moving` that shares its id with a different one in `staying`.
fn separate<'a>(
    base: &mut Lines<'a>,
    staying: &Lines<'a>,
    moving: &mut Lines<'a>,
    policy: &dyn Policy,
    decisions: &mut Vec<String>,
) {
    let differing = moving.iter().filter_map(|(key, line)| {
        Some((key, staying.get(key).filter(|other| *other != line)?, line))
    });
    let renumbered = differing
        .filter_map(|(key, other, line)| Some((key.clone(), policy.renumber(other, line)?)));
    for (old, (id, line)) in renumbered.collect::<Vec<_>>() {
        let new = Key::Id(id.clone().into());
        if let Some(original) = base.get(&old) {
            // A rebase goes on to replay commits that still use the old id.
            let Some((_, original)) =
                policy.renumber(&staying[&old], original).filter(|_| staying.contains_key(&new))
            else {
                continue;
            };
            rename(base, &old, &id, original, policy);
        } else {
            decisions.push(collision(&old, &id));
        }
        rename(moving, &old, &id, line, policy);
    }
}

fn rename<'a>(lines: &mut Lines<'a>, old: &Key<'a>, id: &str, line: String, policy: &dyn Policy) {
    let (Key::Id(from), Some(at)) = (old, lines.get_index_of(old)) else { return };
    lines.shift_remove_index(at);
    lines.insert_before(at, Key::Id(id.to_owned().into()), line.into());
    for line in lines.values_mut().filter(|line| line.contains(&**from)) {
        if let Some(relinked) = policy.relink(line, from, id) {
            *line = relinked.into();
        }
    }
}

/// Our order, with each of their new lines after the line that it follows on their side. Where both
/// sides added lines at one place, those go by id, so that the order is the same whoever merges.
fn order<'k, 'a>(ours: &'k Lines<'a>, theirs: &'k Lines<'a>) -> Vec<&'k Key<'a>> {
    let mut added: HashMap<Option<&Key>, Vec<&Key>> = HashMap::new();
    let mut anchor = None;
    for key in theirs.keys() {
        if ours.contains_key(key) {
            anchor = Some(key);
        } else {
            added.entry(anchor).or_default().push(key);
        }
    }
    let mut after = |anchor| added.remove(&anchor).unwrap_or_default().into_iter().peekable();
    let mut waiting = after(None);
    let mut order = Vec::new();
    for key in ours.keys() {
        if theirs.contains_key(key) {
            order.extend(std::mem::replace(&mut waiting, after(Some(key))));
        } else {
            order.extend(std::iter::from_fn(|| waiting.next_if(|next| *next < key)));
        }
        order.push(key);
    }
    order.extend(waiting);
    order
}
