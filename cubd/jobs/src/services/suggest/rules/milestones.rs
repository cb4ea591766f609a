//! Advice about the next release, and about specs and plans that are not tasks yet.

use cub_proto::words::count;
use itertools::Itertools;
use jiff::Timestamp;

use super::{SHOW, all_closed, lasted, start};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{Facts, GitFacts, Milestone, OpenPlan};
use crate::services::suggest::version::Version;

/// With neither a milestone nor a changelog, this many commits since the last tag suggest a release.
const COMMITS_FOR_A_RELEASE: u32 = 10;

pub fn advise(facts: &Facts, now: Timestamp) -> Vec<Advice> {
    let plans = facts.plans.iter().take(3).map(|plan| advance(plan, now));
    release(facts).into_iter().chain(plans).chain(plan_a_spec(facts, now)).collect()
}

fn release(facts: &Facts) -> Option<Advice> {
    let git = facts.git.as_ref().filter(|git| git.has_commits);
    let tag = git.and_then(|git| git.tags.last());
    let logged = facts.changelog.as_ref().and_then(|log| log.latest.as_ref());
    // Where releases are not tagged, the changelog is the record of them.
    let released = tag.map(|(version, _)| version).or(logged);
    match next_milestone(&facts.tasks.milestones, released) {
        Some(milestone) if milestone.states.unclosed() > 0 => Some(unblock(milestone)),
        _ if git.is_some_and(|git| git.is_aside) => None,
        Some(milestone) => Some(ship(milestone, git)),
        None => next_version(facts, git, released),
    }
    // A tag would miss what is not committed, such as the last close or the changelog.
    .filter(|advice| advice.kind != Kind::ReleaseReady || git.is_none_or(|git| !git.is_modified))
}

/// The lowest version that is not released, or else the named milestone nearest to its end.
fn next_milestone<'a>(
    milestones: &'a [Milestone],
    released: Option<&Version>,
) -> Option<&'a Milestone> {
    let with_tasks = || milestones.iter().filter(|milestone| milestone.states.total() > 0);
    let versions =
        with_tasks().filter_map(|milestone| Some((Version::parse(&milestone.name)?, milestone)));
    let unreleased = versions.filter(|(version, _)| Some(version) > released);
    unreleased.min_by(|a, b| a.0.cmp(&b.0)).map(|(_, milestone)| milestone).or_else(|| {
        let named = with_tasks().filter(|milestone| Version::parse(&milestone.name).is_none());
        named.filter(|it| it.states.unclosed() > 0).min_by_key(|it| it.states.unclosed())
    })
}

fn unblock(Milestone { name, states, outside_blockers, next, obstacle, .. }: &Milestone) -> Advice {
    let parts = [
        (states.ready, "ready"),
        (states.in_progress, "in progress"),
        (states.blocked, "blocked"),
        (states.on_hold, "on hold"),
    ];
    let parts = parts.iter().filter(|(tasks, _)| *tasks > 0);
    let parts = parts.map(|(tasks, state)| format!("{tasks} {state}")).join(", ");
    let mut left =
        format!("{} of {} left ({parts})", states.unclosed(), count(states.total(), "task"));
    if *outside_blockers > 0 {
        left += &format!(", waiting for {outside_blockers} outside it");
    }
    let kind = Kind::MilestoneBlocker;
    match next {
        Some(work) => {
            start(kind, work, format!("It blocks {name}, which has {left}")).since(work.touched)
        }
        None => kind
            .about(name, format!("See what holds up {name}"), format!("{name} has {left}"))
            .run_on(SHOW, [obstacle.as_str()]),
    }
}

fn ship(Milestone { name, states, last_closed, .. }: &Milestone, git: Option<&GitFacts>) -> Advice {
    let closed = all_closed(states.closed) + " in the milestone";
    let action = format!("Release {name}");
    let advice = |rationale| Kind::ReleaseReady.about(name, action, rationale).since(*last_closed);
    match (git, Version::parse(name)) {
        (Some(git), Some(version)) => tag(advice(closed + ", and it has no tag"), &version, git),
        _ => advice(closed).run("cub task list --label", [format!("milestone:{name}").as_str()]),
    }
}

fn next_version(
    facts: &Facts,
    git: Option<&GitFacts>,
    released: Option<&Version>,
) -> Option<Advice> {
    let tagged = git.and_then(|git| Some((git, &git.tags.last()?.1)));
    if let (Some(log), Some((git, last_tag))) = (&facts.changelog, tagged)
        && let Some(version) = log.latest.as_ref().filter(|version| Some(*version) > released)
    {
        let rationale =
            format!("{} describes {version}, but the latest tag is {last_tag}", log.file);
        let advice =
            Kind::ReleaseReady.about(&version.to_string(), format!("Tag {version}"), rationale);
        return Some(tag(advice, version, git));
    }
    let log = facts.changelog.as_ref().filter(|log| log.unreleased > 0);
    if log.is_none() && tagged.is_none_or(|(git, _)| git.commits_since_tag < COMMITS_FOR_A_RELEASE)
    {
        return None;
    }
    let change = log.map(|log| log.change).unwrap_or_default();
    let version = log.and_then(|log| log.upcoming.clone()).or_else(|| Some(released?.next(change)));
    let version = version.map_or("the first version".to_owned(), |version| version.to_string());
    let reasons = [
        log.map(|log| format!("{} lists {}", log.file, count(log.unreleased, "unreleased change"))),
        tagged.map(|(git, last_tag)| {
            format!("{} since {last_tag}", count(git.commits_since_tag, "commit"))
        }),
    ];
    let action = format!("Consider releasing {version}");
    let advice = Kind::NextVersion.about(&version, action, reasons.iter().flatten().join("; "));
    Some(match tagged {
        Some((_, last_tag)) => advice.showing_commits(last_tag, "HEAD"),
        None => advice.run("head -n 40", [log?.file.as_str()]),
    })
}

/// Adds the command that tags a version in the style of the last tag.
fn tag(advice: Advice, version: &Version, git: &GitFacts) -> Advice {
    let bare = git.tags.last().is_some_and(|(_, name)| !name.starts_with(['v', 'V']));
    let name = format!("{}{version}", if bare { "" } else { "v" });
    advice.run("git tag -a", [name.as_str(), "-m", &format!("Release {version}")])
}

fn advance(plan: &OpenPlan, now: Timestamp) -> Advice {
    let OpenPlan { name, next_stage, tasks, stages_done, updated } = plan;
    let (idle, tasks) = (lasted("unchanged", *updated, now), count(*tasks, "task"));
    let advice = match next_stage {
        None => {
            let rationale = format!("It is complete, with {tasks}, and has not been staged{idle}");
            let action = format!("Turn the plan {name} into tasks");
            Kind::PlanNotStaged.about(name, action, rationale).run_on_target("cub stage")
        }
        Some(stage) => {
            let rationale =
                format!("{stages_done} of 3 stages complete, and {stage} is next{idle}");
            Kind::PlanUnfinished
                .about(name, format!("Finish the plan {name}"), rationale)
                .run_on_target("cub plan status")
                .skill(format!("/cub:{stage} {name}"))
        }
    };
    advice.since(*updated)
}

fn plan_a_spec(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let spec = facts.unplanned_specs.iter().max_by_key(|spec| spec.modified)?;
    let rationale = match facts.unplanned_specs.len() {
        1 => "The only spec with no plan".to_owned(),
        specs => format!("The newest of {specs} specs with no plan"),
    };
    let rationale = rationale + &lasted("unchanged", spec.modified, now);
    let advice = Kind::SpecWithoutPlan.about(&spec.path, format!("Plan {}", spec.path), rationale);
    Some(advice.skill(format!("/cub:plan {}", spec.path)).since(spec.modified))
}
