use fastrand::Rng;

use super::*;

const CLASSES: [(&str, f64); 4] = [("low", 0.3), ("medium", 1.0), ("medium", 1.0), ("high", 2.5)];

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// A project's tasks in order: epic, complexity label and cost. Projects differ in how their
/// tasks and epics vary, how often an attempt fails, how costs drift, and whether they use labels.
fn project(random: &mut Rng) -> Vec<(String, Option<&'static str>, f64)> {
    let (of_tasks, of_epics) = (0.3 + 0.7 * random.f64(), 0.5 * random.f64());
    let (failing, drift) = (0.4 * random.f64(), 0.1 * random.f64());
    let (has_labels, is_skewed) = (random.bool(), random.bool());
    let (mut tasks, mut level) = (Vec::new(), 0.0);
    while tasks.len() < 250 {
        level += drift * normal(random);
        let (epic, scale) = (tasks.len().to_string(), (level + of_epics * normal(random)).exp());
        for _ in 0..random.usize(1..13) {
            let (label, size) = CLASSES[random.usize(..CLASSES.len())];
            let mut cost = 0.0;
            while cost == 0.0 || random.f64() < failing {
                cost +=
                    if is_skewed { (of_tasks * normal(random)).exp() } else { 0.1 + random.f64() };
            }
            tasks.push((epic.clone(), has_labels.then_some(label), cost * size * scale));
        }
    }
    tasks
}

#[test]
#[allow(clippy::print_stdout)]
fn the_range_holds_the_truth_about_four_times_in_five() {
    let mut random = Rng::with_seed(1);
    let projects: Vec<_> = (0..500).map(|_| project(&mut random)).collect();
    let mut shares = Vec::new();
    for done in [FEWEST_SAMPLES, 10, 30, 150] {
        for left in [1, 5, 20, 100] {
            let holds = |tasks: &&Vec<(String, Option<&str>, f64)>| {
                let samples = tasks[..done + left].iter();
                let samples = samples
                    .map(|(epic, label, cost)| (Traits { class: (*label, None), epic }, *cost));
                let samples = Vec::from_iter(samples);
                let (rest, costs): (Vec<_>, Vec<_>) = samples[done..].iter().copied().unzip();
                let range = Estimator::fit(&samples[..done]).unwrap().range(&rest);
                (range.low..=range.high).contains(&costs.iter().sum())
            };
            shares.push((done, left, projects.iter().filter(holds).count() * 100 / projects.len()));
        }
    }
    println!("tasks done, tasks left, percent held: {shares:?}");
    assert!(shares.iter().all(|(.., share)| (70..=90).contains(share)), "{shares:?}");
}

#[test]
fn a_task_is_expected_to_take_what_its_class_did() {
    let task = |label| Traits { class: (Some(label), None), epic: "e" };
    let samples = [[(task("low"), 1.0); 8], [(task("high"), 11.0); 8]].concat();
    assert!(Estimator::fit(&samples[..FEWEST_SAMPLES - 1]).is_none());
    let estimator = Estimator::fit(&samples).unwrap();
    assert_eq!(["low", "high", "new"].map(|it| estimator.expected(task(it))), [2.0, 10.0, 6.0]);
    assert_eq!(estimator.range(&[]), Range::default());
}
