//! Any sequence of edits, undone in full, gives the same tasks at every step of the way back.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, Transport};

const SEEDS: u64 = 5;
/// `A` and `B` stand for tasks, `ALL` for all, `LINK` for two that are linked, and `N` for a digit up to 4.
const EDITS: &[&str] = &[
    "task create TaskN -p N --accept One --accept Two",
    "task create ChildN --parent A --depends-on B",
    "task update A B -p N --add-label lN",
    "task update A --title TN -d DN --type bug --due 2030-01-1N",
    "task update A --notes 'Only N' --assignee whoN",
    "task update A --append-notes 'More N' --accept CN",
    "task update A --remove-accept 1",
    "task update A --parent B",
    "task update A --status open",
    "task label remove ALL lN,l0,l1",
    "task dep add A B",
    "task dep remove LINK",
    "task comment A 'Said N'",
    "task claim A --force",
    "task close A B -r 'Did N'",
    "task reopen A",
    "task hold A B -r 'Until N'",
    "task unhold A",
    "task delete A --force",
    "import inN.jsonl",
];

/// All that is stored or shown of the tasks, but the time of their last update.
#[derive(Debug, PartialEq)]
struct State {
    stored: BTreeMap<String, Value>,
    shown: BTreeMap<String, Value>,
    deleted: BTreeSet<String>,
}

impl State {
    fn of(sandbox: &Sandbox) -> Self {
        let by_id = |mut task: Value| {
            task.as_object_mut().unwrap().remove("updated_at");
            (task["id"].as_str().unwrap().to_owned(), task)
        };
        let shown = sandbox.cub("task list --json").json();
        let deleted = std::fs::read_to_string(sandbox.root.join(".cub/deleted.jsonl"));
        Self {
            stored: sandbox.stored_tasks().into_iter().map(by_id).collect(),
            shown: shown.as_array().unwrap().iter().cloned().map(by_id).collect(),
            deleted: deleted.unwrap_or_default().lines().map(str::to_owned).collect(),
        }
    }
}

fn filled_in(
    edit: &'static str,
    random: &mut Rng,
    state: &State,
    ids: &mut Vec<String>,
) -> (&'static str, String) {
    // By age, since the ids are not the seed's.
    ids.retain(|id| state.stored.contains_key(id));
    ids.extend(Vec::from_iter(state.stored.keys().filter(|id| !ids.contains(id)).cloned()));
    let edit = if ids.is_empty() { EDITS[0] } else { edit };
    let link = |id| Some(format!("{id} {}", state.stored[id]["dependsOn"][0].as_str()?));
    let word = |word: &str| match word {
        "A" | "B" => ids[random.usize(..ids.len())].clone(),
        "ALL" => ids.join(" "),
        "LINK" => ids.iter().find_map(link).unwrap_or_else(|| "no link".to_owned()),
        _ => word.replace('N', &random.u8(..5).to_string()),
    };
    (edit, Vec::from_iter(edit.split(' ').map(word)).join(" "))
}

#[test]
fn any_sequence_of_edits_undone_in_full_gives_the_same_tasks() {
    let mut undone = BTreeSet::new();
    for seed in 0..SEEDS {
        let (sandbox, mut random) = (Sandbox::new(Transport::Socket), Rng::with_seed(seed));
        for n in 0..5 {
            let line =
                |id| json!({"id": format!("x-{id}"), "title": format!("I{n}"), "priority": n});
            sandbox.write(format!("in{n}.jsonl"), format!("{}\n{}\n", line(n), line(n + 1)));
        }
        let (mut state, mut ids, mut made) = (State::of(&sandbox), Vec::new(), Vec::new());
        let mut edits = EDITS.repeat(2);
        random.shuffle(&mut edits);
        for edit in edits {
            let (edit, line) = filled_in(edit, &mut random, &state, &mut ids);
            let outcome = sandbox.cub(&line);
            assert!(outcome.code == 0 || outcome.code == 1, "{outcome}");
            let before = std::mem::replace(&mut state, State::of(&sandbox));
            if before != state {
                made.push((edit, line, before));
            }
        }
        while let Some((edit, line, before)) = made.pop() {
            let earlier = Vec::from_iter(made.iter().map(|(_, line, _)| line));
            let outcome = sandbox.cub("undo");
            assert_eq!(outcome.code, 0, "seed {seed}: {line} after {earlier:#?}\n{outcome}");
            assert_eq!(State::of(&sandbox), before, "seed {seed}: {line} after {earlier:#?}");
            undone.insert(edit);
        }
        assert!(sandbox.cub("undo").fails(1).contains("no change to undo"), "seed {seed}");
    }
    assert_eq!(undone, BTreeSet::from_iter(EDITS.iter().copied()), "each kind is undone");
}
