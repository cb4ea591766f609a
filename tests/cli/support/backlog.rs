//! Synthetic backlogs of any size, for tests and the benchmark.

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Epics of 20 tasks with a few links between them, the oldest 60% closed.
    Epics,
    /// Each task waits for the one before.
    Chain,
    /// Each task waits for five earlier ones.
    Dense,
}

const WORDS: &str = "account basket banner coupon catalog invoice refund search upload review stock \
    shipping profile receipt payment webhook sitemap preview checkout address currency wishlist";
const TIME: &str = "2026-03-02T08:00:00Z";

pub fn task_id(number: usize) -> String {
    format!("gen-{number:x}")
}

/// The same tasks on every call. A line is about 750 bytes.
pub fn generate(size: usize, shape: Shape) -> impl Iterator<Item = Value> {
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    (0..size).map(move |number| {
        let epic = (shape == Shape::Epics).then_some(number - number % 21);
        let mut waits_for: Vec<usize> = match (shape, epic) {
            (Shape::Chain, _) => number.checked_sub(1).into_iter().collect(),
            (_, None) => (0..5).filter_map(|_| random.choice(0..number)).collect(),
            (_, Some(epic)) if epic == number => Vec::new(),
            (_, Some(epic)) => {
                let near = [0, 1, 1, 2][random.usize(..4)];
                let mut others: Vec<_> = (0..near).filter_map(|_| random.choice(epic + 1..number)).collect();
                let far = random.choice(number.saturating_sub(400)..number);
                others.extend(far.filter(|far| far % 21 != 0 && random.u8(..10) == 0));
                others
            }
        };
        waits_for.sort_unstable();
        waits_for.dedup();
        let mut text = |length| (0..length).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>();
        let (title, description, labels) = (text(5).join(" "), text(64).join(" "), text(2));
        let closed = epic.is_some() && number * 10 < size * 6;
        json!({
            "id": task_id(number), "title": title, "status": if closed { "closed" } else { "open" },
            "priority": format!("P{}", [0, 1, 1, 2, 2, 2, 3, 4][random.usize(..8)]),
            "issue_type": if epic == Some(number) { "epic" } else { ["task", "task", "feature", "bug"][random.usize(..4)] },
            "description": description, "labels": labels,
            "dependsOn": waits_for.into_iter().map(task_id).collect::<Vec<_>>(),
            "parent": epic.filter(|epic| *epic != number).map(task_id),
            "created_at": TIME, "updated_at": TIME, "closed_at": closed.then_some(TIME),
        })
    })
}
