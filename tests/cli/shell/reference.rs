//! Writes `docs/commands.md` and the daemon's list of commands from the argument definition, and
//! fails when either is stale.

use std::fmt::Write;

const HEAD: &str = "# Commands

<!-- Generated. To refresh it: CUB_WRITE_DOCS=1 cargo test --test cli the_command_reference -->

`cub help COMMAND` prints the same in a terminal, `cub man` gives manual pages, and `cub completions` a script for
your shell. Every command takes `--agent` (short Markdown for a model) and `--json`. Exit 0 is success,
1 failure and 2 wrong usage.
";

/// The page, and a line for each command in it.
fn reference() -> (String, String) {
    let mut cub = cub_client::command().disable_help_subcommand(true);
    cub.build();
    let (mut page, mut names) = (HEAD.to_owned(), String::new());
    let mut pending = vec![cub];
    while let Some(mut command) = pending.pop() {
        let name = command.get_bin_name().unwrap_or("cub").to_owned();
        writeln!(names, "{name}").unwrap();
        let inner: Vec<_> =
            command.get_subcommands().filter(|inner| !inner.is_hide_set()).cloned().collect();
        let level = if name.matches(' ').count() < 2 { "##" } else { "###" };
        let about = command
            .get_long_about()
            .or(command.get_about())
            .unwrap_or_else(|| panic!("{name} has no description"));
        writeln!(page, "\n{level} `{name}`\n\n{}.\n", about.to_string().trim_end_matches('.'))
            .unwrap();
        let usage =
            command.render_usage().to_string().replace("Usage: ", "").replace("\n       ", "\n");
        writeln!(page, "```text\n{usage}\n```").unwrap();

        let mut rows = String::new();
        for argument in command.get_arguments().filter(|argument| {
            !argument.is_hide_set() && !argument.is_global_set() && argument.get_id() != "help"
        }) {
            let help = argument
                .get_long_help()
                .or(argument.get_help())
                .map(ToString::to_string)
                .unwrap_or_default();
            let mut sentences = vec![help.trim_end_matches('.').replace('\n', " ")];
            if argument.get_action().takes_values() {
                let choices = argument.get_possible_values();
                let choices: Vec<_> = choices
                    .iter()
                    .filter(|choice| !choice.is_hide_set())
                    .map(|choice| format!("`{}`", choice.get_name()))
                    .collect();
                sentences.extend(
                    (!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))),
                );
                sentences.extend(
                    argument
                        .get_default_values()
                        .iter()
                        .map(|value| format!("Default: `{}`", value.display())),
                );
            }
            sentences.retain(|sentence| !sentence.is_empty());
            let short = argument
                .get_short()
                .filter(|_| argument.get_long().is_some())
                .map(|short| format!("-{short}, "))
                .unwrap_or_default();
            writeln!(
                rows,
                "| `{short}{argument}` | {} |",
                sentences.join(". ").replace('|', "\\|")
            )
            .unwrap();
        }
        if !rows.is_empty() {
            write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
        }
        if let Some(examples) = command.get_after_help().map(ToString::to_string) {
            let (prose, examples) = examples.split_once("Examples:\n").unwrap_or((&examples, ""));
            if examples.is_empty() {
                writeln!(page, "\n{prose}").unwrap();
            } else {
                writeln!(
                    page,
                    "\n```sh\n{}\n```",
                    examples.lines().map(str::trim).collect::<Vec<_>>().join("\n")
                )
                .unwrap();
            }
        }
        let mut inner = inner;
        if name == "cub" {
            inner.sort_by_key(|command| command.get_name().to_owned());
        }
        pending.extend(inner.into_iter().rev());
    }
    (page, names)
}

#[test]
fn the_command_reference_is_fresh() {
    let (page, names) = reference();
    for (file, text) in
        [("docs/commands.md", page), ("cubd/core/src/model/routes/commands.txt", names)]
    {
        let path = format!("{}/{file}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("CUB_WRITE_DOCS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).is_ok_and(|found| found == text),
            "{file} is stale. Refresh it: CUB_WRITE_DOCS=1 cargo test --test cli the_command_reference"
        );
    }
}
