//! Clocks, and the table's rows.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport, binaries};

pub fn project(size: usize, shape: Shape, transport: Transport) -> Sandbox {
    let sandbox = Sandbox::bare(transport);
    sandbox.git("init -q");
    sandbox.cub("init").ok();
    sandbox.write_tasks(generate(size, shape));
    sandbox.commit_all("Start");
    sandbox
}

/// Runs a command that must succeed, and returns the milliseconds from its start to its exit.
pub fn time(command: &mut Command) -> f64 {
    command.stdout(Stdio::null());
    time_of(|| assert!(command.status().unwrap().success(), "{command:?}"))
}

pub fn time_of(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn cub(sandbox: &Sandbox, arguments: &str) -> f64 {
    time(sandbox.command(binaries().join("cub")).args(arguments.split(' ')))
}

/// As after a change to the task file: the call parses all of it, and writes its index.
pub fn without_index(sandbox: &Sandbox, arguments: &str) -> f64 {
    let _ = std::fs::remove_file(sandbox.root.join(".cub/local/tasks-index.bin"));
    cub(sandbox, arguments)
}

pub fn floor(sandbox: &Sandbox) -> f64 {
    let program =
        ["/bin/true", "/usr/bin/true"].into_iter().find(|path| std::fs::exists(path).unwrap());
    time(&mut sandbox.command(program.unwrap()))
}

/// The medians of a case and its baseline. They take turns in blocks, so that a busy moment of the
/// machine falls on both, while what a case leaves running slows few of the baseline's samples.
pub fn medians(
    rounds: usize,
    mut case: impl FnMut() -> f64,
    mut baseline: impl FnMut() -> f64,
) -> (f64, f64) {
    case();
    baseline();
    let block = rounds.div_ceil(10);
    let (mut cases, mut baselines) = (Vec::new(), Vec::new());
    while cases.len() < rounds {
        cases.extend((0..block).map(|_| case()));
        baselines.extend((0..block).map(|_| baseline()));
    }
    let median = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    };
    (median(cases), median(baselines))
}

/// `target` is the highest ratio that is acceptable.
pub fn row(case: &str, (measured, baseline): (f64, f64), unit: &str, target: Option<f64>) {
    let ratio = measured / baseline;
    let verdict = target.map_or("", |target| if ratio <= target { "met" } else { "missed" });
    let target = target.map(|target| format!("{target}×")).unwrap_or_default();
    println!(
        "| {case} | {measured:.2} {unit} | {baseline:.2} {unit} | {ratio:.2}× | {target} | {verdict} |"
    );
}
