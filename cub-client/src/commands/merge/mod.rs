//! `cub merge-driver`, which git runs.

use std::path::PathBuf;

use cub_proto::methods::MERGE_FILE;
use cub_proto::v1::MergeFileRequest;
use cub_proto::{Failure, Result, Store, connect, disk};

use crate::context::Context;
use crate::output::{self, Output};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Merge three versions of one of cub's files. Git runs this once `cub init` has set it up
    #[command(hide = true)]
    MergeDriver {
        /// The common ancestor's version (%O)
        base: PathBuf,
        /// Our version, which is replaced by the result (%A)
        ours: PathBuf,
        /// Their version (%B)
        theirs: PathBuf,
        /// The file's path in the repository (%P)
        #[arg(default_value = ".cub/tasks.jsonl", allow_hyphen_values = true)]
        path: String,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    let Command::MergeDriver { base, ours, theirs, path } = command;
    let request = MergeFileRequest {
        path: path.clone(),
        base: fs_err::read(base)?,
        ours: fs_err::read(&ours)?,
        theirs: fs_err::read(theirs)?,
        their_commit: their_commit().unwrap_or_default(),
    };
    // Git runs this at the top of the worktree, which may have no store.
    let context = context.over(connect::private(&Store::in_root(&std::env::current_dir()?)).await?);
    let reply = context.call(MERGE_FILE, request).await.map_err(|failure| Failure {
        message: format!("cannot merge {path}: {failure}"),
        ..failure
    })?;

    // If this fails, git's own merge takes over, and must find our version whole.
    disk::replace(&ours, &reply.merged)?;
    reply.decisions.iter().for_each(|decision| output::note(&format!("cub: {decision}")));
    Ok(Output::none())
}

/// `git merge` names each commit that it brings in with a variable, `GITHEAD_<hash>`.
fn their_commit() -> Option<String> {
    std::env::vars_os()
        .find_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned()))
}
