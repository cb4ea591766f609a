//! Talks to GitHub through its own program, `gh`.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cub_proto::v1::OpenPullRequestResponse;
use cub_proto::{Failure, Result};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::own_part;
use super::remotes::{Address, Remotes};
use crate::base::git::Git;
use crate::base::process::{complaint, find_program, output_within};

const TIME_LIMIT: Duration = Duration::from_secs(10 * 60);

pub struct Forge<'a> {
    git: &'a Git,
    program: PathBuf,
    /// Where pull requests go, unless gh needs no telling.
    base: Option<Address>,
    fork: Option<Address>,
}

pub struct OpenRequest {
    pub url: String,
    pub body: String,
}

impl<'a> Forge<'a> {
    pub fn find(git: &'a Git, remotes: Option<&Remotes>) -> Result<Self> {
        let program = find_program("gh", &std::env::var_os("PATH").unwrap_or_default()).ok_or_else(|| {
            Failure::not_found("gh is not on the PATH")
                .hint("Install it from https://cli.github.com and run `gh auth login`")
                .hint("Or copy the description from `cub pr --dry-run`, and open the pull request by hand")
        })?;
        let (base, fork) =
            remotes.map(|remotes| remotes.addresses(git)).transpose()?.unwrap_or_default();
        Ok(Self { git, program, base, fork })
    }

    /// The status that a binding with this pull request should have.
    pub fn status_of(&self, number: u64, branch: &str) -> Result<&'static str> {
        let found =
            self.json(&["pr", "view", &number.to_string(), "--json", "state,headRefName"])?;
        if let Some(other) = found["headRefName"].as_str().filter(|head| *head != branch) {
            return Err(Failure::conflict(format!("pull request {number} is for {other}"))
                .hint("Name the repository that yours is in with `gh repo set-default`"));
        }
        Ok(match found["state"].as_str() {
            Some("MERGED") => "merged",
            Some("CLOSED") => "closed",
            _ => "active",
        })
    }

    /// The branch's open pull request.
    pub fn open_request(&self, branch: &str, base: &str) -> Result<Option<OpenRequest>> {
        let fields = "url,body,isCrossRepository,headRepositoryOwner";
        let listed = self.json(&[
            "pr", "list", "--head", branch, "--base", base, "--state", "open", "--limit", "500",
            "--json", fields,
        ])?;
        // The list has a branch of that name from every fork.
        let is_ours = |request: &&Value| {
            let owner = request["headRepositoryOwner"]["login"].as_str();
            match &self.fork {
                Some(fork) => owner.is_some_and(|owner| owner.eq_ignore_ascii_case(&fork.owner)),
                None => request["isCrossRepository"] != true,
            }
        };
        let ours = listed.as_array().into_iter().flatten().find(is_ours);
        Ok(ours.and_then(|request| {
            let body = request["body"].as_str().unwrap_or_default().to_owned();
            Some(OpenRequest { url: request["url"].as_str()?.to_owned(), body })
        }))
    }

    pub fn set_body(&self, url: &str, body: &str) -> Result<()> {
        self.run(&["pr", "edit", url, "--body-file", &file_with(body)?.path().to_string_lossy()])?;
        Ok(())
    }

    /// Returns its address.
    pub fn create_request(&self, request: &OpenPullRequestResponse, draft: bool) -> Result<String> {
        let OpenPullRequestResponse { branch, base, title, body, .. } = request;
        let file = file_with(&own_part::marked(body))?;
        let path = file.path().to_string_lossy();
        let head =
            self.fork.as_ref().map_or(branch.to_owned(), |fork| format!("{}:{branch}", fork.owner));
        let mut args = vec!["pr", "create", "--head", &head, "--base", base];
        args.extend(["--title", title, "--body-file", &path]);
        args.extend(draft.then_some("--draft"));
        Ok(self.run(&args)?.trim().lines().last().unwrap_or_default().to_owned())
    }

    fn json(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(args)?).unwrap_or_default())
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let named = self.base.iter().map(|it| format!("{}/{}/{}", it.host, it.owner, it.name));
        let repository = named.flat_map(|name| ["--repo".to_owned(), name]);
        let mut command = Command::new(&self.program);
        command.args(args).args(repository).current_dir(self.git.folder());
        let why = match output_within(&mut command, &[], TIME_LIMIT) {
            Ok(output) if output.status.success() => {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            Ok(output) => complaint(&output),
            Err(error) => error.to_string(),
        };
        Err(Failure::other(format!("`gh {}` failed: {why}", args[..2].join(" ")))
            .hint("`gh auth status` shows whether you are logged in"))
    }
}

fn file_with(text: &str) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}
