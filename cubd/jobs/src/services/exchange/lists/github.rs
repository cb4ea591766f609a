//! Fetches a repository's issues through `gh api`, which has the caller's login.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cub_proto::v1::BacklogFormat;
use cub_proto::{Failure, Result};
use itertools::Itertools;
use jiff::Timestamp;
use regex::regex;
use serde_json::{Value, json};

use super::Incoming;
use crate::base::process::{complaint, find_program, output_within};
use crate::model::formats::github;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A limit that lifts later than this is not waited for.
const LONGEST_WAIT_SECONDS: i64 = 65;
const TRIES: usize = 4;

/// With no `repository`, gh takes the one that the folder's remotes name.
pub fn fetch(folder: &Path, repository: &str) -> Result<Incoming> {
    if !repository.is_empty() && !regex!(r"^[\w-]+/[\w.-]*[\w-]$").is_match(repository) {
        return Err(Failure::usage(format!("`{repository}` names no repository"))
            .hint("Write it as in `cub import --github OWNER/NAME`"));
    }
    let program = find_program("gh", &std::env::var_os("PATH").unwrap_or_default());
    let program = program.ok_or_else(|| {
        Failure::not_found("gh is not on the PATH")
            .hint("Install it from https://cli.github.com and run `gh auth login`")
    })?;
    let api = Api { program, folder };
    let home =
        format!("repos/{}", if repository.is_empty() { "{owner}/{repo}" } else { repository });
    // Oldest first, so that an issue that is opened meanwhile moves no other to another page.
    let all =
        api.list(&format!("{home}/issues?state=all&sort=created&direction=asc&per_page=100"))?;
    let all =
        all.into_iter().filter(|issue| issue["number"].is_u64() && issue["pull_request"].is_null());
    let mut issues = all.unique_by(|issue| issue["number"].as_u64()).collect_vec();
    let has_some = |count: &Value| count.as_u64().is_some_and(|count| count > 0);

    let mut comments = HashMap::new();
    if issues.iter().any(|issue| has_some(&issue["comments"])) {
        let all = api.list(&format!("{home}/issues/comments?per_page=100"))?;
        comments = all.into_iter().into_group_map_by(|comment| comment["issue_url"].clone());
    }
    let mut parents = HashMap::new();
    for issue in &mut issues {
        let related = |count: &Value, path: &str| match has_some(count) {
            true => api.list(&format!("{home}/issues/{}/{path}?per_page=100", issue["number"])),
            false => Ok(Vec::new()),
        };
        let children = related(&issue["sub_issues_summary"]["total"], "sub_issues")?;
        let blockers = related(
            &issue["issue_dependencies_summary"]["total_blocked_by"],
            "dependencies/blocked_by",
        )?;
        let parent = json!({ "number": issue["number"] });
        parents.extend(children.iter().map(|child| (child["url"].clone(), parent.clone())));
        issue["blockedBy"] = blockers.into();
        issue["comments"] = comments.remove(&issue["url"]).unwrap_or_default().into();
    }
    for issue in &mut issues {
        issue["parent"] = parents.remove(&issue["url"]).unwrap_or_default();
    }
    let list = github::read(&issues).map_err(|problem| {
        Failure::other(format!("cannot read GitHub's answer: {problem}"))
            .hint("Nothing was imported")
    })?;
    let name = list.name.clone().unwrap_or_default();
    let shown = [&*name, repository, "the repository"].into_iter().find(|it| !it.is_empty());
    Ok(Incoming::new(BacklogFormat::Github, shown.unwrap_or_default(), name.clone(), list))
}

struct Api<'a> {
    program: PathBuf,
    folder: &'a Path,
}

impl Api<'_> {
    /// Every page. `gh api --paginate` would give up at a rate limit.
    fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut items, mut next) = (Vec::new(), Some(path.to_owned()));
        while let Some(page) = next.take() {
            let (head, body) = self.get(&page)?;
            let found: Vec<Value> = serde_json::from_str(&body).map_err(|error| {
                Failure::other(format!("GitHub's answer to {page} is no list: {error}"))
                    .hint("Try again later. Nothing was imported")
            })?;
            let link =
                regex!(r#"<(https?://[^>]+)>;\s*rel="next""#).captures(header(&head, "link"));
            next = link
                .map(|link| link[1].to_owned())
                .filter(|next| *next != page && !found.is_empty());
            items.extend(found.into_iter().filter(Value::is_object));
        }
        Ok(items)
    }

    /// The reply's headers and body.
    fn get(&self, path: &str) -> Result<(String, String)> {
        let mut tries = 0;
        loop {
            tries += 1;
            let mut command = Command::new(&self.program);
            command.args(["api", "--include", path]).current_dir(self.folder);
            // These would put colours into the JSON.
            command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
            let failed = |why: String| {
                Failure::other(format!("`gh api {path}` failed: {why}"))
                    .hint("`gh auth status` shows whether you are logged in. Nothing was imported")
            };
            let output = output_within(&mut command, &[], TIME_LIMIT)
                .map_err(|it| failed(it.to_string()))?;
            let text = String::from_utf8_lossy(&output.stdout);
            let (head, body) =
                regex!(r"\r?\n\r?\n").splitn(&text, 2).collect_tuple().unwrap_or((&*text, ""));
            if output.status.success() {
                return Ok((head.to_owned(), body.to_owned()));
            }
            let wait = seconds_to_wait(head, body, Timestamp::now())
                .ok_or_else(|| failed(complaint(&output)))?;
            if wait > LONGEST_WAIT_SECONDS || tries == TRIES {
                let minutes = cub_proto::words::count(wait.unsigned_abs().div_ceil(60), "minute");
                return Err(Failure::other("GitHub's rate limit is used up")
                    .hint(format!("Import again in {minutes}. Nothing was imported")));
            }
            std::thread::sleep(Duration::from_secs(wait.unsigned_abs()));
        }
    }
}

fn header<'a>(head: &'a str, name: &str) -> &'a str {
    let mut fields = head.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
}

/// `None` unless the reply is a rate limit's.
fn seconds_to_wait(head: &str, body: &str, now: Timestamp) -> Option<i64> {
    head.split_whitespace().nth(1).filter(|status| ["403", "429"].contains(status))?;
    let number = |name| header(head, name).parse::<i64>().ok();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let wait =
        number("retry-after").or(reset.map(|reset| reset.saturating_sub(now.as_second() - 1)));
    Some(wait.or(body.contains("rate limit").then_some(60))?.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_rate_limit_gives_its_wait_and_a_refusal_gives_none() {
        let wait = |head, body| seconds_to_wait(head, body, Timestamp::from_second(1000).unwrap());
        assert_eq!(wait("HTTP/2.0 429 Too Many\nRetry-After: 7", ""), Some(7));
        let spent = "HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1030";
        assert_eq!(wait(spent, ""), Some(31));
        assert_eq!(wait("HTTP/2.0 403 Forbidden", "a secondary rate limit"), Some(60));
        let refused = "HTTP/2.0 403 Forbidden\nX-Ratelimit-Remaining: 9\nX-Ratelimit-Reset: 1030";
        assert_eq!(
            (wait(refused, ""), wait("HTTP/2.0 404 Not Found\nRetry-After: 7", "")),
            (None, None)
        );
    }
}
