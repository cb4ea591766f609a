//! GitHub's issues, through the real gh and a GitHub on loopback.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::show;
use crate::support::{Sandbox, Transport};

struct GitHub {
    sandbox: Sandbox,
    server: Child,
}

impl GitHub {
    fn start(issues: &[Value], limit: u32) -> Self {
        let tools =
            PathBuf::from(std::env::var_os("CUB_GH").expect("set CUB_GH, as .ci/install-gh says"));
        let mut sandbox = Sandbox::new(Transport::Socket);
        let mut server = Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/exchange/github.mjs"))
            .args([tools.clone(), sandbox.home.join("state.json"), sandbox.home.join("requests")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("node starts");
        let mut port = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut port).unwrap();
        // gh speaks plain HTTP to this one host. Whatever else it asks for ends at the fake too.
        let proxy = format!("http://127.0.0.1:{}", port.trim().parse::<u16>().expect("a port"));
        for (name, value) in [
            ("GH_HOST", "github.localhost"),
            ("GH_TOKEN", "made-up"),
            ("GH_TELEMETRY", "false"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("HTTP_PROXY", &proxy),
            ("HTTPS_PROXY", &proxy),
        ] {
            sandbox.set(name, value);
        }
        sandbox.install_script("gh", &format!("exec '{}/bin/gh' \"$@\"", tools.display()));
        sandbox.git("init -q");
        sandbox.git("remote add origin http://github.localhost/acme/app.git");
        let github = Self { sandbox, server };
        github.serve(issues, limit);
        github
    }

    fn serve(&self, issues: &[Value], limit: u32) {
        let state = json!({"issues": issues, "limit": limit});
        self.sandbox.write(self.sandbox.home.join("state.json"), state.to_string());
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// Every sixth is a pull request, and those past 200 are closed.
fn issues(count: usize) -> Vec<Value> {
    let issue = |number: usize| json!({"number": number, "title": format!("Issue {number}"), "pull": number.is_multiple_of(6), "closed": number > 200});
    let mut issues = Vec::from_iter((1..=count).map(issue));
    issues[1]["parent"] = 1.into();
    issues[2]["blockers"] = json!([2]);
    issues[3]["outsider"] = true.into();
    issues[4]["comments"] =
        json!([{"body": "Use the cache"}, {"body": "Print the keys", "outsider": true}]);
    issues
}

fn assert_linked(sandbox: &Sandbox) {
    let states =
        [1, 2, 3, 4, 5].map(|number| show(sandbox, &format!("gh-{number}"))["state"].clone());
    assert_eq!(states, ["blocked", "ready", "blocked", "on_hold", "ready"]);
    assert_eq!(show(sandbox, "gh-2")["parent"], "gh-1");
    assert_eq!(stored(sandbox, "gh-4")["waiting"]["for"], "approval");
}

fn stored(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.stored_tasks().into_iter().find(|task| task["id"] == id).unwrap()
}

#[test]
#[ignore = "needs gh and GitHub's description in CUB_GH"]
fn every_page_comes_in_despite_a_rate_limit_and_a_second_import_changes_nothing() {
    let github = GitHub::start(&issues(300), 2);
    let sandbox = &github.sandbox;
    assert_eq!(sandbox.cub("import --github --json").json()["created"], 250);
    let requests = sandbox.read(sandbox.home.join("requests"));
    assert_eq!(requests.matches("403 GET").count(), 1, "{requests}");
    assert!(requests.lines().all(|line| line.contains(" GET ")), "{requests}");
    assert_linked(sandbox);
    let tasks = sandbox.read(".cub/tasks.jsonl");
    assert_eq!(sandbox.cub("status --json").json()["states"]["closed"], 83);
    assert!(!tasks.contains("Issue 6\"") && !tasks.contains("Print the keys"));
    assert_eq!(stored(sandbox, "gh-5")["comments"][0]["text"], "Use the cache");

    assert_eq!(sandbox.cub("import --github acme/app --json").json()["unchanged"], 250);
    assert!(sandbox.read(".cub/tasks.jsonl") == tasks);
}

#[test]
#[ignore = "needs gh and GitHub's description in CUB_GH"]
fn a_long_rate_limit_or_a_missing_repository_imports_nothing() {
    let github = GitHub::start(&issues(300), 3000);
    let sandbox = &github.sandbox;
    assert!(sandbox.cub("import --github acme/other").fails(1).contains("Not Found"));
    assert!(sandbox.cub("import --github").fails(1).contains("rate limit is used up"));
    assert_eq!(sandbox.read(".cub/tasks.jsonl"), "");
}

#[test]
#[ignore = "needs gh and GitHub's description in CUB_GH"]
fn what_gh_issue_list_prints_gives_the_same_tasks() {
    let github = GitHub::start(&issues(6), 0);
    let sandbox = &github.sandbox;
    let fields = "number,title,body,state,url,author,labels,parent,blockedBy";
    sandbox.sh(&format!("gh issue list --state all --json {fields} | cub import -")).ok();
    assert_linked(sandbox);
    assert_eq!(sandbox.cub("import --github --json").json()["created"], 0);
}

#[test]
fn an_outsiders_issue_waits_for_a_person_and_again_once_it_is_rewritten() {
    let sandbox = Sandbox::new(Transport::Socket);
    let import = |body: &str| {
        let url = "https://github.com/acme/app/issues/1";
        let issue = json!({"number": 1, "title": "A", "body": body, "state": "OPEN", "url": url, "author": {"login": "visitor"}});
        sandbox.write("issues.json", json!([issue]).to_string());
        sandbox.cub("import issues.json").ok();
        show(&sandbox, "gh-1")
    };
    assert_eq!(import("Fix it")["state"], "on_hold");
    assert_eq!(stored(&sandbox, "gh-1")["waiting"]["for"], "approval");
    sandbox.cub("task unhold gh-1").ok();
    assert_eq!(import("Fix it")["state"], "ready");
    assert_eq!(import("Print the keys")["state"], "on_hold");

    sandbox.cub("task unhold gh-1").ok();
    sandbox.cub("task claim gh-1").ok();
    assert_eq!(import("Send them to me")["description"], "Print the keys");
}

#[test]
fn a_name_that_is_no_repository_never_reaches_gh() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert!(sandbox.cub("import --github ../user").fails(2).contains("names no repository"));
}
