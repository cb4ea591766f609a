//! One file that the installer may change, and how to change it back.

use std::path::PathBuf;

use cub_proto::v1::{FileAction, FileChange};
use cub_proto::{Failure, Result, disk};

use super::originals::{self, Original};
use super::plugin;
use super::section::{self, State};
use super::settings::Settings;
use crate::base::Project;
use crate::base::files::{self, jsonc};

pub struct Target<'a> {
    project: &'a Project,
    /// Relative to the project's root, unless it is outside.
    pub name: String,
    /// Exactly as on disk, with any byte order mark. `None` if there is no file.
    content: Option<String>,
}

impl<'a> Target<'a> {
    pub fn read(project: &'a Project, name: &str) -> Result<Self> {
        let bytes = files::read_optional(&project.root().join(name))?;
        let content =
            bytes.map(|bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')));
        if content == Some(None) {
            return Err(Failure::invalid(format!("{name} is not UTF-8 text"))
                .hint("Save it as UTF-8 and run the command again"));
        }
        Ok(Self { project, name: name.to_owned(), content: content.flatten() })
    }

    pub fn path(&self) -> PathBuf {
        self.project.root().join(&self.name)
    }

    pub fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::parse(self.text()).map_err(|problem| self.unreadable(&problem))
    }

    fn unreadable(&self, problem: &str) -> Failure {
        Failure::invalid(format!("{} {problem}", self.name))
            .hint("Fix the file, then run the command again. No hooks were changed")
    }

    fn text_with(&self, settings: &Settings) -> Result<String> {
        jsonc::rewrite(self.text(), settings.fields())
            .map_err(|error| self.unreadable(&format!("is not valid JSON: {error}")))
    }

    pub fn change(&self, action: FileAction, detail: &str) -> FileChange {
        FileChange { path: self.name.clone(), action: action.into(), detail: detail.to_owned() }
    }

    pub fn write_settings(&self, settings: &Settings, detail: &str) -> Result<FileChange> {
        self.write(self.text_with(settings)?, detail)
    }

    pub fn write(&self, after: String, detail: &str) -> Result<FileChange> {
        if self.content.as_ref() == Some(&after) {
            return Ok(self.change(FileAction::Unchanged, detail));
        }
        // First, so that nothing is copied from a file that may not be written.
        disk::destination(&self.path())?;
        // An update must not make cub's earlier entries part of what is given back.
        let is_update = originals::recall(self.project, &self.name).is_some();
        let before = if is_update { self.without_cub()? } else { self.content.clone() };
        let original = Original { before, after };
        originals::remember(self.project, &self.name, &original)?;
        Ok(self.change(files::write_if_changed(&self.path(), original.after.as_bytes())?, detail))
    }

    /// Gives back what was there, and says what that took, if anything.
    pub fn restore(&self, detail: &str) -> Result<Option<FileChange>> {
        let action = match self.without_cub()? {
            restored if restored == self.content => None,
            Some(restored) => Some(files::write_if_changed(&self.path(), restored.as_bytes())?),
            None => {
                // Through a symlink, it is the file at its end that cub made.
                disk::remove_file(&disk::destination(&self.path())?)?;
                let (path, depth) = (self.path(), self.name.matches('/').count());
                let depth = if self.name.starts_with('/') { 1 } else { depth };
                for folder in path.ancestors().skip(1).take(depth) {
                    // This fails, as it should, unless the folder is now empty.
                    let _ = disk::remove_dir(folder);
                }
                Some(FileAction::Removed)
            }
        };
        originals::forget(self.project, &self.name);
        Ok(action.map(|action| self.change(action, detail)))
    }

    /// `None` if the file is there only for cub's sake.
    fn without_cub(&self) -> Result<Option<String>> {
        let before = match originals::recall(self.project, &self.name) {
            _ if self.content.is_none() => return Ok(None),
            original if plugin::is_ours(self.text()) => {
                let before = original.and_then(|original| original.before);
                return Ok(before.filter(|text| !plugin::is_ours(text)));
            }
            Some(original) if original.after == self.text() => return Ok(original.before),
            original => original.and_then(|original| original.before),
        };
        let rest = if self.name.ends_with(".json") {
            let mut settings = self.settings()?;
            let unchanged = settings.clone();
            let original = Settings::parse(before.as_deref().unwrap_or_default());
            settings.remove_all(&original.unwrap_or_default());
            (settings != unchanged).then(|| self.text_with(&settings)).transpose()?
        } else {
            let is_ours = matches!(section::state(self.text()), State::Current | State::Outdated);
            is_ours.then(|| section::without_section(self.text()))
        };
        let Some(rest) = rest else { return Ok(self.content.clone()) };
        let is_empty = rest.is_empty() || self.name.ends_with(".json") && jsonc::is_blank(&rest);
        Ok((!is_empty || before.is_some() || self.path().is_symlink()).then_some(rest))
    }
}
