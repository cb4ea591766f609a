//! Advice from what was done lately and what it cost.

use std::collections::HashMap;

use cub_proto::words::{self, clip, count};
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
    let mut failing: Vec<_> =
        facts.ledger.iter().filter(|spend| spend.unfinished && spend.failures >= 2).collect();
    failing.sort_by_key(|spend| std::cmp::Reverse((spend.failures, spend.at)));
    let rules = [momentum, slowdown, costly_task, costly_week];
    let others = rules.iter().filter_map(|rule| rule(facts, now));
    failing.into_iter().take(3).map(rethink).chain(others).collect()
}

fn rethink(spend: &Spend) -> Advice {
    let mut rationale = format!(
        "Its last {} attempts failed, and it has cost {}",
        spend.failures,
        dollars(spend.micro_usd)
    );
    if let Some(error) = &spend.last_error {
        rationale += &format!(": {}", clip(error.lines().next().unwrap_or_default(), 80));
    }
    Advice::new(
        Kind::RepeatedFailure,
        &spend.id,
        format!("Find out why {} keeps failing", spend.id),
        rationale,
    )
    .run_on("cub ledger show", [spend.id.as_str()])
    .since(spend.at)
}

fn momentum(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let mut closed_in: HashMap<&str, u32> = HashMap::new();
    let this_week =
        facts.tasks.closings.iter().filter(|closing| week_of(closing.at, now) == Some(0));
    for epic in this_week.filter_map(|closing| closing.epic.as_deref()) {
        *closed_in.entry(epic).or_default() += 1;
    }
    let (work, epic, closed) = (facts.tasks.ready.iter())
        .filter_map(|work| {
            work.epic.as_deref().and_then(|epic| Some((work, epic, *closed_in.get(epic)?)))
        })
        .filter(|(.., closed)| *closed >= 2)
        .min_by_key(|(.., closed)| std::cmp::Reverse(*closed))?;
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
    let rationale = format!(
        "{} closed in the last 7 days, after {last_week} in the 7 before; {left} left",
        count(this_week, "task")
    );
    Some(
        Advice::new(Kind::Slowdown, "pace", "See why work has slowed".to_owned(), rationale)
            .run("cub status", []),
    )
}

fn costly_task(facts: &Facts, now: Timestamp) -> Option<Advice> {
    let costed = || facts.ledger.iter().filter(|spend| spend.micro_usd > 0);
    let recent =
        costed().filter(|spend| spend.at.is_some_and(|at| days_since(at, now) < RECENT_DAYS));
    let spend = recent.max_by_key(|spend| (spend.micro_usd, std::cmp::Reverse(spend.at)))?;
    let others: Vec<_> =
        costed().filter(|other| other.id != spend.id).map(|other| other.micro_usd).collect();
    let compared = others.len();
    let usual = median(others).filter(|_| compared >= FEWEST_TASKS)?;
    let rationale = format!(
        "It cost {}, {} times the median of {} over {compared} other tasks",
        dollars(spend.micro_usd),
        times_usual(spend.micro_usd, usual, COSTLY_TASK_TIMES)?,
        dollars(usual)
    );
    let advice = Advice::new(
        Kind::CostlyTask,
        &spend.id,
        format!("Review the cost of {}", spend.id),
        rationale,
    );
    Some(advice.run_on("cub ledger show", [spend.id.as_str()]))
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
    let earlier: Vec<_> = weeks[1..].iter().copied().filter(|total| *total > 0).collect();
    let compared = earlier.len();
    let usual = median(earlier).filter(|_| compared >= FEWEST_WEEKS)?;
    let rationale = format!(
        "The last 7 days cost {}, {} times the median of {} over {compared} earlier weeks",
        dollars(weeks[0]),
        times_usual(weeks[0], usual, COSTLY_WEEK_TIMES)?,
        dollars(usual)
    );
    let advice =
        Advice::new(Kind::CostlyWeek, "cost", "Review this week's spending".to_owned(), rationale);
    let first_day = today.checked_sub(SignedDuration::from_hours(6 * 24)).ok()?.to_string();
    Some(advice.run("cub ledger stats --since", [first_day.as_str()]))
}

/// 0 for the last seven days, 1 for the seven before, and `None` for the future.
fn week_of(at: Timestamp, now: Timestamp) -> Option<usize> {
    (at <= now).then(|| (days_since(at, now) / 7) as usize)
}

/// The ratio in words, when it is far more than usual.
fn times_usual(cost: i64, usual: i64, times: i64) -> Option<String> {
    let far_more = cost >= usual.saturating_mul(times) && cost - usual >= NOTABLE_MICRO_USD;
    far_more.then(|| format!("{:.1}", cost as f64 / usual as f64))
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    let upper = *values.get(values.len() / 2)?;
    Some(values[(values.len() - 1) / 2].midpoint(upper))
}

fn dollars(micro_usd: i64) -> String {
    words::dollars(micro_usd as f64 / 1e6)
}
