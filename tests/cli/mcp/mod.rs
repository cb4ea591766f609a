//! `cub mcp`, spoken to by hand and by the official client.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::agents::{Rig, Turn};
use crate::support::{Sandbox, Transport, finish};

struct Session {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Session {
    fn start(sandbox: &Sandbox) -> Self {
        let mut server = sandbox
            .command("cub")
            .arg("mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut session = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(session.ask("initialize", hello)["result"]["serverInfo"]["name"], "cub");
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}),
        );
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    fn data(&mut self, name: &str, arguments: Value) -> Value {
        let mut result = self.call(name, arguments);
        assert_eq!(result["isError"], false, "{result}");
        assert!(
            text(&result).starts_with("# cub ") && result.get("structuredContent").is_none(),
            "{result}"
        );
        result["_meta"]["cub/json"].take()
    }
}

/// Closing its input ends the server.
impl Drop for Session {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

fn two_tasks(transport: Transport) -> Sandbox {
    let sandbox = Sandbox::new(transport);
    sandbox
        .write_tasks([json!({"id": "demo-a"}), json!({"id": "demo-b", "dependsOn": ["demo-a"]})]);
    sandbox
}

#[track_caller]
fn assert_few_and_small(tools: &Value) {
    let names: Vec<_> =
        tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "ready show create update claim close close_and_claim comment undo status suggest"
    );
    assert!(tools.to_string().len() < 5000, "{} characters", tools.to_string().len());
}

#[test]
fn each_tool_gives_what_its_command_gives() {
    for transport in Transport::BOTH {
        let sandbox = two_tasks(transport);
        let mut session = Session::start(&sandbox);
        assert_few_and_small(&session.ask("tools/list", json!({}))["result"]["tools"]);
        for (tool, command) in
            [("ready", "task ready"), ("status", "status"), ("suggest", "suggest")]
        {
            assert_eq!(
                text(&session.call(tool, json!({}))),
                sandbox.cub(&format!("{command} --agent")).ok()
            );
        }
        assert_eq!(
            session.data("show", json!({"id": "demo-b"})),
            sandbox.cub("task show demo-b --json").json()
        );

        let made = session.data(
            "create",
            json!({"title": "--help", "description": "-", "priority": 0, "labels": ["x"]}),
        );
        assert_eq!(
            (&made["title"], &made["description"], &made["priority"]),
            (&json!("--help"), &json!("-"), &json!("P0"))
        );
        let changed = session
            .data("update", json!({"id": made["id"], "add_labels": ["y"], "remove_labels": "x"}));
        assert_eq!(changed["labels"], json!(["y"]));
        assert_eq!(session.data("claim", json!({}))["id"], made["id"]);
        session.data("close", json!({"id": made["id"], "reason": "Done"}));
        assert_eq!(
            sandbox.cub(&format!("task show {} --json", made["id"])).json()["status"],
            "closed"
        );
    }
}

#[test]
fn mistakes_are_tool_errors_and_the_server_outlives_them_and_its_daemon() {
    let sandbox = two_tasks(Transport::Socket);
    let mut session = Session::start(&sandbox);
    for (tool, arguments, said) in [
        ("show", json!({"id": "demo-nope"}), "demo-nope"),
        ("show", json!({}), "\"id\" is missing"),
        ("show", json!({"id": ["a"]}), "wrong type"),
        ("close", json!({"id": "demo-a", "why": "x"}), "close takes id, reason"),
        ("create", json!({"title": "x", "priority": 9}), "9"),
        ("claim", json!({"id": "demo-b"}), "demo-a"),
    ] {
        let result = session.call(tool, arguments);
        assert!(result["isError"] == true && text(&result).contains(said), "{result}");
    }
    assert_eq!(session.ask("tools/call", json!({"name": "fly"}))["error"]["code"], -32602);
    sandbox.cub("daemon stop").ok();
    assert_eq!(session.data("ready", json!({}))["tasks"][0]["id"], "demo-a");
}

#[test]
fn an_empty_argument_is_left_out_unless_it_clears_a_field() {
    let sandbox = two_tasks(Transport::Pipe);
    let mut session = Session::start(&sandbox);
    assert_eq!(session.data("ready", json!({"epic": "", "label": ""}))["tasks"][0]["id"], "demo-a");
    session.data("suggest", json!({"category": ""}));
    let new = json!({"title": "x", "description": "Words", "type": "", "labels": [""]});
    let id = session.data("create", new)["id"].take();

    let all_filled_in = json!({"id": id, "title": "", "description": "", "priority": 1});
    assert_eq!(session.call("update", all_filled_in)["isError"], true);
    assert_eq!(session.data("show", json!({"id": id}))["description"], "Words");
    assert_eq!(session.data("update", json!({"id": id, "description": ""}))["description"], "");
}

#[test]
fn outside_a_project_the_tools_point_to_init() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    assert!(text(&Session::start(&sandbox).call("ready", json!({}))).contains("cub init"));
    assert_eq!(sandbox.cub("mcp").ok(), "");
}

#[test]
#[ignore = "needs Node and the official MCP client: run .ci/install-mcp-client and set CUB_MCP_CLIENT"]
fn the_official_client_goes_from_ready_to_claim_to_close() {
    let installed = PathBuf::from(std::env::var_os("CUB_MCP_CLIENT").expect("set CUB_MCP_CLIENT"))
        .join("node_modules");
    let path = std::env::var_os("PATH").unwrap();
    let node = std::env::split_paths(&path)
        .map(|folder| folder.join("node"))
        .find(|node| node.is_file())
        .expect("Node is needed");
    for transport in Transport::BOTH {
        let sandbox = two_tasks(transport);
        let script = sandbox.top().join("client.mjs");
        sandbox.write(&script, include_str!("client.mjs"));
        std::os::unix::fs::symlink(
            installed.canonicalize().unwrap(),
            sandbox.top().join("node_modules"),
        )
        .unwrap();
        let seen = finish(sandbox.command(&node).arg(script), b"").json();

        assert_few_and_small(&seen["tools"]);
        assert!(text(&seen["ready"]).starts_with("# cub task ready"));
        assert!(seen["wrong"]["isError"] == true && text(&seen["wrong"]).contains("demo-nope"));
        assert_eq!(seen["claim"]["_meta"]["cub/json"]["status"], "in_progress");
        assert_eq!(seen["close"]["isError"], false);
        assert_eq!(seen["after"]["_meta"]["cub/json"]["tasks"][0]["id"], "demo-b");
        assert!(sandbox.stored_tasks()[0]["notes"].as_str().unwrap().ends_with("Done over MCP"));
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_claim_through_claude_codes_mcp_client_belongs_to_its_session() {
    let sandbox = two_tasks(Transport::Socket);
    sandbox.write(
        "mcp.json",
        json!({"mcpServers": {"cub": {"command": "cub", "args": ["mcp"]}}}).to_string(),
    );
    let rig = Rig::new(&sandbox);
    rig.script("main", [Turn::tool("mcp__cub__claim", json!({"id": "demo-a"}))]);
    rig.claude(
        "--session-id 1f0c2a9e-0000-4000-8000-000000000000 --mcp-config mcp.json",
        "[[main]] go",
    )
    .ok();
    let task = sandbox.cub("task show demo-a --agent").ok();
    assert!(task.contains("claude session 1f0c2a9e"), "{task}");
}

#[test]
fn a_mistake_is_told_in_arguments_and_create_takes_criteria() {
    let sandbox = two_tasks(Transport::Pipe);
    let mut session = Session::start(&sandbox);
    for (tool, arguments, says) in [
        ("update", json!({"id": "demo-a"}), "update takes id, title"),
        ("create", json!({"title": "x", "priority": "soon"}), r#"the argument "priority""#),
        ("suggest", json!({"limit": 0}), r#""limit": use a whole number"#),
    ] {
        let result = session.call(tool, arguments);
        assert!(text(&result).contains(says) && !text(&result).contains("--"), "{result}");
    }
    session.data("create", json!({"title": "x", "criteria": ["It adds, too"]}));
    assert!(sandbox.read(".cub/tasks.jsonl").contains(r#"["It adds, too"]"#));
}

#[test]
fn each_tool_states_all_four_hints() {
    let sandbox = two_tasks(Transport::Pipe);
    let mut session = Session::start(&sandbox);
    for tool in session.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let (read_only, destructive, idempotent) = match tool["name"].as_str().unwrap() {
            "create" | "claim" | "comment" => (false, false, false),
            "update" | "undo" => (false, true, false),
            "close" | "close_and_claim" => (false, false, true),
            _ => (true, false, true),
        };
        let hints = json!({
            "readOnlyHint": read_only, "destructiveHint": destructive,
            "idempotentHint": idempotent, "openWorldHint": false,
        });
        assert_eq!(tool["annotations"], hints, "{}", tool["name"]);
    }
    let closed = [(); 2].map(|()| {
        session.data("close", json!({"id": "demo-a", "reason": "Done"}));
        sandbox.read(".cub/tasks.jsonl")
    });
    assert_eq!(closed[0], closed[1]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn ready_on_200_tasks_gives_claude_codes_model_the_short_text() {
    let sandbox = Sandbox::new(Transport::Socket);
    let words = "Words that describe the task at some length. ".repeat(20);
    let task = |n| json!({"id": format!("demo-{n}"), "title": words[..90], "description": words});
    sandbox.write_tasks((0..200).map(task));
    let servers = json!({"mcpServers": {"cub": {"command": "cub", "args": ["mcp"]}}});
    sandbox.write("mcp.json", servers.to_string());
    let rig = Rig::new(&sandbox);
    rig.script("main", [Turn::tool("mcp__cub__ready", json!({}))]);
    rig.claude("--mcp-config mcp.json", "[[main]] go").ok();

    let request = rig.requests_to("main").pop().unwrap().body;
    let messages = request["messages"].as_array().unwrap().iter();
    let mut blocks = messages.filter_map(|message| message["content"].as_array()).flatten();
    let result =
        blocks.find(|block| block["type"] == "tool_result").unwrap()["content"].to_string();
    assert!(result.contains("# cub task ready") && result.contains("of 200"), "{result}");
    assert!(result.chars().count() <= 2000, "{} characters", result.chars().count());
}
