//! The `cubd` process: its arguments, its two transports and its life cycle.

mod connection;
mod detach;
mod log;
mod private;
mod shared;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use cub_proto::{Failure, Result, Store};

const USAGE: &str = "\
The daemon of cub. `cub` starts it when needed; run it yourself to watch its log.

Usage: cubd [--store FOLDER] [--detach | --stdio]

  --store FOLDER  The .cub folder to serve [default: the nearest one]
  --detach        Leave the terminal, and log to a file
  --stdio         Serve one client over standard input and output
  -V, --version   Print the version
  -h, --help      Print this help
";

pub fn main() -> ExitCode {
    crate::base::heap::tune(std::env::args_os().all(|argument| argument != "--stdio"));
    let Err(failure) = run() else { return ExitCode::SUCCESS };
    let mut stderr = std::io::stderr();
    let _ = writeln!(stderr, "error: {failure}");
    for hint in &failure.hints {
        let _ = writeln!(stderr, "hint: {hint}");
    }
    ExitCode::from(failure.exit_code())
}

fn run() -> Result<()> {
    let (mut serve, mut named): (fn(Store) -> Result<()>, _) = (shared::run_in_foreground, None);
    let mut arguments = std::env::args_os().skip(1);
    let misused = |message: String| Failure::usage(message).hint("See `cubd --help`");
    while let Some(argument) = arguments.next() {
        let flag = &*argument.to_string_lossy();
        let mut folder =
            || arguments.next().ok_or_else(|| misused(format!("{flag} needs a folder")));
        match flag {
            "--detach" => serve = shared::run_detached,
            "--stdio" => serve = private::run,
            "--store" => named = Some(PathBuf::from(folder()?)),
            // Not for people: a run makes it a hook of its agent.
            "--guard" => {
                let (project, rules) = (PathBuf::from(folder()?), arguments.next());
                let rules = rules.as_ref().map(|rules| rules.to_string_lossy());
                let answer = crate::agents::guard(&project, rules.as_deref(), std::io::stdin())?;
                return Ok(write!(std::io::stdout(), "{answer}")?);
            }
            // Nor this: a claim in a team leaves it behind.
            "--keep-leases" => {
                let name = folder()?.to_string_lossy().into_owned();
                let store = named.ok_or_else(|| misused(format!("{flag} needs --store first")))?;
                let project = crate::base::Project::new(Store::at(&store));
                detach::leave_caller()?;
                return crate::services::team::keep_leases(&project, &name);
            }
            "-h" | "--help" => return Ok(write!(std::io::stdout(), "{USAGE}")?),
            "-V" | "--version" => {
                return Ok(writeln!(std::io::stdout(), "cubd {}", env!("CARGO_PKG_VERSION"))?);
            }
            other => return Err(misused(format!("unexpected argument {other:?}"))),
        }
    }
    serve(match named {
        Some(folder) => Store::at(&folder),
        None => Store::find(&std::env::current_dir()?)?,
    })
}

/// Runs the server on one thread. Calls do their work on the blocking pool.
fn block_on(serve: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve);
    // The work is done by now, and freeing a large backlog piece by piece would only delay the exit.
    std::mem::forget(runtime);
    outcome
}
