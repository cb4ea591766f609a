//! Turns headings and check boxes into epics and tasks, for every format that is a checklist.

mod order;
mod wording;

use std::collections::{HashMap, HashSet};

use cub_proto::words::clip;
use itertools::Itertools;
use regex::regex;

use super::markdown::{Check, Kind, Line, is_ticked};
use super::{Document, Item, Link, List, Problem, Status, slug};
use crate::base::Order;

/// How one format differs from the others.
#[derive(Clone, Copy)]
pub struct Style {
    /// It is one plan, which becomes an epic whose tasks are in order.
    pub is_plan: bool,
    /// A task's key and the rest of its text, if this is a task.
    pub task: fn(&str) -> Option<(&str, &str)>,
    pub tasks_are: Shape,
    /// Marks other than a tick or a space.
    pub marks: &'static [(&'static str, Status)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Boxes,
    /// Items with or without a box.
    Bullets,
    /// The boxes beneath one are its steps.
    Headings,
}

#[derive(Default)]
struct Node<'a> {
    item: Item,
    parent: usize,
    /// Of a heading.
    level: usize,
    /// Of a list item.
    indent: usize,
    is_task: bool,
    is_parallel: bool,
    is_optional: bool,
    /// It is, or stands under, a heading such as `Deferred`.
    is_put_off: bool,
    /// A heading with a box of its own, which its steps do not overrule.
    has_own_box: bool,
    /// As Markdown, with the lines that it wraps onto.
    title: String,
    body: Vec<&'a Line<'a>>,
    children: Vec<usize>,
}

struct Tree<'a> {
    style: Style,
    /// The document is the first, and a parent comes before its children.
    nodes: Vec<Node<'a>>,
    /// From the document to the latest heading.
    headings: Vec<usize>,
    /// From the outermost task of the current list to the latest.
    tasks: Vec<usize>,
    /// The items with a task's key and no box, and their lines.
    unboxed: Vec<(usize, &'a str)>,
    doubts: Vec<Problem>,
}

pub fn read(document: &Document, style: Style) -> Result<List, Problem> {
    document.fault.clone().map_or(Ok(()), Err)?;
    let (nodes, headings) = (vec![Node::default()], vec![0]);
    let (tasks, unboxed, doubts) = Default::default();
    let mut tree = Tree { style, nodes, headings, tasks, unboxed, doubts };
    let mut titles = document.lines.iter().filter_map(|line| match line.kind {
        Kind::Heading { level: 1, text, .. } => Some((line.number, text)),
        _ => None,
    });
    let title = titles.next().filter(|_| titles.next().is_none());
    let title = title.filter(|(_, text)| (style.task)(text).is_none_or(|(key, _)| key.is_empty()));
    for line in document.lines.iter().filter(|line| Some(line.number) != title.map(|it| it.0)) {
        tree.take(line);
    }
    let usual = regex!(r"(?i)^(?:implementation )?(?:tasks?(?: list)?|plan)(?:\s*[:–—-]\s*|$)");
    let title = usual.replace(title.map_or("", |it| it.1), "");
    tree.nodes[0].title = if title.is_empty() { document.name() } else { title.into_owned() };
    tree.gather();
    tree.doubt_unboxed();
    if tree.nodes[0].children.is_empty() {
        let first = tree.doubts.into_iter().next();
        return Err(first.unwrap_or(Problem::new(1, "it has no tasks, such as `- [ ] Title`")));
    }
    (0..tree.nodes.len()).for_each(|at| tree.describe(at));
    tree.sum_up();
    if style.is_plan {
        tree.put_in_order();
    }
    Ok(tree.into_list(slug(&document.name())))
}

impl<'a> Tree<'a> {
    fn take(&mut self, line: &'a Line<'a>) {
        let heading = self.headings[self.headings.len() - 1];
        let in_task = self.nodes[heading].is_task;
        match &line.kind {
            Kind::Heading { level, text, check }
                if !in_task || *level <= self.nodes[heading].level =>
            {
                self.heading(line, *level, text, check.as_ref());
            }
            Kind::Item { check: Some(check), .. }
                if in_task && !self.nodes[heading].has_own_box =>
            {
                self.step(heading, check);
                self.keep(line);
            }
            Kind::Item { text, check } if !in_task => self.item(line, text, check.as_ref()),
            Kind::Text
                if !in_task
                    && regex!(r"^(?:>[>\s]*[-*+] |\|\s*(?:- )?)\[ \]").is_match(line.raw) =>
            {
                self.doubt(line.number, "a box in a quote or a table is no task".to_owned());
                self.keep(line);
            }
            _ => self.keep(line),
        }
    }

    fn add(&mut self, line: &Line, mut node: Node<'a>) -> usize {
        node.item.line = line.number;
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn heading(&mut self, line: &Line, level: usize, text: &str, check: Option<&Check>) {
        self.tasks.clear();
        self.headings.retain(|&open| self.nodes[open].level < level);
        let parent = self.headings[self.headings.len() - 1];
        let may_be_task = check.is_some() || self.style.tasks_are == Shape::Headings;
        let task = (self.style.task)(text).filter(|_| may_be_task);
        let (key, title) = task.unwrap_or(("", text));
        let status =
            if text.starts_with('✅') && task.is_some() { Status::Done } else { Status::Open };
        let item = Item { key: key.to_owned(), status, ..Item::default() };
        let (title, is_task) = (title.to_owned(), task.is_some());
        let at = self.add(line, Node { item, parent, level, is_task, title, ..Node::default() });
        self.headings.push(at);
        if let Some(check) = check.filter(|_| is_task) {
            self.step(at, check);
            self.nodes[at].has_own_box = true;
        }
    }

    /// A task is done once all of its steps are.
    fn step(&mut self, task: usize, check: &Check) {
        let item = &mut self.nodes[task].item;
        let is_done =
            is_ticked(check.mark) && (item.boxes.is_empty() || item.status == Status::Done);
        item.status = if is_done { Status::Done } else { Status::Open };
        item.boxes.push(check.place.clone());
    }

    fn item(&mut self, line: &'a Line<'a>, text: &'a str, check: Option<&Check>) {
        let around = self.tasks.iter().rposition(|&open| self.nodes[open].indent < line.indent);
        let may_be_task = match self.style.tasks_are {
            Shape::Boxes => check.is_some(),
            Shape::Bullets => around.is_none(),
            Shape::Headings => false,
        };
        let task = (self.style.task)(text).filter(|_| may_be_task && !text.is_empty());
        let Some((key, title)) = task else {
            let is_work = check.map_or(!self.style.is_plan, |check| !is_ticked(check.mark));
            if is_work && around.is_none() && !text.is_empty() {
                let why = if check.is_some() { "is part of no task" } else { "has no check box" };
                self.doubt(line.number, format!("`{}` {why}, so it is left out", clip(text, 50)));
            } else if check.is_none() && around.is_none() && self.style.tasks_are == Shape::Boxes {
                let untagged =
                    regex!(r"^\[[^\]]*\]\s*").find(text).map_or(text, |tag| &text[tag.end()..]);
                let key =
                    (self.style.task)(untagged).map(|(key, _)| key).filter(|key| !key.is_empty());
                self.unboxed.extend(key.map(|key| (line.number, key)));
            }
            return self.keep(line);
        };
        // `2.1` belongs to `2`, whether or not it is indented.
        let above = key.rsplit_once('.').and_then(|(above, _)| {
            self.tasks.iter().rposition(|&open| self.nodes[open].item.key == above)
        });
        self.tasks.truncate(above.or(around).map_or(0, |at| at + 1));
        let parent = *self.tasks.last().unwrap_or(&self.headings[self.headings.len() - 1]);
        let mut item = Item { key: key.to_owned(), ..Item::default() };
        if let Some(check) = check {
            item.status = self.status(line, check.mark);
            item.boxes.push(check.place.clone());
        }
        let (title, indent) = (title.to_owned(), line.indent);
        let is_optional = check.is_some_and(|check| check.is_starred);
        let node = Node { item, parent, indent, is_optional, title, ..Node::default() };
        let at = self.add(line, Node { is_task: true, ..node });
        self.tasks.push(at);
    }

    fn status(&mut self, line: &Line, mark: &str) -> Status {
        match self.style.marks.iter().find(|(known, _)| *known == mark) {
            Some((_, status)) => *status,
            None if mark.is_empty() => Status::Open,
            None if is_ticked(mark) => Status::Done,
            None => {
                self.doubt(
                    line.number,
                    format!("cub does not know `[{mark}]`, so the task is on hold"),
                );
                Status::Held
            }
        }
    }

    fn doubt(&mut self, line: usize, message: String) {
        self.doubts.push(Problem::new(line, message));
    }

    /// Most such items only mention a task that has its box elsewhere.
    fn doubt_unboxed(&mut self) {
        let keys: HashSet<&str> = self.nodes.iter().map(|node| &*node.item.key).collect();
        let lost = self.unboxed.iter().filter(|(_, key)| !keys.contains(key)).unique_by(|it| it.1);
        self.doubts.extend(lost.map(|(line, key)| {
            Problem::new(*line, format!("`{key}` has no check box, so it is left out"))
        }));
    }

    /// Gives a line to the task that it is indented under, or else to its heading.
    fn keep(&mut self, line: &'a Line<'a>) {
        if line.kind == Kind::Hidden {
            return;
        }
        let is_within =
            |open: &&usize| line.raw.is_empty() || self.nodes[**open].indent < line.indent;
        let task = self.tasks.iter().rfind(is_within).copied();
        let at = task.unwrap_or(self.headings[self.headings.len() - 1]);
        let node = &mut self.nodes[at];
        let is_field = || regex!(r"^\s*(?:[*_>|]|[\w -]{1,20}:)").is_match(line.raw);
        if task.is_some() && line.kind == Kind::Text && node.body.is_empty() && !is_field() {
            node.title.push(' ');
            node.title.push_str(line.raw.trim());
        } else {
            node.body.push(line);
        }
    }

    /// Finds each node's children. A heading with no tasks is dropped, and in a plan one with no
    /// siblings, such as `Tasks`, becomes part of its parent.
    fn gather(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            self.nodes[at].children.reverse();
            if let [only] = self.nodes[at].children[..]
                && !self.nodes[only].is_task
                && self.style.is_plan
                && !wording::says_more_than_a_name(&self.nodes[only].title)
            {
                let Node { children, body, .. } = std::mem::take(&mut self.nodes[only]);
                children.iter().for_each(|&child| self.nodes[child].parent = at);
                self.nodes[at].children = children;
                self.nodes[at].body.extend(body);
            }
            if at > 0 && self.is_kept(at) {
                let parent = self.nodes[at].parent;
                self.nodes[parent].children.push(at);
            }
        }
    }

    fn is_kept(&self, at: usize) -> bool {
        self.nodes[at].is_task || !self.nodes[at].children.is_empty()
    }

    fn into_list(mut self, plan: String) -> List {
        let kept =
            (usize::from(!self.style.is_plan)..self.nodes.len()).filter(|&at| self.is_kept(at));
        let kept = kept.collect_vec();
        let places: HashMap<usize, usize> = kept.iter().copied().zip(0..).collect();
        let link = |node: usize| places.get(&node).copied().map(Link::Item);
        let finish = |at: usize| {
            let Node { mut item, parent, is_optional, .. } = std::mem::take(&mut self.nodes[at]);
            // A parent waits for its children, and nothing may wait for an optional task.
            item.parent = link(if is_optional { 0 } else { parent }).filter(|_| at > 0);
            let waits = item.depends_on.iter().unique();
            item.depends_on = waits.filter_map(|other| link(other.item()?)).collect();
            item
        };
        let items = kept.iter().copied().map(finish).collect();
        self.doubts.order();
        List { items, doubts: self.doubts, plan: Some(plan), ..List::default() }
    }
}
