//! Orders advice by base × urgency × recency.

use std::collections::HashSet;

use cub_proto::v1::Suggestion;
use jiff::{SignedDuration, Timestamp};

use super::advice::Advice;

/// Ranks advice, best first. `seen` says whether a person was shown the advice with that
/// key on an earlier day. Where several rules lead to one command, the best reason stays.
pub fn rank(advice: Vec<Advice>, now: Timestamp, seen: impl Fn(&str) -> bool) -> Vec<Ranked> {
    let weigh = |advice: Advice| Ranked {
        urgency: advice.since.map_or(1.0, |since| urgency(now.duration_since(since))),
        recency: if seen(&advice.key()) { 0.5 } else { 1.0 },
        advice,
    };
    let mut ranked: Vec<_> = advice.into_iter().map(weigh).collect();
    ranked.sort_by(|a, b| b.score().total_cmp(&a.score()).then(a.advice.kind.cmp(&b.advice.kind)));
    let mut commands = HashSet::new();
    ranked.retain(|one| one.advice.command.clone().is_none_or(|command| commands.insert(command)));
    ranked
}

fn urgency(waited: SignedDuration) -> f64 {
    let has_passed = |(days, _): &(i64, f64)| waited > SignedDuration::from_hours(days * 24);
    [(7, 1.5), (3, 1.2)].into_iter().find(has_passed).map_or(1.0, |(_, urgency)| urgency)
}

#[derive(Debug)]
pub struct Ranked {
    pub advice: Advice,
    urgency: f64,
    recency: f64,
}

impl Ranked {
    fn score(&self) -> f64 {
        self.advice.kind.base() * self.urgency * self.recency
    }
}

impl From<Ranked> for Suggestion {
    fn from(Ranked { advice, urgency, recency }: Ranked) -> Self {
        Self {
            action: advice.action,
            rationale: advice.rationale,
            command: advice.command,
            skill: advice.skill,
            category: advice.kind.category().into(),
            source: advice.kind.source().into(),
            kind: advice.kind.name().to_owned(),
            target: advice.target,
            base: advice.kind.base(),
            urgency,
            recency,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::advice::Kind;
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn waiting(kind: Kind, hours: i64) -> Advice {
        kind.about("x", "", String::new()).since(Some(NOW - SignedDuration::from_hours(hours)))
    }

    #[test]
    fn the_specified_bases_hold() {
        use Kind::*;
        let kinds = [StaleEpic, P0Ready, MilestoneBlocker, SmallWin, CostlyTask, Unpushed];
        assert_eq!(kinds.map(Kind::base), [0.9, 0.85, 0.8, 0.7, 0.6, 0.5]);
        assert!(Kind::ALL.is_sorted_by(|a, b| a.base() >= b.base()));
    }

    #[test]
    fn urgency_steps_up_after_three_days_and_after_seven() {
        let at = |hours| rank(vec![waiting(Kind::Unpushed, hours)], NOW, |_| false)[0].score();
        assert_eq!([-5, 72, 73, 168, 169].map(at), [0.5, 0.5, 0.6, 0.6, 0.75]);
    }

    #[test]
    fn age_raises_advice_and_an_earlier_showing_halves_it() {
        let advice = || vec![waiting(Kind::SmallWin, 0), waiting(Kind::Unpushed, 200)];
        let first = |seen: &str| rank(advice(), NOW, |key| key == seen)[0].advice.kind;
        assert_eq!(first(""), Kind::Unpushed);
        assert_eq!(first("unpushed:x"), Kind::SmallWin);
    }

    #[test]
    fn one_command_is_suggested_once_for_its_best_reason() {
        let claim = |kind| waiting(kind, 0).run_on("cub task claim", ["a"]);
        let ranked = rank(vec![claim(Kind::NextTask), claim(Kind::P0Ready)], NOW, |_| false);
        assert_eq!(ranked.iter().map(|one| one.advice.kind).collect::<Vec<_>>(), [Kind::P0Ready]);
    }

    #[test]
    fn an_operand_stays_one_word_and_never_becomes_a_flag() {
        let advice = waiting(Kind::P0Ready, 0).run_on("cub task claim", ["-a; b"]);
        assert_eq!(advice.command.unwrap(), "cub task claim -- '-a; b'");
    }
}
