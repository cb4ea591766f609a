//! `cub audit`.

use serde_json::{Value, json};

use crate::support::{Sandbox, Transport, assert_agent_envelope, wait_until};

fn with_checks(checks: Value) -> Sandbox {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write(".cub/config.json", json!({"project_id": "demo", "checks": checks}).to_string());
    sandbox
}

/// A project with one finding of each kind, beside near misses of each.
fn untidy() -> Sandbox {
    let sandbox =
        with_checks(json!({"lint": "true", "test": "seq 30; echo '# 1 | failed' >&2; exit 3"}));
    let closed = |id| json!({"id": id, "status": "closed"});
    let ids = ["demo-named", "demo-squashed", "demo-unverified", "demo-name"];
    let others = [
        json!({"id": "demo-open"}),
        json!({"id": "demo-epic", "issue_type": "epic", "status": "closed"}),
    ];
    sandbox.write_tasks(ids.map(closed).into_iter().chain(others));
    let gone =
        json!([{"hash": "0123456789abcdef0123456789abcdef01234567", "message": "Squashed away"}]);
    for (id, status) in [("demo-squashed", "pass"), ("demo-unverified", "fail")] {
        let entry = json!({"version": 1, "id": id, "title": id, "commits": gone, "verification": {"status": status}});
        sandbox.write(format!(".cub/ledger/by-task/{id}.json"), entry.to_string());
    }
    let marker = ["TO", "DO"].concat();
    sandbox.write("app.py", format!("# {marker}(demo-open): fine\n# {marker}(demo-named): done\nx = 1  # {marker}: someday\n"));
    sandbox.write("README.md", "[Fine](app.py)\n[Gone](docs/gone.md)\n");
    sandbox.write("out/generated.js", format!("// {marker}: ignored by git"));
    sandbox.write("logo.png", format!("\0\0\0\0\n// {marker}: not text"));
    sandbox.write(".gitignore", "out/\n");
    sandbox.git("init -q");
    sandbox.commit_all("Do the work (demo-named).");
    sandbox
}

#[test]
fn each_kind_of_finding_is_reported_in_the_agent_envelope() {
    let sandbox = untidy();
    let report = sandbox.cub("audit --agent").ok();
    assert_agent_envelope(&report);
    insta::assert_snapshot!(report);
    assert_eq!(sandbox.cub("audit run --agent").ok(), report);
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn ci_makes_findings_fail_and_progress_goes_to_standard_error() {
    let sandbox = untidy();
    let outcome = sandbox.cub("audit --ci --json");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        (report["findings"].as_array().unwrap().len(), &report["passed"]),
        (6, &json!(false))
    );
    assert!(outcome.fails(1).starts_with("Running lint: true\n  passed"));
    assert!(sandbox.cub("audit").ok().contains("30\n# 1 | failed\n"));
    assert!(
        with_checks(json!({"test": "true"}))
            .cub("audit --ci")
            .ok()
            .starts_with("0 findings; 1 of 1 check passed")
    );
}

#[test]
fn checks_run_at_the_root_with_the_callers_environment_and_only_when_asked() {
    let sandbox = with_checks(json!({"test": "echo $FLAVOUR > ran"}));
    sandbox.write("src/empty", "");
    sandbox.daemon_pid();
    for command in ["", "suggest", "audit --only links,todos,tasks"] {
        sandbox.cub(command).ok();
    }
    assert!(!sandbox.root.join("ran").exists());
    let audit = sandbox.cub_with("audit", |command| {
        command.current_dir(sandbox.root.join("src")).env("FLAVOUR", "mint");
    });
    audit.ok();
    assert_eq!(sandbox.read("ran"), "mint\n");
}

#[test]
fn checks_use_the_projects_virtualenv_unless_another_is_active() {
    let sandbox = with_checks(json!({"test": "pytest > ran"}));
    sandbox.install_script("pytest", "echo other");
    sandbox.write(".venv/bin/pytest", "#!/bin/sh\necho own\n");
    for (variable, used) in [("", "own\n"), ("VIRTUAL_ENV=/other", "other\n")] {
        sandbox.sh(&format!("chmod +x .venv/bin/pytest; {variable} cub audit")).ok();
        assert_eq!(sandbox.read("ran"), used);
    }
}

fn is_alive(sandbox: &Sandbox) -> bool {
    sandbox.sh("ps -o stat= -p $(cat pid) | grep -qv Z").code == 0
}

#[test]
fn a_check_that_hangs_is_ended_with_its_children_and_the_next_one_runs() {
    let sandbox = with_checks(
        json!({"hang": "echo started; sleep 600 & echo $! > pid; wait", "next": "true"}),
    );
    let checks = sandbox.cub("audit --timeout 3 --json").json()["checks"].take();
    assert!(checks[0]["outcome"].as_str().unwrap().starts_with("timed out"), "{checks}");
    assert_eq!(
        (&checks[0]["last_lines"], &checks[1]["passed"]),
        (&json!(["started"]), &json!(true))
    );
    wait_until("the child is gone", || !is_alive(&sandbox));
}

#[test]
fn interrupting_an_audit_ends_its_check() {
    use std::os::unix::process::CommandExt;

    let sandbox = with_checks(json!({"hang": "sleep 600 & echo $! > pid; wait"}));
    let mut audit =
        sandbox.command("cub").args(["audit", "--agent"]).process_group(0).spawn().unwrap();
    wait_until("the check runs", || is_alive(&sandbox));
    rustix::process::kill_process_group(
        rustix::process::Pid::from_child(&audit),
        rustix::process::Signal::INT,
    )
    .unwrap();
    assert!(!audit.wait().unwrap().success());
    wait_until("the check is gone", || !is_alive(&sandbox));
}

#[test]
fn without_git_it_reads_the_files_and_a_long_report_still_shows_every_kind() {
    let noisy = "seq 1000 | tr -d '\\n'; echo; false";
    let sandbox = with_checks(json!({"a": noisy, "b": noisy, "c": noisy}));
    sandbox.write_tasks([json!({"id": "demo-a", "status": "closed"})]);
    sandbox.write("notes.md", "[x](gone.md)\n".repeat(500));
    sandbox.write("node_modules/x/README.md", "[x](gone.md)\n");
    sandbox.write("z.go", ["// FIX", "ME: later"].concat());
    let report = sandbox.cub("audit --agent").ok();
    assert_agent_envelope(&report);
    for part in [
        "504 findings",
        "| failed_check |",
        "| broken_link |",
        "| todo_without_task |",
        " of 504.",
        "no commits",
    ] {
        assert!(report.contains(part), "{part}\n{report}");
    }
    assert_eq!(sandbox.cub("audit --agent --all").ok().matches("| broken_link |").count(), 500);
}

#[test]
fn init_proposes_checks_and_keeps_the_users_own() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.write("go.mod", "module demo\n");
    sandbox.install_script("go", "");
    let checks = || {
        sandbox.cub("init").ok();
        serde_json::from_str::<Value>(&sandbox.read(".cub/config.json")).unwrap()["checks"].take()
    };
    assert_eq!(checks(), json!({"lint": "go vet ./...", "test": "go test ./..."}));
    sandbox.write(".cub/config.json", r#"{"checks": {"all": "make check"}}"#);
    assert_eq!(checks(), json!({"all": "make check"}));
}

#[test]
fn on_a_branch_with_no_commit_the_other_branches_still_count() {
    let sandbox = untidy();
    let findings = || sandbox.cub("audit --only tasks --json").json();
    let before = findings();
    sandbox.git("checkout -q --orphan fresh");
    assert_eq!(findings(), before);
    sandbox.sh("rm -rf .git && git init -q").ok();
    assert!(findings()["skipped"][0].as_str().unwrap().ends_with("there are no commits."));
}

#[test]
fn a_project_in_a_subfolder_is_read_even_if_ignored_and_may_link_from_the_repositorys_root() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.write("LICENSE", "");
    sandbox.write("app/.cub/tasks.jsonl", "");
    sandbox.write("app/README.md", "[a](/LICENSE) [b](/README.md) [c](/gone)\n");
    for ignored in ["", "*"] {
        sandbox.write(".gitignore", ignored);
        let findings = sandbox.cub_in("app", "audit --json").json()["findings"].take();
        let said: Vec<_> = findings.as_array().unwrap().iter().map(|it| &it["message"]).collect();
        assert_eq!(said, ["/gone: no such file"], "{ignored}");
    }
}

#[test]
fn a_link_to_the_forges_own_pages_is_not_broken() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.write("README.md", "[a](../../issues)\n");
    sandbox.write("docs/a.md", "[a](../../../pulls) [b](../gone) [c](../../gone)\n");
    let findings = sandbox.cub("audit --json").json()["findings"].take();
    let said: Vec<_> = findings.as_array().unwrap().iter().map(|it| &it["message"]).collect();
    assert_eq!(said, ["../gone: no such file", "../../gone: no such file"]);
}
