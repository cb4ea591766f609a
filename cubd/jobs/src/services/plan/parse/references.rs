//! Finds what `Depends on:`, `Blocks:` and `Epic:` name: by id, by number or by title.

use std::cell::Cell;
use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;
use regex::regex;

use super::{Item, Problem, Reference, field, lines};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// An index into the plan's items.
    Item(usize),
    /// The id of a task in the backlog that the plan does not hold.
    Existing(String),
}

/// One item's place in the graph. `Blocks:` within the plan is turned into the other's `depends_on`.
#[derive(Debug, Default, Clone)]
pub struct Links {
    pub epic: Option<Target>,
    pub depends_on: IndexSet<Target>,
    pub blocks_existing: Vec<String>,
    /// Sentences that seem to name a task to wait for, and could not be read.
    pub doubts: Vec<Problem>,
}

struct Names<'a> {
    items: &'a [Item],
    /// Each lower-case id, number and title, the most exact kind of name first.
    tables: [HashMap<String, Vec<usize>>; 4],
    exists: &'a dyn Fn(&str) -> bool,
    guesses: Cell<usize>,
}

/// A guess at a misspelt name is compared with every item, letter by letter.
const MAX_GUESSES: usize = 20;
const LONGEST_GUESS: usize = 200;

/// The links of each item. `exists` says whether the backlog knows an id.
pub fn resolve(items: &[Item], exists: &dyn Fn(&str) -> bool) -> Result<Vec<Links>, Vec<Problem>> {
    let names = Names::new(items, exists);
    let mut links = vec![Links::default(); items.len()];
    let mut problems = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let mut doubts = Vec::new();
        let mut targets = |reference: &Reference, wants_epic| {
            let mut found = names.all(reference, index, wants_epic).unwrap_or_else(|problem| {
                if !reference.is_tentative {
                    problems.push(problem);
                } else if !item.is_step && names.is_mentioned(&reference.text) {
                    let message = "this seems to state an order, which cub cannot read; write it as `Depends on: ID`";
                    doubts.push(Problem::new(reference.line, message));
                }
                Vec::new()
            });
            let is_kin =
                |other: usize| item.epic == Some(other) || items[other].epic == Some(index);
            found.retain(|target| {
                !(reference.is_tentative && matches!(target, Target::Item(other) if is_kin(*other)))
            });
            found
        };
        let named = item.named_epic.as_ref().and_then(|epic| targets(epic, true).pop());
        links[index].epic =
            named.or(item.epic.or_else(|| names.epic_in_id(item)).map(Target::Item));
        for reference in &item.depends_on {
            links[index].depends_on.extend(targets(reference, false));
        }
        for target in item.blocks.iter().flat_map(|reference| targets(reference, false)) {
            match target {
                Target::Item(waiting) => links[waiting].depends_on.extend([Target::Item(index)]),
                Target::Existing(id) => links[index].blocks_existing.push(id),
            }
        }
        links[index].doubts = doubts;
    }
    chain_steps(items, &mut links);
    if problems.is_empty() { Ok(links) } else { Err(problems) }
}

/// A step that names nothing to wait for waits for the one before it, unless the plan shows that
/// its steps are not written in order.
fn chain_steps(items: &[Item], links: &mut [Links]) {
    let waits_for_later = |(index, links): (usize, &Links)| {
        links.depends_on.iter().any(|it| matches!(it, Target::Item(other) if *other > index))
    };
    if links.iter().enumerate().any(waits_for_later) {
        return;
    }
    for (index, pair) in (1..).zip(items.windows(2)) {
        let follows = pair[0].is_step && pair[1].is_step && !pair[1].is_independent;
        if follows && links[index].depends_on.is_empty() {
            links[index].depends_on.insert(Target::Item(index - 1));
        }
    }
}

impl<'a> Names<'a> {
    fn new(items: &'a [Item], exists: &'a dyn Fn(&str) -> bool) -> Self {
        let mut tables: [HashMap<String, Vec<usize>>; 4] = Default::default();
        for (index, item) in items.iter().enumerate() {
            let id = item.id.as_deref();
            let without_prefix = id.and_then(|id| Some(id.split_once('-')?.1));
            let names = [id, item.number.as_deref(), Some(item.title.as_str()), without_prefix];
            for (table, name) in tables.iter_mut().zip(names) {
                name.into_iter().for_each(|name| table.entry(key(name)).or_default().push(index));
            }
        }
        Self { items, tables, exists, guesses: Cell::new(0) }
    }

    fn is_mentioned(&self, text: &str) -> bool {
        let is_id = |word: &str| self.tables[0].contains_key(&key(word));
        regex!(r"(?i)^(?:task|epic|phase)s? #?[0-9]").is_match(text)
            || text.split([' ', ',']).next().is_some_and(is_id)
    }

    /// `app-x.1` belongs to the epic `app-x`, wherever it is written.
    fn epic_in_id(&self, item: &Item) -> Option<usize> {
        let (epic, _) = item.id.as_ref()?.rsplit_once('.')?;
        self.tables[0].get(&key(epic))?.iter().copied().find(|&index| self.items[index].is_epic)
    }

    fn all(
        &self,
        reference: &Reference,
        from: usize,
        wants_epic: bool,
    ) -> Result<Vec<Target>, Problem> {
        let one = |name: &str| {
            self.one(name, from, wants_epic).map_err(|why| Problem::new(reference.line, why))
        };
        let text = lines::inline(&reference.text);
        // A title may itself hold commas, brackets or "and".
        if let Some(target) = one(&text)? {
            return Ok(vec![target]);
        }
        let mut targets = Vec::new();
        let without_remarks = regex!(r"\s*\([^()]*\)").replace_all(&text, "");
        for part in without_remarks.replace("<br>", ",").split([',', ';']) {
            let part = part.trim().trim_start_matches("and ");
            if let Some(target) = one(part)? {
                targets.push(target);
                continue;
            }
            if let Some(range) = self.range(part, from) {
                targets.extend(range);
                continue;
            }
            // What follows a colon or a dash explains it.
            let part = regex!(r"(?::|\s-|\s?[–—])\s").split(part).next().unwrap_or(part);
            for name in
                regex!(r"\s+(?:and|&|\+)\s+").split(part).filter(|it| !field::is_nothing(it))
            {
                let found = match one(name)? {
                    Some(target) => Some(vec![target]),
                    None => name.split_whitespace().map(one).collect::<Result<_, _>>()?,
                };
                targets.extend(found.ok_or_else(|| self.unknown(name, reference))?);
            }
        }
        Ok(targets)
    }

    /// `1.1-1.4` or `app-a.1 through app-a.4`: the tasks from the one to the other.
    fn range(&self, text: &str, from: usize) -> Option<Vec<Target>> {
        let task = |name| match self.one(name, from, false) {
            Ok(Some(Target::Item(index))) if !self.items[index].is_epic => Some(index),
            _ => None,
        };
        let mut ends = regex!(r"[-–—]|\.\.+|\s(?:to|through)\s")
            .find_iter(text)
            .take(field::MAX_TRIES)
            .filter_map(|to| Some(task(&text[..to.start()])?..=task(&text[to.end()..])?));
        let range = ends.find(|range| !range.is_empty() && !range.contains(&from))?;
        Some(range.filter(|&index| !self.items[index].is_epic).map(Target::Item).collect())
    }

    fn one(&self, name: &str, from: usize, wants_epic: bool) -> Result<Option<Target>, String> {
        let name = field::bare(name);
        let keyword =
            regex!(r"(?i)^(?:all (?:of|tasks in) )?(?:(tasks?|steps?|epics?|phases?):?\s+)?#?")
                .captures(name);
        let short = field::bare(&name[keyword.as_ref().map_or(0, |found| found[0].len())..]);
        let word = keyword.and_then(|found| Some(found.get(1)?.as_str().to_lowercase()));
        let wants_epic = wants_epic || word.is_some_and(|word| word.starts_with(['e', 'p']));
        let keys = [key(name), key(short)];
        let found = self.tables.iter().find_map(|table| keys.iter().find_map(|key| table.get(key)));
        let Some(found) = found else {
            return Ok((self.exists)(short).then(|| Target::Existing(short.to_owned())));
        };
        // Numbers start again in each epic, and titles such as "Add tests" recur.
        let (items, epic) = (self.items, self.items[from].epic);
        let found = found
            .iter()
            .copied()
            .max_set_by_key(|&at| (items[at].is_epic == wants_epic, items[at].epic == epic));
        match found[..] {
            [index] if index == from => Err(format!("`{name}` is this item itself")),
            [first, second, ..] => Err(format!(
                "`{name}` could be the item on line {} or the one on line {}; give them ids",
                self.items[first].line, self.items[second].line
            )),
            _ => Ok(found.first().map(|&index| Target::Item(index))),
        }
    }

    fn unknown(&self, name: &str, reference: &Reference) -> Problem {
        let name = field::bare(name);
        let known = self.items.iter().flat_map(|item| item.id.iter().chain([&item.title]));
        let may_guess = !reference.is_tentative
            && name.len() <= LONGEST_GUESS
            && self.guesses.replace(self.guesses.get() + 1) < MAX_GUESSES;
        let known = known.take_while(|_| may_guess).filter(|known| known.len() <= LONGEST_GUESS);
        let nearest = known.map(|known| (strsim::normalized_levenshtein(name, known), known));
        let nearest =
            nearest.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0));
        let guess =
            nearest.map(|(_, known)| format!("; did you mean `{known}`?")).unwrap_or_default();
        let message = format!("`{name}` is no task or epic in this plan or in the backlog{guess}");
        Problem::new(reference.line, message)
    }
}

fn key(name: &str) -> String {
    field::bare(name).replace('`', "").to_lowercase()
}
