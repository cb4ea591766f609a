//! The rules of attribution, each as a short story.

use itertools::Itertools;

use super::*;
use crate::base::given;
use crate::model::cost::transcript::Subagent;
use crate::model::cost::{ModelSpend, Tokens};
use crate::model::event::TaskMove;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// An event of a subagent, or of the main agent for "".
fn by(agent: &str, second: i64, kind: Kind) -> Event {
    Event { agent_id: given(agent), ..Event::new("s", at(second), kind) }
}

/// A word a second: `|` begins a turn, `.` ends it, `+a` claims, `-a` closes, `~a` lets go,
/// `*a` closes a task that a person claimed at the start, `#a` closes an epic, `?a` names a task in
/// a prompt, `=a` charges an entry, `!a` ends that, `^` starts a subagent, and a
/// number is a call of that many tokens.
/// `x:` before any of them makes it subagent x's.
fn divide(story: &str, transcript: &Transcript) -> (Vec<Share>, Share) {
    let (mut events, mut charges) = (Vec::new(), Vec::new());
    for (word, second) in story.split(' ').zip(0..) {
        let (agent, word) = word.split_once(':').unwrap_or(("", word));
        let task = TaskMove::of(&word[1..]);
        let kind = match &word[..1] {
            "|" => Kind::TurnStart,
            "." => Kind::TurnEnd,
            "^" => Kind::SubagentStart,
            "+" => Kind::TaskClaim(task),
            "-" => Kind::TaskClose(task),
            "~" => Kind::TaskRelease(task),
            "=" => Kind::TaskCharge(task),
            "!" => Kind::ChargeEnd(Delivery { entry_id: task.task_id, ..Delivery::default() }),
            "*" => Kind::TaskClose(TaskMove { claimed_at: Some(Timestamp::UNIX_EPOCH), ..task }),
            "#" => Kind::TaskClose(TaskMove { is_epic: true, ..task }),
            "?" => Kind::TaskMention { task_id: task.task_id },
            _ => {
                let tokens = Tokens { input: word.parse().unwrap(), ..Tokens::default() };
                let spend = ModelSpend { tokens, ..ModelSpend::default() };
                charges.push(Charge { at: Some(at(second)), agent: given(agent), spend });
                continue;
            }
        };
        events.push(by(agent, second, kind));
    }
    attribute(&events, transcript, &charges)
}

/// `expected` lists each task's tokens, then the rest.
#[track_caller]
fn check(story: &str, expected: &str) {
    let (tasks, rest) = divide(story, &Transcript::default());
    let tokens = |share: &Share| format!("{}={}", share.task_id, share.spend.tokens().input);
    assert_eq!(tasks.iter().chain([&rest]).map(tokens).join(" "), expected);
}

#[test]
fn a_turn_belongs_to_its_first_claim_and_its_last_close() {
    check("| 1 | 2 +a 4 -a 8 +b 16 -b 32 | 64", "a=14 b=48 =65");
}

#[test]
fn a_claim_between_turns_takes_nothing_from_the_turn_before() {
    check("| 1 . +a | 2", "a=2 =1");
    check("| +a 1 -a . 2 +b 4", "a=3 b=4 =0");
}

#[test]
fn the_latest_task_held_gets_the_work() {
    check("| +a 1 | 2 +b 4 -b 8 | 16 ~a 32", "a=27 b=4 =32");
}

#[test]
fn closing_something_else_on_the_way_takes_nothing_over() {
    check("| +a 1 -dup 2 -a -dup2 4", "a=7 dup=0 dup2=0 =0");
    check("| +a 1 -a 2 #epic 4", "a=7 epic=0 =0");
    check("| +a x:^ x:1 x:-dup x:2", "a=3 dup=0 =0");
}

#[test]
fn a_stretch_that_ends_in_a_close_goes_to_that_task() {
    check("| +a +b +c 1 -a 2 -b 4 -c 8", "a=1 b=2 c=12 =0");
    check("| 1 *a 2 *b 4 *c 8", "a=1 b=2 c=12 =0");
    check("| +a +b 1 | 2 -a 4", "a=3 b=4 =0");
    check("| +a 1 ~a 2 -b", "a=1 b=2 =0");
}

#[test]
fn a_close_without_a_claim_reaches_back_to_the_first_sign_of_the_task() {
    check("| 1 | 2 -a 4", "a=6 =1");
    check("| 1 | ?a 2 | 4 | 8 -a", "a=14 =1");
    check("| 1 | 2 | 4 *a", "a=7 =0");
    check("| 1 *a 2 . | 4 *b", "a=3 b=4 =0");
}

#[test]
fn a_subagent_works_for_its_own_claim_or_else_its_parents() {
    check("| +a x:^ y:^ x:1 y:2 y:+b 4 y:8 y:-b y:16 32 x:64", "a=101 b=26 =0");
    check("| x:^ x:1 | +a x:2", "a=2 =1");
}

#[test]
fn a_subagent_keeps_the_job_that_it_was_given_until_it_gets_another() {
    check("| +a x:^ +b x:1 2 x:^ x:4", "a=1 b=6 =0");
}

#[test]
fn a_subagents_close_leaves_its_parent_on_the_task_for_the_turn() {
    check("| +a x:^ x:-a x:1 2 | 4", "a=3 =4");
}

#[test]
fn a_nested_subagent_works_for_the_subagent_that_started_it() {
    let mut transcript = Transcript::default();
    transcript.subagents.insert("y".into(), Subagent { started: None, parent: Some("x".into()) });
    let (tasks, _) = divide("| +a x:+b y:7", &transcript);
    assert_eq!(tasks[1].spend.tokens().input, 7);
}

#[test]
fn a_charged_entry_gets_what_no_task_does_until_the_next_claim() {
    check("| 1 | 2 =plan 4 | 8 | +a 16 -a | 32", "plan=14 a=16 =33");
}

#[test]
fn a_charge_ends_with_the_turn_of_its_last_step() {
    check("| =p 1 !p 2 | 4", "p=3 =4");
    check("| =p !p | 1 | !p 2 | 4", "p=3 =4");
    check("| =p !p 1 =q 2 | 4", "p=0 q=7 =0");
    check("| =p !p | 1 | +a -a | !p 2", "p=0 a=0 =3");
}

#[test]
fn time_counts_once_and_waiting_for_a_prompt_not_at_all() {
    let (tasks, _) = divide("| +a x:^ x:1 1 x:1 . x:^ . . . | 1 -a .", &Transcript::default());
    assert_eq!(tasks[0].seconds, 9);
}

#[test]
fn a_guess_at_who_claimed_gives_way_to_who_closed() {
    let bind = |of, named| Kind::TaskBind { task_id: "a".to_owned(), of: at(of), named };
    let events = [
        by("", 1, Kind::TaskClaim(TaskMove::of("a"))),
        by("", 5, Kind::TaskClose(TaskMove::of("a"))),
        by("x", 9, bind(1, false)),
        by("y", 9, bind(5, true)),
    ];
    let transcript = Transcript::default();
    let timeline = Timeline::new(&events, &transcript);
    assert_eq!(["x", "y"].map(|agent| timeline.task_at(Some(agent), at(3))), [None, Some("a")]);
}

#[test]
fn whatever_happens_the_shares_add_up_to_the_session() {
    let mut random = fastrand::Rng::with_seed(3);
    let words = Vec::from_iter("| . ^ +a +b -a -b ~a =p !p *a #b 1 1 1".split(' '));
    for _ in 0..500 {
        let word =
            |_| ["", "", "x:", "y:"][random.usize(..4)].to_owned() + words[random.usize(..15)];
        let story = (0..30).map(word).join(" ");
        let (tasks, rest) = divide(&story, &Transcript::default());
        let counted: u64 =
            tasks.iter().chain([&rest]).map(|share| share.spend.tokens().input).sum();
        assert_eq!(counted, story.matches('1').count() as u64, "{story}");
        assert!(tasks.iter().all(|share| share.seconds < 30), "{story}");
    }
}

#[test]
fn a_shell_command_is_not_credited_with_a_file_that_another_agent_wrote_meanwhile() {
    let claim = |id| Kind::TaskClaim(TaskMove::of(id));
    let write = |tool: &str, file: &str| Kind::FileWrite {
        file_path: file.into(),
        tool: tool.into(),
        category: String::new(),
    };
    let events = [
        by("x", 1, claim("a")),
        by("y", 2, claim("b")),
        by("y", 3, write("Bash", "a.rs")),
        by("y", 3, write("Bash", "b.rs")),
        by("x", 4, write("Write", "a.rs")),
    ];
    let (tasks, _) = attribute(&events, &Transcript::default(), &[]);
    let files = tasks.iter().map(|share| Vec::from_iter(&share.files)).collect_vec();
    assert_eq!(files, [["a.rs"], ["b.rs"]]);
}
