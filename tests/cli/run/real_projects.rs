//! Projects with packages from the registries, run after nothing but `cub init`.
//!
//! Each has a module for each task, which holds the number 100, and a test that none holds 0.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::stand_in::{Events, StandIn, tasks};
use crate::agents::find_program;
use crate::support::{Sandbox, Transport, finish};

const MODULES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
/// How the names start of the caller's variables that say how to reach a registry.
const REGISTRY_SETTINGS: [&str; 12] = [
    "CARGO_HTTP_",
    "CARGO_REGISTRIES_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "NPM_CONFIG_REGISTRY",
    "SSL_CERT_",
    "UV_DEFAULT_INDEX",
    "UV_INDEX",
    "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS",
];

/// An empty repository, with only these programs of the caller's on its PATH.
fn repository(programs: impl IntoIterator<Item = PathBuf>) -> StandIn {
    let mut sandbox = Sandbox::bare(Transport::Pipe);
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if REGISTRY_SETTINGS.iter().any(|start| name.to_uppercase().starts_with(start)) {
            sandbox.set(&name, value);
        }
    }
    let bin = sandbox.top().join("bin");
    std::fs::create_dir(&bin).unwrap();
    for program in programs {
        std::os::unix::fs::symlink(&program, bin.join(program.file_name().unwrap())).unwrap();
    }
    sandbox.git("init -q");
    sandbox.into()
}

/// What the caller's own settings files say, if they have it.
fn callers_setting(command: &str) -> Option<String> {
    let outcome = finish(Command::new("sh").args(["-c", command]), b"");
    (outcome.code == 0).then(|| outcome.stdout.trim().to_owned())
}

/// The lanes and gates that were set up.
fn set_up(events: &Events) -> Vec<String> {
    let messages = events.0.iter().filter_map(|event| event["message"].as_str());
    let places = messages.filter_map(|it| it.strip_prefix("setting up cub-")?.split(':').next());
    places.map(str::to_owned).collect()
}

/// `module` is the path of a task's file, with `$id` in it.
fn lands_only_good_changes(project: &StandIn, module: &str) {
    project.cub("init").ok();
    project.write_tasks(tasks("a b<a c<a d<a"));
    project.commit_all("Start");
    // The first two tries of b break it. Tasks wait for each other, so that each needs a lane.
    project.agent(&format!(
        r#"touch "$HOME/$id$try"
        case $id$try in
            b2|c1|d1) wait_for b2; wait_for c1; wait_for d1;;
            b3|e1|f1) wait_for b3; wait_for e1; wait_for f1;;
        esac
        case $id$try in b1|b2) new=0;; *) new=200;; esac
        sed "s/100/$new/" {module} > "$HOME/$id.new" && cat "$HOME/$id.new" > {module}
        close; result"#
    ));
    let mut places = Vec::new();
    let mut run = |flags: &str, code: i32, expected: &str, landed: &str| {
        let events = project.run(flags, code);
        let attempts = events.attempts();
        let mut attempts = Vec::from_iter(attempts.split(' '));
        attempts.sort_unstable();
        assert_eq!(attempts.join(" "), expected, "{events:#?}");
        for id in MODULES {
            let text = project.read(module.replace("$id", id));
            assert!(text.contains(if landed.contains(id) { "200" } else { "100" }), "{id}: {text}");
        }
        project.assert_clean();
        places.extend(set_up(&events));
        places.sort();
        places.join(" ")
    };
    let all = "gate-1 lane-1 lane-2 lane-3";
    assert_eq!(run("", 1, "a:closed b:check_failed", "a"), "gate-1 lane-1");
    assert_eq!(run("--parallel 3", 1, "b:check_failed c:closed d:closed", "acd"), all);
    project.write_tasks([project.stored_tasks(), tasks("e f")].concat());
    project.commit_all("Add tasks");
    assert_eq!(run("--parallel 3", 0, "b:closed e:closed f:closed", "abcdef"), all);
    for id in MODULES {
        assert_eq!(project.entry(id)["verification_status"], "pass");
    }
}

#[test]
#[ignore = "needs npm and its registry"]
fn an_npm_workspace_with_husky() {
    let mut project = repository(["node", "npm"].map(find_program));
    project.set("npm_config_registry", callers_setting("npm config get registry").unwrap());
    for quiet in ["audit", "fund", "update_notifier"] {
        project.set(&format!("npm_config_{quiet}"), "false");
    }
    let root = json!({
        "workspaces": ["packages/*"],
        "scripts": {"prepare": "husky"},
        "devDependencies": {"husky": "9.1.7"},
    });
    let library = json!({"name": "@demo/numbers", "version": "1.0.0"});
    let application = json!({
        "name": "@demo/app",
        "scripts": {"test": "node test.js"},
        "dependencies": {"@demo/numbers": "1.0.0", "ms": "2.1.3"},
    });
    project.write("package.json", root.to_string());
    project.write("packages/numbers/package.json", library.to_string());
    project.write("packages/app/package.json", application.to_string());
    let mut test = "const assert = require('assert'), ms = require('ms');\n".to_owned();
    for id in MODULES {
        project.write(format!("packages/numbers/{id}.js"), "module.exports = 100;\n");
        test += &format!("assert.notEqual(ms(require('@demo/numbers/{id}')), '0ms');\n");
    }
    project.write("packages/app/test.js", test);
    project.write(".gitignore", "node_modules\n");
    project.write(
        ".husky/pre-commit",
        "git diff --cached --name-only >> \"$HOME/seen-in-${PWD##*/}\"\n",
    );
    project.sh("npm install").ok();

    lands_only_good_changes(&project, "packages/numbers/$id.js");
    let seen = String::from_iter((1..=3).map(|it| project.note(&format!("seen-in-cub-lane-{it}"))));
    for id in MODULES {
        assert!(seen.contains(&format!("packages/numbers/{id}.js\n")), "{id} is not in {seen}");
    }
}

#[test]
#[ignore = "needs uv in CUB_UV, and its registry"]
fn a_uv_project_with_an_editable_install() {
    let prefix = std::env::var_os("CUB_UV").expect("run .ci/install-uv and set CUB_UV");
    let mut project = repository([Path::new(&prefix).join("bin/uv").canonicalize().unwrap()]);
    let index = std::env::var("PIP_INDEX_URL").ok();
    if let Some(index) = index.or_else(|| callers_setting("pip config get global.index-url")) {
        project.env.entry("UV_DEFAULT_INDEX".to_owned()).or_insert(index.into());
    }
    project.set("UV_PYTHON_DOWNLOADS", "never");
    let manifest = "[project]\nname = 'demo'\nversion = '1.0'\nrequires-python = '>=3.10'\n\
        [dependency-groups]\ndev = ['pytest==9.2.0']\n\
        [build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n";
    project.write("pyproject.toml", manifest);
    project.write("src/demo/__init__.py", "");
    for id in MODULES {
        project.write(format!("src/demo/{id}.py"), "NUMBER = 100\n");
        let test = format!("from demo import {id}\n\ndef test_it():\n    assert {id}.NUMBER\n");
        project.write(format!("tests/test_{id}.py"), test);
    }
    project.write(".gitignore", "__pycache__\n");
    project.sh("uv sync").ok();
    // The user's environment is active, and it imports from the checkout.
    let venv = project.root.join(".venv");
    let path = format!("{}/bin:{}", venv.display(), project.env["PATH"].display());
    project.set("PATH", path);
    project.set("VIRTUAL_ENV", venv);

    lands_only_good_changes(&project, "src/demo/$id.py");
    let found = project.sh("python -c 'import demo; print(demo.__file__)'").ok();
    assert_eq!(project.mask(found), "[TOP]/demo/src/demo/__init__.py\n");
}

#[test]
#[ignore = "needs Cargo's registry"]
fn a_cargo_project() {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let programs = ["cargo", "cargo-clippy", "clippy-driver", "rustc", "rustdoc"];
    let programs = programs.map(|name| toolchain.join(name));
    let mut project = repository(programs.into_iter().filter(|program| program.exists()));
    // Cargo takes a mirror only from the settings file there.
    let usual = || std::env::home_dir().unwrap().join(".cargo").into();
    project.set("CARGO_HOME", std::env::var_os("CARGO_HOME").unwrap_or_else(usual));
    let manifest = "[package]\nname = 'demo'\nedition = '2024'\n[dependencies]\nitoa = '=1.0.15'\n";
    project.write("Cargo.toml", manifest);
    let (mut library, mut test) = (String::new(), String::new());
    for id in MODULES {
        project.write(format!("src/{id}.rs"), "pub const NUMBER: u32 = 100;\n");
        library += &format!("pub mod {id};\n");
        test += &format!(
            "#[test]\nfn {id}() {{ assert_ne!(itoa::Buffer::new().format(demo::{id}::NUMBER), \"0\"); }}\n"
        );
    }
    project.write("src/lib.rs", library);
    project.write("tests/numbers.rs", test);
    project.write(".gitignore", "/target\n");
    project.sh("cargo generate-lockfile").ok();

    lands_only_good_changes(&project, "src/$id.rs");
}
