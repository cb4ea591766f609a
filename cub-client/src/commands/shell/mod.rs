//! `cub completions`, `cub man` and `cub version`: all made from the one argument definition.

mod offered;

use std::path::PathBuf;

use cub_proto::{Failure, Result, disk};
use serde_json::json;

use crate::context::Context;
use crate::output::Output;
use crate::report::Report;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a script that completes cub's commands in your shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print a manual page, or write them all to a folder
    Man {
        /// The command, such as `task ready`. By default, cub itself
        #[arg(conflicts_with = "output")]
        command: Vec<String>,
        /// Write every page to this folder
        #[arg(short, long, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
    /// Print cub's version
    Version,
}

pub async fn run(command: Command, _context: &Context) -> Result<Output> {
    let mut cub = crate::command().disable_help_subcommand(true);
    cub.build();
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut offered::without_hidden(&cub), "cub", &mut text)
        }
        Command::Man { output: Some(folder), .. } => {
            disk::create_dir_all(&folder)?;
            let mut pending = vec![&cub];
            while let Some(command) = pending.pop() {
                let page = manual_page(command);
                let mut text = Vec::new();
                page.render(&mut text)?;
                disk::write(&folder.join(page.get_filename()), text)?;
                pending.extend(command.get_subcommands().filter(|inner| !inner.is_hide_set()));
            }
            let report =
                Report::new("cub man", format!("Wrote the manual pages to {}.", folder.display()));
            return Ok(Output::new(report, json!({ "folder": folder.to_string_lossy() })));
        }
        Command::Man { command, output: None } => {
            let page = command
                .iter()
                .try_fold(&cub, |parent, name| parent.find_subcommand(name))
                .ok_or_else(|| {
                Failure::usage(format!("there is no command `cub {}`", command.join(" ")))
                    .hint("See `cub --help`")
            })?;
            manual_page(page).render(&mut text)?;
        }
        Command::Version => {
            let version = env!("CARGO_PKG_VERSION");
            return Ok(Output::new(
                Report::new("cub version", format!("cub {version}")),
                json!({ "version": version }),
            ));
        }
    }
    Ok(Output::raw(String::from_utf8_lossy(&text)))
}

fn manual_page(command: &clap::Command) -> clap_mangen::Man {
    clap_mangen::Man::new(command.clone()).source(concat!("cub ", env!("CARGO_PKG_VERSION")))
}
