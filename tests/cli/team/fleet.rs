//! Runs on several machines, over a bare repository. `gitea` has the same on a real forge.

use itertools::Itertools;
use serde_json::{Value, json};

use super::machines::{Machine, Machines};
use crate::run::stand_in::Events;
use crate::support::wait_until;

pub const BRANCH: &str = "cub/fleet";
/// In the arguments of the push that lands a task.
pub const LANDING: &str = "force-with-lease*refs/heads/";
/// It adds to its task's file, which so shows how often that has landed.
pub const WORK: &str = r#"echo "$CUB_MACHINE" >> "$id.txt"; close; result"#;
pub const FLEET: &str = "--push --wait";
const GH: &str =
    r#"case "$*" in *create*) echo https://forge.example/pull/7 ;; *) echo '[]' ;; esac"#;

pub fn short_leases() -> Value {
    json!({"lease_minutes": {"run": 0.15}})
}

pub fn all_run(machines: &[Machine], arguments: &str) -> Vec<Events> {
    std::thread::scope(|scope| {
        let runs = machines.iter().map(|it| scope.spawn(|| it.run(arguments, 0))).collect_vec();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    })
}

/// A new clone of the shared branch, in which each task is closed and has landed once.
pub fn finished(team: &Machines) -> Machine<'_> {
    let clone = team.add("reader");
    clone.sh(&format!("git switch -q {BRANCH}")).ok();
    for task in clone.cub("task list --json").json().as_array().unwrap() {
        let id = task["id"].as_str().unwrap();
        assert_eq!(task["status"], "closed", "{task}");
        if task["type"] != "epic" {
            assert_eq!(clone.sh(&format!("cat {id}.txt")).ok().lines().count(), 1, "{id}");
            let attempts = clone.entry(id)["attempts"].as_array().unwrap().clone();
            assert_eq!(
                attempts.iter().filter(|it| it["success"] == true).count(),
                1,
                "{attempts:?}"
            );
        }
    }
    clone
}

pub fn cost(clone: &Machine) -> f64 {
    clone.cub("ledger stats --json").json()["total_cost_usd"].as_f64().unwrap()
}

#[test]
fn machines_share_a_graph_and_a_dependent_builds_on_what_another_landed() {
    let agent =
        format!(r#"[ "$id" = d ] && {{ cat a.txt b.txt c.txt > /dev/null || exit 1; }}; {WORK}"#);
    let team = Machines::new("a b c d<a,b,c e<d f<d", json!({}), &agent);
    let machines = ["x", "y", "z"].map(|name| team.add(name));
    all_run(&machines, FLEET);
    assert_eq!(team.started().split(' ').sorted().join(" "), "a b c d e f");
    let clone = finished(&team);
    assert_eq!(cost(&clone), 1.5);
    let landed_by = clone.sh("cat a.txt").ok();
    assert_eq!(clone.entry("a")["attempts"][0]["machine"], landed_by.trim());
    for machine in &machines {
        assert_eq!(machine.sh("git status --porcelain").ok(), "");
    }
    assert_eq!(
        team.git("ls-remote origin main"),
        team.git("rev-parse main").replace('\n', "\trefs/heads/main\n")
    );
}

#[test]
fn an_epic_whose_last_tasks_close_on_two_machines_is_closed() {
    let agent = format!(r#"touch "$HOME/at-$id"; wait_for at-a; wait_for at-b; {WORK}"#);
    let team = Machines::new("a b e", json!({}), &agent);
    team.sh("cub task update e --type epic && cub task update a b --parent e").ok();
    team.sh("git commit -qam Epic && git push -q").ok();
    let runs = all_run(&["x", "y"].map(|name| team.add(name)), FLEET);
    finished(&team);
    assert_eq!(runs.iter().map(|run| run.all("epic_closed").len()).sum::<usize>(), 1);
}

#[test]
fn work_is_checked_again_with_what_came_first_and_lands_only_if_that_passes() {
    let agent = format!(r#"touch "$HOME/at-$id"; wait_for at-a; wait_for at-b; {WORK}"#);
    let mut team = Machines::new("a b", json!({}), &agent);
    team.set("CUB_CHECKS__TEST", "! { test -e a.txt && test -e b.txt; }");
    let machines = ["x", "y"].map(|name| team.add(name));
    let runs = std::thread::scope(|scope| {
        let runs = machines.each_ref().map(|it| scope.spawn(|| it.cub("run --json --push --once")));
        runs.map(|run| run.join().unwrap().stdout).concat()
    });
    assert_eq!(runs.matches(r#""category":"merge_conflict""#).count(), 1, "{runs}");
    let files = team.git(&format!("-C ../origin.git ls-tree --name-only {BRANCH}"));
    assert_eq!(files.matches(".txt").count(), 1, "{files}");
    // Both attempts' costs came home, and the loser's task is free again.
    let clone = team.add("reader");
    clone.sh(&format!("git switch -q {BRANCH} && cub team sync")).ok();
    assert_eq!(cost(&clone), 0.5);
    assert_eq!(clone.cub("task ready --json").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_lost_reply_lands_its_task_once() {
    let team = Machines::new("a", json!({}), WORK);
    let only = team.add("x");
    only.fault("loses", LANDING);
    assert_eq!(only.run(FLEET, 0).attempts(), "a:closed");
    assert!(only.note("lost").exists());
    finished(&team);
}

#[test]
fn a_run_that_dies_after_its_push_has_its_task_closed_with_its_cost_by_another_or_by_itself() {
    for closers in [["y", "x"], ["x", "y"]] {
        let team = Machines::new("a b<a", short_leases(), WORK);
        let machines = ["x", "y"].map(|name| team.add(name));
        machines[0].fault("loses", LANDING);
        machines[0].fault("dies", "");
        machines[0].cub("run --push").fails(1);
        for name in closers {
            machines.iter().find(|it| it.name == name).unwrap().run(FLEET, 0);
        }
        assert_eq!(team.started(), "a b");
        let clone = finished(&team);
        assert_eq!((cost(&clone), cost(&machines[0])), (0.5, 0.5));
        assert_eq!(clone.entry("a")["files_changed"], json!(["a.txt"]));
        assert!(clone.cub("review show a").ok().contains("+x"));
    }
}

#[test]
fn a_machine_that_was_cut_off_past_its_lease_lands_nothing_and_still_reports_its_cost() {
    let agent = format!(r#"[ "$CUB_MACHINE" = x ] && touch "$HOME/x.offline"; {WORK}"#);
    let team = Machines::new("a", short_leases(), &agent);
    let [cut_off, other] = ["x", "y"].map(|name| team.add(name));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| cut_off.run(FLEET, 0));
        wait_until("it is cut off", || cut_off.note("offline").exists());
        let others = other.cub("run --json --push --wait");
        cut_off.recover("offline");
        assert_eq!(Events::of(others, 0).attempts(), "a:closed");
        assert_eq!(run.join().unwrap().attempts(), "a:lease_lost");
    });
    let clone = finished(&team);
    assert_eq!((clone.sh("cat a.txt").ok(), cost(&clone)), ("y\n".to_owned(), 0.5));
}

#[test]
fn an_agent_is_ended_once_its_task_is_given_to_another() {
    let team = Machines::new("a", short_leases(), "call m1; hang");
    let [runner, person] = ["x", "y"].map(|name| team.add(name));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| runner.run("--once", 0));
        team.wait_for("hanging");
        person.sh("cub team sync && cub task reopen a && cub task claim a").ok();
        assert_eq!(run.join().unwrap().attempts(), "a:lease_lost");
    });
    team.assert_no_survivors();
}

#[test]
fn without_push_a_run_leases_its_tasks_and_leaves_them_done_on_its_branch() {
    let team = Machines::new("a b c", json!({}), WORK);
    let [ana, ben] = ["ana", "ben"].map(|name| team.add(name));
    ben.cub("task claim a").ok();
    assert_eq!(ana.run("--in-place --once", 0).attempts(), "b:closed");
    assert_eq!(ben.run("", 0).attempts(), "c:closed");
    assert_eq!(ana.holds("sync"), "a:held:ben c:done:ben");
    assert_eq!(team.git("ls-remote --heads origin").lines().count(), 1);
}

#[test]
fn a_run_starts_nothing_that_it_cannot_lease() {
    let agent = format!(r#"{WORK}; touch "$HOME/x.offline""#);
    let team = Machines::new("a b", json!({"offline_minutes": 0.01}), &agent);
    let only = team.add("x");
    only.fault("offline", "");
    assert!(only.cub("run").fails(1).contains("a run starts no task without its lease"));
    assert_eq!(
        (team.started(), only.sh("git branch --show-current").ok()),
        (String::new(), "main\n".into())
    );

    only.recover("offline");
    assert_eq!(only.run(FLEET, 1).attempts(), "a:runner_error");
    only.recover("offline");
    // The work was kept, so this agent finds its file.
    team.agent(r#"[ -e "$id.txt" ] || echo x > "$id.txt"; close; result"#);
    only.run(FLEET, 0);
    assert_eq!(cost(&finished(&team)), 0.75);
}

#[test]
fn work_that_waits_for_a_person_can_be_decided_on_another_machine() {
    let team = Machines::new("a b<a", json!({}), WORK);
    team.sh("cub task label add a review:human && git commit -qam Label && git push -q").ok();
    assert_eq!(team.add("x").run(FLEET, 0).attempts(), "a:needs_review");
    let ana = team.add("ana");
    ana.sh(&format!("git switch -q {BRANCH} && cub review approve a")).ok();
    assert_eq!(ana.run(FLEET, 0).attempts(), "b:closed");
    finished(&team);
}

#[test]
fn a_branch_that_the_remote_protects_is_never_forced_and_keeps_the_work() {
    let team = Machines::new("a", json!({}), WORK);
    let hook = team.top().join("origin.git/hooks/update");
    team.write(&hook, "#!/bin/sh\n[ $1 != refs/heads/main ] || { echo Protected; exit 1; }\n");
    team.sh(&format!("chmod +x '{}'", hook.display())).ok();
    let (only, before) = (team.add("x"), team.git("ls-remote origin main"));
    let refusal = only.cub("run --push --use-current-branch --main-ok").fails(1);
    assert!(
        refusal.contains("main could not be pushed") && refusal.contains("Protected"),
        "{refusal}"
    );
    assert_eq!(team.git("ls-remote origin main"), before);
}

#[test]
fn the_night_after_a_squash_starts_from_main_in_a_new_clone_or_an_old_one() {
    for (is_deleted, is_new) in [(false, true), (false, false), (true, false)] {
        let team = Machines::new("a b", json!({}), WORK);
        let old = team.add("x");
        old.run(FLEET, 0);
        let squash = format!(
            "git fetch -q && git merge -q --squash origin/{BRANCH} && git commit -qm Night"
        );
        team.sh(&format!("{squash} && git rm -q a.txt && echo mine > b.txt && cub task create C"))
            .ok();
        team.sh("git commit -qam Morning && git push -q").ok();
        if is_deleted {
            team.git(&format!("push -q origin :{BRANCH}"));
        }
        assert!(old.cub("run --push").fails(1).contains("has been merged into main"));
        old.sh("git switch -q main && git pull -q --prune").ok();
        let machine = if is_new { team.add("y") } else { old };
        assert_eq!(machine.run(FLEET, 0).all("task_end").len(), 1);
        let branch = if is_deleted { BRANCH } else { "cub/fleet--2" };
        team.git("fetch -q");
        assert_eq!(team.git(&format!("log --oneline main..origin/{branch} -- a.txt b.txt")), "");
        assert_eq!(team.git(&format!("diff main origin/{branch} -- a.txt b.txt")), "");
        assert_eq!(team.add("late").run(FLEET, 0).last("complete")["branch"], branch);
    }
}

#[test]
fn an_old_clone_goes_on_with_an_open_pull_request_and_what_main_has_gained() {
    let team = Machines::new("a", json!({}), WORK);
    let old = team.add("x");
    old.run(FLEET, 0);
    team.sh("cub task create B && git commit -qam B && git push -q").ok();
    old.sh("git switch -q main && git pull -q").ok();
    assert_eq!(old.run(FLEET, 0).all("task_end").len(), 1);
    finished(&team);
}

#[test]
fn a_branch_that_the_remote_has_dropped_is_not_pushed_again() {
    let team = Machines::new("a b", json!({}), WORK);
    let old = team.add("x");
    old.run("--push --once", 0);
    team.git(&format!("push -q origin :{BRANCH}"));
    for _ in 0..2 {
        assert!(old.cub("run --push").fails(1).contains("origin no longer has cub/fleet"));
    }
}

#[test]
fn machines_tick_neighbouring_boxes_at_once() {
    let team = Machines::new("a", json!({}), WORK);
    team.write("TODO.md", "- [ ] One\n- [ ] Two\n");
    team.sh("cub import && git add -A && git commit -qm List && git push -q").ok();
    let [x, y] = ["x", "y"].map(|name| team.add(name));
    for (machine, title) in [(&x, "One"), (&y, "Two")] {
        let id = machine.cub(&format!("task search {title} --json")).json()[0]["id"].clone();
        machine.sh(&format!("git switch -qc {BRANCH} && cub task close {id} && git add -A && git commit -qm Tick")).ok();
    }
    x.run(FLEET, 0);
    y.run(FLEET, 0);
    assert_eq!(y.sh("cat TODO.md").ok(), "- [x] One\n- [x] Two\n");
}

#[test]
fn nobody_waits_for_work_whose_branch_was_deleted() {
    let team = Machines::new("a b<a", json!({}), WORK);
    team.add("x").run("--push --once", 0);
    team.git(&format!("push -q origin :{BRANCH}"));
    let machine = team.add("y");
    let said = machine.cub(&format!("run {FLEET}"));
    assert!(said.to_string().contains("no longer has the work on a"), "{said}");
    machine.cub("task reopen a").ok();
    assert_eq!(machine.run(FLEET, 0).attempts(), "a:closed b:closed");
}

#[test]
fn a_shallow_clone_that_cannot_merge_is_told_why() {
    let team = Machines::new("a b", json!({}), WORK);
    team.add("x").run("--push --once", 0);
    team.sh("git commit -q --allow-empty -m Later && git push -q").ok();
    let machine = team.add("y");
    machine.sh("git rev-parse HEAD > .git/shallow").ok();
    let hints = machine.run("--push", 1).hints("complete");
    assert!(hints.contains("git fetch --unshallow"), "{hints}");
}

#[test]
fn the_last_machine_opens_the_pull_request_though_it_closed_nothing() {
    let agent =
        format!(r#"[ $id = a ] && {{ {WORK}; exit; }}; touch half; cub task ask b Why; result"#);
    let team = Machines::new("a b e", json!({}), &agent);
    team.sh("cub task update e --type epic && cub task update a b --parent e").ok();
    team.sh("git commit -qam Epic && git push -q").ok();
    team.install_script("gh", GH);
    team.add("x").run("--epic e --push --once", 0);
    let last = team.add("y");
    let events = last.run("--epic e --push --pr", 0);
    assert_eq!(events.last("complete")["pull_request"], "https://forge.example/pull/7");
    assert_eq!(last.sh("git status --porcelain").ok(), "");
    // The machine may be gone before the answer comes.
    assert_eq!(team.git("-C ../origin.git ls-tree --name-only cub/b-attempt-1 half"), "half\n");
}

#[test]
fn push_needs_a_team() {
    let alone = Machines::without_remote("a", json!({}), WORK);
    assert!(alone.cub("run --push").fails(1).contains("cub team enable"));
}

#[test]
fn a_run_ends_with_its_pull_request_or_fails() {
    let team = Machines::new("a b", json!({}), WORK);
    let only = team.add("x");
    team.install_script("gh", "echo 'not logged in' >&2; exit 1");
    assert!(only.cub("run --once --pr").fails(1).contains("it opened no pull request"));
    team.install_script("gh", GH);
    assert_eq!(
        only.run("--pr", 0).last("complete")["pull_request"],
        "https://forge.example/pull/7"
    );
}
