//! Starts the scripts in `browser/`, which drive the page in headless Chromium. Each one runs in
//! a sandbox, where it finds `cub` on its PATH and the page at `DASHBOARD_URL`.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::server::Dashboard;
use crate::agents::{Rig, Turn};
use crate::run::stand_in::StandIn;
use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport, corpus, finish, wait_until};
use crate::team::machines::Machines;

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

#[test]
#[ignore = "needs the browser"]
fn nothing_typed_is_lost_and_nothing_is_done_twice() {
    browse(&example(Transport::Socket), "forms.js");
}

#[test]
#[ignore = "needs the browser"]
fn tasks_are_edited_commented_on_deleted_and_brought_back() {
    browse(&example(Transport::Socket), "editing.js");
}

#[test]
#[ignore = "needs the browser"]
fn the_spend_is_whole_and_each_group_opens() {
    browse(&Sandbox::new(Transport::Socket), "spend.js");
}

#[test]
#[ignore = "needs the browser"]
fn a_task_in_a_dense_graph_is_shown_with_its_blockers() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks(generate(10_000, Shape::Dense));
    sandbox.set("FOCUS", "gen-1388");
    browse(&sandbox, "tangles.js");
}

#[test]
#[ignore = "needs the browser and the corpus"]
fn a_task_in_a_real_backlog_is_shown_on_a_true_chain() {
    let mut sandbox = Sandbox::new(Transport::Socket);
    sandbox.cub(&format!("import '{}/beads/ralph-tui.jsonl'", corpus().display())).ok();
    sandbox.set("FOCUS", "ralph-tui-41q.7");
    browse(&sandbox, "tangles.js");
}

/// Prints the script's HTML and fails, if the work is bad or the script says so.
const CHECK: &str = "if [ -e bad.txt ] || [ -e ~/check-fails ]; then cat ~/html; exit 1; fi";

#[test]
#[ignore = "needs the browser"]
fn runs_show_their_lanes_logs_and_ends() {
    let slow = |id| json!({ "id": id, "labels": ["slow"] });
    let tasks = vec![json!({ "id": "bad" }), slow("x"), slow("y"), json!({ "id": "quick" })];
    let agent = r#"
        say() { echo '{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"'"$1"'"}]}}'; }
        QUOTA
        call m1
        case $id in
        bad) wait_for speak
            for n in $(seq 300); do say "step $n"; done
            say "$(sed 's/"/\\"/g' ~/html)"
            wait_for finish; finish ;;
        quick) finish ;;
        *) hang ;;
        esac"#;
    let project =
        StandIn::without_agent(Transport::Socket, tasks, json!({ "checks": { "test": CHECK } }));
    project.agent(&agent.replace("QUOTA", &crate::run::quota::using(0.42, 3600)));
    browse(&project, "runs.js");
}

#[test]
#[ignore = "needs the browser"]
fn what_another_machine_holds_is_live() {
    let team = Machines::new("a b", json!({}), "finish");
    team.add("ana").cub("task claim a").ok();
    team.cub("task claim b").ok();
    browse(&team, "machines.js");
}

#[test]
#[ignore = "needs the browser"]
fn the_inbox_is_worked_through() {
    let held =
        |id| json!({ "id": id, "labels": ["review:human"], "acceptance_criteria": ["It greets"] });
    let plain = json!({ "id": "plain", "acceptance_criteria": ["It is there"] });
    let tasks = vec![held("held"), held("large"), json!({ "id": "asks" }), plain];
    let agent = r#"
        if [ -n "$CUB_REVIEWING" ]; then
            result ',"result":"{\"verdict\":\"approve\",\"summary\":\"Fine\",\"criteria\":[{\"number\":1,\"met\":true,\"evidence\":\"Seen in the diff\"}]}"'
            exit
        fi
        case $id$try in
        held*) (echo Hello; cat ~/html) > held.html; echo 'A greeter.' > README; close; result ;;
        large*) seq 20000 | sed 's/.*/export const value& = &;/' > large.js; close; result ;;
        asks1) cub task ask asks 'Which colour?' > /dev/null; result ;;
        plain*) cub task create 'An idea' > /dev/null; finish ;;
        *) finish ;;
        esac"#;
    let project =
        StandIn::without_agent(Transport::Socket, tasks, json!({ "checks": { "test": CHECK } }));
    project.agent(agent);
    browse(&project, "inbox.js");
}

#[test]
#[ignore = "needs the browser and the real agent CLIs"]
fn codex_is_watched_through_a_failed_check_and_hears_of_a_rejection() {
    let check = "if grep -qs wrong a.txt; then echo a.txt says $(cat a.txt); exit 1; fi";
    let task = json!({ "id": "a", "labels": ["review:human"] });
    let config = json!({ "checks": { "test": check }, "loop": { "on_task_failure": "retry" } });
    let project = StandIn::without_agent(Transport::Pipe, vec![task], config);
    let (rig, seen) = (Rig::new(&project), project.home.join("seen"));
    let work = || {
        Turn::decided(|request| {
            let word = if request.contains("a.txt says wrong") { "right" } else { "wrong" };
            Turn::shell(format!("echo {word} > a.txt; cub task close a"))
        })
    };
    let end = Turn::decided(move |_| {
        wait_until("the page shows the attempt", || seen.exists());
        Turn::text("Done.")
    });
    rig.default_script([work(), end, work(), Turn::text("Done.")]);
    let mut run = rig.command("cub");
    run.args(["run", "-H", "codex"]);
    std::thread::scope(|scope| {
        scope.spawn(|| finish(&mut run, b"").ok());
        browse(&project, "codex.js");
    });

    let before = rig.requests().len();
    rig.default_script([Turn::text("I see.")]).cub("run --once -H codex");
    let prompt = rig.requests()[before].text();
    assert!(prompt.contains("On a.txt, line 1") && prompt.contains("Say it in French"), "{prompt}");
}

/// With `CUB_SCREENSHOTS` set to a folder, it also leaves a picture of each.
#[test]
#[ignore = "needs the browser"]
fn every_view_fits_and_is_accessible_in_both_themes_and_on_a_phone() {
    browse(&Sandbox::new(Transport::Socket), "looks.js");
    browse(&example(Transport::Socket), "looks.js");
}
