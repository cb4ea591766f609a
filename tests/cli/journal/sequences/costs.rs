//! Who gets each call, worked out call by call from the words of `docs/cost.md`.

use jiff::Timestamp;

type Task = &'static str;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Entry {
    TurnStart,
    TurnEnd,
    Call(u64),
    Claim(Task),
    /// With the time of the claim that the task had, if any.
    Close(Task, Option<Timestamp>),
    /// The session's claim has ended without a close of its own.
    Loss(Task),
}

pub fn divide(history: &[(Timestamp, Entry)]) -> Vec<(Option<Task>, u64)> {
    let calls = history.iter().enumerate().filter_map(|(place, (_, entry))| match entry {
        Entry::Call(mills) => Some((payer(history, place), *mills)),
        _ => None,
    });
    calls.collect()
}

/// What the session holds just before `place`, the latest last.
fn held(history: &[(Timestamp, Entry)], place: usize) -> Vec<Task> {
    let mut held = Vec::new();
    for (_, entry) in &history[..place] {
        match entry {
            Entry::Claim(task) => held.push(*task),
            Entry::Close(task, _) | Entry::Loss(task) => held.retain(|other| other != task),
            _ => {}
        }
    }
    held
}

fn is_cut(history: &[(Timestamp, Entry)], place: usize) -> bool {
    let held = held(history, place);
    match history[place].1 {
        Entry::Claim(_) => true,
        Entry::Close(task, _) => held.is_empty() || held.contains(&task),
        Entry::Loss(task) => held.contains(&task),
        _ => false,
    }
}

fn closed_earlier_in_turn(history: &[(Timestamp, Entry)], call: usize) -> Option<Task> {
    let earlier = (0..call).rev();
    let in_turn =
        earlier.take_while(|it| !matches!(history[*it].1, Entry::TurnStart | Entry::Claim(_)));
    let closes =
        in_turn.filter(|it| is_cut(history, *it)).filter_map(|place| match history[place].1 {
            Entry::Close(task, since) => {
                Some((task, since.is_some() || held(history, place).contains(&task)))
            }
            _ => None,
        });
    let closes: Vec<_> = closes.collect();
    closes.iter().find(|(_, was_claimed)| *was_claimed).or(closes.first()).map(|(task, _)| *task)
}

fn payer(history: &[(Timestamp, Entry)], call: usize) -> Option<Task> {
    let (held, closed_earlier) = (held(history, call), closed_earlier_in_turn(history, call));
    let cut = (call..history.len()).find(|place| is_cut(history, *place));
    let between = &history[call..cut.unwrap_or(call)];
    let turn_over = between.iter().find(|(_, entry)| *entry == Entry::TurnEnd).map(|(at, _)| *at);
    let was_under_way =
        |since: Option<Timestamp>| closed_earlier.is_none() && since.is_some() && since < turn_over;
    match cut.map(|place| history[place].1) {
        Some(Entry::Close(task, since))
            if held.contains(&task) || turn_over.is_none() || was_under_way(since) =>
        {
            Some(task)
        }
        next => held.last().copied().or(closed_earlier).or(match next {
            Some(Entry::Claim(task)) if turn_over.is_none() => Some(task),
            _ => None,
        }),
    }
}
