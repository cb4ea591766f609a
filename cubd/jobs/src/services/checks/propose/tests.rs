use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The setup, then the checks, on a machine that has these programs. `pytest()` is the module.
fn proposed(programs: &str, files: Files) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }
    if files.iter().any(|(name, _)| *name == ".gitignore") {
        crate::base::git::Git::in_checkout(root.path()).change("init -q", &[]).unwrap();
    }
    let probe = |words: &[&str]| {
        let name = match words {
            ["python3", "-c", _, module] => format!("{module}()"),
            [_, subcommand, ..] => (*subcommand).to_owned(),
            _ => words[0].to_owned(),
        };
        programs.split(' ').any(|program| program == name)
    };
    let folder = Folder { root: root.path(), probe: &probe };
    let setup = setup_of(&folder).map(|Proposal { command, is_needed }| {
        format!("{}: {command}", if is_needed { "setup" } else { "prefetch" })
    });
    let checks = checks_of(&folder).into_iter().map(|(name, line)| format!("{name}: {line}"));
    setup.into_iter().chain(checks).collect()
}

const NOTHING: [&str; 0] = [];
const JEST: &str = r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}"#;
const IGNORED: (&str, &str) = (".gitignore", ".venv/\n");
const UV: &str = "setup: UV_PROJECT_ENVIRONMENT=.venv uv sync";
const POETRY: &str =
    "setup: POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install";
const PIP: &str = "setup: python3 -m venv .venv && .venv/bin/pip install";

#[test]
fn cargo_and_go_get_only_what_their_installation_can_run() {
    let rust = [("Cargo.toml", "[workspace]"), ("Cargo.lock", "")];
    assert_eq!(
        proposed("cargo clippy", &rust),
        [
            "prefetch: cargo fetch --locked",
            "lint: cargo clippy --workspace --all-targets",
            "test: cargo test --workspace"
        ]
    );
    assert_eq!(proposed("cargo", &[("Cargo.toml", "")]), ["test: cargo test"]);
    let go = [("go.mod", ""), ("go.sum", "")];
    assert_eq!(
        proposed("go", &go),
        ["prefetch: go mod download", "lint: go vet ./...", "test: go test ./..."]
    );
    assert_eq!(proposed("", &[rust, go].concat()), NOTHING);
}

#[test]
fn each_lock_file_of_node_is_installed_as_it_stands() {
    for (lock, text, setup) in [
        ("package-lock.json", "", "npm ci"),
        ("npm-shrinkwrap.json", "", "npm ci"),
        ("pnpm-lock.yaml", "", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "# yarn lockfile v1\n", "yarn install --frozen-lockfile"),
        ("yarn.lock", "# generated\n\n__metadata:\n  version: 8\n", "yarn install --immutable"),
        ("bun.lock", "", "bun install --frozen-lockfile"),
        ("README.md", "", "npm install --no-package-lock"),
    ] {
        let files = [("package.json", JEST), (lock, text)];
        assert_eq!(proposed("", &files), [format!("setup: {setup}")]);
    }
}

#[test]
fn a_lock_file_that_git_ignores_is_not_counted_on() {
    let files = [
        (".gitignore", "*.lock\n*-lock.json\n"),
        ("Cargo.toml", ""),
        ("Cargo.lock", ""),
        ("package.json", JEST),
        ("package-lock.json", ""),
        ("pyproject.toml", ""),
        ("uv.lock", ""),
    ];
    assert_eq!(
        proposed("cargo", &files)[0],
        "setup: npm install --no-package-lock && UV_PROJECT_ENVIRONMENT=.venv uv sync"
    );
}

#[test]
fn the_manifest_chooses_between_two_lock_files() {
    let manifest = r#"{"packageManager": "npm@11.0.0"}"#;
    let files = [("package.json", manifest), ("yarn.lock", ""), ("package-lock.json", "")];
    assert_eq!(proposed("", &files), ["setup: npm ci"]);
}

#[test]
fn npm_gets_only_the_scripts_that_it_has_and_can_run() {
    let manifest = r#"{"scripts": {"lint": "eslint", "test": "echo \"Error: no test specified\" && exit 1"}, "devDependencies": {"eslint": "9"}}"#;
    let files = [("package.json", manifest), ("yarn.lock", "")];
    assert_eq!(proposed("yarn", &files)[1..], ["lint: yarn run lint"]);
    let manifest = r#"{"scripts": {"lint": "no-such-linter .", "test": "sh test.sh"}}"#;
    assert_eq!(proposed("npm", &[("package.json", manifest)]), ["test: npm test"]);
    assert_eq!(proposed("npm", &[("package.json", "[not json")]), NOTHING);
}

#[test]
fn a_workspace_without_a_script_of_its_own_runs_those_of_its_packages() {
    let member = ("packages/a/package.json", JEST);
    assert_eq!(
        proposed("npm", &[("package.json", r#"{"workspaces": ["packages/*"]}"#), member]),
        ["setup: npm install --no-package-lock", "test: npm test --workspaces --if-present"]
    );
    let pnpm = [("package.json", "{}"), ("pnpm-workspace.yaml", "packages: [packages/a]"), member];
    assert_eq!(
        proposed("pnpm", &pnpm),
        ["setup: pnpm install --no-lockfile", "test: pnpm --recursive run test"]
    );
}

#[test]
fn uv_installs_the_groups_that_hold_the_tools() {
    let manifest = "[project.optional-dependencies]\ntest = ['pytest-cov']\ndocs = ['sphinx']\n\
        [dependency-groups]\ndev = []\nstyle = ['Ruff>=0.5']\n'a; b' = ['mypy']\n\
        [tool.ruff]\n[tool.mypy]\n[tool.uv.workspace]\n";
    assert_eq!(
        proposed("uv", &[("pyproject.toml", manifest), ("uv.lock", "")]),
        [
            &format!("{UV} --locked --all-packages --extra test --group style"),
            "lint: uv run ruff check .",
            "test: uv run pytest"
        ]
    );
}

#[test]
fn poetry_is_asked_only_for_its_optional_groups() {
    let manifest = "[tool.poetry.group.dev.dependencies]\nruff = '*'\n[tool.ruff]\n\
        [tool.poetry.group.qa]\noptional = true\ndependencies = { pytest = '*' }\n";
    assert_eq!(
        proposed("poetry", &[("pyproject.toml", manifest), ("poetry.lock", "")]),
        [
            &format!("{POETRY} --with qa"),
            "lint: poetry run ruff check .",
            "test: poetry run pytest"
        ]
    );
}

#[test]
fn pip_installs_the_files_and_the_package_with_what_its_tests_need() {
    let requirements = [("requirements.txt", "six"), ("requirements-dev.txt", "pytest==8 # why")];
    let extras = "[project.optional-dependencies]\ntests = ['pytest']\ndev = []\ndocs = []";
    let groups = "[project]\n[dependency-groups]\ntest = ['pytest']";
    let cases: [(Files, &str); 6] = [
        (&requirements, "-r requirements.txt -r requirements-dev.txt"),
        (&[("pyproject.toml", extras)], "-e '.[dev,tests]'"),
        (&[("pyproject.toml", extras), requirements[1]], "-r requirements-dev.txt"),
        (&[("pyproject.toml", groups)], "'pip>=25.1' && .venv/bin/pip install -e . --group test"),
        (&[("setup.py", "setup(extras_require={'test': ['pytest']})")], "-e '.[test]' pytest"),
        (&[("setup.py", "setup(tests_require=[\"pytest>=7\"])")], "-e . pytest"),
    ];
    for (files, arguments) in cases {
        assert_eq!(
            proposed("python3", &[files, &[IGNORED]].concat()),
            [&format!("{PIP} {arguments}"), "test: python3 -m pytest"]
        );
    }
}

#[test]
fn an_environment_that_git_would_list_ignores_itself() {
    assert_eq!(
        proposed("python3", &[("setup.py", "")]),
        [
            "setup: python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -e ."
        ]
    );
}

#[test]
fn a_tool_that_is_only_installed_is_added_to_the_fresh_environment() {
    let project = ("pyproject.toml", "[project]\n[tool.ruff]\n[tool.pytest.ini_options]");
    for (lock, setup, added, check) in [
        ("uv.lock", format!("{UV} --locked"), "", "uv run --with pytest pytest"),
        ("poetry.lock", POETRY.into(), " && .venv/bin/pip install pytest", "poetry run pytest"),
        ("README.md", format!("{PIP} -e ."), " pytest", "python3 -m pytest"),
    ] {
        let files = [project, (lock, ""), IGNORED];
        assert_eq!(proposed("python3 uv poetry", &files), [setup.as_str()]);
        assert_eq!(
            proposed("python3 uv poetry pytest", &files),
            [format!("{setup}{added}"), format!("test: {check}")]
        );
    }
}

#[test]
fn a_project_with_no_packages_uses_the_tools_of_the_machine() {
    let files = [("pytest.ini", ""), ("ruff.toml", "")];
    assert_eq!(proposed("python3", &files), NOTHING);
    assert_eq!(proposed("ruff pytest", &files), ["lint: ruff check .", "test: pytest"]);
    assert_eq!(proposed("pytest pytest()", &files), ["test: python3 -m pytest"]);
    assert_eq!(proposed("pytest", &[("tests/test_a.py", "")]), ["test: pytest"]);
    assert_eq!(proposed("pytest", &[("tests/a.py", "")]), NOTHING);
}

#[test]
fn several_toolchains_share_one_setup_and_no_name() {
    let files = [
        ("package.json", &*format!("\u{feff}{JEST}")),
        ("package-lock.json", ""),
        ("Cargo.toml", ""),
        ("Cargo.lock", ""),
        (".gitmodules", "[submodule \"vendor\"]\n"),
    ];
    assert_eq!(
        proposed("cargo npm", &files),
        [
            "setup: git submodule update --init --recursive && cargo fetch --locked && npm ci",
            "cargo-test: cargo test",
            "npm-test: npm test"
        ]
    );
}
