//! The first import of months of conversations, and a report afterwards, against ccusage.

use std::process::Stdio;

use crate::support::backlog::Shape;
use crate::support::history::{ccusage, generate};
use crate::support::{Sandbox, Transport, binaries, finish};
use crate::timing::{cub, medians, project, row, time};

const CONVERSATIONS: usize = 500;
const BYTES_EACH: usize = 1_000_000;

pub fn against_ccusage() {
    if std::env::var_os("CUB_CCUSAGE").is_none() {
        return println!("| `CUB_CCUSAGE` is not set. See `.ci/install-ccusage` | | | | | |");
    }
    let count =
        std::env::var("CUB_BENCH_CONVERSATIONS").map_or(CONVERSATIONS, |it| it.parse().unwrap());
    let sandbox = project(1000, Shape::Epics, Transport::Socket);
    let billed = generate(&sandbox, 1, count, BYTES_EACH).tokens;
    assert_eq!(finish(&mut ccusage(&sandbox), b"").json()["totals"]["totalTokens"], billed);
    let theirs = || time(&mut ccusage(&sandbox));
    let forget = || drop(std::fs::remove_dir_all(sandbox.root.join(".git/cub")));

    let first = || {
        forget();
        cub(&sandbox, "session import")
    };
    let case = format!("The first import, {count} conversations of 1 MB, against ccusage");
    row(&case, medians(5, first, theirs), "ms", Some(1.0));
    forget();
    row("Its peak memory, against 100 MB", (peak_of_import(&sandbox), 100.0), "MB", Some(1.0));

    let counts = sandbox.cub("ledger stats --json").json()["no_task"]["tokens"].take();
    let counts = counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap());
    assert_eq!(counts.sum::<u64>(), billed);
    let times = medians(5, || cub(&sandbox, "ledger stats"), theirs);
    row("`ledger stats` afterwards, warm, against ccusage", times, "ms", Some(0.05));
}

/// Of the client and its private daemon together, in megabytes.
fn peak_of_import(sandbox: &Sandbox) -> f64 {
    let mut command = sandbox.command(binaries().join("cub"));
    let mut client = command.args(["session", "import"]).stdout(Stdio::null()).spawn().unwrap();
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let peak_of = |pid: &str| {
        let status = read(format!("/proc/{pid}/status"));
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let (pid, mut peak) = (client.id().to_string(), None);
    while client.try_wait().unwrap().is_none() {
        let children = read(format!("/proc/{pid}/task/{pid}/children"));
        if let Some((own, daemon)) = peak_of(&pid).zip(peak_of(children.trim())) {
            peak = Some(f64::max(peak.unwrap_or(0.0), own + daemon));
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    peak.expect("this group needs Linux") * 1024.0 / 1e6
}
