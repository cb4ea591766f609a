//! What completions offer. clap's scripts would include hidden commands and flags, some of which
//! exist only to say that they are not supported.

use clap::{Arg, Command};

/// A copy of a built command, good only for writing completions.
pub fn without_hidden(command: &Command) -> Command {
    let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
    let commands = command.get_subcommands().filter(|inner| !inner.is_hide_set());
    Command::new(kept(command.get_name()))
        .about(command.get_about().cloned().unwrap_or_default())
        .visible_aliases(command.get_visible_aliases().map(kept))
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .disable_version_flag(true)
        .args(arguments.map(standalone))
        .subcommands(commands.map(without_hidden))
}

/// Without its conflicts and requirements, which may name a hidden argument.
fn standalone(argument: &Arg) -> Arg {
    let copy = Arg::new(argument.get_id().clone())
        .short(argument.get_short())
        .long(argument.get_long().map(kept))
        .visible_aliases(argument.get_visible_aliases().into_iter().flatten().map(kept))
        .help(argument.get_help().cloned().unwrap_or_default())
        .required(argument.is_required_set())
        .last(argument.is_last_set())
        .action(argument.get_action().clone());
    if !argument.get_action().takes_values() {
        return copy;
    }
    copy.num_args(argument.get_num_args().unwrap_or_default())
        .value_names(argument.get_value_names().into_iter().flatten().cloned())
        .value_parser(argument.get_value_parser().clone())
        .value_hint(argument.get_value_hint())
}

/// clap wants names that last, and the process ends once the script is printed.
fn kept(name: &str) -> &'static str {
    name.to_owned().leak()
}
