//! Advice from what was done lately and what it cost.

use cub_proto::words::{self, clip, count};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{days_since, start};
use crate::services::suggest::advice::{Advice, Kind};
use crate::services::suggest::facts::{DailyCosts, Facts, Spend};

/// "Far more than usual" is this many times the median, and at least a dollar more.
const COSTLY_TASK_TIMES: i64 = 3;
const COSTLY_WEEK_TIMES: i64 = 2;
const NOTABLE_MICRO_USD: i64 = 1_000_000;
/// The least history from which a usual cost is known.
const FEWEST_TASKS: usize = 5;
const FEWEST_WEEKS: usize = 2;
const WEEKS_COMPARED: usize = 8;
/// A costly task is not worth a mention after this long.
const RECENT_DAYS: i64 = 30;

pub fn advise(facts: &Facts, now: Timestamp) -> Vec<Advice> {
    let failing = facts.ledger.iter().filter(|spend| spend.unfinished && spend.failures >= 2);
    let failing = failing.sorted_by_key(|spend| std::cmp::Reverse((spend.failures, spend.at)));
    let rules = [momentum, slowdown, costly_task, costly_week];
    let others = rules.iter().filter_map(|rule| rule(facts, now));
    failing.take(3).map(rethink).chain(others).collect()
}

fn rethink(Spend { id, failures, micro_usd, last_error, at, .. }: &Spend) -> Advice {
    let cost = dollars(*micro_usd);
    let mut rationale = format!("Its last {failures} attempts failed, and it has cost {cost}");
    if let Some(error) = last_error {
        rationale += &format!(": {}", clip(error.lines().next().unwrap_or_default(), 80));
    }
    let action = format!("Find out why {id} keeps failing");
    Kind::RepeatedFailure.about(id, action, rationale).run_on_target("cub ledger show").since(*at)
}

fn momentum(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let this_week =
        facts.tasks.closings.iter().filter(|closing| week_of(closing.at, now) == Some(0));
    let closed_in = this_week.filter_map(|closing| closing.epic.as_ref()).counts();
    let (work, (epic, closed)) = (facts.tasks.ready.iter())
        .filter_map(|work| Some((work, closed_in.get_key_value(work.epic.as_ref()?)?)))
        .filter(|(_, (_, closed))| **closed >= 2)
        .min_by_key(|(_, (_, closed))| std::cmp::Reverse(**closed))?;
    let rationale =
        format!("{closed} tasks of {epic} were closed in the last 7 days, and this one is next");
    Some(start(Kind::Momentum, work, rationale))
}

fn slowdown(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let closed = |week| {
        facts.tasks.closings.iter().filter(|closing| week_of(closing.at, now) == Some(week)).count()
    };
    let (this_week, last_week, left) = (closed(0), closed(1), facts.tasks.states.unclosed());
    if left == 0 || last_week < 4 || this_week * 3 > last_week {
        return None;
    }
    let tasks = count(this_week, "task");
    let rationale = format!(
        "{tasks} closed in the last 7 days, after {last_week} in the 7 before; {left} left"
    );
    Some(Kind::Slowdown.about("pace", "See why work has slowed", rationale).run("cub status", []))
}

fn costly_task(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let costed = || facts.ledger.iter().filter(|spend| spend.micro_usd > 0);
    let recent =
        costed().filter(|spend| spend.at.is_some_and(|at| days_since(at, now) < RECENT_DAYS));
    let spend = recent.max_by_key(|spend| (spend.micro_usd, std::cmp::Reverse(spend.at)))?;
    let others = costed().filter(|other| other.id != spend.id).map(|other| other.micro_usd);
    let excess = against_usual(spend.micro_usd, others, FEWEST_TASKS, COSTLY_TASK_TIMES)?;
    let action = format!("Review the cost of {}", spend.id);
    let advice = Kind::CostlyTask.about(&spend.id, action, format!("It cost {excess} other tasks"));
    Some(advice.run_on_target("cub ledger show"))
}

fn costly_week(facts: &Facts, _now: Timestamp) -> Option<Advice> {
    let DailyCosts { today, micro_usd } = &facts.daily_costs;
    let mut weeks = [0i64; WEEKS_COMPARED + 1];
    for (day, cost) in micro_usd {
        // Like `--since`, this week has no end.
        let week = today.duration_since(*day).as_hours().max(0) / (7 * 24);
        if let Some(total) = weeks.get_mut(week as usize) {
            *total = total.saturating_add(*cost);
        }
    }
    let earlier = weeks[1..].iter().copied().filter(|total| *total > 0);
    let excess = against_usual(weeks[0], earlier, FEWEST_WEEKS, COSTLY_WEEK_TIMES)?;
    let rationale = format!("The last 7 days cost {excess} earlier weeks");
    let advice = Kind::CostlyWeek.about("cost", "Review this week's spending", rationale);
    let first_day = today.checked_sub(SignedDuration::from_hours(6 * 24)).ok()?.to_string();
    Some(advice.run("cub ledger stats --since", [first_day.as_str()]))
}

/// 0 for the last seven days, 1 for the seven before, and `None` for the future.
fn week_of(at: Timestamp, now: Timestamp) -> Option<usize> {
    (at <= now).then(|| (days_since(at, now) / 7) as usize)
}

/// "$4.00, 8.0 times the median of $0.50 over 5", if the cost is far more than usual.
fn against_usual(
    cost: i64,
    others: impl Iterator<Item = i64>,
    fewest: usize,
    times: i64,
) -> Option<String> {
    let others = others.sorted_unstable().collect_vec();
    let compared = Some(others.len()).filter(|compared| *compared >= fewest)?;
    let usual = others[(compared - 1) / 2].midpoint(others[compared / 2]);
    let far_more = cost >= usual.saturating_mul(times) && cost - usual >= NOTABLE_MICRO_USD;
    let (ratio, cost, usual) = (cost as f64 / usual as f64, dollars(cost), dollars(usual));
    far_more.then(|| format!("{cost}, {ratio:.1} times the median of {usual} over {compared}"))
}

fn dollars(micro_usd: i64) -> String {
    words::dollars(micro_usd as f64 / 1e6)
}
