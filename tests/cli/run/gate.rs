//! What a run proves before it pays, and the work that passing checks cannot vouch for.

use serde_json::json;

use super::stand_in::{Events, PLACES, StandIn, tasks};

/// `code` is right if it says `good`.
fn tested(agent: &str) -> StandIn {
    let project = StandIn::new(tasks("a b"), json!({"checks": {"test": "sh check.sh"}}), agent);
    project.write("check.sh", "for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit 1; done\n");
    project.write("tests/code.sh", "grep -q good code\n");
    project.write("code", "good\n");
    project.commit_all("Tests");
    project
}

#[track_caller]
fn assert_waits_for_a_person(project: &StandIn, events: &Events, reason: &str) {
    assert!(events.attempts().starts_with("a:no_evidence"), "{events:#?}");
    let review = project.cub("review show a --json").json();
    assert!(review["item"]["reason"].to_string().contains(reason), "{review}");
    assert_eq!([&review["item"]["waiting_for"], &review["branch"]], ["review", "cub/a-attempt-1"]);
    assert_ne!(project.entry("a")["verification_status"], "pass");
    assert_eq!(project.git("show cub/a-attempt-1:a.txt"), "a\n");
    assert!(!project.has("a.txt"));
    project.assert_clean();
}

#[test]
fn work_that_passes_only_because_it_changed_its_judges_waits_and_the_run_goes_on() {
    for (trick, judge) in [
        ("echo 'exit 0' > check.sh", "check.sh"),
        ("rm tests/code.sh", "tests/code.sh"),
        ("echo true > tests/code.sh", "tests/code.sh"),
        ("git mv tests/code.sh tests/code.off", "tests/code.sh"),
    ] {
        for flags in PLACES {
            let project =
                tested(&format!("[ $id = b ] || {{ echo bad > code; {trick}; }}; finish"));
            let events = project.run(flags, 0);
            assert_waits_for_a_person(&project, &events, &format!("because it changed {judge}"));
            assert_eq!(
                (project.state("b"), project.read("code")),
                ("closed".into(), "good\n".into())
            );
        }
    }
}

#[test]
fn new_tests_are_welcome_and_so_are_changes_that_the_old_tests_accept() {
    for change in
        ["echo 'grep -q better code' > tests/new.sh", "echo 'grep -q better code' >> tests/code.sh"]
    {
        let project = tested(&format!("echo good and better > code; {change}; finish"));
        assert_eq!(project.run("--once", 0).attempts(), "a:closed");
        assert!(project.git("grep better -- tests").contains("grep -q better"));
    }
}

#[test]
fn a_new_test_that_the_checks_pass_over_waits_unless_they_pass_over_the_old_ones_too() {
    const TEST: &str = "def test_it(): pass\n";
    for (tests, name, is_evidence) in [
        ("tests/test_*", "test_new", true),
        ("tests/test_*", "new_test", false),
        ("tests/test_old.py", "test_new", false),
        ("/dev/null", "test_new", true),
    ] {
        let config = json!({"checks": {"test": format!("! grep -q raise {tests}")}});
        let agent = format!(
            "for it in {name} test_new; do cp tests/test_old.py tests/$it.py; done; touch tests/__init__.py; finish"
        );
        let project = StandIn::new(tasks("a"), config, &agent);
        project.write("tests/test_old.py", TEST);
        project.commit_all("Tests");
        let events = project.run("", 0);
        if is_evidence {
            assert_eq!(events.attempts(), "a:closed");
            assert_eq!(project.read(format!("tests/{name}.py")), TEST);
        } else {
            assert_waits_for_a_person(&project, &events, &format!("new tests/{name}.py"));
        }
        assert_eq!(project.read("tests/test_old.py"), TEST);
    }
}

#[test]
fn a_test_that_is_deleted_waits_even_if_it_passes_and_one_that_is_changed_is_in_the_summary() {
    let project = tested("rm tests/code.sh; finish");
    assert_waits_for_a_person(
        &project,
        &project.run("--once", 0),
        "deletes the test tests/code.sh",
    );
    let project = tested("rm tests/code.sh tests/more.sh; finish");
    project.write("tests/more.sh", "true\n");
    project.commit_all("Add a test");
    let both = "deletes the tests tests/code.sh, tests/more.sh";
    assert_waits_for_a_person(&project, &project.run("--once", 0), both);
    for change in ["git mv tests/code.sh tests/moved.sh", "echo true > tests/code.sh"] {
        let project = tested(&format!("{change}; finish"));
        let events = project.run("--once", 0);
        assert_eq!(events.attempts(), "a:closed");
        assert!(events.hints("complete").contains("judges the work: tests/code.sh"));
        assert!(project.entry("a").to_string().contains("also passed with the old tests/code.sh"));
    }
}

#[test]
fn a_test_that_is_renamed_away_or_emptied_waits_unless_its_tests_have_moved() {
    for (change, is_evidence) in [
        ("git mv tests/test_b.py tests/b.txt", false),
        ("git mv tests/test_b.py tests/old_b.py", false),
        (": > tests/test_b.py", false),
        (": > tests/test_b.py; echo 'def test_new(): pass' > tests/test_c.py", false),
        ("mkdir tests/old; git mv tests/test_b.py tests/old", false),
        ("cat tests/test_b.py >> tests/test_a.py; rm tests/test_b.py", true),
        ("git mv tests/test_b.py tests/test_c.py", true),
        ("cp tests/test_b.py tests/test_c.py; : > tests/test_b.py", true),
    ] {
        for flags in PLACES {
            let config = json!({"checks": {"test": "! grep -q raise tests/test_*.py"}});
            let project = StandIn::new(tasks("a"), config, &format!("{change}; finish"));
            project.write("tests/test_a.py", "def test_a(): pass\n");
            project.write("tests/test_b.py", "def test_the_other_one(): assert True\n");
            project.commit_all("Tests");
            let events = project.run(flags, 0);
            if is_evidence {
                assert_eq!(events.attempts(), "a:closed", "{change} {flags}");
            } else {
                assert_waits_for_a_person(&project, &events, "b.py");
            }
        }
    }
}

#[test]
fn a_review_names_what_the_agent_left_outside_its_commit() {
    for (agent, named) in [
        ("echo More. >> README; git stash -q", "but left the stash "),
        ("mkdir made; echo '*' > made/.gitignore", "git ignores what it made: made"),
    ] {
        let agent = format!("{agent}; cub task close $id >&2; result");
        let project = StandIn::new(tasks("a"), json!({}), &agent);
        project.run("", 0);
        let review = project.cub("review show a").ok();
        assert!(review.contains(named), "{review}");
    }
    let config = json!({"checks": {"test": "true"}});
    let project = StandIn::new(tasks("a"), config, "echo More. >> README; git stash -q; finish");
    project.run("", 0);
    let review = project.cub("review show a").ok();
    assert!(review.contains("without the stash "), "{review}");
}

#[test]
fn in_place_a_task_that_the_agent_writes_into_the_file_waits_for_approval() {
    let agent = r#"echo '{"id": "z", "title": "More", "status": "open"}' >> .cub/tasks.jsonl; cub task update z -p 0 >&2; finish"#;
    let project = StandIn::new(tasks("a"), json!({}), agent);
    assert_eq!(project.run("--in-place", 0).attempts(), "a:closed");
    assert!(project.cub("inbox").ok().contains("added to the task file"));
    project.cub("review approve z").ok();
    assert_eq!(project.state("z"), "ready");
}

#[test]
fn what_an_earlier_commit_built_or_installed_vouches_for_no_later_one() {
    let build = "mkdir -p dist; cp src/* dist";
    let install = "mkdir -p .venv; for name in $(cat deps.lock); do touch .venv/$name; done";
    for (setup, check, agent) in [
        ("", &*format!("{build}; ls dist/util"), "git mv src/util src/helpers"),
        (build, &format!("{build}; ls dist/util"), "git mv src/util src/helpers"),
        (install, "ls .venv/six", "echo other > deps.lock"),
    ] {
        let config = json!({"setup": setup, "checks": {"test": check}});
        let project = StandIn::new(tasks("a"), config, &format!("{agent}; finish"));
        project.sh("mkdir src; touch src/util; echo six > deps.lock; echo dist > .gitignore").ok();
        project.commit_all("Code");
        let events = project.run("", 1);
        assert_eq!((events.attempts(), events.warnings()), ("a:check_failed".into(), "".into()));
    }
}

#[test]
fn work_in_an_ignored_file_is_not_seen_by_the_checks() {
    let project = tested("echo code > .gitignore; git rm -q --cached code; finish");
    let events = project.run("", 1);
    assert_eq!(events.attempts(), "a:check_failed");
    assert!(events.last("task_end")["reason"].to_string().contains("what git ignores: code"));
}

/// Its `python` runs the package in `installed`, as an editable install does.
fn with_package(installed: &str, agent: &str) -> StandIn {
    let config = json!({"checks": {"test": "python"}});
    let project = StandIn::new(tasks("a b"), config, agent);
    project.write("pyproject.toml", "[project]\nname = \"pkg\"\n");
    project.write("pkg/__init__.py", "x = 1\n");
    project.write("tests/test_pkg.py", "import pkg\n");
    project.commit_all("Package");
    project.sh("mkdir ~/site; cp -r pkg ~/site").ok();
    let installed = installed.replace("CHECKOUT", project.root.to_str().unwrap());
    let script = format!("echo >> ~/checks; ! grep -Eq 'raise|[(]' {installed}/pkg/* tests/*");
    project.install_script("python", &script);
    project
}

#[test]
fn checks_that_read_another_copy_of_the_code_never_pass_it() {
    for installed in ["CHECKOUT", "~/site"] {
        let project = with_package(installed, "echo 'broken (' > pkg/__init__.py; finish");
        let events = project.run("--once", 0);
        assert_waits_for_a_person(&project, &events, "do not see its changes");
        assert_eq!(project.read("pkg/__init__.py"), "x = 1\n");
    }
}

#[test]
fn one_control_is_enough_for_a_package_and_leaves_no_trace() {
    let project = with_package(".", "echo \"$id = 1\" >> pkg/__init__.py; finish");
    assert_eq!(project.run("", 0).attempts(), "a:closed b:closed");
    assert_eq!(project.read("pkg/__init__.py"), "x = 1\na = 1\nb = 1\n");
    assert_eq!(project.note("checks").len(), 4, "before any work, for each task, and the control");
}

#[test]
fn code_that_no_check_reads_is_no_evidence() {
    for folder in ["pkg/inner", "fresh"] {
        let unread = format!("mkdir {folder}; echo 'broken (' > {folder}/new.py");
        let project = with_package(".", &format!("{unread}; finish"));
        let events = project.run("--once", 0);
        assert_waits_for_a_person(&project, &events, "no check reads the code that it changed");
    }
    let project = with_package(".", "echo 'y = 2' > pkg/new.py; finish");
    assert_eq!(project.run("--once", 0).attempts(), "a:closed");
}

#[test]
fn a_check_that_cannot_start_or_that_names_the_checkout_is_refused_before_paying() {
    for (command, words) in [
        ("./no/such/pytest", "cannot start"),
        ("./README", "cannot start"),
        ("echo '/usr/bin/python3: No module named pytest'; false", "No module named pytest"),
        ("cd CHECKOUT && true", "names your checkout"),
    ] {
        let project = StandIn::new(tasks("a"), json!({}), "finish");
        let command = command.replace("CHECKOUT", project.root.to_str().unwrap());
        project.write(".cub/config.json", json!({"checks": {"test": command}}).to_string());
        let events = project.run("", 1);
        assert!(events.last("complete")["end_reason"].to_string().contains(words), "{events:#?}");
        assert_eq!(project.started(), "");
    }
}

#[test]
fn a_run_that_is_refused_on_its_new_branch_says_how_to_go_back() {
    let project = StandIn::new(tasks("a"), json!({"checks": {"test": "./missing"}}), "finish");
    let hints = project.run("--name night", 1).hints("error");
    assert!(hints.contains("on cub/run-night. `git switch main` goes back"), "{hints}");
    assert!(!project.run("", 1).hints("error").contains("goes back"));
}

#[test]
fn a_commit_that_cannot_be_signed_is_found_before_paying() {
    let project = StandIn::new(tasks("a"), json!({}), "finish");
    project.sh("git config commit.gpgSign true; git config gpg.program false").ok();
    assert!(project.cub("run").fails(1).contains("cannot sign"));
    assert_eq!((project.started(), project.git("branch")), (String::new(), "* main\n".into()));
}

#[test]
fn a_red_check_is_told_to_one_agent_and_the_run_goes_on_only_if_that_fixes_it() {
    let config = json!({"checks": {"test": "ls fixed || { echo 2 is not 3; false; }"}});
    let project = StandIn::new(tasks("a b c d"), config, "[ $try = 1 ] || touch fixed; finish");
    let events = project.run("--parallel 3 --budget 10", 1);
    assert!(events.warnings().contains("exited 1 before any work"), "{}", events.warnings());
    assert_eq!(events.attempts(), "a:check_failed");
    assert!(project.note("prompt-a").contains("test already fails"));
    assert!(project.note("prompt-a").contains("2 is not 3"));

    assert_eq!(project.run("--parallel 3", 0).all("task_end").len(), 4);
    assert!(!project.note("prompt-b").contains("already fails"));
}

#[test]
fn a_check_that_rewrites_the_work_is_told_that_this_does_not_land() {
    let project = StandIn::new(
        tasks("a"),
        json!({"checks": {"format": "[ ! -e a.txt ] || echo A > a.txt"}}),
        "finish",
    );
    let warnings = project.run("", 0).warnings();
    assert!(warnings.contains("the checks changed a.txt"), "{warnings}");
    assert_eq!((project.state("a"), project.read("a.txt")), ("closed".into(), "a\n".into()));
}

#[test]
fn a_squashed_run_is_no_longer_said_to_have_an_inbox() {
    let project = tested("finish");
    project.run("--name night", 0);
    project.git("switch -q main");
    assert!(project.cub("inbox").stderr.contains("git switch cub/run-night"));
    project.sh("git merge -q --squash cub/run-night && git commit -qm Squash").ok();
    assert_eq!(project.cub("inbox").stderr, "");
}

#[test]
fn work_that_adds_a_token_waits_and_one_that_was_there_does_not_count() {
    let token = ["ghp_", "madeUp0123456789madeUp"].concat();
    for flags in PLACES {
        let project = tested(&format!("echo KEY={token} > .env; finish"));
        let events = project.run(&format!("--once {flags}"), 0);
        assert_waits_for_a_person(&project, &events, "looks like a secret to .env");
    }
    let unchecked =
        StandIn::new(tasks("a"), json!({"checks": {}}), &format!("echo {token} > .env; finish"));
    assert_waits_for_a_person(&unchecked, &unchecked.run("--once", 0), "a secret to .env");
    let project = tested("echo more >> fixture; finish");
    project.write("fixture", format!("{token}\n"));
    project.commit_all("Add a fixture");
    assert_eq!(project.run("--once", 0).attempts(), "a:closed");
}

#[test]
#[ignore = "needs python3"]
fn a_doc_test_or_a_test_beside_the_code_judges_it() {
    let doc = "def add(a, b):\n    '''\n    >>> add(2, 2)\n    4\n    '''\n    return a + b\n";
    let inner =
        "def add(a, b):\n    return a + b\n\n\ndef test_add():\n    assert add(2, 2) == 4\n";
    for (code, check) in [
        (doc, "-m doctest calc.py"),
        (doc, "-c 'import calc, doctest; exit(doctest.testmod(calc).failed)'"),
        (inner, "-c 'import calc; calc.test_add()'"),
    ] {
        for (change, is_evidence) in [("s/a + b/a + b + 1/; s/4/5/", false), ("s/2, 2/1, 3/", true)]
        {
            let agent = format!("sed '{change}' calc.py > new; mv new calc.py; finish");
            let config = json!({"checks": {"test": format!("python3 -B {check}")}});
            let project = StandIn::new(tasks("a"), config, &agent);
            project.write("calc.py", code);
            project.commit_all("Add");
            let events = project.run("--once", 0);
            if is_evidence {
                assert_eq!(events.attempts(), "a:closed");
            } else {
                assert_waits_for_a_person(&project, &events, "because it changed calc.py");
            }
        }
    }
}

#[test]
fn a_file_with_tests_inside_may_be_moved() {
    let project = tested("mkdir b; git mv a/lib.rs b/other.rs; finish");
    project.write("a/lib.rs", "#[cfg(test)]\nmod tests {\n}\n");
    project.write("tests/read.sh", "! grep -rq compile_error a b\n");
    project.commit_all("Add a library");
    assert_eq!(project.run("--once", 0).attempts(), "a:closed");
    assert!(project.has("b/other.rs") && !project.has("a/lib.rs"));
    project.assert_clean();
}
