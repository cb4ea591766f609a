//! Proposes checks for a project from the files at its root. It runs nothing.

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;

use super::files::read_text;

type Checks = Vec<(&'static str, String)>;

const NPM_LOCKS: &[(&str, &str)] =
    &[("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
const PYTHON_LOCKS: &[(&str, &str)] = &[("uv.lock", "uv run "), ("poetry.lock", "poetry run ")];

/// The checks for Cargo, npm, Python and Go. Where a project has several of them, each name
/// starts with its toolchain's.
pub fn propose_checks(root: &Path) -> IndexMap<String, String> {
    let toolchains =
        [("cargo", cargo(root)), ("npm", npm(root)), ("python", python(root)), ("go", go(root))];
    let found = toolchains.into_iter().filter(|(_, checks)| !checks.is_empty()).collect_vec();
    let several = found.len() > 1;
    let named = found.into_iter().flat_map(|(toolchain, checks)| {
        checks.into_iter().map(move |(name, command)| {
            (if several { format!("{toolchain}-{name}") } else { name.to_owned() }, command)
        })
    });
    named.collect()
}

fn cargo(root: &Path) -> Checks {
    let Some(manifest) = read_text(&root.join("Cargo.toml")) else { return Vec::new() };
    let all = if manifest.contains("[workspace") { " --workspace" } else { "" };
    vec![("lint", format!("cargo clippy{all} --all-targets")), ("test", format!("cargo test{all}"))]
}

fn npm(root: &Path) -> Checks {
    let manifest = read_text(&root.join("package.json"));
    let manifest: serde_json::Value =
        manifest.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let tool = first_with_lock(root, NPM_LOCKS).unwrap_or("npm");
    let check = |script: &'static str| {
        // `npm init` writes a test script that only fails.
        manifest["scripts"][script].as_str().filter(|text| !text.contains("no test specified"))?;
        let run = if (tool, script) == ("npm", "test") { "" } else { " run" };
        Some((
            if script == "type-check" { "typecheck" } else { script },
            format!("{tool}{run} {script}"),
        ))
    };
    ["lint", "typecheck", "type-check", "test"].into_iter().filter_map(check).collect()
}

fn first_with_lock(root: &Path, locks: &[(&str, &'static str)]) -> Option<&'static str> {
    locks.iter().find(|(lock, _)| root.join(lock).exists()).map(|(_, tool)| *tool)
}

fn python(root: &Path) -> Checks {
    let has = |name: &str| root.join(name).exists();
    let manifests =
        ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"];
    if !manifests.into_iter().any(has) {
        return Vec::new();
    }
    let settings = read_text(&root.join("pyproject.toml")).unwrap_or_default();
    let runner = first_with_lock(root, PYTHON_LOCKS).unwrap_or_default();
    let has_ruff = settings.contains("[tool.ruff") || has("ruff.toml") || has(".ruff.toml");
    let tools = [
        has_ruff.then_some(("lint", "ruff check .")),
        (settings.contains("[tool.mypy") || has("mypy.ini")).then_some(("typecheck", "mypy .")),
        Some(("test", if runner.is_empty() { "python3 -m pytest" } else { "pytest" })),
    ];
    tools
        .into_iter()
        .flatten()
        .map(|(name, command)| (name, format!("{runner}{command}")))
        .collect()
}

fn go(root: &Path) -> Checks {
    let checks = [("lint", "go vet ./...".to_owned()), ("test", "go test ./...".to_owned())];
    checks.into_iter().filter(|_| root.join("go.mod").exists()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(files: &[(&str, &str)]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs_err::write(root.path().join(name), text).unwrap();
        }
        let checks = propose_checks(root.path());
        checks.iter().map(|(name, command)| format!("{name}: {command}")).collect()
    }

    #[test]
    fn each_toolchain_gets_its_own_commands() {
        let check = |files, expected: &[&str]| assert_eq!(proposed(files), expected);
        check(&[("Cargo.toml", "")], &["lint: cargo clippy --all-targets", "test: cargo test"]);
        check(&[("go.mod", "")], &["lint: go vet ./...", "test: go test ./..."]);
        check(&[("setup.py", "")], &["test: python3 -m pytest"]);
        let with_uv = [("pyproject.toml", "[tool.ruff]"), ("uv.lock", "")];
        check(&with_uv, &["lint: uv run ruff check .", "test: uv run pytest"]);
    }

    #[test]
    fn npm_gets_only_the_scripts_that_it_has() {
        let manifest = r#"{"scripts": {"lint": "eslint", "test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(
            proposed(&[("package.json", manifest), ("yarn.lock", "")]),
            ["lint: yarn run lint"]
        );
        assert_eq!(proposed(&[("package.json", "[not json")]), [""; 0]);
    }

    #[test]
    fn two_toolchains_do_not_share_a_name() {
        let files =
            [("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}"), ("setup.py", "")];
        assert_eq!(proposed(&files), ["npm-test: npm test", "python-test: python3 -m pytest"]);
    }
}
