//! The help pages: the commands in groups, and examples of each.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

/// Each group's heading and its commands, in the order of `cub --help`.
pub const GROUPS: [(&str, &[&str]); 7] = [
    ("Start here", &["init", "suggest", "status", "projects"]),
    ("Tasks and plans", &["task", "log", "undo", "graph", "plan", "stage"]),
    ("Getting work done", &["run", "inbox", "review", "audit", "branch", "branches", "pr", "team"]),
    ("History and cost", &["cost", "forecast", "ledger", "session", "reconcile", "dashboard"]),
    ("Agents", &["hooks", "routes", "update", "mcp", "statusline"]),
    ("Moving backlogs", &["import", "export"]),
    ("Upkeep", &["doctor", "config", "trust", "daemon", "completions", "man", "version"]),
];

const EXAMPLES: &str = include_str!("examples.txt");

/// The whole command line, as it is parsed and documented.
pub fn command() -> Command {
    let cub = crate::args::Cli::command().mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        with_examples(command, &name)
    });
    let template = grouped(&cub);
    with_examples(cub, "cub").help_template(template)
}

fn with_examples(command: Command, name: &str) -> Command {
    let examples =
        EXAMPLES.split("\n\n").find_map(|block| block.strip_prefix(name)?.strip_prefix(":\n"));
    let Some(examples) = examples else { return command };
    let header = *command.get_styles().get_header();
    command.after_help(format!("{header}Examples:{header:#}\n{}", examples.trim_end()))
}

/// clap has one list of commands, so the groups go in the template. A command that no group
/// names still shows, at the end.
fn grouped(cub: &Command) -> StyledStr {
    let (header, literal) = (cub.get_styles().get_header(), cub.get_styles().get_literal());
    let visible = || cub.get_subcommands().filter(|command| !command.is_hide_set());
    let width = visible().map(|command| command.get_name().len()).max().unwrap_or(0);
    let is_grouped = |name: &&str| GROUPS.iter().any(|(_, names)| names.contains(name));
    let others: Vec<_> =
        visible().map(Command::get_name).filter(|name| !is_grouped(name)).collect();

    let mut page = format!(
        "{{about-with-newline}}\n{header}Usage:{header:#} {literal}cub{literal:#} [OPTIONS] [COMMAND]\n\n\
         With no command, cub shows what is most worth doing and starts your agent.\n"
    );
    for (heading, names) in GROUPS.into_iter().chain([("Other commands", &others[..])]) {
        let commands =
            names.iter().filter_map(|name| visible().find(|command| command.get_name() == *name));
        for (index, command) in commands.enumerate() {
            if index == 0 {
                let _ = writeln!(page, "\n{header}{heading}:{header:#}");
            }
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let first_sentence = about.split(". ").next().unwrap_or_default();
            let _ = writeln!(
                page,
                "  {literal}{:width$}{literal:#}  {first_sentence}",
                command.get_name()
            );
        }
    }
    let _ = write!(page, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    page.into()
}
