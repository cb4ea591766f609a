//! What a headless agent may do without anyone to ask.

/// For a harness that goes by a list of commands, when it has denied one.
pub const ALLOW_COMMANDS: &str = r#"Allow commands by their first words in .cub/config.json: "harness": {"allowed_commands": ["npm install"]}, then run `cub trust`"#;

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

/// Denied whatever the user allows for work with a person, as a program and its subcommand. They
/// publish work, lose it, move it off the run's branch, or widen the next run.
const FORBIDDEN: &[(&str, &str)] = &[
    ("git", "checkout"),
    ("git", "push"),
    ("git", "rebase"),
    ("git", "reset"),
    ("git", "switch"),
    ("git", "worktree"),
    ("cub", "trust"),
];

/// Options with which an allowed git command writes anywhere, or starts any program.
const FORBIDDEN_OPTIONS: &[(&str, &str)] = &[
    ("apply", "--unsafe"),
    ("blame", "--output"),
    ("diff", "--output"),
    ("grep", "--op"),
    ("grep", "-O"),
    ("log", "--output"),
    ("show", "--output"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Permissions {
    /// Edit the project's files, and run these commands.
    Allow(Allowed),
    /// Anything that the user's own rules do not deny.
    Skip,
}

/// Commands, by their first words.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Allowed {
    usual: Vec<String>,
    /// From the checks and the settings.
    extra: Vec<String>,
    /// Those of `FORBIDDEN` that the user named in cub's own settings.
    lifted: Vec<(&'static str, &'static str)>,
    /// It may not even edit files.
    pub only_reads: bool,
}

impl Default for Permissions {
    /// Files only.
    fn default() -> Self {
        Self::Allow(Allowed::default())
    }
}

impl Permissions {
    /// `cub task`, local git commands, and each command in the shell lines of `checks` and `named`.
    /// Checks need no trust, so only `named` can lift a ban.
    pub fn for_tasks<'a>(checks: impl IntoIterator<Item = &'a str>, named: &'a [String]) -> Self {
        let mut usual = vec!["cub task".to_owned()];
        usual.extend(LOCAL_GIT.iter().map(|command| format!("git {command}")));
        usual.extend(READING.iter().map(|&command| command.to_owned()));
        let named = || named.iter().flat_map(|line| commands_in(line));
        let is_named = |&(program, subcommand): &(&str, &str)| {
            named().any(|command| command.split_whitespace().take(2).eq([program, subcommand]))
        };
        let mut extra = Vec::new();
        for command in checks.into_iter().flat_map(commands_in).chain(named()).map(str::to_owned) {
            if !usual.contains(&command) && !extra.contains(&command) {
                extra.push(command);
            }
        }
        let lifted = FORBIDDEN.iter().copied().filter(is_named).collect();
        Self::Allow(Allowed { usual, extra, lifted, only_reads: false })
    }

    /// Reading files and their history, and nothing else.
    pub fn for_review() -> Self {
        let git = ["blame", "diff", "grep", "log", "ls-files", "show", "status"];
        let mut usual = Vec::from(git.map(|command| format!("git {command}")));
        usual.extend(READING.iter().map(|&command| command.to_owned()));
        Self::Allow(Allowed { usual, only_reads: true, ..Allowed::default() })
    }

    /// The commands that are allowed beyond the usual ones.
    pub fn extra_commands(&self) -> &[String] {
        match self {
            Self::Allow(allowed) => &allowed.extra,
            Self::Skip => &[],
        }
    }
}

impl Allowed {
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.usual.iter().chain(&self.extra).map(String::as_str)
    }

    /// Patterns for a whole command, in which `*` stands for any text.
    pub fn forbidden_patterns(&self) -> Vec<String> {
        // Options may come before the subcommand, as in `git -C . push`.
        let starts = |program, word| [format!("{program} {word}"), format!("{program} -* {word}")];
        let commands = (FORBIDDEN.iter().filter(|command| !self.lifted.contains(command)))
            .flat_map(|&(program, subcommand)| starts(program, subcommand))
            .flat_map(|start| [format!("{start} *"), start]);
        let options = FORBIDDEN_OPTIONS.iter().flat_map(|&(subcommand, option)| {
            starts("git", subcommand).map(|start| format!("{start}* {option}*"))
        });
        commands.chain(options).collect()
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

    fn allowed(checks: &[&str], named: &[&str]) -> Allowed {
        let named: Vec<_> = named.iter().map(|&line| line.to_owned()).collect();
        let Permissions::Allow(allowed) = Permissions::for_tasks(checks.iter().copied(), &named)
        else {
            panic!()
        };
        allowed
    }

    fn forbids(allowed: &Allowed, command: &str) -> bool {
        allowed.forbidden_patterns().iter().any(|pattern| {
            let regex = format!("^{}$", regex::escape(pattern).replace(r"\*", ".*"));
            regex::Regex::new(&regex).unwrap().is_match(command)
        })
    }

    #[test]
    fn the_default_neither_pushes_nor_resets() {
        let allowed = allowed(&["cargo test"], &[]);
        let allows = |command: &str| allowed.prefixes().any(|prefix| command.starts_with(prefix));
        assert!(["cub task close a", "git commit -m x", "cargo test -q"].into_iter().all(allows));
        let others = ["git push", "git reset --hard", "cub run", "cub trust", "curl x"];
        assert!(!others.into_iter().any(allows));
    }

    #[test]
    fn a_forbidden_command_is_known_behind_options_but_not_in_a_message() {
        let allowed = allowed(&[], &[]);
        for command in
            ["git push", "git -C . reset --hard", "cub --json trust", "git log -1 --output=f"]
        {
            assert!(forbids(&allowed, command), "{command}");
        }
        for command in ["git commit -m 'Fix push --output'", "git log --oneline", "git add push"] {
            assert!(!forbids(&allowed, command), "{command}");
        }
    }

    #[test]
    fn only_naming_a_forbidden_command_in_the_settings_allows_it() {
        assert!(forbids(&allowed(&["git push"], &["git"]), "git push"));
        let named = allowed(&[], &["git push origin"]);
        assert!(!forbids(&named, "git push origin") && forbids(&named, "git reset"));
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(5))]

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
