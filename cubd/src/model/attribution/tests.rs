//! The rules of attribution, each as a short story.

use super::*;
use crate::model::cost::transcript::Subagent;
use crate::model::cost::{ModelSpend, Tokens};
use crate::model::event::TaskMove;

/// A word a second: `|` begins a turn, `.` ends it, `+a` claims, `-a` closes, `~a` lets go,
/// `*a` closes a task that a person claimed at the start, `#a` closes an epic, `?a` names a task in
/// a prompt, `=a` charges an entry, `!a` ends that, `^` starts a subagent, and a
/// number is a call of that many tokens.
/// `x:` before any of them makes it subagent x's.
fn divide(story: &str, transcript: &Transcript) -> (Vec<Share>, Share) {
    let (mut events, mut charges) = (Vec::new(), Vec::new());
    for (word, second) in story.split(' ').zip(0..) {
        let at = Timestamp::from_second(second).unwrap();
        let (agent, word) = word
            .split_once(':')
            .map_or((None, word), |(agent, word)| (Some(agent.to_owned()), word));
        let task = TaskMove { task_id: word[1..].to_owned(), ..TaskMove::default() };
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
                charges.push(Charge {
                    at: Some(at),
                    agent,
                    spend: ModelSpend { tokens, ..ModelSpend::default() },
                });
                continue;
            }
        };
        events.push(Event { agent_id: agent, ..Event::new("s", at, kind) });
    }
    attribute(&events, transcript, &charges)
}

/// `expected` lists each task's tokens, then the rest.
#[track_caller]
fn check(story: &str, expected: &str) {
    let (tasks, rest) = divide(story, &Transcript::default());
    let shares = tasks
        .iter()
        .chain([&rest])
        .map(|share| format!("{}={}", share.task_id, share.spend.tokens().input));
    assert_eq!(shares.collect::<Vec<_>>().join(" "), expected);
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
    let at = |second| Timestamp::from_second(second).unwrap();
    let task = |id: &str| TaskMove { task_id: id.to_owned(), ..TaskMove::default() };
    let bind = |agent: &str, id: &str, of, named| Event {
        agent_id: Some(agent.to_owned()),
        ..Event::new("s", at(9), Kind::TaskBind { task_id: id.to_owned(), of: at(of), named })
    };
    let events = [
        Event::new("s", at(1), Kind::TaskClaim(task("a"))),
        Event::new("s", at(5), Kind::TaskClose(task("a"))),
        bind("x", "a", 1, false),
        bind("y", "a", 5, true),
    ];
    let transcript = Transcript::default();
    let timeline = Timeline::new(&events, &transcript);
    assert_eq!(
        [timeline.task_at(Some("x"), at(3)), timeline.task_at(Some("y"), at(3))],
        [None, Some("a")]
    );
}

#[test]
fn whatever_happens_the_shares_add_up_to_the_session() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let mut word = || {
            let agent = ["", "", "x:", "y:"][random.usize(..4)];
            format!(
                "{agent}{}",
                [
                    "|", ".", "^", "+a", "+b", "-a", "-b", "~a", "=p", "!p", "*a", "#b", "1", "1",
                    "1"
                ][random.usize(..15)]
            )
        };
        let story = (0..30).map(|_| word()).collect::<Vec<_>>().join(" ");
        let (tasks, rest) = divide(&story, &Transcript::default());
        let counted: u64 =
            tasks.iter().chain([&rest]).map(|share| share.spend.tokens().input).sum();
        assert_eq!(counted, story.matches('1').count() as u64, "{story}");
        assert!(tasks.iter().all(|share| share.seconds < 30), "{story}");
    }
}

#[test]
fn a_shell_command_is_not_credited_with_a_file_that_another_agent_wrote_meanwhile() {
    let by = |agent: &str, second, kind| Event {
        agent_id: Some(agent.to_owned()),
        ..Event::new("s", Timestamp::from_second(second).unwrap(), kind)
    };
    let claim =
        |id: &str| Kind::TaskClaim(TaskMove { task_id: id.to_owned(), ..TaskMove::default() });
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
    assert_eq!(
        tasks.iter().map(|share| Vec::from_iter(&share.files)).collect::<Vec<_>>(),
        [["a.rs"], ["b.rs"]]
    );
}
