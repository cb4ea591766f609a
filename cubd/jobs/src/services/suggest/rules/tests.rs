use cub_proto::v1::StateCounts;
use itertools::Itertools;
use jiff::civil::date;
use jiff::{SignedDuration, Timestamp};

use super::advise;
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::*;
use crate::services::suggest::version::{Change, Changelog, Version};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn ago(days: i64) -> Timestamp {
    NOW - SignedDuration::from_hours(24 * days)
}

fn work(id: &str, priority: u32, unblocks: u32) -> Work {
    Work { id: id.into(), title: "Title".into(), priority, unblocks, ..Work::default() }
}

fn with_ready(ready: Vec<Work>) -> Facts {
    let states = StateCounts { ready: ready.len() as u32, ..StateCounts::default() };
    Facts { tasks: TaskFacts { states, ready, ..TaskFacts::default() }, ..Facts::default() }
}

fn tagged(tag: &str) -> GitFacts {
    let tags = vec![(Version::parse(tag).unwrap(), tag.to_owned())];
    GitFacts { has_commits: true, branch: Some("main".into()), tags, ..GitFacts::default() }
}

fn spend(id: &str, cents: i64, days_ago: i64) -> Spend {
    Spend { id: id.into(), micro_usd: cents * 10_000, at: Some(ago(days_ago)), ..Spend::default() }
}

/// The advice of one kind, as "action | rationale | command".
fn said(facts: &Facts, kind: Kind) -> String {
    let advice = advise(facts, NOW).into_iter().filter(|advice| advice.kind == kind);
    let line = |Advice { action, rationale, command, skill, .. }| {
        format!("{action} | {rationale} | {}", command.or(skill).unwrap())
    };
    advice.map(line).join("\n")
}

#[test]
fn an_empty_project_gets_one_first_step() {
    let kinds: Vec<_> = advise(&Facts::default(), NOW).iter().map(|advice| advice.kind).collect();
    assert_eq!(kinds, [Kind::FirstStep]);
}

#[test]
fn ready_work_is_picked_by_priority_by_impact_and_by_size() {
    let small = Work { small: true, ..work("d", 3, 0) };
    let facts = with_ready(vec![work("a", 0, 0), work("b", 1, 4), work("c", 2, 4), small]);
    assert_eq!(
        said(&facts, Kind::P0Ready),
        "Start a: Title | The only ready P0 task | cub task claim a"
    );
    assert!(
        said(&facts, Kind::UnblocksMost).starts_with("Start b: Title | P1; it unblocks 4 tasks")
    );
    assert!(said(&facts, Kind::SmallWin).starts_with("Start d"));
    assert_eq!(said(&facts, Kind::NextTask), "");
}

#[test]
fn a_task_is_costly_only_against_enough_history_and_only_for_a_month() {
    let usual = |tasks| (0..tasks).map(|n| spend(&format!("u{n}"), 50, 40));
    let costly = |tasks, cents, days_ago| {
        let ledger =
            usual(tasks).chain([spend("x", cents, days_ago), spend("free", 0, 1)]).collect();
        said(&Facts { ledger, ..Facts::default() }, Kind::CostlyTask)
    };
    assert_eq!(
        costly(5, 400, 2),
        "Review the cost of x | It cost $4.00, 8.0 times the median of $0.50 over 5 other tasks | cub ledger show x"
    );
    assert_eq!([costly(4, 400, 2), costly(5, 140, 2), costly(5, 400, 31)], ["", "", ""]);
}

#[test]
fn a_week_is_compared_with_the_weeks_that_cost_something() {
    let week = |dollars| {
        let days = [(3, 31, dollars), (3, 25, 1), (3, 24, 2), (3, 1, 4), (1, 1, 90)];
        let micro_usd =
            days.map(|(month, day, dollars)| (date(2026, month, day), dollars * 1_000_000)).into();
        let daily_costs = DailyCosts { today: date(2026, 3, 31), micro_usd };
        said(&Facts { daily_costs, ..Facts::default() }, Kind::CostlyWeek)
    };
    assert!(week(8).ends_with("$9.00, 3.0 times the median of $3.00 over 2 earlier weeks | cub ledger stats --since 2026-03-25"));
    assert_eq!(week(4), "");
}

#[test]
fn failures_count_while_the_task_is_unfinished() {
    let failing = |id, failures, unfinished| Spend { failures, unfinished, ..spend(id, 30, 0) };
    let ledger = vec![failing("a", 3, true), failing("b", 1, true), failing("c", 5, false)];
    assert_eq!(
        said(&Facts { ledger, ..Facts::default() }, Kind::RepeatedFailure),
        "Find out why a keeps failing | Its last 3 attempts failed, and it has cost $0.30 | cub ledger show a"
    );
}

#[test]
fn momentum_follows_the_epic_that_moved_and_a_slowdown_is_named() {
    let mut facts =
        with_ready(vec![work("a", 1, 0), Work { epic: Some("e".into()), ..work("b", 2, 0) }]);
    let closings = |days: &[i64]| {
        days.iter().map(|days| Closing { at: ago(*days), epic: Some("e".into()) }).collect()
    };
    facts.tasks.closings = closings(&[1, 2, 9]);
    assert!(said(&facts, Kind::Momentum).starts_with("Start b: Title | 2 tasks of e were closed"));
    assert_eq!(said(&facts, Kind::Slowdown), "");
    facts.tasks.closings = closings(&[1, 8, 9, 10, 11]);
    assert_eq!(said(&facts, Kind::Momentum), "");
    assert!(
        said(&facts, Kind::Slowdown)
            .contains("1 task closed in the last 7 days, after 4 in the 7 before")
    );
}

#[test]
fn the_next_milestone_is_the_lowest_one_that_is_not_released() {
    let milestone = |name: &str, ready, closed| Milestone {
        name: name.into(),
        states: StateCounts { ready, closed, ..StateCounts::default() },
        next: (ready > 0).then(|| work("a", 2, 0)),
        ..Milestone::default()
    };
    let mut facts = Facts { git: Some(tagged("1.2.0")), ..Facts::default() };
    facts.tasks.milestones =
        vec![milestone("v1.10", 1, 0), milestone("v1.2", 1, 0), milestone("v1.9", 2, 3)];
    assert_eq!(
        said(&facts, Kind::MilestoneBlocker),
        "Start a: Title | It blocks v1.9, which has 2 of 5 tasks left (2 ready) | cub task claim a"
    );
    facts.tasks.milestones[2] = milestone("v1.9", 0, 5);
    assert!(said(&facts, Kind::ReleaseReady).ends_with("| git tag -a 1.9.0 -m 'Release 1.9.0'"));
}

#[test]
fn the_changelog_and_the_tags_give_the_next_version() {
    let log = |latest, unreleased| {
        let (file, change, latest) =
            ("CHANGELOG.md".into(), Change::Feature, Version::parse(latest));
        Some(Changelog { file, unreleased, change, latest, upcoming: None })
    };
    let facts = |git, changelog| Facts { git, changelog, ..Facts::default() };
    let git = || Some(GitFacts { commits_since_tag: 3, ..tagged("v1.2.0") });
    assert_eq!(
        said(&facts(git(), log("1.2.0", 2)), Kind::NextVersion),
        "Consider releasing 1.3.0 | CHANGELOG.md lists 2 unreleased changes; 3 commits since v1.2.0 | git log --oneline v1.2.0..HEAD"
    );
    let untagged = facts(git(), log("1.2.1", 0));
    assert!(
        said(&untagged, Kind::ReleaseReady).starts_with("Tag 1.2.1 | CHANGELOG.md describes 1.2.1")
    );
    let no_git = facts(None, log("0.4.0", 1));
    assert!(said(&no_git, Kind::NextVersion).starts_with("Consider releasing 0.5.0"));
    assert_eq!(said(&facts(git(), None), Kind::NextVersion), "");
}

#[test]
fn the_manual_lists_every_kind_with_its_base() {
    let manual = include_str!("../../../../../../docs/suggest.md");
    for kind in Kind::ALL {
        let row = format!("| `{}` | {} |", kind.name(), kind.base());
        assert!(manual.contains(&row), "docs/suggest.md lacks {row}");
    }
}
