//! The claims of people and sessions, through a bare repository.

use serde_json::json;

use super::machines::{Machine, Machines};
use crate::support::{Outcome, assert_agent_envelope, wait_until};

fn team(words: &str) -> Machines {
    Machines::new(words, json!({}), "")
}

fn at_once(all: &[Machine], arguments: &str) -> Vec<Outcome> {
    std::thread::scope(|scope| {
        let racers = Vec::from_iter(all.iter().map(|it| scope.spawn(|| it.cub(arguments))));
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn of_sixteen_clones_one_wins_a_task_and_the_others_learn_who() {
    let team = team("a");
    let all = Vec::from_iter((0..16).map(|number| team.add(&format!("m{number}x"))));
    let outcomes = at_once(&all, "task claim a");
    let (won, lost): (Vec<_>, Vec<_>) = all.iter().zip(outcomes).partition(|(_, it)| it.code == 0);
    let [(Machine { name, .. }, outcome)] = &won[..] else { panic!("{} winners", won.len()) };
    assert_eq!(outcome.stderr, "");
    for (loser, outcome) in lost {
        let refusal = outcome.fails(1);
        let expected = format!("a is already claimed by {name}, on main on the machine {name}");
        assert!(refusal.contains(&expected), "{refusal}");
        assert_eq!(loser.sh("git status --porcelain").ok(), "");
    }
}

#[test]
fn each_clone_that_asks_for_the_next_task_gets_another() {
    let team = team("a b c d");
    let all = ["w", "x", "y", "z"].map(|name| team.add(name));
    let outcomes = at_once(&all, "task claim --next --json").into_iter();
    let mut ids = Vec::from_iter(outcomes.map(|it| it.json()["id"].as_str().unwrap().to_owned()));
    ids.sort();
    assert_eq!(ids, ["a", "b", "c", "d"]);
}

#[test]
fn a_claim_takes_at_most_two_round_trips_and_reads_hooks_and_other_edits_none() {
    let team = team("a b c");
    let (ana, ben) = (team.add("ana"), team.add("ben"));
    assert_eq!(ana.round_trips(|| drop(ana.cub("task claim a").ok())), 1);
    assert_eq!(ben.round_trips(|| drop(ben.cub("task claim a").fails(1))), 2);
    assert_eq!(ben.round_trips(|| drop(ben.cub("task claim --next").ok())), 2);
    ana.cub("task update a --status open").ok();
    assert_eq!(ben.round_trips(|| drop(ben.cub("task claim a").ok())), 2);
    let hook = |name| {
        let event = json!({"hook_event_name": name, "session_id": "s", "cwd": ben.root});
        format!("echo '{event}' | cub-hook")
    };
    let quiet = [
        "cub status",
        "cub task ready",
        "cub team status",
        "cub suggest",
        "cub task update c -p 0",
    ];
    for script in quiet.map(String::from).into_iter().chain(["SessionStart", "Stop"].map(hook)) {
        assert_eq!(ben.round_trips(|| drop(ben.sh(&script).ok())), 0, "{script}");
    }
}

#[test]
fn a_close_holds_the_task_until_it_is_merged_or_reopened() {
    let team = team("a b c<a");
    let (ana, ben) = (team.add("ana"), team.add("ben"));
    // The shared daemon passes these on to a private one.
    let script =
        "export CUB_DAEMON=require; git switch -qc work && cub task claim a && cub task close a b";
    assert_eq!(ana.sh(script).stderr, "");
    let refusal = ben.cub("task claim a").fails(1);
    assert!(refusal.contains("a was closed on work on the machine ana"), "{refusal}");
    assert_eq!(ben.holds("status"), "a:done:ana b:done:ana");
    assert_agent_envelope(&ben.cub("team status --agent").ok());
    let task = ben.cub("task show a --json").json();
    assert_eq!([&task["state"], &task["claim"]["machine"]], ["in_progress", "ana"]);
    assert_eq!(ben.cub("task ready --json").json(), json!([]));

    ben.sh("cub task reopen b && cub task claim b && git commit -qam Mine").ok();
    assert_eq!(ana.holds("sync"), "b:held:ben");
    ana.sh("git add -A && git commit -qm Done && git push -q origin work").ok();
    ben.sh("cub doctor --fix; git add -A; git commit -qm Fix; git pull -q --no-rebase --no-edit origin work").ok();
    assert_eq!(ben.holds("status"), "b:held:ben");
}

#[test]
fn a_lease_tells_nothing_of_the_task_but_its_id() {
    let team = team("a");
    team.add("ana").sh("cub task claim a && cub task close a --reason Secret").ok();
    let told = team.git("-C ../origin.git log --format=raw --stat --glob=refs/cub");
    assert!(told.contains(r#""task":"a""#), "{told}");
    for private in ["Title of", "Secret", "/tmp", "example.com"] {
        assert!(!told.contains(private), "{told}");
    }
}

#[test]
fn a_claim_made_offline_is_published_later_and_a_clash_shows_to_both() {
    let team = team("a b");
    let (ana, ben) = (team.add("ana"), team.add("ben"));
    ana.cub("task claim a").ok();
    ben.fault("offline", "");
    let claimed = ben.cub("task claim a");
    assert!(
        claimed.code == 0 && claimed.stderr.contains("the claim is only in this clone"),
        "{claimed}"
    );
    assert!(ben.cub("task close b").stderr.contains("the team has not heard of this yet"));
    assert_eq!(ben.holds("status"), "a:unpublished:ben b:unpublished:ben");

    ben.recover("offline");
    assert_eq!(ben.holds("sync"), "a:held:ana a:clash:ben");
    assert_eq!(ana.holds("sync"), "a:held:ana a:clash:ben b:done:ben");
    for (one, other) in [(&ana, "ben"), (&ben, "ana")] {
        let warning = one.cub("task ready").stderr;
        assert!(
            warning.contains(&format!("a is claimed here, and {other} holds it too")),
            "{warning}"
        );
    }
    ana.cub("task update a --status open").ok();
    assert_eq!(ben.holds("sync"), "a:held:ben");
    assert_eq!(ben.cub("task ready").stderr, "");
}

#[test]
fn a_remote_that_never_answers_or_a_lost_reply_loses_no_claim() {
    let team = team("a b");
    let (ana, ben) = (team.add("ana"), team.add("ben"));
    ana.fault("loses", "refs/cub/");
    let claimed = ana.cub("task claim a");
    assert!(
        ana.note("lost").exists() && claimed.code == 0 && claimed.stderr.is_empty(),
        "{claimed}"
    );
    ben.fault("hangs", "");
    ben.sh(r#"sed -i.old 's/"wait_seconds": *120/"wait_seconds": 1/' .cub/config.json"#).ok();
    let trips =
        ben.round_trips(|| assert!(ben.cub("task claim b").stderr.contains("no answer in")));
    assert_eq!((trips, &*ben.holds("status")), (1, "b:unpublished:ben"));
}

#[test]
fn a_lease_is_renewed_in_the_background_and_expires_once_it_is_not() {
    let team = Machines::new("a", json!({"lease_minutes": {"person": 0.05}}), "");
    let (ana, ben) = (team.add("ana"), team.add("ben"));
    ana.cub("task claim a").ok();
    let renewed_at = || ben.cub("team sync --json").json()["holds"][0]["renewed_at"].clone();
    let first = renewed_at();
    wait_until("it is renewed", || renewed_at() != first);
    ana.fault("offline", "");
    wait_until("it expires", || ben.holds("sync") == "a:expired:ana");
    assert_eq!(ben.cub("task claim a").stderr, "");
    ana.recover("offline");
    wait_until("ana hears of it", || ana.holds("status").contains(":ben"));
}

#[test]
fn a_session_that_has_ended_gives_up_its_lease() {
    let team = Machines::new("a", json!({"lease_minutes": {"session": 0.05}}), "");
    let ana = team.add("ana");
    let hook = |name| {
        let event = json!({"hook_event_name": name, "session_id": "s", "cwd": ana.root});
        ana.sh(&format!("echo '{event}' | CUB_DAEMON=require cub-hook")).ok()
    };
    hook("SessionStart");
    ana.sh("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=s cub task claim a").ok();
    assert_eq!(
        ana.cub("team status --json").json()["holds"][0]["holder"],
        "claude session s of ana"
    );
    hook("SessionEnd");
    wait_until("the lease is gone", || team.leases() == 0);
}

#[test]
fn a_remote_is_tested_before_it_is_used_and_disabling_leaves_no_trace() {
    let team = Machines::without_remote("a", json!({}), "");
    assert!(team.cub("team enable").fails(1).contains("a team needs a git remote"));
    assert_eq!(team.cub("team status --json").json()["remote"], json!(null));
    team.git("init -q --bare ../origin.git");
    team.git("remote add shared ../origin.git");
    assert!(team.cub("team enable ../origin.git").fails(1).contains("has no remote named"));
    team.git("-C ../origin.git config receive.hideRefs refs/cub");
    assert!(team.cub("team enable").fails(1).contains("shared cannot keep a team's leases"));
    team.assert_clean();

    team.git("-C ../origin.git config --unset receive.hideRefs");
    // The user's hook is for their code.
    team.sh("echo false > .git/hooks/pre-push && chmod +x .git/hooks/pre-push").ok();
    assert_eq!(team.cub("team enable --json").json()["remote"], "shared");
    assert_eq!(team.cub("task claim a").stderr, "");
    assert_eq!(team.cub("team disable --json").json()["removed"], 1);
    assert_eq!(team.git("-C ../origin.git for-each-ref") + &team.git("for-each-ref refs/cub"), "");
    assert!(!team.read(".cub/config.json").contains("shared"));
    assert!(team.cub("team sync").fails(1).contains("this project has no team"));
}
