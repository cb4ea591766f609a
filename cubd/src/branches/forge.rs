//! Talks to GitHub through its own program, `gh`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cub_proto::{Failure, Result};
use serde_json::Value;

use super::Repo;
use crate::harness::find_program;
use crate::process::complaint;

pub struct Forge<'a> {
    repo: &'a Repo,
    program: PathBuf,
}

impl<'a> Forge<'a> {
    pub fn find(repo: &'a Repo) -> Result<Self> {
        let program = find_program("gh", &std::env::var_os("PATH").unwrap_or_default()).ok_or_else(|| {
            Failure::not_found("gh is not on the PATH")
                .hint("Install it from https://cli.github.com and run `gh auth login`")
                .hint("Or copy the description from `cub pr --dry-run`, and open the pull request by hand")
        })?;
        Ok(Self { repo, program })
    }

    /// The status that a binding with this pull request should have.
    pub fn status_of(&self, number: u64) -> Result<&'static str> {
        Ok(
            match self.json(&["pr", "view", &number.to_string(), "--json", "state"])?["state"]
                .as_str()
            {
                Some("MERGED") => "merged",
                Some("CLOSED") => "closed",
                _ => "active",
            },
        )
    }

    /// The address of the branch's open pull request.
    pub fn open_request(&self, branch: &str, base: &str) -> Result<Option<String>> {
        let listed = self.json(&[
            "pr", "list", "--head", branch, "--base", base, "--state", "open", "--json", "url",
        ])?;
        Ok(listed[0]["url"].as_str().map(str::to_owned))
    }

    /// Returns its address.
    pub fn create_request(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        body: &str,
        draft: bool,
    ) -> Result<String> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(body.as_bytes())?;
        let path = file.path().to_string_lossy();
        let mut args = vec![
            "pr",
            "create",
            "--head",
            branch,
            "--base",
            base,
            "--title",
            title,
            "--body-file",
            &path,
        ];
        args.extend(draft.then_some("--draft"));
        Ok(self.run(&args)?.trim().lines().last().unwrap_or_default().to_owned())
    }

    fn json(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(args)?).unwrap_or_default())
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let output = Command::new(&self.program)
            .args(args)
            .current_dir(self.repo.top())
            .stdin(Stdio::null())
            .output()?;
        if !output.status.success() {
            let (verb, why) = (args[..2].join(" "), complaint(&output));
            return Err(Failure::other(format!("`gh {verb}` failed: {why}"))
                .hint("`gh auth status` shows whether you are logged in"));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
