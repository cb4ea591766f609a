//! The `setup` and checks that `cub init` and `cub doctor` propose.

use serde_json::{Value, json};

use super::{healthy, issues, repair};
use crate::support::{Sandbox, Transport};

const MANIFEST: &str = r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}"#;

fn setting(sandbox: &Sandbox, key: &str) -> Value {
    serde_json::from_str::<Value>(&sandbox.read(".cub/config.json")).unwrap()[key].take()
}

fn use_pnpm(sandbox: &Sandbox) {
    sandbox.write("package.json", MANIFEST);
    sandbox.write("pnpm-lock.yaml", "");
    sandbox.install_script("pnpm", r#"touch "$HOME/ran""#);
}

#[test]
fn init_proposes_a_setup_without_running_it_and_keeps_the_users_own() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    use_pnpm(&sandbox);
    assert!(sandbox.cub("init").ok().contains("with a setup command and the checks test"));
    assert_eq!(setting(&sandbox, "setup"), "pnpm install --frozen-lockfile");
    assert!(!sandbox.home.join("ran").exists());
    for own in ["make deps", ""] {
        sandbox.write(".cub/config.json", json!({"setup": own}).to_string());
        sandbox.cub("init").ok();
        assert_eq!(setting(&sandbox, "setup"), own);
    }
}

#[test]
fn clippy_is_asked_for_away_from_the_project_and_proposed_only_if_it_answers() {
    for (code, lint) in [(0, json!("cargo clippy --all-targets")), (1, Value::Null)] {
        let sandbox = Sandbox::bare(Transport::Pipe);
        sandbox.write("Cargo.toml", "");
        sandbox.install_script("cargo", &format!(r#"echo "$PWD $*" >> "$HOME/ran"; exit {code}"#));
        sandbox.cub("init").ok();
        let checks = setting(&sandbox, "checks");
        assert_eq!((&checks["lint"], &checks["test"]), (&lint, &json!("cargo test")));
        let calls = sandbox.read(sandbox.home.join("ran"));
        assert!(calls.lines().all(|call| call == "/ clippy --version"), "{calls}");
    }
}

#[test]
fn doctor_writes_a_missing_setup_unless_none_is_wanted() {
    let sandbox = healthy(Transport::Pipe);
    use_pnpm(&sandbox);
    repair(&sandbox, "config", "`pnpm install --frozen-lockfile` is proposed");
    assert_eq!(setting(&sandbox, "setup"), "pnpm install --frozen-lockfile");
    sandbox.write(".cub/config.json", r#"{"setup": null}"#);
    repair(&sandbox, "config", "no setup");
    sandbox.write(".cub/config.json", r#"{"setup": ""}"#);
    assert_eq!(issues(&sandbox), [] as [Value; 0]);
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn doctor_misses_the_program_of_a_setup_but_not_one_that_the_setup_may_install() {
    let sandbox = healthy(Transport::Pipe);
    let config = json!({"setup": "no-such-tool venv .venv", "checks": {"test": "no-such-pytest"}});
    sandbox.write(".cub/config.json", config.to_string());
    let found = issues(&sandbox);
    let says = |issue: &Value| issue["message"].as_str().unwrap().contains("runs no-such-tool,");
    assert!(found.len() == 1 && says(&found[0]), "{found:#?}");
}
