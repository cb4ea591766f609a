//! Random days of work, played on the pure functions and on the real binaries, against one model.

mod binaries;
mod costs;
mod pure;

use std::collections::BTreeMap;

use cub_proto::v1::TaskStatus;
use cubd::model::claims::StoredTask;
use fastrand::Rng;
use jiff::Timestamp;

use self::costs::Entry;

const TASKS: [&str; 3] = ["demo-a", "demo-b", "demo-c"];
/// The first is the main one, and always there.
const WORKTREES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verb {
    Claim,
    Close,
    /// `cub task update --status open`
    Open,
}

#[derive(Debug, Clone, Copy)]
enum Git {
    Commit,
    Reset,
    Stash,
    Pop,
    Switch,
    SquashFrom(usize),
    Clean,
}

/// One command on a task.
#[derive(Debug)]
struct Command<'a> {
    verb: Verb,
    task: &'static str,
    worktree: usize,
    /// A person has none.
    session: Option<&'a Session>,
    /// The change to a file at which it is killed.
    killed_at: Option<usize>,
    /// What the model expects the journal to know of the task's claim.
    claimed_at: Option<Timestamp>,
    leaves_claim: bool,
    frees_discarded_claim: bool,
}

/// A claim as a worktree shows it.
#[derive(Debug)]
struct Shown {
    session: Option<String>,
    since: Timestamp,
    is_elsewhere: bool,
    /// That worktree has closed the task.
    is_closed: bool,
}

#[derive(Debug, Clone)]
struct Session {
    id: String,
    pid: u32,
    worktree: usize,
}

trait World {
    fn now(&mut self) -> Timestamp;
    /// Begins its first turn too.
    fn start(&mut self, session: &Session, source: &str);
    fn next_turn(&mut self, session: &Session);
    fn call(&mut self, session: &Session, mills: u64);
    fn end(&mut self, session: &Session, reason: &str);
    fn run(&mut self, command: &Command);
    fn git(&mut self, worktree: usize, step: Git);
    fn add_worktree(&mut self, worktree: usize);
    fn remove_worktree(&mut self, worktree: usize);
    fn line(&self, worktree: usize, task: &str) -> StoredTask;
    fn shown(&self, worktree: usize, task: &str) -> Option<Shown>;
    /// In tenths of a cent, by task, with "" for no task.
    fn costs(&self) -> BTreeMap<String, u64>;
    /// Takes in everything again.
    fn replay(&mut self);
}

#[derive(Debug, Clone)]
struct Claim {
    session: Option<String>,
    since: Timestamp,
    worktree: usize,
}

struct Model<W> {
    world: W,
    random: Rng,
    with_kills: bool,
    sessions: Vec<Session>,
    exists: [bool; WORKTREES],
    claims: BTreeMap<&'static str, Claim>,
    histories: BTreeMap<String, Vec<(Timestamp, Entry)>>,
    spent: u64,
    steps: Vec<String>,
}

fn play(world: impl World, seed: u64, steps: usize, with_kills: bool) {
    let mut model = Model {
        world,
        random: Rng::with_seed(seed),
        with_kills,
        sessions: Vec::new(),
        exists: std::array::from_fn(|worktree| worktree == 0),
        claims: BTreeMap::new(),
        histories: BTreeMap::new(),
        spent: 0,
        steps: vec![format!("seed {seed}")],
    };
    for _ in 0..2 {
        let session = model.start(None);
        model.sessions.push(session);
    }
    for _ in 0..steps {
        model.step();
    }
    model.check_costs();
    model.world.replay();
    model.check_costs();
    TASKS.into_iter().for_each(|task| model.check_holder(task));
}

impl<W: World> Model<W> {
    fn step(&mut self) {
        let slot = self.random.usize(..self.sessions.len());
        let session = self.sessions[slot].clone();
        let (worktree, other) = (self.some_worktree(), self.some_worktree());
        match self.random.usize(..20) {
            0..5 => {
                let mills = self.random.u64(1..1000);
                self.steps.push(format!("{} spends {mills}", session.id));
                self.world.call(&session, mills);
                self.spent += mills;
                self.note(&session.id, Entry::Call(mills));
            }
            5..10 => self.command(session.worktree, Some(&session)),
            10 => self.command(worktree, None),
            11..13 => {
                self.steps.push(format!("{} begins a turn", session.id));
                self.note(&session.id, Entry::TurnEnd);
                self.end_overtaken_claims(&session);
                self.world.next_turn(&session);
                self.note(&session.id, Entry::TurnStart);
            }
            13 => {
                let is_clear = self.random.bool();
                self.world.end(&session, if is_clear { "clear" } else { "other" });
                self.sessions[slot] = self.start(is_clear.then_some(&session));
            }
            14 => {
                self.steps.push(format!("{} moves to {worktree}", session.id));
                self.sessions[slot].worktree = worktree;
            }
            15 => self.add_or_remove_worktree(),
            _ => {
                use Git::{Clean, Commit, Pop, Reset, SquashFrom, Stash, Switch};
                let step = [Commit, Reset, Stash, Pop, Switch, SquashFrom(other), Clean];
                let step = step[self.random.usize(..step.len())];
                self.steps.push(format!("{step:?} in {worktree}"));
                self.world.git(worktree, step);
            }
        }
    }

    fn some_worktree(&mut self) -> usize {
        Some(self.random.usize(..WORKTREES)).filter(|it| self.exists[*it]).unwrap_or(0)
    }

    fn add_or_remove_worktree(&mut self) {
        let worktree = self.random.usize(1..WORKTREES);
        self.exists[worktree] ^= true;
        self.steps.push(format!("worktree {worktree} exists: {}", self.exists[worktree]));
        if self.exists[worktree] {
            return self.world.add_worktree(worktree);
        }
        self.world.remove_worktree(worktree);
        self.sessions
            .iter_mut()
            .filter(|it| it.worktree == worktree)
            .for_each(|it| it.worktree = 0);
    }

    fn note(&mut self, session: &str, entry: Entry) {
        let at = self.world.now();
        self.histories.entry(session.to_owned()).or_default().push((at, entry));
    }

    fn start(&mut self, cleared: Option<&Session>) -> Session {
        let number = self.histories.len() as u32;
        let id = format!("s{number}");
        let fresh = Session { id: id.clone(), pid: 5_000_000 + number, worktree: 0 };
        let session = cleared.map_or(fresh, |old| Session { id, ..old.clone() });
        self.steps.push(format!("{} starts, clearing {cleared:?}", session.id));
        let mut inherited = Vec::from_iter(self.claims.clone());
        inherited
            .retain(|(_, claim)| cleared.is_some_and(|old| claim.session == Some(old.id.clone())));
        inherited.sort_by_key(|(_, claim)| claim.since);
        for (task, claim) in inherited {
            self.note(&session.id, Entry::Claim(task));
            self.claims.insert(task, Claim { session: Some(session.id.clone()), ..claim });
        }
        self.end_overtaken_claims(&session);
        self.world.start(&session, if cleared.is_some() { "clear" } else { "startup" });
        self.note(&session.id, Entry::TurnStart);
        session
    }

    /// A squash has brought a later close or claim into the session's worktree.
    fn end_overtaken_claims(&mut self, session: &Session) {
        for (task, claim) in self.claims.clone() {
            let line = self.world.line(session.worktree, task);
            if (claim.session.as_ref(), claim.worktree) == (Some(&session.id), session.worktree)
                && line.status != TaskStatus::Open
                && line.claimed_at != Some(claim.since)
                && line.updated_at >= Some(claim.since)
            {
                self.end_claim(task);
            }
        }
    }

    fn end_claim(&mut self, task: &'static str) {
        if let Some(holder) = self.claims.remove(task).and_then(|claim| claim.session) {
            self.note(&holder, Entry::Loss(task));
        }
    }

    fn is_borne_at_home(&self, task: &str) -> bool {
        self.claims.get(task).is_some_and(|claim| {
            self.exists[claim.worktree]
                && self.world.line(claim.worktree, task).claimed_at == Some(claim.since)
        })
    }

    fn command(&mut self, worktree: usize, session: Option<&Session>) {
        let verb = [Verb::Claim, Verb::Claim, Verb::Close, Verb::Open][self.random.usize(..4)];
        let task = TASKS[self.random.usize(..TASKS.len())];
        let killed_at =
            (self.with_kills && self.random.usize(..3) == 0).then(|| self.random.usize(..60));
        let id = session.map(|session| session.id.clone());
        let (claim, shown) = (self.claims.get(task).cloned(), self.world.shown(worktree, task));
        let leaves_claim = claim.as_ref().is_some_and(|claim| {
            let stands_here =
                shown.as_ref().is_some_and(|it| it.since == claim.since && !it.is_elsewhere);
            claim.worktree != worktree && !stands_here && (id.is_none() || claim.session != id)
        });
        let claimed_at = claim.as_ref().filter(|_| shown.is_some()).map(|claim| claim.since);
        // That changes no line, so the file could not tell whether a killed command did it.
        let frees_discarded_claim = verb == Verb::Open
            && self
                .claims
                .get(task)
                .is_some_and(|it| it.worktree == worktree || id.is_some() && it.session == id)
            && shown.as_ref().is_none_or(|it| !it.is_elsewhere || it.is_closed);
        let killed_at = killed_at.filter(|_| !frees_discarded_claim);
        let is_alive = |holder: &String| self.sessions.iter().any(|it| it.id == *holder);
        let is_taken = self.is_borne_at_home(task)
            && claim.is_some_and(|claim| claim.session.as_ref().is_none_or(is_alive));

        let command = Command {
            verb,
            task,
            worktree,
            session,
            killed_at,
            claimed_at,
            leaves_claim,
            frees_discarded_claim,
        };
        self.steps.push(format!("{command:?}"));
        let before = self.world.line(worktree, task);
        self.world.run(&command);
        // However the command ended, it counts if the task file bears it.
        let after = self.world.line(worktree, task);
        match (verb, &id) {
            (Verb::Open, _) if frees_discarded_claim => self.end_claim(task),
            _ if after == before => {}
            (Verb::Claim, _) => {
                assert!(!is_taken, "a second holder: {:#?}", self.steps);
                self.end_claim(task);
                let since = after.claimed_at.unwrap();
                self.claims.insert(task, Claim { session: id.clone(), since, worktree });
                id.iter().for_each(|id| self.note(id, Entry::Claim(task)));
            }
            (Verb::Open, _) if before.status != TaskStatus::InProgress => {}
            (verb, closer) => {
                if let Some(closer) = closer.as_ref().filter(|_| verb == Verb::Close) {
                    self.note(closer, Entry::Close(task, claimed_at));
                }
                if !leaves_claim {
                    self.end_claim(task);
                }
            }
        }
        self.check_holder(task);
    }

    fn check_holder(&self, task: &str) {
        let claim = self.claims.get(task);
        for worktree in (0..WORKTREES).filter(|it| self.exists[*it]) {
            let shown = self.world.shown(worktree, task);
            let holder = shown.as_ref().and_then(|shown| shown.session.as_ref());
            let expected = claim.and_then(|claim| claim.session.as_ref());
            assert!(holder.is_none() || holder == expected, "{task}: {shown:?} {:#?}", self.steps);
            if self.is_borne_at_home(task)
                && self.world.line(worktree, task).status != TaskStatus::Closed
            {
                // Only a later close in another worktree can stand in its place.
                let is_later = |shown: &Shown| Some(shown.since) > claim.map(|it| it.since);
                let stands = |it: &Shown| holder == expected || it.is_elsewhere && is_later(it);
                assert!(shown.as_ref().is_some_and(stands), "{task}: {shown:?} {:#?}", self.steps);
            }
        }
    }

    fn check_costs(&self) {
        let mut expected = BTreeMap::new();
        for (task, mills) in self.histories.values().flat_map(|history| costs::divide(history)) {
            *expected.entry(task.unwrap_or_default().to_owned()).or_default() += mills;
        }
        let mut found = self.world.costs();
        found.retain(|_, mills| *mills > 0);
        assert_eq!(found, expected, "{:#?}", self.steps);
        assert_eq!(found.values().sum::<u64>(), self.spent);
    }
}
