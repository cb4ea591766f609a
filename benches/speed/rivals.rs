//! Other trackers on the same backlog, where their programs are on the `PATH`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport, finish};
use crate::timing::{cub, medians, project, row, time};

const TASKS: usize = 1000;
const IS_INSIDE: &str = "CUB_BENCH_IN_NAMESPACE";

struct Rival {
    name: &'static str,
    program: &'static str,
    /// A command, and words in its output that tell the program from others of its name.
    mark: (&'static str, &'static str),
    load: fn(&Sandbox),
    ready: &'static str,
}

const RIVALS: [Rival; 2] = [
    Rival {
        name: "beads-rs",
        program: "bd",
        mark: ("migrate --help", "from-go"),
        load: load_beads_rs,
        ready: "ready",
    },
    Rival {
        name: "Backlog.md",
        program: "backlog",
        mark: ("--help", "Backlog.md"),
        load: load_backlog_md,
        ready: "task list --ready --plain",
    },
];

/// Runs this group again with no network, and in a process namespace that ends their daemons.
pub fn compare() {
    if RIVALS.iter().all(|rival| installed(rival.program).is_none()) {
        return println!("| Neither `bd` nor `backlog` is installed | | | | | |");
    }
    if std::env::var_os(IS_INSIDE).is_some() {
        return RIVALS.iter().for_each(measure);
    }
    let status = Command::new("unshare")
        .args(["--user", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"])
        .arg(std::env::current_exe().unwrap())
        .args(["--no-heading", "rivals"])
        .env(IS_INSIDE, "1")
        .status();
    assert!(status.is_ok_and(|status| status.success()), "this group needs Linux's `unshare`");
}

fn installed(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn measure(rival: &Rival) {
    let Some(program) = installed(rival.program) else { return };
    let mut theirs = project(TASKS, Shape::Epics, Transport::Pipe);
    let bin = theirs.top().join("bin");
    std::fs::create_dir(&bin).unwrap();
    for program in [Some(program), installed("node")].into_iter().flatten() {
        std::os::unix::fs::symlink(&program, bin.join(program.file_name().unwrap())).unwrap();
    }
    theirs.set("BD_NO_AUTO_UPGRADE", "1");
    theirs.set("XDG_RUNTIME_DIR", theirs.home.clone());
    let command = |arguments: &str| {
        let mut command = theirs.command(rival.program);
        command.args(arguments.split(' '));
        command
    };
    let output = |arguments| finish(&mut command(arguments), b"");
    if !output(rival.mark.0).stdout.contains(rival.mark.1) {
        return println!("| `{}` is not {} | | | | | |", rival.program, rival.name);
    }
    (rival.load)(&theirs);

    // They list epics too, so cub's answer is a part of theirs.
    let answer = output(rival.ready).ok();
    let ready = theirs.cub("task ready --json").json();
    let titles: BTreeSet<_> =
        ready.as_array().unwrap().iter().map(|task| text(task, "title")).collect();
    assert!(titles.len() > 10 && titles.iter().all(|title| answer.contains(title)), "{answer}");

    let version = output("--version").ok();
    let version = version.split_whitespace().last().unwrap();
    for (transport, how) in [(Transport::Socket, "warm"), (Transport::Pipe, "no daemon")] {
        let ours = project(TASKS, Shape::Epics, transport);
        let times = medians(
            20,
            || time(&mut command(rival.ready)),
            || cub(&ours, "task ready --all --agent"),
        );
        row(&format!("{} {version}, against cub, {how}", rival.name), times, "ms", None);
    }
}

fn text<'a>(task: &'a Value, key: &str) -> &'a str {
    task[key].as_str().unwrap_or_default()
}

fn load_beads_rs(sandbox: &Sandbox) {
    sandbox.write("../issues.jsonl", sandbox.cub("export --format beads").ok());
    sandbox.sh("git init -q --bare ../origin && git remote add origin ../origin").ok();
    sandbox.sh("bd migrate from-go --input ../issues.jsonl").ok();
}

fn load_backlog_md(sandbox: &Sandbox) {
    sandbox.sh("backlog init demo --defaults --integration-mode none").ok();
    sandbox.sh("backlog config set remoteOperations false").ok();
    let number = |id: &str| usize::from_str_radix(&id["gen-".len()..], 16).unwrap() + 1;
    for task in generate(TASKS, Shape::Epics) {
        let waits_for = task["dependsOn"].as_array().unwrap().iter();
        let waits_for: Vec<_> =
            waits_for.map(|id| format!("TASK-{}", number(id.as_str().unwrap()))).collect();
        let (id, title) = (number(text(&task, "id")), text(&task, "title"));
        let status = if task["status"] == "closed" { "Done" } else { "To Do" };
        let page = format!(
            "---\nid: TASK-{id}\ntitle: {title}\nstatus: {status}\nassignee: []\n\
             created_date: '2026-03-02 08:00'\nlabels: {}\ndependencies: {waits_for:?}\n---\n\n\
             ## Description\n\n{}\n",
            task["labels"],
            text(&task, "description"),
        );
        sandbox.write(format!("backlog/tasks/task-{id} - {}.md", title.replace(' ', "-")), page);
    }
    sandbox.commit_all("Add the backlog");
}
