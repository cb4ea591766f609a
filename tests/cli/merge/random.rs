//! Three clones that edit, merge and rebase at random, held against a record of what each did.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{by_id, repository};
use crate::support::Sandbox;

const CLONES: [&str; 3] = ["../a", "../b", "../c"];
const STEPS: usize = 45;

enum Deed {
    Create,
    Label(String),
    Title(String),
    Close,
    /// With the deeds that the clone had seen.
    Delete(BTreeSet<usize>),
}

struct Team {
    sandbox: Sandbox,
    random: fastrand::Rng,
    deeds: Vec<(String, Deed)>,
    seen: [BTreeSet<usize>; 3],
    log: Vec<String>,
}

impl Team {
    fn new(seed: u64) -> Self {
        let sandbox = repository();
        for clone in CLONES {
            sandbox.git(&format!("clone -q . {clone}"));
            sandbox.cub_in(clone, "init").ok();
        }
        let deeds = (1..=5).map(|n| (format!("t{n}"), Deed::Create)).collect();
        Self {
            sandbox,
            random: fastrand::Rng::with_seed(seed),
            deeds,
            seen: Default::default(),
            log: vec![format!("seed {seed}")],
        }
    }

    fn file(&self, clone: usize) -> String {
        self.sandbox.read(format!("{}/.cub/tasks.jsonl", CLONES[clone]))
    }

    fn git(&mut self, clone: usize, arguments: &str) {
        let outcome = self.sandbox.sh(&format!("cd {} && git {arguments}", CLONES[clone]));
        assert_eq!(outcome.code, 0, "{}\n{outcome}", self.log.join("\n"));
    }

    fn act(&mut self, clone: usize) {
        let number = self.deeds.len();
        // By when each was made, so that the seed alone decides which one is picked.
        let here = by_id(&self.file(clone));
        let created = self
            .deeds
            .iter()
            .filter(|(id, deed)| matches!(deed, Deed::Create) && here.contains_key(id));
        let ids: Vec<String> = created.map(|(id, _)| id.clone()).collect();
        let mut id = self.random.choice(ids).unwrap_or_default();
        let (command, deed) = match self.random.u8(0..10) {
            kind if kind < 2 || id.is_empty() => {
                (format!("task create 'Task {number}' --json"), Deed::Create)
            }
            2..5 => (format!("task label add {id} l{number}"), Deed::Label(format!("l{number}"))),
            5..7 if here[&id]["status"] != "closed" => {
                (format!("task close {id} -r 'Reason {number}.'"), Deed::Close)
            }
            5..9 => (
                format!("task update {id} --title 'Title {number}.'"),
                Deed::Title(format!("Title {number}.")),
            ),
            _ => (format!("task delete {id} --force"), Deed::Delete(self.seen[clone].clone())),
        };
        let outcome = self.sandbox.cub_in(CLONES[clone], &command);
        match deed {
            Deed::Create => id = outcome.json()["id"].as_str().unwrap().to_owned(),
            _ => drop(outcome.ok()),
        }
        self.log.push(format!("{}: {command} ({id})", CLONES[clone]));
        self.git(clone, &format!("add -A && git commit -q -m 'Deed {number}'"));
        self.deeds.push((id, deed));
        self.seen[clone].insert(number);
    }

    fn pull(&mut self, clone: usize, from: usize) {
        let how = if self.random.bool() { "--rebase" } else { "--no-rebase --no-edit" };
        self.log.push(format!("{}: pull {how} {}", CLONES[clone], CLONES[from]));
        self.git(clone, &format!("pull -q {how} {} main", CLONES[from]));
        let news = self.seen[from].clone();
        self.seen[clone].extend(news);
    }

    fn check(&self, tasks: &BTreeMap<String, Value>) {
        let story = format!("{}\n{}", self.log.join("\n"), self.file(0));
        for (id, _) in self.deeds.iter().filter(|(_, deed)| matches!(deed, Deed::Create)) {
            let deeds: Vec<_> = self
                .deeds
                .iter()
                .enumerate()
                .filter(|(_, (of, _))| of == id)
                .map(|(n, (_, deed))| (n, deed))
                .collect();
            let edits =
                || deeds.iter().filter(|(_, deed)| !matches!(deed, Deed::Create | Deed::Delete(_)));
            let mut deletions = deeds
                .iter()
                .filter_map(
                    |(_, deed)| if let Deed::Delete(seen) = deed { Some(seen) } else { None },
                )
                .peekable();
            if deletions.peek().is_some() {
                let is_final = deletions.any(|seen| edits().all(|(n, _)| seen.contains(n)));
                assert!(
                    !is_final || !tasks.contains_key(id),
                    "{id} is back without an edit\n{story}"
                );
                continue;
            }
            let task = tasks.get(id).unwrap_or_else(|| panic!("{id} is lost\n{story}"));
            for (number, deed) in edits() {
                let is_kept = match deed {
                    Deed::Label(label) => {
                        task["labels"].as_array().unwrap().contains(&json!(label))
                    }
                    Deed::Close => {
                        task["status"] == "closed"
                            && task["notes"]
                                .as_str()
                                .unwrap()
                                .contains(&format!("Reason {number}."))
                    }
                    Deed::Title(title) => {
                        edits()
                            .any(|(later, deed)| later > number && matches!(deed, Deed::Title(_)))
                            || task["title"] == **title
                    }
                    _ => true,
                };
                assert!(is_kept, "deed {number} on {id} is lost\n{story}");
            }
        }
        assert!(
            tasks.keys().all(|id| self.deeds.iter().any(|(known, _)| known == id)),
            "a task was doubled\n{story}"
        );
    }
}

fn play(seed: u64) {
    let mut team = Team::new(seed);
    for _ in 0..STEPS {
        let clone = team.random.usize(0..3);
        if team.random.u8(0..3) == 0 {
            let from = (clone + team.random.usize(1..3)) % 3;
            team.pull(clone, from);
        } else {
            team.act(clone);
        }
    }
    for (clone, from) in [(0, 1), (0, 2), (1, 0), (2, 1), (0, 2), (1, 0)] {
        team.pull(clone, from);
    }
    let tasks = by_id(&team.file(0));
    team.check(&tasks);
    for clone in 1..3 {
        assert_eq!(team.file(clone), team.file(0), "{}", team.log.join("\n"));
    }
}

/// `CUB_MERGE_SEEDS=200` plays more games.
#[test]
fn three_clones_end_alike_with_nothing_lost_doubled_or_restored() {
    let seeds = std::env::var("CUB_MERGE_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(play);
}
