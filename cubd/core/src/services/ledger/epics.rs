//! Which epics an entry's cost belongs to.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use cub_proto::v1::Caller;

use crate::base::{Project, clock};
use crate::model::ledger::{is_named, planning_entry};
use crate::model::task::links::LABEL_PREFIX;
use crate::services::backlog::{self, Backlog, TaskView};
use crate::store::ledger::Row;

/// It reads the tasks only once it needs them, and does without if they cannot be read.
pub(super) struct Epics<'a> {
    project: &'a Project,
    backlog: OnceCell<Option<Backlog>>,
    /// By the id of a plan's entry.
    of_plans: OnceCell<HashMap<String, BTreeSet<String>>>,
    /// Only this one and those beneath it count, as it was typed.
    top: Option<&'a str>,
}

impl<'a> Epics<'a> {
    pub fn new(project: &'a Project, top: Option<&'a str>) -> Self {
        Self { project, backlog: OnceCell::new(), of_plans: OnceCell::new(), top }
    }

    pub fn backlog(&self) -> Option<&Backlog> {
        let load = || backlog::load(self.project, &Caller::default(), clock::now()).ok();
        self.backlog.get_or_init(load).as_ref()
    }

    pub fn task(&self, id: &str) -> Option<TaskView<'_>> {
        self.backlog()?.get(id)
    }

    /// Those that its task has now or, if that is gone, had when work began.
    pub fn labels<'r>(&'r self, row: &'r Row) -> &'r [String] {
        self.task(&row.id).map_or(&row.labels, |task| &task.task().labels)
    }

    /// Those that count. Only a plan can have several, which share its cost equally.
    pub fn of<'r>(&'r self, row: &'r Row) -> Vec<&'r str> {
        let mut epics = self.all_of(row);
        epics.retain(|epic| self.counts(epic));
        epics
    }

    pub fn has(&self, row: &Row) -> bool {
        self.top.is_none() || !self.of(row).is_empty()
    }

    /// Without a plan's shares for the epics that do not count.
    pub fn part_of<'r>(&self, mut row: Cow<'r, Row>) -> Cow<'r, Row> {
        if row.is_planning && self.top.is_some() {
            let (own, all) = (self.of(&row).len(), self.all_of(&row).len());
            row = Cow::Owned(row.fraction(own, all));
        }
        row
    }

    fn counts(&self, epic: &str) -> bool {
        let above = || self.task(epic).into_iter().flat_map(|epic| epic.ancestors());
        self.top.is_none_or(|top| is_named(epic, top) || above().any(|it| is_named(&it.id, top)))
    }

    fn all_of<'r>(&'r self, row: &'r Row) -> Vec<&'r str> {
        if row.is_planning {
            let epics = self.of_plans.get_or_init(|| self.staged()).get(&row.id);
            return epics.into_iter().flatten().map(String::as_str).collect();
        }
        let task = self.task(&row.id);
        let itself = task.filter(|task| task.is_epic()).map(|_| row.id.as_str());
        let today = || Some(task?.epic()?.task().id.as_str());
        Vec::from_iter(itself.or(row.epic.as_deref()).or_else(today))
    }

    /// The outermost epics that each plan made, or else those that it added tasks to.
    fn staged(&self) -> HashMap<String, BTreeSet<String>> {
        let mut plans = HashMap::<_, BTreeSet<_>>::new();
        for task in self.backlog().into_iter().flat_map(Backlog::all) {
            let Some(slug) = task.label_value(LABEL_PREFIX) else { continue };
            let is_planned =
                |it: &TaskView| it.is_epic() && it.label_value(LABEL_PREFIX) == Some(slug);
            let outermost = task.lineage().filter(is_planned).last();
            let epic = outermost.or_else(|| task.epic()).map(|epic| epic.id.clone());
            plans.entry(planning_entry(slug).0).or_default().extend(epic);
        }
        plans
    }
}
