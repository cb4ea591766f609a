//! The examples in `docs/api.md`, run with gRPC clients that are not ours.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Sandbox, Transport, finish};

const MANUAL: &str = include_str!("../../../docs/api.md");

/// A project with one task, and the clients on its PATH.
fn project() -> Sandbox {
    let clients =
        PathBuf::from(std::env::var_os("CUB_GRPC_CLIENTS").expect("set CUB_GRPC_CLIENTS"));
    let mut sandbox = Sandbox::new(Transport::Socket);
    let own = ["grpcurl/bin", "python/bin"].map(|folder| clients.join(folder));
    let path = own.into_iter().chain(std::env::split_paths(&sandbox.env["PATH"]));
    sandbox.set("PATH", std::env::join_paths(path).unwrap());
    sandbox.write_tasks([json!({"id": "t-1"})]);
    sandbox
}

/// The block of code that has these words.
fn example(words: &str) -> &'static str {
    let mut blocks = MANUAL.split("```").skip(1).step_by(2);
    blocks.find(|block| block.contains(words)).unwrap().split_once('\n').unwrap().1
}

#[test]
#[ignore = "needs grpcurl: run .ci/install-grpc-clients and set CUB_GRPC_CLIENTS"]
fn grpcurl_makes_calls_and_shows_the_code_and_details_of_an_error() {
    let sandbox = project();
    let socket = sandbox.cub("daemon start --json").json()["socket"].as_str().unwrap().to_owned();
    let run = |script: &str| {
        finish(sandbox.command("sh").env("socket", &socket).args(["-ec", script]), b"")
    };
    // The first line finds the socket with jq.
    let answers = run(example("grpcurl").split_once('\n').unwrap().1).ok();
    assert!(
        answers.contains("cub.v1.TaskService\n") && answers.contains("Title of t-1"),
        "{answers}"
    );

    let wrong = run(
        r#"grpcurl -plaintext -d '{"id": "nope"}' "unix://$socket" cub.v1.TaskService/GetTask"#,
    );
    for part in ["Code: NotFound", "nope", "FAILURE_KIND_NOT_FOUND", "\"hints\""] {
        assert!(wrong.stderr.contains(part), "{wrong}");
    }
}

#[test]
#[ignore = "needs Python's grpcio: run .ci/install-grpc-clients and set CUB_GRPC_CLIENTS"]
fn the_python_example_lists_tasks_and_reads_an_error() {
    let sandbox = project();
    let proto = Path::new(env!("CARGO_MANIFEST_DIR")).join("proto");
    std::os::unix::fs::symlink(proto, sandbox.root.join("proto")).unwrap();
    sandbox.sh(example("grpc_tools")).ok();
    sandbox.write("example.py", example("import grpc"));

    let printed = sandbox.sh("python example.py").ok();
    let ours =
        sandbox.cub("task show no-such-id").fails(1).replace("error: ", "").replace("hint: ", "");
    assert_eq!(printed, format!("t-1 Title of t-1\nNOT_FOUND\n{ours}"));
}
