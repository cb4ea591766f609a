//! Who gets the calls of a conversation that only its commits explain.

use super::*;
use crate::model::cost::Tokens;
use crate::model::cost::transcript::Call;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn call(second: i64, input: u64) -> Call {
    Call { at: at(second), tokens: Tokens { input, ..Tokens::default() }, ..Call::default() }
}

fn commit(task_id: &str, second: i64) -> TaskCommit {
    let (hash, message) = (second.to_string(), format!("{task_id}: Do it"));
    let commit = GitCommit { hash, message, committed_at: Some(at(second)), ..Default::default() };
    TaskCommit { task: TaskMove::of(task_id), commit }
}

/// A number is a call of that many tokens, `|` a prompt, `~` a long pause, and a word a commit
/// for that task by the call before. Git has no commit for `x`.
#[track_caller]
fn check(story: &str, expected: &str) {
    let (mut transcript, mut commits, mut now) = (Transcript::default(), Vec::new(), 0);
    for step in story.split(' ') {
        match step.parse() {
            Ok(tokens) => {
                now += 10;
                transcript.note_call(now.to_string(), call(now, tokens));
            }
            _ if step == "|" => transcript.note_turn(now.to_string(), at(now + 5)),
            _ if step == "~" => now += 3600,
            _ => {
                transcript.note_command(at(now), None, &format!("git commit -m '{step}: Do it'"));
                commits.extend((step != "x").then(|| commit(step, now + 1)));
            }
        }
    }
    let tally = add_up("one", &transcript, &[&commits], &Prices::default());
    let shares = tally.tasks.iter().chain([&tally.no_task]);
    let shares = shares.map(|share| format!("{}={}", share.task_id, share.spend.tokens().input));
    assert_eq!(Vec::from_iter(shares).join(" "), expected, "{story}");
}

#[test]
fn the_calls_up_to_a_commit_and_the_rest_of_its_turn_go_to_its_task() {
    check("1 | 2 a 4 | 8 b 16 | 32", "a=7 b=24 =32");
    check("1 a 2 4 b 8", "a=1 b=14 =0");
    check("1 a 2 ~ 4", "a=3 =4");
    check("1 a | 2 b | 4 a", "a=5 b=2 =0");
}

#[test]
fn the_work_for_a_commit_that_names_no_task_goes_to_none() {
    check("1 x 2 a", "a=2 =1");
    check("1 x 2 | 4 a 8 x 16", "a=4 =27");
    check("1 2", "=3");
}

#[test]
fn only_a_command_with_the_subject_makes_a_commit_the_conversations() {
    for (command, second, is_its) in [
        ("git add . && git commit -m \"$(cat <<'EOF'\nt-1: Do it\nEOF\n)\"", 101, true),
        ("git -C ../other -c a=b commit -qm 't-1: Do it'", 4000, true),
        (r#"["jj","commit","-m","t-1: Do it"]"#, 99, true),
        ("git commit -m 't-1: Do it'", 200_000, false),
        ("git commit -m 't-10: Do it'", 101, false),
        ("git commit -m 't-1: Undo it'", 101, false),
        ("git log | grep commit 't-1: Do it'", 101, false),
    ] {
        let mut transcript = Transcript::default();
        transcript.note_call("a".to_owned(), call(100, 1));
        transcript.note_command(at(100), None, command);
        let tally = add_up("one", &transcript, &[&[commit("t-1", second)]], &Prices::default());
        assert_eq!(tally.tasks.len(), usize::from(is_its), "{command}");
    }
}

#[test]
fn a_copied_call_counts_once_in_whatever_order_and_however_often_it_is_imported() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..200 {
        let (mut conversations, mut calls) = (vec![(Transcript::default(), None)], 0);
        for _ in 0..6 {
            let parent = random.usize(..conversations.len());
            if random.bool() {
                conversations.push((conversations[parent].0.clone(), None));
            }
            let place = random.usize(..conversations.len());
            calls += 1;
            conversations[place].0.note_call(calls.to_string(), call(calls, 1));
        }
        for _ in 0..3 {
            random.shuffle(&mut conversations);
            let (mut counted, mut sum) = (Counted::default(), 0);
            for (transcript, copied) in &mut conversations {
                let mut transcript = transcript.clone();
                *copied = counted.take(&mut transcript, *copied);
                sum += add_up("", &transcript, &[], &Prices::default()).spend().tokens().input;
            }
            assert_eq!(sum as i64, calls);
        }
    }
}

#[test]
fn a_short_id_at_another_time_is_another_call() {
    for (id, is_copy) in [("chatcmpl-7", false), ("msg_01CGPMn2gKuNSisSxM4ym5nf", true)] {
        let mut counted = Counted::default();
        let copied = [1, 2].map(|second| {
            let mut transcript = Transcript::default();
            transcript.note_call(id.to_owned(), call(second, 1));
            counted.take(&mut transcript, None).is_some()
        });
        assert_eq!(copied, [false, is_copy]);
    }
}
