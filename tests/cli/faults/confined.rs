use serde_json::json;

use crate::support::{Sandbox, Transport, confine};

#[test]
fn with_sockets_refused_everything_works_and_says_nothing_of_it() {
    for (call, errno) in [
        (libc::SYS_socket, libc::EPERM),
        (libc::SYS_connect, libc::EPERM),
        (libc::SYS_bind, libc::EACCES),
    ] {
        let mut sandbox = Sandbox::new(Transport::Socket);
        sandbox.write_tasks([json!({"id": "t-1"})]);
        let confined = |sandbox: &Sandbox, arguments| {
            sandbox.cub_with(arguments, |command| confine::refuse(command, call, errno))
        };
        assert!(confined(&sandbox, "task ready").fails(1).contains("CUB_DAEMON=off"));

        sandbox.env.remove("CUB_DAEMON");
        for arguments in ["task ready --agent", "task claim t-1", "task close t-1"] {
            let outcome = confined(&sandbox, arguments);
            assert_eq!(outcome.stderr, "");
            assert!(outcome.ok().contains("t-1"));
        }
        assert!(sandbox.runtime_files("sock").is_empty());
    }
}

#[test]
fn a_read_only_checkout_reads_quietly_and_refuses_writes_clearly() {
    for transport in Transport::BOTH {
        let sandbox = Sandbox::initialised(Transport::Pipe);
        sandbox.write_tasks([json!({"id": "t-1"})]);
        sandbox.sh("git clean -qfdX && chmod -R a-w .").ok();
        let confined = |arguments| {
            sandbox.cub_with(arguments, |command| {
                confine::obey_modes(command.env("CUB_DAEMON", transport.mode()))
            })
        };
        let reads =
            ["task ready --agent", "task show t-1", "status", "graph", "ledger stats", "suggest"]
                .map(confined);
        let write = confined("task close t-1");
        sandbox.sh("chmod -R u+w .").ok();

        for read in reads {
            assert_eq!((read.code, &*read.stderr), (0, ""), "{read}");
        }
        let refusal = write.fails(1);
        assert!(
            refusal.contains("Permission denied")
                && refusal.contains(".cub")
                && refusal.contains("hint:"),
            "{refusal}"
        );
        assert_eq!(sandbox.stored_tasks()[0].get("status"), None);
    }
}
