//! Keeps a private project's skills out of git's sight.

use cub_proto::{Result, disk};

use crate::agents::SKILLS_FOLDER;
use crate::base::Project;
use crate::base::files::{append_line, read_text};

/// Has git overlook them. Returns false if it would show them all the same.
pub fn hide(project: &Project, dry_run: bool) -> Result<bool> {
    let Some(repository) = project.repository() else { return Ok(true) };
    let own = format!("{SKILLS_FOLDER}/cub");
    let rules = [format!("/{own}/"), format!("/{own}.md")];
    let exclude = repository.common_dir.join("info/exclude");
    let known = read_text(&exclude)?.unwrap_or_default();
    let missing = Vec::from_iter(rules.iter().filter(|rule| known.lines().all(|it| it != *rule)));
    // A look starts no git, so it expects only the skills that are there.
    if dry_run {
        return Ok(missing.is_empty() && project.root().join(&own).is_dir());
    }
    // Through a link they would have other names, which the rules would miss.
    let (git, folder) = (project.git(), project.root().join(SKILLS_FOLDER));
    if disk::destination(&folder)? != folder
        || !git.ask("ls-files --", &[&format!("{own}*")])?.is_empty()
    {
        return Ok(false);
    }
    missing.into_iter().try_for_each(|rule| append_line(&exclude, rule))?;
    // The project's own rules come first, and may take them in again.
    Ok(git.ignores(&format!("{own}.md"))? && git.ignores(&format!("{own}/tasks.md"))?)
}
