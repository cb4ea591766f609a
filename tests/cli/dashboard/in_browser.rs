//! Starts the scripts in `browser/`, which drive the page in headless Chromium. Each one runs in
//! a sandbox, where it finds `cub` on its PATH and the page at `DASHBOARD_URL`.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::server::Dashboard;
use crate::support::{Sandbox, Transport, corpus, finish};

fn program(name: &str) -> PathBuf {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).map(|folder| folder.join(name)).find(|it| it.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on the PATH; see .ci/install-browser"))
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn browse(sandbox: &Sandbox, script: &str) {
    let dashboard = Dashboard::start(sandbox);
    let mut node = sandbox.command(program("node"));
    node.arg("--test-reporter=spec").arg(in_repository("tests/cli/dashboard/browser").join(script));
    node.env("CUB_CHROMIUM", program(&env::var("CUB_CHROMIUM").unwrap_or("chromium".into())));
    node.env("DASHBOARD_URL", &dashboard.url);
    node.envs(env::var_os("CUB_SCREENSHOTS").map(|folder| ("CUB_SCREENSHOTS", folder)));
    finish(&mut node, b"").ok();
}

fn example(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::bare(transport);
    sandbox.git("init -q");
    sandbox.cub("init --project-id shop").ok();
    sandbox.cub(&format!("import '{}'", in_repository("examples/backlog.jsonl").display())).ok();
    sandbox.commit_all("Start");
    sandbox
}

#[test]
#[ignore = "needs the browser and the corpus"]
fn the_python_cubs_project_shows_the_numbers_of_the_command_line() {
    let sandbox = Sandbox::bare(Transport::Socket);
    sandbox.copy_python_project();
    browse(&sandbox, "numbers.js");
}

#[test]
#[ignore = "needs the browser and the corpus"]
fn each_beads_backlog_shows_the_numbers_of_the_command_line() {
    for backlog in ["cub", "ralph-tui", "beads"] {
        let sandbox = Sandbox::new(Transport::Socket);
        sandbox.cub(&format!("import '{}/beads/{backlog}.jsonl'", corpus().display())).ok();
        browse(&sandbox, "numbers.js");
    }
}

#[test]
#[ignore = "needs the browser"]
fn sessions_and_runs_show_the_numbers_of_the_command_line() {
    browse(&example(Transport::Socket), "agents.js");
}

#[test]
#[ignore = "needs the browser"]
fn the_page_follows_outside_changes_without_polling() {
    for transport in Transport::BOTH {
        browse(&example(transport), "updates.js");
    }
}

#[test]
#[ignore = "needs the browser"]
fn the_page_recovers_from_a_lost_daemon_or_server() {
    browse(&example(Transport::Socket), "recovery.js");
}

#[test]
#[ignore = "needs the browser"]
fn task_text_stays_text_and_strangers_are_refused() {
    browse(&Sandbox::new(Transport::Socket), "safety.js");
}

#[test]
#[ignore = "needs the browser"]
fn work_is_found_and_changed_by_mouse_and_keyboard() {
    browse(&example(Transport::Socket), "working.js");
}

#[test]
#[ignore = "needs the browser"]
fn the_graph_pans_zooms_and_focuses() {
    browse(&example(Transport::Socket), "graph.js");
}

#[test]
#[ignore = "needs the browser"]
fn ten_thousand_tasks_draw_only_what_can_be_read() {
    let sandbox = Sandbox::new(Transport::Socket);
    let epics = (0..100).map(|n| json!({ "id": format!("demo-e{n}"), "issue_type": "epic" }));
    let tasks = (0..10_000_u32).map(|n| {
        let earlier = [1, 7].into_iter().filter(|back| n % 20 >= *back);
        json!({
            "id": format!("demo-{n}"),
            "parent": format!("demo-e{}", n / 100),
            "status": if n < 4000 { "closed" } else { "open" },
            "dependsOn": earlier.map(|back| format!("demo-{}", n - back)).collect::<Vec<_>>(),
        })
    });
    sandbox.write_tasks(epics.chain(tasks));
    browse(&sandbox, "large.js");
}

/// With `CUB_SCREENSHOTS` set to a folder, it also leaves a picture of each.
#[test]
#[ignore = "needs the browser"]
fn every_view_fits_in_both_themes_and_on_a_phone() {
    browse(&Sandbox::new(Transport::Socket), "looks.js");
    browse(&example(Transport::Socket), "looks.js");
}
