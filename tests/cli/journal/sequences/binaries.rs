//! The same sequences with real git and the real programs.

use std::collections::BTreeMap;
use std::time::Instant;

use cub_proto::v1::TaskStatus;
use cubd::model::claims::StoredTask;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Command, Git, Session, Shown, TASKS, Verb, World, play};
use crate::sessions::{Conversation, mills, project};
#[cfg(target_os = "linux")]
use crate::support::Outcome;
use crate::support::{Sandbox, Transport};

#[test]
fn sequences_keep_one_holder_and_true_costs() {
    for seed in 0..4 {
        play(Real(project(Transport::BOTH[seed as usize % 2])), seed, 50, false);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs seccomp notifications, which some containers lack"]
fn sequences_with_kills_at_any_write_do_too() {
    let seeds = std::env::var("CUB_SEEDS").map_or(8, |count| count.parse().unwrap());
    for seed in 100..100 + seeds {
        play(Real(project(Transport::Pipe)), seed, 60, true);
    }
}

struct Real(Sandbox);

fn folder(worktree: usize) -> String {
    if worktree == 0 { ".".to_owned() } else { format!("../w{worktree}") }
}

const COMMIT: &str = "git add -A && git commit -q --allow-empty -m save";

impl Real {
    fn agent(&self, session: &Session) -> Conversation<'_> {
        Conversation::new(&self.0, &session.id)
            .in_process(session.pid)
            .inside(&folder(session.worktree))
    }

    fn sh(&self, worktree: usize, script: &str) {
        self.0.sh(&format!("cd {} && {script}", folder(worktree))).ok();
    }

    #[cfg(target_os = "linux")]
    fn killed(&self, step: usize, run: impl FnOnce() -> Outcome + Send) -> Outcome {
        use crate::faults::interrupter::{Fault, interrupt};
        interrupt(self.0.top(), step, Fault::Kill, run).0
    }
}

impl World for Real {
    fn now(&mut self) -> Timestamp {
        Timestamp::now()
    }

    fn start(&mut self, session: &Session, source: &str) {
        self.agent(session).event("SessionStart", json!({ "source": source })).prompt();
    }

    fn next_turn(&mut self, session: &Session) {
        self.agent(session).next_turn();
    }

    fn call(&mut self, session: &Session, mills: u64) {
        self.agent(session).call(mills);
    }

    fn end(&mut self, session: &Session, reason: &str) {
        self.agent(session).end(reason);
    }

    fn run(&mut self, command: &Command) {
        let line = match command.verb {
            Verb::Claim => format!("cub task claim {}", command.task),
            Verb::Close => format!("cub task close {}", command.task),
            Verb::Open => format!("cub task update {} --status open", command.task),
        };
        let (agent, began) = (command.session.map(|session| self.agent(session)), Instant::now());
        let run = || match &agent {
            Some(agent) => agent.run(&line),
            None => self.0.sh(&format!("cd {} && {line}", folder(command.worktree))),
        };
        let outcome = match command.killed_at {
            #[cfg(target_os = "linux")]
            Some(step) => self.killed(step, run),
            _ => run(),
        };
        assert!(outcome.code != 0 || !outcome.stderr.contains("the ledger follows"), "{outcome}");
        agent.iter().for_each(|agent| _ = agent.report_shell(&line, began, outcome.code == 0));
    }

    fn git(&mut self, worktree: usize, step: Git) {
        let (mine, spare) = (format!("first-{worktree}"), format!("second-{worktree}"));
        let script = match step {
            Git::Commit => COMMIT.to_owned(),
            Git::Reset => "git reset -q --hard".to_owned(),
            Git::Stash => "git stash -qu".to_owned(),
            Git::Pop => "git stash pop -q || git reset -q --hard".to_owned(),
            Git::Switch => format!(
                "{COMMIT} && b={mine} && if [ $(git branch --show-current) = $b ]; then b={spare}; fi \
                 && (git switch -q $b || git switch -qc $b $(git log --format=%H --grep='Add tasks'))"
            ),
            Git::SquashFrom(other) => {
                self.sh(other, COMMIT);
                let tip = format!(
                    "$(git -C {} rev-parse HEAD)",
                    self.0.root.join(folder(other)).display()
                );
                format!(
                    "{COMMIT} && (git merge -q --squash {tip} || git reset -q --hard) && {COMMIT}"
                )
            }
            Git::Clean => "git clean -fdxq".to_owned(),
        };
        self.sh(worktree, &script);
    }

    fn add_worktree(&mut self, worktree: usize) {
        self.0.git(&format!("worktree add -q -B w{worktree} {}", folder(worktree)));
    }

    fn remove_worktree(&mut self, worktree: usize) {
        self.0.cub_in(folder(worktree), "daemon stop");
        self.0.git(&format!("worktree remove --force {}", folder(worktree)));
    }

    fn line(&self, worktree: usize, task: &str) -> StoredTask {
        let file = self.0.read(format!("{}/.cub/tasks.jsonl", folder(worktree)));
        let mut lines = file.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let line = lines.find(|line| line["id"] == task).unwrap();
        let time = |key: &str| line[key].as_str().map(|time| time.parse().unwrap());
        StoredTask {
            status: line["status"]
                .as_str()
                .and_then(TaskStatus::from_name)
                .unwrap_or(TaskStatus::Open),
            assignee: None,
            claimed_at: time("claimed_at"),
            updated_at: time("updated_at"),
        }
    }

    fn shown(&self, worktree: usize, task: &str) -> Option<Shown> {
        let shown = self.0.cub_in(folder(worktree), &format!("task show {task} --json")).json();
        let claim = shown["claim"].as_object()?;
        Some(Shown {
            session: claim["session_id"].as_str().map(str::to_owned),
            since: claim["claimed_at"].as_str().unwrap().parse().unwrap(),
            is_elsewhere: claim["branch"].is_string(),
            is_closed: claim["closed_elsewhere"] == true,
        })
    }

    fn costs(&self) -> BTreeMap<String, u64> {
        let stats = self.0.cub("ledger stats --json").json();
        let of_task = |task: &str| {
            let shown = self.0.cub(&format!("ledger show {task} --json"));
            (task.to_owned(), if shown.code == 0 { mills(&shown.json()) } else { 0 })
        };
        let mut costs = BTreeMap::from(TASKS.map(of_task));
        assert_eq!(
            mills(&json!({ "cost_usd": stats["total_cost_usd"] })),
            costs.values().sum::<u64>()
        );
        costs.insert(String::new(), mills(&stats["no_task"]));
        costs
    }

    fn replay(&mut self) {
        self.0.cub("reconcile --force").ok();
        self.0.commit_all("Reconcile");
        self.0.cub("reconcile --force").ok();
        assert_eq!(self.0.git("status --porcelain"), "");
    }
}
