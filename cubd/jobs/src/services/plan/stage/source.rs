//! The document to stage, and the plan folder that records it.

use std::path::{Path, PathBuf};

use cub_proto::v1::{Caller, PlanStage, PlanStatus, StagePlanRequest};
use cub_proto::{Failure, Result};
use itertools::Itertools;
use jiff::Timestamp;

use crate::base::{Project, clock, files, given};
use crate::model::digest::digest;
use crate::model::task::links::{self, LABEL_PREFIX, Links};
use crate::model::task::staged::{Snapshot, fingerprint};
use crate::model::task::{Field, Task};
use crate::services::plan::folder::{self, Folder, plans_folder};
use crate::services::plan::parse::{Plan, parse};
use crate::services::plan::{document, locate, specs};
use crate::services::{backlog, sessions};

const MAX_BYTES: u64 = 16 << 20;
/// The key in `plan.json` by which a copy is known to be unedited.
const COPY_KEY: &str = "copy_digest";

pub struct Source {
    pub slug: String,
    /// The document, for messages.
    pub typed: String,
    pub text: String,
    /// What the tasks link to. A plan from outside the project is copied here, so that the link
    /// also holds for teammates.
    pub file: PathBuf,
    pub original: PathBuf,
    /// `None` for a loose file in the project.
    folder: Option<Folder>,
}

impl Source {
    pub fn find(project: &Project, caller: &Caller, request: &StagePlanRequest) -> Result<Self> {
        let original = document(project, caller, request)?;
        let typed = project.relative(&original);
        if original.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            let why = format!("{typed} is over the limit of 16 MiB for a plan");
            return Err(Failure::invalid(why).hint("Split it into several plans"));
        }
        let text = files::read_text(&original)?.ok_or_else(|| {
            Failure::not_found(format!("{typed} does not exist"))
                .hint("`cub plan list` shows which stage each plan needs next")
        })?;
        let itemized = document::file_name(PlanStage::Itemize);
        let own_folder = Folder::of_document(&original).filter(|_| original.ends_with(itemized));
        let slug = match own_folder.as_deref().and_then(Path::file_name) {
            Some(name) => name.to_string_lossy().into_owned(),
            None => {
                given(&locate::slug(&locate::name_of(project, &original))).unwrap_or("plan".into())
            }
        };
        let (file, folder) = if original.starts_with(project.root()) {
            (original.clone(), own_folder)
        } else {
            let folder = plans_folder(project).join(&slug);
            (folder.join(itemized), Some(folder))
        };
        let slug = match folder {
            Some(_) => slug,
            None => slug_of_loose_file(project, caller, &file, &text, slug)?,
        };
        let folder = folder.as_deref().map(Folder::open).transpose()?;
        let source = Self { slug, typed, text, file, original, folder };
        source.check_folder(project)?;
        Ok(source)
    }

    fn check_folder(&self, project: &Project) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let (slug, typed, file) = (&self.slug, &self.typed, project.relative(&self.file));
        crate::base::git::sparse::require_checked_out(&folder.path)?;
        if folder.text("status") == "archived" {
            return Err(Failure::conflict(format!("the plan {slug} is archived"))
                .hint("To stage it, change `status` in its plan.json"));
        }
        let is_edited =
            |copy: String| copy != self.text && digest(&[&copy]) != folder.text(COPY_KEY);
        if files::read_text(&self.file)?.is_some_and(is_edited) {
            return Err(Failure::conflict(format!("{file} exists and differs from {typed}")).hint(
                format!("Stage that one with `cub stage {slug}`, or move it out of the way"),
            ));
        }
        Ok(())
    }

    /// The spec comes from `plan.json`, or else from the document's `Source:` link.
    pub fn links(&self, project: &Project, plan: &Plan) -> Links {
        let linked = || {
            let link = Path::new(plan.source.as_ref()?);
            let starts = [self.original.parent()?, project.root()];
            let found = starts.iter().find_map(|start| start.join(link).canonicalize().ok());
            found.or_else(|| specs::named(project, link.file_name()?.to_str()?))
        };
        let spec = self.folder.as_ref().and_then(|folder| folder.spec(project)).or_else(linked);
        let spec = spec.filter(|it| it.starts_with(project.root())).map(|it| project.relative(&it));
        Links { plan: Some(project.relative(&self.file)), spec }
    }

    pub fn copy_in(&self, project: &Project, now: Timestamp) -> Result<()> {
        let Some(mut folder) = self.folder.clone().filter(|_| self.file != self.original) else {
            return Ok(());
        };
        files::write_if_changed(&self.file, self.text.as_bytes())?;
        folder.update(project, now, |manifest| {
            drop(manifest.insert(COPY_KEY.to_owned(), digest(&[&self.text]).into()))
        })
    }

    pub fn mark_staged(&mut self, project: &Project, now: Timestamp) -> Result<()> {
        let Some(folder) = &mut self.folder else { return Ok(()) };
        folder.update(project, now, |manifest| {
            folder::set_stage(manifest, PlanStage::Itemize, true);
            manifest.insert("status".to_owned(), "staged".into());
        })
    }
}

/// The name that the file was staged under before, or one that no other file has: two plans with
/// one name would take each other's tasks.
fn slug_of_loose_file(
    project: &Project,
    caller: &Caller,
    file: &Path,
    text: &str,
    wanted: String,
) -> Result<String> {
    let path = project.relative(file);
    let mut is_taken = false;
    for (slug, links) in specs::staged(project, caller)? {
        match links.plan {
            Some(linked) if linked == path => return Ok(slug),
            Some(linked) => is_taken |= slug == wanted && project.root().join(linked).exists(),
            None => {}
        }
    }
    let new = || if is_taken { format!("{wanted}-{}", digest(&[&path])) } else { wanted };
    Ok(slug_before_rename(project, caller, text)?.unwrap_or_else(new))
}

/// That of an unfinished plan whose file is gone, if the text has all of its tasks, word for word.
fn slug_before_rename(project: &Project, caller: &Caller, text: &str) -> Result<Option<String>> {
    let backlog = backlog::load(project, caller, clock::now())?;
    let tasks = backlog.tasks().iter();
    let mut plans =
        tasks.filter_map(|it| Some((it.label_value(LABEL_PREFIX)?, it))).into_group_map();
    plans.retain(|_, tasks| {
        let mut files =
            tasks.iter().filter_map(|it| links::read(&it.details().description).plan).peekable();
        tasks.iter().any(|task| !task.is_closed() && !task.is_epic())
            && files.peek().is_some()
            && files.all(|file| !project.root().join(file).exists())
    });
    let Some(Ok(plan)) = (!plans.is_empty()).then(|| parse(text)) else { return Ok(None) };
    let items = plan.items.iter().into_group_map_by(|item| fingerprint(&item.title.clone().into()));
    let is_kept = |task: &&Task| {
        let (staged, links) = (Snapshot::of(task), links::read(&task.details().description));
        let mut namesakes = items.get(staged.fingerprint(Field::Title)).into_iter().flatten();
        namesakes.any(|item| staged.says(Field::Description, links.append_to(&item.description)))
    };
    plans.retain(|_, tasks| tasks.iter().all(is_kept));
    Ok(plans.into_keys().min().map(str::to_owned))
}

fn document(project: &Project, caller: &Caller, request: &StagePlanRequest) -> Result<PathBuf> {
    let target = request.target.as_str();
    if request.approved {
        return sessions::latest_approved_plan(project).ok_or_else(|| {
            Failure::not_found(
                "cub's hooks have seen no plan approved in plan mode in this project",
            )
            .hint("Name its file instead. Claude Code keeps them in ~/.claude/plans/")
        });
    }
    let folder = if target.is_empty() {
        let is_ready = |folder: &Folder| folder.describe(project).status() == PlanStatus::Complete;
        let none = Failure::not_found("no plan is ready to stage");
        let none = none.hint("Name a plan or a file, or see `cub plan list`");
        Folder::all(project).into_iter().find(is_ready).ok_or(none)?.path
    } else {
        let named = locate::by_name(project, target).map(|folder| folder.path);
        let found = named.or_else(|| locate::path(project, caller, target));
        found.ok_or_else(|| locate::no_plan(project, target))?
    };
    if !folder.is_dir() {
        return Ok(folder);
    }
    // spec-kit has a `plan.md` too, which is its design.
    let names = [document::file_name(PlanStage::Itemize), "tasks.md", "plan.md"];
    let found = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
    Ok(found.unwrap_or_else(|| folder.join(names[0])))
}
