use std::collections::BTreeSet;

use cub_proto::v1::{TaskState, TaskType};
use jiff::civil::{Date, date};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::model::task::Task;

const TODAY: Date = date(2026, 6, 1);

fn tasks_of(records: impl IntoIterator<Item = Value>) -> Tasks {
    let mut tasks = Tasks::default();
    for record in records {
        tasks.insert(Task::parse(record.to_string().into()).unwrap().into());
    }
    tasks
}

/// `a<b,c` waits for b and c, `a^e` has the parent e, and `:closed` or `:epic` follow the id.
fn sketch(tasks: &str) -> Tasks {
    tasks_of(tasks.split_whitespace().map(|task| {
        let (task, waits) = task.split_once('<').unwrap_or((task, ""));
        let (task, parent) = task.split_once('^').unwrap_or((task, ""));
        json!({
            "id": task.split(':').next(), "title": "t", "dependsOn": waits, "parent": parent,
            "status": if task.contains(":closed") { "closed" } else { "open" },
            "type": if task.contains(":epic") { "epic" } else { "task" },
        })
    }))
}

#[track_caller]
fn check_ready(tasks: &str, expected: &[&str]) {
    let tasks = sketch(tasks);
    let states = States::of(&Graph::of(&tasks).unwrap(), &tasks, TODAY, &[]);
    let ready = tasks.iter().zip(states.of).filter(|(_, state)| *state == TaskState::Ready);
    assert_eq!(ready.map(|(task, _)| task.id.as_str()).collect::<Vec<_>>(), expected);
}

#[test]
fn children_wait_for_what_their_epic_waits_for_except_each_other() {
    check_ready("x  e:epic<x  a^e", &["x"]);
    check_ready("e:epic<a  a^e  b^e", &["a", "b"]);
    check_ready("x  e:epic<x  m:closed^e  a^m", &["x", "a"]);
}

#[test]
fn the_longest_chain_is_the_heaviest_and_runs_through_epics() {
    // A task weighs as much as its id is long.
    let chain = |tasks: &str| {
        let tasks = sketch(tasks);
        let weight = |at: usize| if tasks[at].is_epic() { 0.0 } else { tasks[at].id.len() as f64 };
        let chain = Graph::of(&tasks).unwrap().longest_chain(weight);
        chain.iter().map(|at| &tasks[*at].id).join(" ")
    };
    assert_eq!(chain("a  b<a  c<b  heavy<a"), "a heavy");
    assert_eq!(chain("x  e:epic<x  a^e  bb^e  y<e"), "x bb y");
    assert_eq!(chain("a<b  b<a").len(), 3);
    assert_eq!(chain("e:epic"), "");
}

#[test]
fn closed_and_unknown_ids_hold_nothing_up_but_a_cycle_does() {
    check_ready("a:closed  b<a,ghost  c<d  d<c  p^q  q^p", &["b"]);
}

#[test]
fn a_graph_follows_an_edit_whether_or_not_it_changes_links() {
    let before = sketch("a  b<a  c<b");
    let graph = Graph::of(&before).unwrap();
    for (after, edited, waiting) in [
        ("a:closed  b<a  c<b", "a", &[2][..]),
        ("a  b  c<b", "b", &[2]),
        ("a  b<a  c^a", "c", &[0, 1]),
        ("b<a  c<b", "a", &[1]),
        ("z  a  b<a  c<b", "z", &[2, 3]),
    ] {
        let tasks = sketch(after);
        let graph = graph.edited(&before, &tasks, [edited.to_owned()].iter()).unwrap();
        let found = Vec::from_iter((0..tasks.len()).filter(|task| graph.waits(*task)));
        assert_eq!(found, waiting, "{after}");
    }
}

#[test]
fn parents_may_nest_a_hundred_deep() {
    let nested = |depth: usize| {
        sketch(&(0..=depth).map(|level| format!("t{level}^t{} ", level + 1)).collect::<String>())
    };
    assert!(Graph::of(&nested(100)).is_ok());
    assert!(Graph::of(&nested(101)).err().unwrap().message.contains("100 deep"));
}

#[test]
fn a_long_chain_and_a_long_cycle_need_no_deep_stack() {
    const LENGTH: usize = 30_000;
    let rest = String::from_iter((1..LENGTH).map(|n| format!("t{n}<t{} ", n - 1)));
    let chain = |first_waits: &str| sketch(&format!("t0<{first_waits} {rest}"));
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let (open, looped) = (chain(""), chain(&format!("t{}", LENGTH - 1)));
    let checks = small_stack.spawn(move || {
        let (graph, all) = (Graph::of(&open).unwrap(), Vec::from_iter(0..LENGTH));
        assert!(graph.unblocks(&all).into_iter().eq((0..LENGTH as u32).rev()));
        assert_eq!(Blockage::of(&graph, &open, &all[1..]).chains[0].length as usize, LENGTH);
        assert_eq!(Graph::of(&looped).unwrap().cycle_through(0).len(), LENGTH + 1);
    });
    checks.unwrap().join().unwrap();
}

/// The rules as the manual states them, with no regard for speed.
struct Model<'a>(&'a Tasks);

impl Model<'_> {
    fn open(&self, task: usize) -> bool {
        !self.0[task].is_closed()
    }

    fn work(&self, task: usize) -> bool {
        self.open(task) && !self.0[task].is_epic()
    }

    fn parent(&self, task: usize) -> Option<usize> {
        self.0.position(self.0[task].parent.as_ref()?)
    }

    fn ancestors(&self, task: usize) -> Vec<usize> {
        std::iter::successors(self.parent(task), |task| self.parent(*task))
            .take_while(|task| self.open(*task))
            .collect()
    }

    fn written(&self, task: usize) -> Vec<usize> {
        let named = |other: &usize| {
            self.0[task].depends_on.contains(&self.0[*other].id)
                || self.0[*other].blocks.contains(&self.0[task].id)
        };
        (0..self.0.len()).filter(named).collect()
    }

    fn waits_for(&self, task: usize) -> BTreeSet<usize> {
        let mut all = self.written(task);
        for ancestor in self.ancestors(task) {
            let is_outside =
                |it: &usize| *it != ancestor && !self.ancestors(*it).contains(&ancestor);
            all.extend(self.written(ancestor).into_iter().filter(is_outside));
        }
        all.extend((0..self.0.len()).filter(|child| self.parent(*child) == Some(task)));
        all.into_iter().filter(|other| self.open(task) && self.open(*other)).collect()
    }

    fn closure(&self) -> Vec<BTreeSet<usize>> {
        let mut all: Vec<_> = (0..self.0.len()).map(|task| self.waits_for(task)).collect();
        for middle in 0..all.len() {
            let through = all[middle].clone();
            all.iter_mut().filter(|set| set.contains(&middle)).for_each(|set| set.extend(&through));
        }
        all
    }

    fn state(&self, task: usize) -> TaskState {
        let holds = |label: &String| label == "on-hold" || label == "on-hold:2026-06-02";
        let is_on_hold = |task: &usize| self.0[*task].labels.iter().any(holds);
        match self.0[task].status.name() {
            _ if self.0[task].is_epic() => TaskState::Unspecified,
            "closed" => TaskState::Closed,
            "in_progress" => TaskState::InProgress,
            _ if self.0[task].kind == TaskType::Gate || is_on_hold(&task) => TaskState::OnHold,
            _ if self.ancestors(task).iter().any(is_on_hold) => TaskState::OnHold,
            _ if self.waits_for(task).is_empty() => TaskState::Ready,
            _ => TaskState::Blocked,
        }
    }
}

/// With `tangle`, edges may point forward, which makes cycles.
fn random_backlog(seed: u64, size: usize, tangle: bool) -> Tasks {
    let mut random = fastrand::Rng::with_seed(seed);
    tasks_of((0..size).map(|index| {
        let mut some = |most: usize, range: std::ops::Range<usize>| -> Vec<String> {
            let range = if tangle { 0..size + 1 } else { range };
            (0..random.usize(0..=most)).filter_map(|_| random.choice(range.clone())).map(|other| format!("t{other}")).collect()
        };
        let (depends_on, blocks) = (some(2, 0..index), some(1, index + 1..size + 1));
        json!({
            "id": format!("t{index}"), "title": "t", "dependsOn": depends_on, "blocks": blocks,
            "parent": (random.u8(0..3) == 0).then(|| format!("t{}", random.usize(index + 1..=size))),
            "status": random.choice(["open", "open", "open", "retry", "in_progress", "closed"]),
            "type": random.choice(["task", "task", "task", "task", "bug", "bug", "epic", "epic", "gate"]),
            "labels": (random.u8(0..8) == 0).then(|| random.choice(["on-hold", "on-hold:2026-06-01", "on-hold:2026-06-02"])),
        })
    }))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..crate::base::testing::seeded(2) })]

    #[test]
    fn the_graph_agrees_with_a_brute_force_model(seed: u64, size in prop_oneof![30 => 0..16_usize, 1 => 150..200_usize], tangle: bool) {
        let tasks = random_backlog(seed, size, tangle);
        let (graph, model) = (Graph::of(&tasks).unwrap(), Model(&tasks));
        let (all, closure) = (Vec::from_iter(0..size), model.closure());
        let direct: Vec<_> = all.iter().map(|task| model.waits_for(*task)).collect();
        let states = States::of(&graph, &tasks, TODAY, &[]);
        // Asking for some first exercises what is remembered between questions.
        graph.unblocks(&all[..size / 4]);
        let unblocks = graph.unblocks(&all);
        for task in 0..size {
            prop_assert_eq!(states.of[task], model.state(task));
            prop_assert_eq!(&graph.waits_for(task).into_iter().map(|(other, _)| other).collect::<BTreeSet<_>>(), &direct[task]);
            let waiting = all.iter().filter(|other| **other != task && model.work(**other) && closure[**other].contains(&task));
            prop_assert_eq!(unblocks[task] as usize, waiting.count());
            let freed: Vec<_> = all.iter().copied().filter(|other| *other != task && direct[*other] == BTreeSet::from([task])).collect();
            prop_assert_eq!(graph.freed_by(task), freed);
            let cycle = graph.cycle_through(task);
            prop_assert_eq!(cycle.len() > 1, closure[task].contains(&task));
            prop_assert!(cycle.windows(2).all(|pair| direct[pair[1]].contains(&pair[0])));
        }

        let blocked: Vec<_> = all.iter().copied().filter(|task| states.of[*task] == TaskState::Blocked).collect();
        let blockage = Blockage::of(&graph, &tasks, &blocked);
        let roots = all.iter().filter(|root| direct[**root].is_empty() && blocked.iter().any(|task| closure[*task].contains(root)));
        prop_assert_eq!(blockage.roots.iter().collect::<BTreeSet<_>>(), roots.collect());
        for chain in &blockage.chains {
            let walked: Vec<_> = blockage.walk(&graph, *chain).collect();
            prop_assert_eq!((walked.len(), walked.last()), (chain.length as usize, Some(&chain.last)));
            prop_assert!(walked.windows(2).all(|pair| closure[pair[1]].contains(&pair[0])));
        }
        if graph.knots().is_empty() {
            let mut depth = vec![0; size];
            for _ in 0..size {
                for task in 0..size {
                    depth[task] = direct[task].iter().map(|other| depth[*other]).max().unwrap_or(0) + u32::from(model.work(task));
                }
            }
            let longest = blocked.iter().map(|task| depth[*task]).max().filter(|longest| *longest > 1);
            prop_assert_eq!(blockage.chains.first().map(|chain| chain.length), longest);
        }
    }
}
