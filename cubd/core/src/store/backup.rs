//! `backup/`: copies of the files of a user's that cub replaced.

use std::path::Path;

use cub_proto::{Result, disk};

use crate::base::{Project, files};

/// Copies a file to where no harness loads it and no earlier backup is lost, and says where.
pub fn back_up(project: &Project, path: &Path, kind: &str, dry_run: bool) -> Result<String> {
    // What a link from a clone points at is not to be copied into that clone.
    let content = fs_err::read(disk::destination(path)?)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(':', "-");
    let folder = project.path("backup").join(kind);
    let mut backup = folder.join(format!("{stem}.md"));
    let mut copies = 1;
    while files::read_optional(&backup)?.is_some_and(|earlier| earlier != content) {
        copies += 1;
        backup = folder.join(format!("{stem}.{copies}.md"));
    }
    if !dry_run {
        files::write_atomic(&backup, &content)?;
    }
    Ok(project.relative(&backup))
}
