//! Installs the skills for each kind of agent, and keeps them up to date.

mod hidden;
mod install;
mod shared;
mod stamp;

use std::path::PathBuf;
use std::sync::OnceLock;

use cub_proto::Result;
use cub_proto::v1::{
    FileAction, FileChange, InstalledSkill, UpdateSkillsRequest, UpdateSkillsResponse,
};

pub use install::{InstallOptions, install};
pub use shared::is_shared_skill;
pub use stamp::is_as_shipped;

use crate::agents::SKILLS_FOLDER;
use crate::base::{Project, files};
use crate::services::install::{self as hooks, section};

const ROUTER: &str = "cub";

/// A file of the `skills/` folder.
#[derive(Debug, Clone, Copy)]
pub struct Skill {
    pub name: &'static str,
    pub text: &'static str,
}

static SHIPPED: OnceLock<&[Skill]> = OnceLock::new();

/// Hands over the skills. The executable embeds them, since only its package holds that folder.
pub fn embed(skills: &'static [Skill]) {
    SHIPPED.get_or_init(|| skills);
}

fn shipped() -> &'static [Skill] {
    SHIPPED.get().copied().unwrap_or_default()
}

impl Skill {
    /// In a folder, since Windows cannot check out a name with a colon.
    fn path(&self, project: &Project) -> PathBuf {
        let folder = if self.name == ROUTER { "" } else { ROUTER };
        project.root().join(SKILLS_FOLDER).join(folder).join(format!("{}.md", self.name))
    }

    fn slash_command(&self) -> String {
        if self.name == ROUTER { format!("/{ROUTER}") } else { format!("/{ROUTER}:{}", self.name) }
    }
}

/// What `cub update` would change among the skills. A skill that the user edited is no fault.
pub fn check(project: &Project) -> Result<Vec<FileChange>> {
    let mut changes = install(project, InstallOptions { dry_run: true, ..Default::default() })?;
    changes.retain(|change| !matches!(change.action(), FileAction::Unchanged | FileAction::Kept));
    Ok(changes)
}

pub fn update(project: &Project, request: &UpdateSkillsRequest) -> Result<UpdateSkillsResponse> {
    let shared = hooks::installed(project).iter().any(|harness| !harness.is_default());
    let options = InstallOptions { dry_run: request.dry_run, force: request.force, shared };
    let mut changes = if request.skip_skills { Vec::new() } else { install(project, options)? };
    let is_kept = |change: &FileChange| change.action() == FileAction::Kept;
    let mut can_force = changes.iter().any(is_kept);
    if !request.skip_instructions {
        let sections = hooks::refresh_sections(project, request.dry_run, request.force)?;
        can_force |=
            sections.iter().any(|it| is_kept(it) && !has_broken_section(project, &it.path));
        changes.extend(sections);
    }
    Ok(UpdateSkillsResponse { changes, can_force })
}

/// Nothing can replace a section whose end is not known.
fn has_broken_section(project: &Project, file: &str) -> bool {
    let text = files::read_text(&project.root().join(file)).ok().flatten();
    text.is_some_and(|text| section::state(&text) == section::State::Broken)
}

/// cub's skills that the project has, as their files describe them.
pub fn installed(project: &Project) -> Vec<InstalledSkill> {
    let describe = |skill: &Skill| {
        let text = files::read_text(&skill.path(project)).ok()??;
        let description =
            text.lines().find_map(|line| line.strip_prefix("description:")).unwrap_or_default();
        let description = description.trim().trim_matches('"').to_owned();
        Some(InstalledSkill { name: skill.slash_command(), description })
    };
    shipped().iter().filter_map(describe).collect()
}
