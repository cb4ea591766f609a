//! Proposes checks for a project from the files at its root. It runs nothing.

use std::path::Path;

use indexmap::IndexMap;

use super::files::read_text;

type Checks = Vec<(&'static str, String)>;

/// The checks for Cargo, npm, Python and Go. Where a project has several of them, each name
/// starts with its toolchain's.
pub fn propose_checks(root: &Path) -> IndexMap<String, String> {
    let mut found = vec![
        ("cargo", cargo(root)),
        ("npm", npm(root)),
        ("python", python(root)),
        ("go", go(root)),
    ];
    found.retain(|(_, checks)| !checks.is_empty());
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
    let locks = [
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
    ];
    let tool =
        locks.iter().find(|(lock, _)| root.join(lock).exists()).map_or("npm", |(_, tool)| tool);
    // `npm init` writes a test script that only fails.
    let has = |script: &str| {
        manifest["scripts"][script].as_str().is_some_and(|text| !text.contains("no test specified"))
    };
    let scripts = [
        ("lint", "lint"),
        ("typecheck", "typecheck"),
        ("typecheck", "type-check"),
        ("test", "test"),
    ];
    let command = |script| match (tool, script) {
        ("npm", "test") => "npm test".to_owned(),
        _ => format!("{tool} run {script}"),
    };
    scripts
        .into_iter()
        .filter(|(_, script)| has(script))
        .map(|(name, script)| (name, command(script)))
        .collect()
}

fn python(root: &Path) -> Checks {
    let has = |name: &str| root.join(name).exists();
    let manifests =
        ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"];
    if !manifests.into_iter().any(has) {
        return Vec::new();
    }
    let settings = read_text(&root.join("pyproject.toml")).unwrap_or_default();
    let runner = [("uv.lock", "uv run "), ("poetry.lock", "poetry run ")]
        .into_iter()
        .find(|(lock, _)| has(lock));
    let runner = runner.map_or("", |(_, runner)| runner);
    let tools = [
        (
            "lint",
            "ruff check .",
            settings.contains("[tool.ruff") || has("ruff.toml") || has(".ruff.toml"),
        ),
        ("typecheck", "mypy .", settings.contains("[tool.mypy") || has("mypy.ini")),
        ("test", if runner.is_empty() { "python3 -m pytest" } else { "pytest" }, true),
    ];
    tools
        .into_iter()
        .filter(|(.., used)| *used)
        .map(|(name, command, _)| (name, format!("{runner}{command}")))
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
        propose_checks(root.path())
            .iter()
            .map(|(name, command)| format!("{name}: {command}"))
            .collect()
    }

    #[test]
    fn each_toolchain_gets_its_own_commands() {
        assert_eq!(
            proposed(&[("Cargo.toml", "")]),
            ["lint: cargo clippy --all-targets", "test: cargo test"]
        );
        assert_eq!(proposed(&[("go.mod", "")]), ["lint: go vet ./...", "test: go test ./..."]);
        assert_eq!(proposed(&[("setup.py", "")]), ["test: python3 -m pytest"]);
        assert_eq!(
            proposed(&[("pyproject.toml", "[tool.ruff]"), ("uv.lock", "")]),
            ["lint: uv run ruff check .", "test: uv run pytest"]
        );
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
