//! A hook that judges an agent's tool calls in a run, where its CLI's own rules cannot. None of
//! Claude Code's denies a redirection once the user allows all of `Bash`, and Copilot CLI's see no
//! more of a command than its first word or two.

use std::path::{Component, Path, PathBuf};

use cub_proto::{Failure, Result};
use regex::RegexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tree_sitter::{Node, Parser, Tree};

use crate::agents::reading::text;

/// Each `cd` may or may not take effect, so it doubles the folders that a line may be in.
const MAX_FOLDERS: usize = 64;

/// What the guard holds an agent to, beyond keeping its redirections in the project.
#[derive(Serialize, Deserialize)]
pub(super) struct Rules {
    /// Commands, by their first words.
    pub allowed: Vec<String>,
    /// Patterns for a whole command, in which `*` stands for any text.
    pub forbidden: Vec<String>,
    /// A folder outside the project that the agent may read.
    pub readable: Option<PathBuf>,
}

/// Reads the hook's payload, and gives what to print. A usage error exits with 2, which denies the call.
pub fn guard(project: &Path, rules: Option<&str>, payload: impl std::io::Read) -> Result<String> {
    let unreadable = |error| Failure::usage(format!("cub cannot read the tool call: {error}"));
    let payload: Value = serde_json::from_reader(payload).map_err(unreadable)?;
    let (input, folder) = (&payload["tool_input"], Path::new(text(&payload["cwd"])));
    let line = text(&input["command"]);
    let stray = stray_target(line, folder, &fs_err::canonicalize(project)?).map(|target| {
        Failure::usage(format!("cub allows no redirection to {target}"))
            .hint("Name a file inside the project, with no variable in its path")
    });
    let Some(rules) = rules else { return stray.map_or(Ok(String::new()), Err) };

    // Copilot CLI gives the model no reason for an exit code.
    let rules: Rules = serde_json::from_str(rules).map_err(unreadable)?;
    let refusal = rules.refused(line).map(|command| format!("cub does not allow `{command}`"));
    let is_readable = |readable: &PathBuf| {
        let (path, readable) = (folder.join(text(&input["path"])), readable.canonicalize());
        readable.is_ok_and(|readable| is_inside(&path, &readable))
    };
    Ok(match stray.map(|failure| failure.with_hints()).or(refusal) {
        Some(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        // This overrides the user's own denies, so it is for nothing else.
        None if payload["tool_name"] == "Read" && rules.readable.iter().any(is_readable) => {
            json!({"permissionDecision": "allow"})
        }
        None => json!({}),
    }
    .to_string())
}

impl Rules {
    /// The first command in `line` that may not run.
    fn refused<'a>(&self, line: &'a str) -> Option<&'a str> {
        let regex = |it: &String| format!("(?s)^{}$", regex::escape(it).replace(r"\*", ".*"));
        let forbidden = RegexSet::new(self.forbidden.iter().map(regex));
        let tree = parse(line).filter(|tree| !tree.root_node().has_error());
        let (Ok(forbidden), Some(tree)) = (forbidden, tree) else { return Some(line) };
        let mut pending = vec![(tree.root_node(), "")];
        while let Some((node, parent)) = pending.pop() {
            // The rest of the line, since an allowed command may go on with a redirection.
            let is_allowed = || {
                let rest = line.get(node.start_byte()..).unwrap_or_default();
                let ends_word = |next: char| next.is_whitespace() || ";&|)<>`".contains(next);
                let mut rests = self.allowed.iter().filter_map(|start| rest.strip_prefix(start));
                rests.any(|rest| rest.chars().next().is_none_or(ends_word))
            };
            let source = line.get(node.byte_range()).unwrap_or_default();
            let is_refused = match node.kind() {
                "command" => {
                    let unquoted = shlex::split(source).map(|words| words.join(" "));
                    !is_allowed() || forbidden.is_match(unquoted.as_deref().unwrap_or(source))
                }
                // A variable can make git start any program.
                "variable_assignment" if parent.ends_with("command") => false,
                "variable_assignment" | "declaration_command" => !is_allowed(),
                // The parser overlooks some of the commands that these can hold.
                "heredoc_redirect" => {
                    let is_quoted =
                        source.trim_start_matches(['<', '-', ' ']).starts_with(['\'', '"']);
                    !is_quoted && hides_command(source)
                }
                "expansion" => hides_command(source),
                _ => false,
            };
            if is_refused {
                return Some(source);
            }
            let children: Vec<_> = node.named_children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev().map(|child| (child, node.kind())));
        }
        None
    }
}

fn hides_command(text: &str) -> bool {
    text.contains('`') || text.contains("$(")
}

fn parse(line: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(line, None)
}

/// The first file that `line` redirects to, and that is not surely inside `project`.
fn stray_target<'a>(line: &'a str, folder: &Path, project: &Path) -> Option<&'a str> {
    let tree = parse(line)?;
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
    use crate::agents::Permissions;

    #[test]
    fn every_command_in_a_line_must_be_allowed() {
        let checks = ["CI=1 npm test 2>&1", "python3 -m pytest"];
        let Permissions::Allow(allowed) = Permissions::for_tasks(checks, &["git".into()]) else {
            panic!()
        };
        let rules = Rules {
            allowed: allowed.prefixes().map(str::to_owned).collect(),
            forbidden: allowed.forbidden_patterns(),
            readable: None,
        };
        for (line, refused) in [
            ("git status && rm x", "rm x"),
            ("echo \"$(curl x)\"", "curl x"),
            ("cat <<E\n`rm x`\nE", "<<E\n`rm x`\nE"),
            ("echo ${a:-`rm x`}", "${a:-`rm x`}"),
            ("python3 -c 1", "python3 -c 1"),
            ("lsof", "lsof"),
            ("git -C . 'push'", "git -C . 'push'"),
            ("git diff \"--output=f\"", "git diff \"--output=f\""),
            ("GIT_PAGER=x git log", "GIT_PAGER=x git log"),
            ("PATH=.; ls", "PATH=."),
            ("export A=1", "export A=1"),
            ("echo 'open", "echo 'open"),
        ] {
            assert_eq!(rules.refused(line), Some(refused));
        }
        for line in [
            "",
            "CI=1 npm test 2>&1 | tail -5",
            "(cd sub && python3 -m pytest -q)",
            "git commit -m \"$(cat <<'E'\nDon't push; rm x\nE\n)\"",
            "cub task close a --reason 'a -> b; git push'",
        ] {
            assert_eq!(rules.refused(line), None, "{line}");
        }
    }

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
