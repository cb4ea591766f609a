//! Keeps the names of home folders out of tracked files.

use std::path::Path;

use super::Rule;

static HOME: Rule = Rule::new(
    "/home/|/users/|/root",
    r#"(?<before>^|file://|[\s"'`=:(\[])(?:/(?:home|Users)/[^/\s"'`)]+|/root(?-u:\b))"#,
);

pub(super) fn shorten(text: &str, root: &Path) -> String {
    let mut text = text.to_owned();
    for (folder, short) in [(Some(root), ""), (std::env::home_dir().as_deref(), "~/")] {
        // Shorter paths, such as /app, also occur inside relative ones.
        if let Some(folder) = folder.filter(|folder| folder.components().count() > 2) {
            text = text.replace(&format!("{}/", folder.display()), short);
        }
    }
    match HOME.regex_for(&text.to_ascii_lowercase()) {
        Some(home) => home.replace_all(&text, "${before}~").into_owned(),
        None => text,
    }
}
