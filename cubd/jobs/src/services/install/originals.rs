//! Remembers what a file was before the installer changed it, so that uninstalling can give it back.

use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use cub_proto::{Result, disk};
use serde::{Deserialize, Serialize};

use crate::base::{Project, files};

#[derive(Debug, Serialize, Deserialize)]
pub struct Original {
    /// `None` if there was no file.
    pub before: Option<String>,
    /// What the installer wrote. While the file still says this, `before` is all that was there.
    pub after: String,
}

/// `file` is relative to the project's root. A record that is gone or damaged is no record.
pub fn recall(project: &Project, file: &str) -> Option<Original> {
    files::read_json(&path(project, file))
}

pub fn remember(project: &Project, file: &str, original: &Original) -> Result<()> {
    // Settings can hold keys, and these copies must not be easier to read than the files.
    let folder = project.store().create_local()?.join("before-hooks");
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(disk::destination(&folder)?)?;
    let record = serde_json::to_vec(original).map_err(std::io::Error::from)?;
    files::write_atomic(&path(project, file), &record)
}

pub fn forget(project: &Project, file: &str) {
    let _ = disk::remove_file(&path(project, file));
}

fn path(project: &Project, file: &str) -> PathBuf {
    let inside = if file.starts_with('/') { "outer" } else { file };
    let name = inside.trim_start_matches('.').replace('/', "-");
    project.store().local().join("before-hooks").join(name + ".json")
}
