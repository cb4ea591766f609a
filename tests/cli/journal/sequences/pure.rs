//! A repository in memory, around the pure functions that the daemon uses.

use std::collections::{BTreeMap, BTreeSet};

use cub_proto::v1::TaskStatus;
use cubd::base::process::Identity;
use cubd::model::claims::{Claims, CurrentClaim, Holder, Observed, StoredTask};
use cubd::model::cost::transcript::{Call, Transcript};
use cubd::model::cost::{Prices, Tokens};
use cubd::model::event::{Event, Kind, Place, TaskMove};
use cubd::model::history;
use cubd::model::tally::Outline;
use jiff::Timestamp;

use super::{Command, Git, Session, Shown, TASKS, Verb, WORKTREES, World, play};

#[test]
fn thousands_of_sequences_keep_one_holder_and_true_costs() {
    for seed in 0..3000 {
        play(Memory::new(), seed, 60, true);
    }
}

type TaskFile = BTreeMap<&'static str, StoredTask>;

#[derive(Clone)]
struct Worktree {
    file: TaskFile,
    committed: TaskFile,
    other_branch: TaskFile,
}

#[derive(Default)]
struct Memory {
    second: i64,
    worktrees: [Option<Worktree>; WORKTREES],
    stashes: Vec<TaskFile>,
    events: Vec<Event>,
    claims: Claims,
    transcripts: BTreeMap<String, Transcript>,
}

fn name(worktree: usize) -> String {
    Some(worktree).filter(|it| *it > 0).map(|it| it.to_string()).unwrap_or_default()
}

fn merge(into: &mut TaskFile, from: &TaskFile) {
    for (task, line) in
        into.iter_mut().filter(|(task, line)| line.updated_at < from[*task].updated_at)
    {
        line.clone_from(&from[task]);
    }
}

impl Memory {
    fn new() -> Self {
        let open = StoredTask { status: TaskStatus::Open, ..StoredTask::default() };
        let file = TaskFile::from(TASKS.map(|task| (task, open.clone())));
        let mut memory = Self::default();
        memory.worktrees[0] =
            Some(Worktree { committed: file.clone(), other_branch: file.clone(), file });
        memory
    }

    fn event(&mut self, session: &str, worktree: usize, kind: Kind) -> Event {
        let place = Place { worktree: name(worktree), branch: None };
        Event { place, ..Event::new(session, self.now(), kind) }
    }

    fn add(&mut self, event: Event) {
        self.claims.apply(&event);
        self.events.push(event);
    }

    fn hook(&mut self, session: &Session, kind: Kind) {
        let event = Event {
            event_id: "hook".into(),
            harness: Some("claude".into()),
            process: Some(Identity::unseen(session.pid)),
            ..self.event(&session.id, session.worktree, kind)
        };
        let stored = |id: &str| self.task(&event.place.worktree, id);
        let overtaken = self.claims.overtaken(&event, stored);
        let inherited = self.claims.inherited_by(&event);
        let inherited: Vec<_> =
            inherited.into_iter().map(|id| self.claims.carry(&event, id, "")).collect();
        [overtaken, vec![event], inherited].concat().into_iter().for_each(|event| self.add(event));
    }

    fn current(&self, worktree: usize, task: &str) -> Option<CurrentClaim> {
        let line = self.line(worktree, task);
        let by_assignee =
            (line.status == TaskStatus::InProgress).then(|| CurrentClaim::by_assignee(&line));
        let recorded = self.claims.current(task, &name(worktree), self, Timestamp::MIN);
        recorded.or(by_assignee).filter(|_| line.status != TaskStatus::Closed)
    }
}

impl Observed for Memory {
    fn task(&self, worktree: &str, id: &str) -> Option<StoredTask> {
        self.worktrees[worktree.parse().unwrap_or(0)].as_ref()?.file.get(id).cloned()
    }

    fn branch(&self, worktree: &str) -> String {
        worktree.to_owned()
    }

    fn is_run_live(&self, _: &str, _: &str) -> bool {
        false
    }

    fn is_gone(&self, _: &Identity) -> bool {
        false
    }
}

impl World for Memory {
    fn now(&mut self) -> Timestamp {
        self.second += 1;
        Timestamp::from_second(self.second).unwrap()
    }

    fn start(&mut self, session: &Session, source: &str) {
        self.hook(session, Kind::SessionStart { cwd: String::new(), source: source.to_owned() });
        self.hook(session, Kind::TurnStart);
    }

    fn next_turn(&mut self, session: &Session) {
        self.hook(session, Kind::TurnEnd);
        self.hook(session, Kind::TurnStart);
    }

    fn call(&mut self, session: &Session, mills: u64) {
        let (at, tokens) = (self.now(), Tokens { input: mills, ..Tokens::default() });
        let call = Call { at, agent: None, model: String::new(), tokens, ..Call::default() };
        self.transcripts.entry(session.id.clone()).or_default().calls.insert(at.to_string(), call);
    }

    fn end(&mut self, session: &Session, reason: &str) {
        self.hook(session, Kind::SessionEnd { reason: reason.to_owned() });
    }

    fn run(&mut self, command: &Command) {
        let &Command { task, worktree, claimed_at, leaves_claim, .. } = command;
        let (old, claim) = (self.line(worktree, task).status, self.current(worktree, task));
        let id = command.session.map(|session| session.id.clone());
        let actor = Some(match &id {
            Some(_) => Holder::Session { harness: "claude".into(), id: id.clone(), agent: None },
            None => Holder::Person { name: "tester".into() },
        });
        let moved = TaskMove { actor, claimed_at, leaves_claim, ..TaskMove::of(task) };
        let (kind, status) = match (command.verb, old) {
            (Verb::Open, _) if command.frees_discarded_claim => {
                (Kind::TaskRelease(moved), TaskStatus::Open)
            }
            (Verb::Open, TaskStatus::Closed) => (Kind::TaskReopen(moved), TaskStatus::Open),
            (_, TaskStatus::Closed) => return,
            (Verb::Close, _) => (Kind::TaskClose(moved), TaskStatus::Closed),
            (Verb::Claim, _) if claim.as_ref().is_none_or(|it| it.abandoned) => {
                (Kind::TaskClaim(moved), TaskStatus::InProgress)
            }
            (Verb::Open, _) if claim.is_some_and(|it| it.elsewhere.is_none()) => {
                (Kind::TaskRelease(moved), TaskStatus::Open)
            }
            _ => return,
        };
        let effect = self.event(&id.unwrap_or_default(), worktree, kind);
        let updated_at = Some(effect.timestamp);
        let write =
            Kind::TaskWrite { proof: (task.to_owned(), updated_at), effects: vec![effect.clone()] };
        let write = Event { session_id: String::new(), ..effect.with_kind(write) };
        self.add(write.clone());
        if command.killed_at.is_none_or(|step| step >= 30) {
            let claimed_at = updated_at.filter(|_| status == TaskStatus::InProgress);
            let line = StoredTask { status, assignee: None, claimed_at, updated_at };
            self.worktrees[worktree].as_mut().unwrap().file.insert(task, line);
        }
        // The writer does this, or whoever comes after it.
        if write.is_borne_by(Some(&self.line(worktree, task))) {
            write.once_saved().into_iter().for_each(|event| self.add(event));
        }
    }

    fn git(&mut self, worktree: usize, step: Git) {
        let others = self.worktrees.clone();
        let here = self.worktrees[worktree].as_mut().unwrap();
        match step {
            Git::Commit => here.committed.clone_from(&here.file),
            Git::Reset => here.file.clone_from(&here.committed),
            Git::Stash => {
                self.stashes.push(std::mem::replace(&mut here.file, here.committed.clone()))
            }
            Git::Pop => self.stashes.pop().iter().for_each(|stash| merge(&mut here.file, stash)),
            Git::Switch => {
                std::mem::swap(&mut here.file, &mut here.other_branch);
                here.committed.clone_from(&here.file);
            }
            Git::SquashFrom(other) => merge(&mut here.file, &others[other].as_ref().unwrap().file),
            // Nothing that these functions read is in a worktree's untracked files.
            Git::Clean => {}
        }
    }

    fn add_worktree(&mut self, worktree: usize) {
        let file = self.worktrees[0].as_ref().unwrap().committed.clone();
        self.worktrees[worktree] =
            Some(Worktree { committed: file.clone(), other_branch: file.clone(), file });
    }

    fn remove_worktree(&mut self, worktree: usize) {
        self.worktrees[worktree] = None;
    }

    fn line(&self, worktree: usize, task: &str) -> StoredTask {
        self.task(&name(worktree), task).unwrap()
    }

    fn shown(&self, worktree: usize, task: &str) -> Option<Shown> {
        let claim = self.current(worktree, task)?;
        let session = claim.holder.session_id().map(str::to_owned);
        Some(Shown {
            session,
            since: claim.since,
            is_elsewhere: claim.elsewhere.is_some(),
            is_closed: false,
        })
    }

    fn costs(&self) -> BTreeMap<String, u64> {
        let mut costs = BTreeMap::new();
        for id in BTreeSet::from_iter(self.transcripts.keys()) {
            let history = history::of_session(id, self.events.clone());
            let tally =
                Outline::new(id, None, history).add_up(&self.transcripts[id], &Prices::default());
            for share in tally.tasks.iter().chain([&tally.no_task]) {
                *costs.entry(share.task_id.clone()).or_default() += share.spend.tokens().input;
            }
        }
        costs
    }

    /// As a new process does: from a stored sum, and the events since.
    fn replay(&mut self) {
        let (old, recent) = self.events.split_at(self.events.len() / 2);
        let mut claims = Claims::default();
        old.iter().for_each(|event| claims.apply(event));
        claims = serde_json::from_str(&serde_json::to_string(&claims).unwrap()).unwrap();
        recent.iter().for_each(|event| claims.apply(event));
        assert_eq!(claims, self.claims);
    }
}
