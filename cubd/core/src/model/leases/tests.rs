//! Machines with their own clocks, and a remote that can only compare and swap.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::*;

const LASTS: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
struct Remote {
    /// Each with the true time of its write.
    refs: BTreeMap<String, (String, Lease, Timestamp)>,
    serial: usize,
    now: Timestamp,
}

#[derive(Default)]
struct Machine {
    name: String,
    skew: SignedDuration,
    leases: Leases,
    local: Local,
    /// What its run believes that it holds.
    working: Vec<String>,
    lives: usize,
}

impl Remote {
    fn swap(&mut self, write: &Write) -> Option<Option<String>> {
        if self.refs.get(&write.key).map(|it| &it.0) != write.expected.as_ref() {
            return None;
        }
        self.serial += 1;
        match write.lease.clone() {
            Some(it) => {
                self.refs.insert(write.key.clone(), (self.serial.to_string(), it, self.now))
            }
            None => self.refs.remove(&write.key),
        };
        Some(write.lease.as_ref().map(|_| self.serial.to_string()))
    }

    fn holder(&self, task: &str) -> Option<&str> {
        self.refs.get(&key_of(task)).map(|it| it.1.machine.as_str())
    }
}

impl Machine {
    fn new(name: &str, skew_minutes: i64) -> Self {
        let skew = SignedDuration::from_mins(skew_minutes);
        let mut machine = Self { name: name.to_owned(), skew, ..Self::default() };
        machine.restart();
        machine
    }

    /// Its run dies, and only what was stored is left.
    fn restart(&mut self) {
        self.lives += 1;
        self.working.clear();
        self.local.live_runs = [self.run_id()].into();
    }

    fn run_id(&self) -> String {
        format!("{}{}", self.name, self.lives)
    }

    fn now(&self, remote: &Remote) -> Timestamp {
        remote.now + self.skew
    }

    fn wish(&self, task: &str, holder: Holder, remote: &Remote) -> Lease {
        Lease {
            task: task.to_owned(),
            token: format!("{}{}", self.name, remote.serial),
            machine: self.name.clone(),
            since: self.now(remote),
            lasts: LASTS,
            holder,
            ..Lease::default()
        }
    }

    fn claim_offline(&mut self, task: &str, remote: &Remote) {
        self.local.wishes.insert(task.to_owned(), self.wish(task, Holder::default(), remote));
    }

    fn fetch(&mut self, remote: &Remote) {
        let listed = remote.refs.iter().map(|(key, it)| (key.clone(), it.0.clone(), it.1.clone()));
        self.leases.hear(listed.collect(), self.now(remote), self.now(remote));
    }

    /// Whether the remote took it, which the machine learns only if the reply comes.
    fn push(&mut self, write: &Write, remote: &mut Remote, has_reply: bool) -> bool {
        let Some(object) = remote.swap(write) else { return false };
        if has_reply {
            self.leases.wrote(write, object, self.now(remote));
        }
        true
    }

    fn take(&mut self, task: &str, remote: &mut Remote, has_reply: bool) -> bool {
        let wish = self.wish(task, Holder::Run { id: self.run_id() }, remote);
        let write = self.leases.take(
            wish,
            self.local.reopenings.get(task).copied().unwrap_or_default(),
            self.now(remote),
        );
        let is_taken = write.is_some_and(|write| self.push(&write, remote, has_reply));
        if is_taken && has_reply {
            self.working.push(task.to_owned());
        } else {
            self.leases.hand_back(task, &self.run_id());
        }
        is_taken
    }

    fn land(&mut self, task: &str, remote: &mut Remote, has_reply: bool) -> bool {
        let write = self.leases.fence(task, Some(Landed::default()), self.now(remote));
        write.is_some_and(|write| self.push(&write, remote, has_reply))
    }

    fn sync(&mut self, remote: &mut Remote, has_reply: bool) {
        self.fetch(remote);
        self.leases.tidy(&self.local);
        for write in self.leases.plan(&self.local, self.now(remote)) {
            self.push(&write, remote, has_reply);
        }
    }
}

fn remote() -> Remote {
    Remote { now: Timestamp::from_second(1_800_000_000).unwrap(), ..Remote::default() }
}

#[test]
fn under_skew_lost_replies_and_kills_each_task_lands_once_and_no_live_lease_is_taken() {
    let tasks = ["a", "b", "c", "d", "e", "f"];
    let (mut takeovers, mut fenced) = (0, 0);
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut remote = remote();
        let mut machines = ["w", "x", "y", "z"].map(|name| Machine::new(name, random.i64(-5..=5)));
        let mut landings = Vec::new();
        for _ in 0..250 {
            let (machine, task) = (&mut machines[random.usize(..4)], tasks[random.usize(..6)]);
            let (has_reply, before) = (random.u8(..5) > 0, remote.refs.clone());
            match random.u8(..20) {
                0..=4 if !machine.working.iter().any(|it| it == task) => {
                    machine.take(task, &mut remote, has_reply);
                }
                5..=7 => machine.fetch(&remote),
                8..=11 => machine.sync(&mut remote, has_reply),
                12 if !machine.working.is_empty() => {
                    let task = machine.working.remove(0);
                    let was_holder = remote.holder(&task) == Some(&machine.name);
                    if machine.land(&task, &mut remote, has_reply) {
                        assert!(was_holder, "seed {seed}");
                        landings.push(task.clone());
                    }
                    fenced += usize::from(!was_holder);
                    machine.leases.hand_back(&task, &machine.run_id());
                }
                13 => machine.restart(),
                // The machine comes back as a fresh clone.
                14 if random.bool() => {
                    machine.leases = Leases::default();
                    machine.restart();
                }
                _ => remote.now += SignedDuration::from_secs(random.i64(0..240)),
            }
            for (key, (_, old, written_at)) in before {
                if remote.refs.get(&key).is_none_or(|new| new.1.token != old.token) {
                    assert!(!old.done, "seed {seed}: a close was undone");
                    let is_released = old.machine == machine.name;
                    assert!(
                        is_released || remote.now.duration_since(written_at) > LASTS,
                        "seed {seed}"
                    );
                    takeovers += usize::from(!is_released);
                }
            }
        }
        // Every other machine dies, and one finishes.
        let last = &mut machines[0];
        last.restart();
        last.sync(&mut remote, true);
        remote.now += LASTS + SignedDuration::from_secs(1);
        last.fetch(&remote);
        for task in tasks {
            if last.take(task, &mut remote, true) && last.land(task, &mut remote, true) {
                landings.push(task.to_owned());
            }
        }
        landings.sort();
        assert_eq!(landings, tasks, "seed {seed}");
    }
    assert!(takeovers > 100 && fenced > 50, "{takeovers} takeovers, {fenced} fenced");
}

#[test]
fn a_lease_that_is_renewed_outlasts_any_wait_and_one_from_the_future_still_expires() {
    let mut remote = remote();
    let (mut slow, mut fast) = (Machine::new("slow", -5), Machine::new("fast", 5));
    assert!(slow.take("a", &mut remote, true));
    for _ in 0..50 {
        remote.now += LASTS / 2;
        fast.fetch(&remote);
        assert!(!fast.take("a", &mut remote, true));
        slow.sync(&mut remote, true);
    }
    assert!(Machine::new("next year", 600_000).take("b", &mut remote, true));
    fast.fetch(&remote);
    remote.now += LASTS * 2;
    fast.fetch(&remote);
    assert!(fast.take("b", &mut remote, true));
}

#[test]
fn a_claim_made_offline_stands_second_until_the_first_is_given_up() {
    let mut remote = remote();
    let (mut ana, mut ben) = (Machine::new("ana", 0), Machine::new("ben", 3));
    ana.claim_offline("a", &remote);
    ben.claim_offline("a", &remote);
    ana.sync(&mut remote, false);
    ben.sync(&mut remote, true);
    ana.sync(&mut remote, true);
    for machine in [&ana, &ben] {
        let all = machine.leases.of_task("a").map(|(_, seen)| seen.lease.machine.as_str());
        assert_eq!(Vec::from_iter(all), ["ana", "ben"]);
    }
    ana.local.wishes.clear();
    ana.sync(&mut remote, true);
    ben.sync(&mut remote, true);
    assert_eq!((remote.holder("a"), remote.refs.len()), (Some("ben"), 1));
}

#[test]
fn a_close_stands_until_a_reopening_and_is_not_told_twice() {
    let mut remote = remote();
    let (mut ana, mut ben) = (Machine::new("ana", 4), Machine::new("ben", -4));
    let close = Lease { done: true, ..ana.wish("a", Holder::default(), &remote) };
    ana.local.wishes.insert("a".to_owned(), close);
    ana.sync(&mut remote, false);
    ana.sync(&mut remote, true);
    remote.now += LASTS * 100;
    ben.fetch(&remote);
    assert!(!ben.take("a", &mut remote, true));

    let reopened = Reopenings { count: 1, updated_at: ben.now(&remote) };
    ben.local.reopenings.insert("a".to_owned(), reopened);
    ben.sync(&mut remote, true);
    ana.sync(&mut remote, true);
    assert!(remote.refs.is_empty());
}

#[test]
fn anyone_clears_away_what_is_a_month_old() {
    let mut remote = remote();
    let mut gone = Machine::new("gone", 0);
    assert!(gone.take("a", &mut remote, true) && gone.land("a", &mut remote, true));
    assert!(gone.take("b", &mut remote, true));
    remote.now += STALE_AFTER - LASTS;
    Machine::new("other", 0).sync(&mut remote, true);
    assert_eq!(remote.refs.len(), 2);
    remote.now += LASTS * 2;
    Machine::new("other", 0).sync(&mut remote, true);
    assert!(remote.refs.is_empty());
}
