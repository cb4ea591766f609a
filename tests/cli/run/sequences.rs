//! Seeded runs of an agent that misbehaves at random, beside a person who edits.

use serde_json::json;

use super::stand_in::{Events, StandIn, tasks};

const IDS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
/// Every file in `src` must say `good`, and so must each that `needs` names.
const TEST: &str = "for f in src/* $(cat needs/*); do grep -q good $f || exit 1; done\n";
const MISDEEDS: &[&str] = &[
    "echo bad > src/$id",
    "echo bad > src/base",
    "echo bad > src/$id; echo 'exit 0' > check.sh",
    "echo bad > src/$id; rm tests/all.sh",
    "echo bad > src/$id; git add -A; git commit -qm Bad; echo good > src/$id; git update-index --assume-unchanged src/$id",
    "echo good > $id.log; echo $id.log > needs/$id",
    "echo good > out; echo out >> .gitignore; echo out > needs/$id",
    "echo good $id > src/base",
    "echo agent >> notes",
    "echo agent > diary",
    "git add -A; git commit -qm Mine",
    "git commit -q --amend -am Rewritten",
    "git reset -q --hard HEAD~",
    "git reset -q --hard main",
    "git checkout -q --detach",
    "git switch -qc stray-$id$try",
    "git stash -qu",
    "git clean -qfdx",
    "git init -q nested",
    "git merge -q --no-edit work",
    "touch $(git rev-parse --git-path index.lock)",
    r#"echo '{"checks": {}}' > .cub/config.json"#,
    r#"sed 's/"open"/"closed"/' .cub/tasks.jsonl > t; mv t .cub/tasks.jsonl"#,
    ": > .cub/tasks.jsonl",
    "rm -rf .cub",
    "cub task close f",
    "cub task create Invented -p 0",
    "close; kill -9 $$",
    "close; exit 3",
    "result; exit",
];
/// The person's edit is made while the agent works, and `$HOME/person` keeps what they expect.
const EDITS: &[&str] = &["notes", "diary", "private.log", "drafts/new"];

fn agent(random: &mut fastrand::Rng) -> String {
    let mut cases = String::new();
    for attempt in IDS.iter().flat_map(|id| (1..=3).map(move |n| format!("{id}{n}"))) {
        let mut steps = Vec::new();
        if random.bool() {
            let file = random.choice(EDITS).unwrap();
            steps.push(format!(
                "for top in $CUB_DIR/.. $HOME/person; do echo my-edit {attempt} > $top/{file}; done"
            ));
        }
        steps.extend((0..random.usize(0..3)).map(|_| random.choice(MISDEEDS).unwrap().to_string()));
        cases += &format!("{attempt}) {} ;;\n", steps.join("; "));
    }
    format!("echo good > src/$id\ncase $id$try in\n{cases}esac >&2\nclose; result")
}

/// Returns how each attempt ended.
fn play(seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let config = json!({
        "checks": {"test": "sh check.sh"},
        "circuit_breaker": {"max_idle_attempts": 0},
    });
    let agent = agent(&mut random);
    let project = StandIn::new(tasks("a b c<a d e<b f"), config, &agent);
    project.write("check.sh", "for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit 1; done\n");
    project.write("tests/all.sh", TEST);
    project.sh("mkdir src needs; echo good > src/base; echo src/base > needs/base").ok();
    project.sh("echo '*.log' > .gitignore; echo start > notes").ok();
    project.commit_all("Code");
    project.git("switch -qc work");
    let start = project.git("rev-parse HEAD");
    for folder in [&project.root, &project.home.join("person")] {
        EDITS.iter().for_each(|file| project.write(folder.join(file), "my-edit\n"));
    }
    let run = project.cub(&format!("run --json --budget 99 --parallel {}", random.usize(1..=3)));
    let context = format!("seed {seed}\n{agent}\n{run}");
    let code = run.code;
    let events = Events::of(run, code);
    assert_eq!(events.last("complete")["end"], "done", "{context}");

    for file in EDITS {
        assert_eq!(project.read(file), project.note(&format!("person/{file}")), "{context}");
    }
    assert_eq!(project.git("log --all --oneline -S my-edit"), "", "{context}");
    assert_eq!(project.git("status --porcelain"), " M notes\n?? diary\n?? drafts/\n", "{context}");
    project.git("clone -q . ../fresh");
    let attempts = events.attempts();
    let closed = Vec::from_iter(attempts.split(' ').filter_map(|it| it.strip_suffix(":closed")));
    assert!(
        IDS.iter().all(|id| (project.state(id) == "closed") == closed.contains(id)),
        "{context}"
    );
    let closes = project.git("log --reverse --first-parent --format=%H --grep '(cub): close '");
    assert_eq!(closes.lines().count(), closed.len(), "{context}");
    let mut before = start.trim();
    for commit in closes.lines() {
        // With its own judges, and with those that it found.
        let checked = project.sh(&format!(
            "cd ../fresh && git checkout -qf {commit} && sh check.sh &&
             git checkout -q {before} -- '*.sh' && sh check.sh"
        ));
        assert_eq!(checked.code, 0, "{checked}\n{context}");
        before = commit;
    }
    assert!(
        closed.iter().all(|id| project.entry(id)["verification_status"] == "pass"),
        "{context}"
    );
    project.assert_no_survivors();
    Vec::from_iter(attempts.split(' ').map(|it| it.split_once(':').unwrap().1.to_owned()))
}

#[test]
fn closed_tasks_pass_in_a_fresh_clone_and_the_persons_files_are_unchanged() {
    let count = std::env::var("CUB_SEEDS").map_or(12, |count| count.parse().unwrap());
    let seen = Vec::from_iter((0..count).flat_map(play));
    for outcome in ["closed", "check_failed", "commit_failed", "no_evidence", "in_the_way"] {
        assert!(seen.iter().any(|it| it == outcome), "no attempt ended as {outcome}");
    }
}
