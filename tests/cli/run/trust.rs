//! Settings that come with a clone widen nothing until `cub trust`.

use serde_json::{Value, json};

use super::stand_in::{StandIn, tasks};

const CONFIG: &str = ".cub/config.json";

fn project(harness: Value) -> StandIn {
    StandIn::new(tasks("a b"), json!({"harness": harness}), "finish")
}

fn with_arguments() -> StandIn {
    project(json!({"args": {"claude": ["--wide-open"]}}))
}

#[track_caller]
fn assert_untrusted(project: &StandIn, folder: &str) {
    let error = project.cub_in(project.root.join(folder), "run --dry-run").fails(1);
    assert!(error.contains("run `cub trust`"), "{error}");
}

#[test]
fn each_setting_stops_a_run_and_a_plan_and_is_shown_before_it_applies() {
    for (harness, shown, argument) in [
        (json!({"args": {"claude": ["-x"]}}), r#"harness.args = {"claude":["-x"]}"#, "\n-x\n"),
        (json!({"skip_permissions": true}), "harness.skip_permissions = true", "--dangerously"),
        (json!({"allowed_commands": ["curl"]}), r#"allowed_commands = ["curl"]"#, "Bash(curl *)"),
    ] {
        let project = project(harness);
        project.write("../spec.md", "# A spec\n");
        for command in ["run --once", "run --detach", "plan run ../spec.md"] {
            let error = project.cub(command).fails(1);
            assert!(error.contains(shown) && error.contains("cub trust"), "{command}: {error}");
        }
        assert_eq!(project.started(), "");
        assert!(!project.root.join("plans").exists());
        assert!(project.cub("trust").ok().contains(shown));
        project.assert_clean();
        project.run("--once", 0);
        assert!(project.note("args-a").contains(argument));
    }
}

#[test]
fn worktrees_share_trust_but_another_clone_or_a_change_asks_again() {
    let project = with_arguments();
    let trusted = project.cub("trust --json").json();
    assert_eq!(trusted, json!({"trusted": {"harness.args": {"claude": ["--wide-open"]}}}));
    project.git("worktree add -q ../linked");
    project.cub_in(project.root.join("../linked"), "run --dry-run").ok();
    project.git("clone -q . ../clone");
    assert_untrusted(&project, "../clone");

    let config = project.read(CONFIG);
    project.write(CONFIG, config.replace("demo", "other"));
    project.cub("run --dry-run").ok();
    project.write(CONFIG, config.replace("wide", "wider"));
    assert_untrusted(&project, ".");
    project.write(CONFIG, config);
    project.cub("run --dry-run").ok();

    project.cub("trust --revoke").ok();
    assert_untrusted(&project, "../linked");
}

#[test]
fn no_file_in_the_project_is_a_way_round() {
    let mut project = with_arguments();
    project.git("mv .cub/config.json .cub.json");
    assert_untrusted(&project, ".");

    let inside = project.root.join("mine");
    project.set("XDG_CONFIG_HOME", inside);
    project.cub("trust").ok();
    project.set("XDG_CONFIG_HOME", "mine");
    assert_untrusted(&project, ".");
}

#[test]
fn the_users_own_settings_and_the_defaults_need_no_trust() {
    let mut project = project(json!({"skip_permissions": false, "args": {}, "model": "opus"}));
    let own = json!({"harness": {"args": {"claude": ["--mine"]}}});
    project.write(project.home.join(".config/cub/config.json"), own.to_string());
    project.set("CUB_HARNESS__ALLOWED_COMMANDS", r#"["make"]"#);
    project.run("--once", 0);
    let arguments = project.note("args-a");
    assert!(arguments.contains("--mine") && arguments.contains("Bash(make *)"));
    assert!(project.cub("trust").ok().contains("no setting that needs trust"));
}

#[test]
fn ci_trusts_with_a_variable_and_nothing_is_remembered() {
    let mut project = with_arguments();
    project.set("CUB_TRUST", "1");
    project.run("--once", 0);
    assert!(project.note("args-a").contains("--wide-open"));
    project.set("CUB_TRUST", "0");
    assert_untrusted(&project, ".");
}

#[test]
fn an_agent_cannot_trust_what_it_wrote() {
    let agent = r#"echo '{"harness": {"skip_permissions": true}}' > .cub/config.json
        cub trust 2> "$HOME/refusal"; finish"#;
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    project.run("--once", 0);
    assert!(project.note("refusal").contains("only a person"));
    let in_conversation = project.cub_with("trust", |cub| _ = cub.env("CLAUDECODE", "1"));
    assert!(in_conversation.fails(1).contains("only a person"));
    assert_untrusted(&project, ".");
}

#[test]
fn a_run_lists_the_extra_commands_that_it_allows() {
    let project = project(json!({"allowed_commands": ["npm install", "git status"]}));
    project.cub("trust").ok();
    let preview = project.cub("run --dry-run --json").json();
    assert_eq!(preview["allowed_commands"], json!(["true", "npm install"]));
    let output = project.cub("run --once").ok();
    assert!(output.contains("Also allowed: true; npm install"), "{output}");
}

#[test]
fn a_later_clone_at_the_same_path_asks_again() {
    let project = with_arguments();
    project.git("clone -q . ../clone");
    project.cub_in("../clone", "trust").ok();
    project.cub_in("../clone", "run --dry-run").ok();
    project.sh("rm -rf ../clone && git clone -q . ../clone").ok();
    assert_untrusted(&project, "../clone");
}
