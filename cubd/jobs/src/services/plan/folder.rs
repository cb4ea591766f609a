//! One plan's folder. The documents say how far it is; `plan.json`, which the Python cub reads
//! too, adds only what they cannot: the spec, a stage that was begun, and that it was staged.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use cub_proto::time::to_wire;
use cub_proto::v1::{Caller, Plan, PlanStage, PlanStatus, StageProgress, StageState};
use cub_proto::{Failure, Result, disk};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::document::{self, STAGES};
use super::{locate, parse, specs};
use crate::base::{Project, clock, files};
use crate::model::json::{self, Object};
use crate::model::task::links::Links;

const MANIFEST: &str = "plan.json";
/// What agents are told to save a plan as, outside the pipeline.
const LOOSE: &str = "plan.md";

#[derive(Debug, Clone)]
pub struct Folder {
    pub slug: String,
    pub path: PathBuf,
    manifest: Object,
}

pub fn plans_folder(project: &Project) -> PathBuf {
    project.root().join("plans")
}

impl Folder {
    /// The folder need not exist. An unreadable `plan.json` is an error, so that it is never replaced.
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = path.join(MANIFEST);
        let text = files::read_text(&manifest)?.filter(|text| !text.trim().is_empty());
        let manifest = text.map(|text| files::parse_json(&manifest, &text)).transpose()?;
        Ok(Self { manifest: manifest.unwrap_or_default(), ..Self::unread(path) })
    }

    fn unread(path: &Path) -> Self {
        let slug = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { slug, path: path.to_owned(), manifest: Object::new() }
    }

    /// Every plan, the most recently changed first.
    pub fn all(project: &Project) -> Vec<Self> {
        Vec::from_iter(Self::all_with_loose(project).into_iter().filter(|it| Self::is_at(&it.path)))
    }

    /// Also the loose ones, which are only listed and staged by name: no command defaults to one.
    pub fn all_with_loose(project: &Project) -> Vec<Self> {
        let paths = files::paths_in(&plans_folder(project));
        let paths = paths.filter(|path| Self::is_at(path) || Self::is_loose(path));
        let all = paths.map(|path| Self::open(&path).unwrap_or_else(|_| Self::unread(&path)));
        all.sorted_by_cached_key(|it| (Reverse(it.updated_at()), it.slug.clone())).collect()
    }

    /// It has a `plan.md` and nothing of the pipeline.
    pub fn is_loose(path: &Path) -> bool {
        path.join(LOOSE).is_file() && !Self::is_at(path)
    }

    pub fn is_at(path: &Path) -> bool {
        let mut names = STAGES.map(document::file_name).into_iter().chain([MANIFEST]);
        names.any(|name| path.join(name).is_file())
    }

    /// The plan folder that a file is one of the documents of.
    pub fn of_document(file: &Path) -> Option<PathBuf> {
        let folder = file.parent()?;
        let is_document = STAGES.iter().any(|stage| file.ends_with(document::file_name(*stage)));
        let is_plan = folder.join(MANIFEST).is_file()
            || folder.parent().is_some_and(|above| above.ends_with("plans"));
        (is_document && is_plan).then(|| folder.to_owned())
    }

    pub fn document(&self, stage: PlanStage) -> PathBuf {
        self.path.join(document::file_name(stage))
    }

    /// As [`Self::document`], but a loose plan stands in for the itemized one.
    fn to_read(&self, stage: PlanStage) -> PathBuf {
        let is_loose = stage == PlanStage::Itemize && Self::is_loose(&self.path);
        if is_loose { self.path.join(LOOSE) } else { self.document(stage) }
    }

    /// A loose plan has no `plan.json`, so only its tasks tell that it was staged.
    fn has_tasks(&self, project: &Project) -> bool {
        let (slug, file) = (locate::slug(&self.slug), project.relative(&self.path.join(LOOSE)));
        let staged = specs::staged(project, &Caller::default()).unwrap_or_default();
        staged
            .iter()
            .any(|(label, links)| label.starts_with(&slug) && links.plan.as_ref() == Some(&file))
    }

    pub fn text(&self, key: &str) -> &str {
        json::text(&self.manifest, key)
    }

    /// The Python cub records only the file's name, since it moves specs between folders.
    pub fn spec(&self, project: &Project) -> Option<PathBuf> {
        let recorded = Some(self.text("spec_path")).filter(|path| !path.is_empty());
        let recorded = recorded.map(|path| project.root().join(path)).filter(|path| path.is_file());
        recorded.or_else(|| specs::named(project, self.text("spec_file")))
    }

    pub fn links(&self, project: &Project) -> Links {
        let spec = self.spec(project).map(|spec| project.relative(&spec));
        Links { spec, plan: Some(project.relative(&self.document(PlanStage::Itemize))) }
    }

    fn updated_at(&self) -> Option<Timestamp> {
        let modified = |stage| files::modified(&self.to_read(stage));
        let written = json::time(&self.manifest, "updated");
        written.or_else(|| STAGES.into_iter().filter_map(modified).max())
    }

    fn is_begun(&self, stage: PlanStage) -> bool {
        self.manifest.get("stages").is_some_and(|it| it[document::name(stage)] == "in_progress")
    }

    fn progress(&self, project: &Project, stage: PlanStage) -> StageProgress {
        let path = self.to_read(stage);
        let faults = |text: String| {
            document::problems(stage, &text).iter().map(ToString::to_string).collect()
        };
        let problems: Option<Vec<_>> = files::read_text(&path)
            .map_or_else(|failure| Some(vec![failure.message]), |text| text.map(faults));
        let state = match &problems {
            Some(problems) if !problems.is_empty() => StageState::Invalid,
            _ if self.is_begun(stage) => StageState::InProgress,
            Some(_) => StageState::Complete,
            None => StageState::Pending,
        };
        StageProgress {
            stage: stage.into(),
            state: state.into(),
            document: project.relative(&path),
            problems: problems.unwrap_or_default(),
        }
    }

    pub fn describe(&self, project: &Project) -> Plan {
        let stages: Vec<_> = STAGES.map(|stage| self.progress(project, stage)).into();
        let is = |state| move |stage: &StageProgress| stage.state() == state;
        // A stage that was skipped is not owed once a later one is complete.
        let skippable = stages.iter().rposition(is(StageState::Complete)).unwrap_or(0);
        // Nor is one that was begun, if it cannot go on for lack of the one before.
        let can_begin = |at: usize| at == 0 || is(StageState::Complete)(&stages[at - 1]);
        let is_owed = |at: &usize| match stages[*at].state() {
            StageState::Complete => false,
            StageState::Pending => *at >= skippable,
            StageState::InProgress => *at >= skippable || can_begin(*at),
            _ => true,
        };
        let next =
            (0..stages.len()).find(is_owed).and_then(|owed| (0..=owed).rfind(|at| can_begin(*at)));
        let is_loose = Self::is_loose(&self.path);
        let (status, next) = match (self.text("status"), next) {
            ("archived", _) => (PlanStatus::Archived, None),
            ("staged", _) => (PlanStatus::Staged, None),
            _ if is_loose && self.has_tasks(project) => (PlanStatus::Staged, None),
            (_, None) => (PlanStatus::Complete, None),
            _ if is_loose => (PlanStatus::InProgress, None),
            _ if stages.iter().all(is(StageState::Pending)) => (PlanStatus::Pending, next),
            _ => (PlanStatus::InProgress, next),
        };
        let itemized = files::read_text(&self.to_read(PlanStage::Itemize)).ok().flatten();
        let items = itemized.and_then(|text| parse::parse(&text).ok()).unwrap_or_default().items;
        let epics = items.iter().filter(|item| item.is_epic).count();
        Plan {
            slug: self.slug.clone(),
            status: status.into(),
            spec: self.links(project).spec.unwrap_or_default(),
            next_stage: next.map_or(0, |at| stages[at].stage),
            stages,
            epics: epics as u32,
            tasks: (items.len() - epics) as u32,
            updated_at: self.updated_at().map(to_wire),
            warnings: Vec::from_iter(Self::open(&self.path).err().map(|failure| failure.message)),
        }
    }

    /// Changes `plan.json`, creating it if needed. It is not written if nothing changes.
    pub fn update(
        &mut self,
        project: &Project,
        now: Timestamp,
        change: impl FnOnce(&mut Object),
    ) -> Result<()> {
        let _lock = project.lock()?;
        *self = Self::open(&self.path)?;
        crate::base::git::sparse::require_checked_out(&self.path)?;
        let before = self.manifest.clone();
        let state = |stage| match self.progress(project, stage).state() {
            StageState::Complete => "complete",
            _ => "pending",
        };
        let defaults = json::object(json!({
            "slug": self.slug,
            "project": project.name(),
            "status": "pending",
            "spec_file": null,
            "stages": STAGES.into_iter().map(|stage| (document::name(stage), state(stage))).collect::<Value>(),
            "created": clock::format(now),
        }));
        for (key, value) in defaults {
            self.manifest.entry(key).or_insert(value);
        }
        change(&mut self.manifest);
        if self.manifest == before {
            return Ok(());
        }
        // The planning skills let an agent name any folder without a prompt.
        let plans = disk::destination(&plans_folder(project));
        if !self.path.starts_with(project.root())
            && !plans.is_ok_and(|plans| self.path.starts_with(plans))
        {
            return Err(Failure::usage(format!("{} is outside the project", self.path.display()))
                .hint("Move the plan into plans/, or run the command in its own project"));
        }
        self.manifest.insert("updated".to_owned(), clock::format(now).into());
        let text = format!("{:#}\n", json!(self.manifest));
        files::write_atomic(&self.path.join(MANIFEST), text.as_bytes())
    }
}

pub fn set_spec(manifest: &mut Object, project: &Project, spec: Option<&Path>) {
    let Some(spec) = spec else { return };
    let name = spec.file_name().unwrap_or_default().to_string_lossy();
    manifest.insert("spec_file".to_owned(), name.into());
    manifest.insert("spec_path".to_owned(), project.relative(spec).into());
}

/// Records a stage as begun or as complete. Either way the plan is no longer staged as it stands.
pub fn set_stage(manifest: &mut Object, stage: PlanStage, is_complete: bool) {
    let mut stages = json::object(manifest.get("stages").cloned().unwrap_or_default());
    let state = if is_complete { "complete" } else { "in_progress" };
    if stages.insert(document::name(stage).to_owned(), state.into()) == Some(state.into()) {
        return;
    }
    let is_done = json::text(&stages, "itemize") == "complete"
        && stages.values().all(|state| state != "in_progress");
    manifest.insert("stages".to_owned(), stages.into());
    manifest.insert("status".to_owned(), if is_done { "complete" } else { "in_progress" }.into());
}
