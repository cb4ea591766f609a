//! What a headless agent may do without anyone to ask.

/// Git commands that change only this repository's index, files or current branch.
const LOCAL_GIT: &[&str] = &[
    "add",
    "apply",
    "blame",
    "cherry-pick",
    "commit",
    "diff",
    "grep",
    "log",
    "ls-files",
    "merge",
    "mv",
    "restore",
    "rev-parse",
    "revert",
    "rm",
    "show",
    "status",
];

/// Commands that only read. Gemini CLI and OpenCode refuse a whole line over one `head`.
const READING: &[&str] = &["cat", "cd", "echo", "grep", "head", "ls", "pwd", "tail", "wc"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Permissions {
    /// Edit the project's files, and run commands that begin with one of these.
    Allow(Vec<String>),
    /// Anything.
    Skip,
}

impl Default for Permissions {
    /// Files only.
    fn default() -> Self {
        Self::Allow(Vec::new())
    }
}

impl Permissions {
    /// `cub task`, local git commands, and each command in the given shell lines.
    pub fn for_tasks<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut prefixes = vec!["cub task".to_owned()];
        prefixes.extend(LOCAL_GIT.iter().map(|command| format!("git {command}")));
        prefixes.extend(READING.iter().map(|&command| command.to_owned()));
        for command in lines.into_iter().flat_map(commands_in) {
            if !prefixes.iter().any(|prefix| prefix == command) {
                prefixes.push(command.to_owned());
            }
        }
        Self::Allow(prefixes)
    }
}

/// The commands of a list or a pipeline, since harnesses judge each one by itself.
fn commands_in(line: &str) -> Vec<&str> {
    let mut commands = Vec::new();
    let (mut start, mut quote, mut previous) = (0, None, ' ');
    for (at, character) in line.char_indices() {
        match (quote, character) {
            (Some(open), _) if open == character && (open == '\'' || previous != '\\') => {
                quote = None
            }
            (Some(_), _) => {}
            (None, _) if previous == '\\' => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, '&') if previous == '>' => {}
            (None, '&' | '|' | ';' | '\n' | '(' | ')') => {
                commands.push(line[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        previous = character;
    }
    commands.push(line[start..].trim());
    commands.retain(|command| !command.is_empty());
    commands
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_is_split_outside_quotes_only() {
        assert_eq!(
            commands_in("(cd web && npm test 2>&1) | grep 'a|b'; echo \"x;y\""),
            ["cd web", "npm test 2>&1", "grep 'a|b'", "echo \"x;y\""]
        );
    }

    #[test]
    fn the_default_neither_pushes_nor_resets() {
        let Permissions::Allow(prefixes) = Permissions::for_tasks(["cargo test"]) else { panic!() };
        let allows = |command: &str| prefixes.iter().any(|prefix| command.starts_with(prefix));
        assert!(["cub task close a", "git commit -m x", "cargo test -q"].into_iter().all(allows));
        assert!(!["git push", "git reset --hard", "cub run", "curl x"].into_iter().any(allows));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(5))]

        #[test]
        fn splitting_drops_only_separators(line in r#"[a-cé '"\\&|;()>\n]{0,30}"#) {
            let words = |text: &str| text.replace(|character| " &|;()\n".contains(character), "");
            let commands = commands_in(&line);
            prop_assert_eq!(words(&commands.concat()), words(&line));
            // An empty prefix would allow every command.
            prop_assert!(commands.iter().all(|command| !command.trim().is_empty()));
        }
    }
}
