//! The `PreToolUse` hook of a headless Claude Code. None of its rules can deny a redirection out
//! of the project once the user allows all of `Bash` or `Edit`.

use std::path::{Component, Path, PathBuf};

use cub_proto::{Failure, Result};
use serde_json::Value;
use tree_sitter::{Node, Parser};

use crate::agents::reading::text;

/// Each `cd` may or may not take effect, so it doubles the folders that a line may be in.
const MAX_FOLDERS: usize = 64;

/// Reads the hook's payload. A usage error exits with 2, which makes Claude Code deny the call.
pub fn guard(project: &Path, payload: impl std::io::Read) -> Result<()> {
    let payload: Value = serde_json::from_reader(payload)
        .map_err(|error| Failure::usage(format!("cub cannot read the tool call: {error}")))?;
    let (line, folder) = (text(&payload["tool_input"]["command"]), text(&payload["cwd"]));
    match stray_target(line, Path::new(folder), &fs_err::canonicalize(project)?) {
        None => Ok(()),
        Some(target) => Err(Failure::usage(format!("cub allows no redirection to {target}"))
            .hint("Name a file inside the project, with no variable in its path")),
    }
}

/// The first file that `line` redirects to, and that is not surely inside `project`.
fn stray_target<'a>(line: &'a str, folder: &Path, project: &Path) -> Option<&'a str> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let tree = parser.parse(line, None)?;
    let source = |node: Node| line.get(node.byte_range()).unwrap_or_default();
    // `None` once it cannot be told.
    let mut folders = Some(vec![folder.to_owned()]);
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        let field = |name| node.child_by_field_name(name).map(source);
        if node.kind() == "command" && matches!(field("name"), Some("cd" | "pushd")) {
            let to = field("argument").filter(|to| !to.starts_with('-')).and_then(literal);
            folders = folders.filter(|all| all.len() < MAX_FOLDERS).zip(to).map(|(all, to)| {
                all.into_iter().flat_map(|folder| [folder.join(&to), folder]).collect()
            });
        } else if node.kind() == "file_redirect"
            && let Some(target) = field("destination")
            && writes_a_file(source(node), target)
        {
            let is_safe = literal(target).is_some_and(|path| match &folders {
                _ if path.is_absolute() => is_inside(&path, project),
                Some(all) => all.iter().all(|folder| is_inside(&folder.join(&path), project)),
                None => false,
            });
            if !is_safe {
                return Some(target);
            }
        }
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev());
    }
    None
}

fn writes_a_file(redirection: &str, target: &str) -> bool {
    let operator = redirection.split(|it: char| !"<>&|0123456789".contains(it)).next();
    let operator = operator.unwrap_or_default();
    let is_descriptor = operator.contains(">&") && target.bytes().all(|it| it.is_ascii_digit());
    let is_device = ["/dev/null", "/dev/stdout", "/dev/stderr"].contains(&target);
    operator.contains('>') && !is_descriptor && !is_device
}

/// The path in a word, unless the shell would compute it.
fn literal(word: &str) -> Option<PathBuf> {
    let is_computed = word.starts_with('~') || word.contains(['$', '`', '*', '?', '(']);
    Some(shlex::split(word).filter(|_| !is_computed)?.concat().into())
}

/// Follows links as far as the path exists.
fn is_inside(path: &Path, project: &Path) -> bool {
    let Some(existing) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
        return false;
    };
    let mut rest = path.components().skip(existing.components().count());
    existing.canonicalize().is_ok_and(|real| real.starts_with(project))
        && rest.all(|part| part != Component::ParentDir)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirection_must_stay_in_the_project() {
        let top = tempfile::tempdir().unwrap();
        let project = top.path().canonicalize().unwrap().join("project");
        std::fs::create_dir_all(project.join("sub")).unwrap();
        std::os::unix::fs::symlink("../new", project.join("link")).unwrap();
        let strays = |line: &str| stray_target(line, &project, &project).is_some();
        for line in [
            "echo x >/f",
            "ls | cat >> ../f",
            "ls &> ~/f",
            "ls >& \"$HOME/f\"",
            "ls > link",
            "ls > new/../../f",
            "cd .. && ls > f",
            "cd; ls > f",
            "cat <<E > /f\nx\nE",
            "echo $(ls 2> /f)",
        ] {
            assert!(strays(line), "{line}");
        }
        for line in [
            "ls > 'a b' 2>&1",
            "cd sub && ls >> new/f",
            "cd /; ls 2>/dev/null >&2",
            "wc < /etc/hosts",
            "cat > f <<'E'\na > /b\nE",
            "echo 'a > /b'",
            &format!("cd; ls > '{}/f'", project.display()),
        ] {
            assert!(!strays(line), "{line}");
        }
    }
}
