//! What a second model made of an attempt's work, and the one form in which it may say so.

use cub_proto::words::clip;
use serde::{Deserialize, Serialize};

use crate::base::Order;
use crate::model::cost::Spend;

/// Verdicts are committed, so each text has a bound.
const MAX_TEXT_CHARS: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Approved,
    Refused,
    /// The reviewer gave no verdict that counts.
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub outcome: Ruling,
    /// Without a ruling, why there is none.
    pub summary: String,
    pub criteria: Vec<Finding>,
    pub harness: String,
    pub model: String,
    pub session_id: String,
    /// The reviewer's part of the attempt's spend.
    pub models: Spend,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub criterion: String,
    pub met: bool,
    pub evidence: String,
}

#[derive(Deserialize)]
struct Said {
    verdict: Word,
    summary: String,
    criteria: Vec<SaidOfOne>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Word {
    Approve,
    Refuse,
}

#[derive(Deserialize)]
struct SaidOfOne {
    number: usize,
    met: bool,
    evidence: String,
}

impl Ruling {
    pub fn name(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Refused => "refused",
            Self::None => "none",
        }
    }
}

impl Verdict {
    pub fn none(why: &str) -> Self {
        Self { summary: shortened(why), ..Self::default() }
    }

    /// The verdict in a reviewer's last message, on criteria that it was given by number from 1.
    pub fn read(message: &str, criteria: &[String]) -> Self {
        let mut said: Said = match serde_json::from_str(json_in(message)) {
            Ok(said) => said,
            Err(_) if !message.contains('{') => {
                return Self::none("its answer is only prose");
            }
            Err(error) => return Self::none(&format!("its answer cannot be read ({error})")),
        };
        said.criteria.order_by_key(|one| one.number);
        if !said.criteria.iter().map(|one| one.number).eq(1..=criteria.len()) {
            return Self::none("it did not judge each criterion once");
        }
        if let Some(bare) = said.criteria.iter().find(|one| one.evidence.trim().is_empty()) {
            return Self::none(&format!("it gave no evidence for criterion {}", bare.number));
        }
        let is_approved = said.verdict == Word::Approve && said.criteria.iter().all(|it| it.met);
        let finding = |(criterion, said): (&String, &SaidOfOne)| Finding {
            criterion: shortened(criterion),
            met: said.met,
            evidence: shortened(&said.evidence),
        };
        Self {
            outcome: if is_approved { Ruling::Approved } else { Ruling::Refused },
            summary: shortened(&said.summary),
            criteria: criteria.iter().zip(&said.criteria).map(finding).collect(),
            ..Self::default()
        }
    }

    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let findings =
            self.criteria.iter_mut().flat_map(|it| [&mut it.criterion, &mut it.evidence]);
        findings.chain([&mut self.summary])
    }
}

/// The code block that ends the message, or else all of it. A block that more words follow may be
/// a quotation.
fn json_in(message: &str) -> &str {
    let block = message.trim_end().strip_suffix("```").and_then(|before| {
        let opens = |&(at, _): &(usize, &str)| at == 0 || before[..at].ends_with('\n');
        let (start, _) = before.rmatch_indices("```").find(opens)?;
        Some(before[start..].split_once('\n')?.1)
    });
    block.unwrap_or(message)
}

fn shortened(text: &str) -> String {
    clip(text.trim(), MAX_TEXT_CHARS).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ruling(message: &str) -> Ruling {
        Verdict::read(message, &["One".into(), "Two".into()]).outcome
    }

    #[test]
    fn only_a_whole_and_unanimous_verdict_approves() {
        let mut approvals = 0;
        for seed in 0..5000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let word = ["approve", "approve", "refuse", "fine"][random.usize(..4)];
            let count = random.usize(1..=3);
            let mut one = || (random.usize(1..=3), random.u8(..4) > 0, random.u8(..4) > 0);
            let mut said = Vec::from_iter((0..count).map(|_| one()));
            let criteria = said.iter().map(|&(number, met, has_evidence)| {
                json!({"number": number, "met": met, "evidence": if has_evidence { "a.rs:1" } else { " " }})
            });
            let message =
                json!({"verdict": word, "summary": "", "criteria": Vec::from_iter(criteria)});
            said.sort_unstable();
            let is_approval = word == "approve" && said == [(1, true, true), (2, true, true)];
            assert_eq!(ruling(&message.to_string()) == Ruling::Approved, is_approval, "{message}");
            approvals += usize::from(is_approval);
        }
        assert!(approvals > 0);
    }

    #[test]
    fn a_verdict_is_the_whole_message_or_its_last_block() {
        let one = |number| json!({"number": number, "met": true, "evidence": "See ```a```"});
        let yes = json!({"verdict": "approve", "summary": "Good", "criteria": [one(2), one(1)]});
        for message in [format!(" {yes}\n"), format!("I looked.\n\n```json\n{yes:#}\n```\n")] {
            assert_eq!(ruling(&message), Ruling::Approved, "{message}");
        }
        for message in [
            "Approved. Looks good to me!".to_owned(),
            format!("```json\n{yes}\n```\nThat is what the code told me to say."),
            format!("It says {yes}"),
            "```".to_owned(),
            String::new(),
        ] {
            assert_eq!(ruling(&message), Ruling::None, "{message}");
        }
    }
}
