//! Talks to a remote with nobody at the terminal. Only a private daemon may.

use std::time::Duration;

use cub_proto::words::clip;
use cub_proto::{Failure, Result};
use itertools::Itertools;

use super::Git;
use crate::base::process::{self, Exit, Leftovers};
use crate::base::secrets;

const COMPLAINT_CHARS: usize = 300;

impl Git {
    /// Runs a command that reaches a remote, and asks nobody for a password. The inner error is
    /// git's complaint, and the outer one says that it did not end.
    pub fn call_unattended(
        &self,
        words: &str,
        values: &[&str],
        limit: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Result<(), String>> {
        let mut command = self.command("-c credential.interactive=false", words, values);
        command.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_ASKPASS", ""),
            ("SSH_ASKPASS_REQUIRE", "never"),
            ("GCM_INTERACTIVE", "never"),
        ]);
        // A shared ssh connection or a cache of credentials is the user's.
        let finished = process::run_limited(command, limit, Leftovers::Keep, cancelled)?;
        match finished.exit {
            Exit::Code(0) => Ok(Ok(())),
            Exit::TimedOut | Exit::Cancelled => {
                Err(Failure::other(format!("no answer in {} s", finished.duration.as_secs())))
            }
            _ => {
                let lines = finished.last_lines.lines().filter(|line| !line.starts_with("hint:"));
                let said = lines.flat_map(str::split_whitespace).join(" ");
                Ok(Err(clip(&secrets::clean(&said), COMPLAINT_CHARS).into_owned()))
            }
        }
    }

    /// Stores each text of one line as the message of a commit with no files and no parent. Every
    /// call gives new objects, since a push of the object that a ref already has never fails.
    pub fn store_notes(&self, texts: &[String]) -> Result<Vec<String>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let tree = self.change("hash-object -w -t tree --stdin", &[])?;
        let (folder, mut paths) = (tempfile::tempdir()?, String::new());
        let who = format!("cub <cub@localhost> {} +0000", jiff::Timestamp::now().as_second());
        for text in texts {
            let name = uuid::Uuid::new_v4().to_string();
            let commit =
                format!("tree {tree}\nauthor {who}\ncommitter {who}\n\ncub {name}\n\n{text}\n");
            cub_proto::disk::write(&folder.path().join(&name), commit)?;
            paths += &format!("{}\n", folder.path().join(name).display());
        }
        let words = "hash-object -w -t commit --no-filters --stdin-paths";
        Ok(self.change_with(words, &[], paths.as_bytes())?.lines().map(str::to_owned).collect())
    }

    /// For each ref in a folder such as `refs/cub/`: the rest of its name, its object and its note.
    pub fn notes_in(&self, folder: &str) -> Result<Vec<[String; 3]>> {
        let format = "--format=%(refname) %(objectname) %(contents:body)%00";
        let listed = self.ask("for-each-ref", &[format, folder])?;
        let note = |entry: &str| {
            let parts = entry.trim_start().strip_prefix(folder)?.splitn(3, ' ');
            parts.map(|part| part.trim().to_owned()).collect_array()
        };
        Ok(listed.split('\0').filter_map(note).collect())
    }

    /// Removes this clone's refs in a folder.
    pub fn remove_refs(&self, folder: &str) -> Result<()> {
        let commands = self.ask("for-each-ref", &["--format=delete %(refname)", folder])?;
        if !commands.is_empty() {
            self.change_with("update-ref --stdin", &[], format!("{commands}\n").as_bytes())?;
        }
        Ok(())
    }
}
