//! Route learning, from the hook to the table.

use serde_json::json;

use crate::hooks::{logged, payload, send, shell_call};
use crate::support::{Sandbox, Transport, assert_agent_envelope, wait_until};

const LOG: &str = ".cub/route-log.jsonl";
const TABLE: &str = ".cub/learned-routes.md";

fn log_lines(entries: &[(&str, usize, &str)]) -> String {
    let lines = |&(command, times, day): &(&str, usize, &str)| {
        format!("{}\n", json!({"ts": format!("{day}T12:00:00Z"), "cmd": command})).repeat(times)
    };
    entries.iter().map(lines).collect()
}

fn rows(sandbox: &Sandbox) -> Vec<String> {
    let table = std::fs::read_to_string(sandbox.root.join(TABLE)).unwrap_or_default();
    table.lines().filter(|line| line.starts_with("| `")).map(str::to_owned).collect()
}

#[test]
fn only_real_invocations_are_logged_and_no_assignment_is_stored() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::new(transport);
        sandbox.write("sub/file", "");
        for line in [
            "cd x && FOO=hunter2 cub task ready | head",
            "echo \"cub status\"",
            "cat <<EOF\ncub status\nEOF",
            "export KEY=hunter2; cub task close a -r 'it works' && cub status",
            "cub session log 'Ran it with TOKEN=hunter2'",
        ] {
            let mut call = shell_call(&sandbox, line);
            call["cwd"] = json!(sandbox.root.join("sub"));
            call["tool_response"] = json!({"stdout": "hunter2"});
            assert_eq!(send(&sandbox, &call), "");
        }
        assert_eq!(
            logged(&sandbox),
            [
                "cub task ready",
                "cub task close a -r 'it works'",
                "cub status",
                "cub session log 'Ran it with TOKEN=[redacted]'"
            ]
        );
        assert_eq!(sandbox.sh("grep -rlI -e hunter2 -e FOO ..").stdout, "");
    }
}

#[test]
fn the_end_of_a_turn_rewrites_the_table_only_for_a_new_row() {
    for (transport, event) in Transport::BOTH.into_iter().zip(["Stop", "SessionEnd"]) {
        let sandbox = Sandbox::new(transport);
        let end_turn = || send(&sandbox, &payload(&sandbox, event, json!({})));
        send(
            &sandbox,
            &shell_call(&sandbox, "cub status; cub status --agent; cub status; cub graph"),
        );
        end_turn();
        wait_until("the table is compiled", || rows(&sandbox).len() == 1);
        let first = sandbox.read(TABLE);
        assert!(first.contains("| `cub status` | 3 | 2"), "{first}");

        // The old entry goes in the background too, which shows that the compiler has run.
        send(&sandbox, &shell_call(&sandbox, "cub status"));
        sandbox.write(LOG, log_lines(&[("cub doctor", 3, "2001-01-01")]) + &sandbox.read(LOG));
        end_turn();
        wait_until("the log is trimmed", || logged(&sandbox).len() == 5);
        sandbox.cub("daemon stop").ok();
        assert_eq!(sandbox.read(TABLE), first);

        sandbox.cub("routes compile").ok();
        assert_eq!(sandbox.read(TABLE), first.replace("| 3 |", "| 4 |"));
    }
}

#[test]
fn teammates_rows_survive_until_they_are_old() {
    let sandbox = Sandbox::new(Transport::Socket);
    let log = log_lines(&[
        ("cub task ready", 9, "2026-01-01"),
        ("cub task ready --agent", 3, "2026-05-01"),
        ("cub status", 1, "2026-06-01"),
        ("cub run --task a-1 --stream", 3, "2026-03-04"),
        ("cub doctor", 2, "2026-06-01"),
    ]);
    sandbox.write(LOG, log + "{\"timestamp\": \"torn\n");
    sandbox.write(
        TABLE,
        "Our notes.\n\n| Command | Times used | Last used |\n|---|---|---|\n| `cub status` | 40 | 2026-04-01 |\n\
         | `cub suggest` | 7 | 2026-03-03 |\n| `cub graph` | 99 | 2026-03-02 |\n",
    );
    sandbox.cub("routes compile").ok();
    assert_eq!(
        rows(&sandbox),
        [
            "| `cub status` | 40 | 2026-06-01 |",
            "| `cub suggest` | 7 | 2026-03-03 |",
            "| `cub run --task` | 3 | 2026-03-04 |",
            "| `cub task ready` | 3 | 2026-05-01 |",
        ]
    );
    assert!(sandbox.read(TABLE).starts_with("Our notes.\n"));
    let log = sandbox.read(LOG);
    assert!(!log.contains("2026-01-01") && log.contains("torn"), "{log}");
}

#[test]
fn an_entry_from_the_future_costs_no_other_its_place() {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.set("CUB_NOW", "2026-02-01T12:00:00Z");
    let log = log_lines(&[("cub status", 3, "2026-01-29"), ("cub graph", 1, "2036-01-01")]);
    sandbox.write(LOG, &log);
    sandbox.cub("routes compile").ok();
    assert_eq!((sandbox.read(LOG), rows(&sandbox).len()), (log, 1));
}

#[test]
fn compile_show_and_clear() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox
        .write(LOG, log_lines(&[("cub status", 12, "2026-01-29"), ("cub graph", 2, "2026-01-28")]));
    let commands = ["show", "compile", "compile -f 2", "show --json", "clear", "show --agent"];
    let transcript = commands.map(|command| sandbox.cub(&format!("routes {command}")).to_string());
    assert_eq!((sandbox.read(LOG), rows(&sandbox)), (String::new(), Vec::new()));
    insta::assert_snapshot!(transcript.concat());
}

#[test]
fn the_agent_view_at_each_size() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let view = |size: u8| {
        let row = |n| {
            format!(
                "| `cub new {}{}` | {} | 2026-01-29 |\n",
                char::from(b'a' + n / 26),
                char::from(b'a' + n % 26),
                99 - n
            )
        };
        sandbox.write(TABLE, (0..size).map(row).collect::<String>());
        let text = sandbox.cub("routes show --agent").ok();
        assert_agent_envelope(&text);
        text
    };
    insta::assert_snapshot!([0, 1, 15, 16, 50].map(view).join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn the_python_projects_log_compiles_to_its_known_counts() {
    let sandbox = Sandbox::bare(Transport::Socket);
    sandbox.copy_python_project();
    let table = sandbox.cub("routes compile --json").json();
    let counts: Vec<_> = table["routes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|route| format!("{} {}", route["command"], route["count"]))
        .collect();
    assert_eq!(counts, ["\"cub task claim\" 39", "\"cub task close\" 39"]);
    assert!(!sandbox.read(TABLE).contains("No routes found"));
}
