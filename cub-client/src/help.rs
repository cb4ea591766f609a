//! The help pages.

use clap::CommandFactory;

/// The whole command line, as it is parsed and documented.
pub fn command() -> clap::Command {
    crate::args::Cli::command()
}
