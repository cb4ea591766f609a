//! Tells the files that judge a change from the change, and says how to get their old versions back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use serde_json::Value;

use super::inner_tests;
use crate::base::files::jsonc;

const CASE_FOLDERS: [&str; 5] = ["__tests__", "e2e", "spec", "test", "tests"];
const DATA_FOLDERS: [&str; 5] = ["__mocks__", "__snapshots__", "fixtures", "snapshots", "testdata"];
/// The starts of the names of files that configure a test runner, a linter or a type checker.
const SETTINGS: &[&str] = &[
    ".c8rc",
    ".clippy.toml",
    ".coveragerc",
    ".eslintignore",
    ".eslintrc",
    ".flake8",
    ".golangci.",
    ".mocharc",
    ".mypy.ini",
    ".npmrc",
    ".nycrc",
    ".pytest.",
    ".rspec",
    ".rubocop",
    ".ruff.toml",
    "ava.config.",
    "biome.json",
    "clippy.toml",
    "conftest.py",
    "cypress.config.",
    "eslint.config.",
    "jest.config.",
    "jest.setup.",
    "karma.conf.",
    "mypy.ini",
    "nextest.toml",
    "noxfile.py",
    "phpunit.xml",
    "playwright.config.",
    "pnpm-workspace.yaml",
    "pyrightconfig.json",
    "pytest.",
    "ruff.toml",
    "setup.cfg",
    "setupTests.",
    "sitecustomize.py",
    "tox.ini",
    "tsconfig.",
    "turbo.json",
    "vite.config.",
    "vitest.",
];
/// Manifests also list packages, which the work needs. Only these parts of them judge.
const SECTIONS: [(&str, &[&str]); 3] = [
    (
        "package.json",
        &["/ava", "/c8", "/eslintConfig", "/jest", "/mocha", "/nyc", "/scripts", "/workspaces"],
    ),
    (
        "pyproject.toml",
        &[
            "/tool/coverage",
            "/tool/hatch/envs",
            "/tool/mypy",
            "/tool/poe",
            "/tool/pyright",
            "/tool/pytest",
            "/tool/ruff",
            "/tool/tox",
        ],
    ),
    (
        "Cargo.toml",
        &[
            "/lib/doctest",
            "/lib/harness",
            "/lib/test",
            "/lints",
            "/package/autotests",
            "/test",
            "/workspace/default-members",
            "/workspace/exclude",
            "/workspace/lints",
            "/workspace/members",
        ],
    ),
];

/// A project before and after a change. Paths are from the top of the repository.
pub trait Versions {
    /// The files of either.
    fn all(&self) -> &[PathBuf];
    fn changed(&self) -> &[PathBuf];
    fn is_added(&self, path: &Path) -> bool;
    fn old(&self, path: &Path) -> Result<Option<String>>;
    fn now(&self, path: &Path) -> Option<String>;
}

#[derive(Debug, Default)]
pub struct OldVersions {
    /// The judges that the change has touched. With none, there is nothing to try.
    pub changed: Vec<PathBuf>,
    /// To be made what they were, or removed if they are new.
    pub restored: Vec<PathBuf>,
    /// Files of which only a part judges, with that part as it was.
    pub rewritten: Vec<(PathBuf, String)>,
    /// The same for a file that a check names, and that holds code too. Its old tests would pass on
    /// its old code, so these get a trial of their own.
    pub self_testing: Vec<(PathBuf, String)>,
}

/// `scripts` are the files that the checks run.
pub fn old_versions(files: &impl Versions, scripts: &HashSet<PathBuf>) -> Result<OldVersions> {
    let old_tests = files.all().iter().filter(|path| is_test(path) && !files.is_added(path));
    let tested = HashSet::<&Path>::from_iter(old_tests.flat_map(|test| test.ancestors()));
    let mut old = OldVersions::default();
    for path in files.changed() {
        let is_judge = if !files.is_added(path) {
            is_test(path) || is_setting(path) || scripts.contains(path)
        } else {
            // A new `conftest.py` can skip the tests beneath it.
            let is_hidden = |folder: &&Path| name_of(folder).starts_with('.');
            let mut folders = path.ancestors().skip(1).skip_while(is_hidden);
            is_setting(path) && folders.next().is_some_and(|folder| tested.contains(folder))
        };
        if is_judge {
            old.restored.push(path.clone());
            if !is_test(path) && scripts.contains(path) && files.now(path).is_some() {
                old.self_testing.extend(with_old_parts(path, files)?.map(|it| (path.clone(), it)));
            }
        } else if !files.is_added(path) {
            let Some(text) = with_old_parts(path, files)? else { continue };
            match files.now(path) {
                Some(_) => old.rewritten.push((path.clone(), text)),
                // Only git can take away again a file that it has brought back.
                None => old.restored.push(path.clone()),
            }
        } else {
            // A new test may need a new version of what it shares with the old ones.
            if is_test(path) && !is_setting(path) && tested.contains(test_root(path)) {
                match is_rust_module(path) {
                    true => old.rewritten.push((path.clone(), "\n".to_owned())),
                    false => old.restored.push(path.clone()),
                }
            }
            continue;
        }
        old.changed.push(path.clone());
    }
    Ok(old)
}

pub fn is_test(path: &Path) -> bool {
    let name = name_of(path);
    let stem = name.split('.').next().unwrap_or(name);
    let is_named = matches!(stem, "test" | "tests")
        || stem.starts_with("test_")
        || ["_test", "_tests", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
        || [".test.", ".spec.", ".snap", ".feature"].iter().any(|part| name.contains(part));
    is_named || test_folder(path).is_some() && !name.ends_with(".md")
}

/// A test, and not the data that one reads.
pub fn is_test_case(path: &Path) -> bool {
    is_test(path) && !path.iter().any(|name| DATA_FOLDERS.iter().any(|it| name == *it))
}

pub fn is_setting(path: &Path) -> bool {
    let is_cargos = path.parent().is_some_and(|folder| folder.ends_with(".cargo"));
    is_cargos || SETTINGS.iter().any(|start| name_of(path).starts_with(start))
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The outermost.
fn test_folder(path: &Path) -> Option<&Path> {
    let names = [CASE_FOLDERS, DATA_FOLDERS];
    path.ancestors().skip(1).filter(|it| names.as_flattened().contains(&name_of(it))).last()
}

pub fn test_root(path: &Path) -> &Path {
    test_folder(path).or(path.parent()).unwrap_or(path)
}

/// Other files name it with `mod`, so it cannot be missing.
fn is_rust_module(path: &Path) -> bool {
    name_of(path).ends_with(".rs") && path.iter().any(|folder| folder == "src")
}

/// `None` unless a part of the file judges, and has changed.
fn with_old_parts(path: &Path, files: &impl Versions) -> Result<Option<String>> {
    let name = name_of(path);
    let sections = SECTIONS.iter().find(|(manifest, _)| *manifest == name).map(|it| it.1);
    let restore = inner_tests::restorer(name);
    if sections.is_none() && restore.is_none() {
        return Ok(None);
    }
    let Some(old) = files.old(path)? else { return Ok(None) };
    Ok(match (files.now(path), sections) {
        (None, None) => restore.and_then(|restore| restore(&old, "")).map(|_| old),
        (None, Some(_)) => Some(old),
        (Some(new), None) => restore.and_then(|restore| restore(&old, &new)),
        (Some(new), Some(sections)) => {
            with_old_sections(&old, &new, sections, name.ends_with(".json"))
        }
    })
}

fn with_old_sections(old: &str, new: &str, sections: &[&str], is_json: bool) -> Option<String> {
    let parse = |text: &str| match is_json {
        true => jsonc::parse(text).ok(),
        false => toml::from_str::<Value>(text).ok(),
    };
    let (old, mut mixed) = (parse(old)?, parse(new)?);
    let differing =
        Vec::from_iter(sections.iter().filter(|it| old.pointer(it) != mixed.pointer(it)));
    for section in &differing {
        let (tables, key) = section.rsplit_once('/')?;
        let mut table = mixed.as_object_mut()?;
        for name in tables.split('/').skip(1) {
            table =
                table.entry(name).or_insert(Value::Object(Default::default())).as_object_mut()?;
        }
        match old.pointer(section) {
            Some(value) => table.insert(key.to_owned(), value.clone()),
            None => table.shift_remove(key),
        };
    }
    differing.first()?;
    if is_json {
        jsonc::rewrite(new, mixed.as_object()?).ok()
    } else {
        toml::to_string(&mixed).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file with its old and its new text. An empty one means that it is not there.
    struct Files<'a>(&'a [(&'a str, &'a str, &'a str)], Vec<PathBuf>, Vec<PathBuf>);

    impl Files<'_> {
        fn texts(&self, path: &Path) -> [Option<String>; 2] {
            let (_, old, new) = self.0.iter().find(|it| path == Path::new(it.0)).unwrap();
            [old, new].map(|text| Some(text.to_string()).filter(|text| !text.is_empty()))
        }
    }

    impl Versions for Files<'_> {
        fn all(&self) -> &[PathBuf] {
            &self.1
        }
        fn changed(&self) -> &[PathBuf] {
            &self.2
        }
        fn is_added(&self, path: &Path) -> bool {
            self.texts(path)[0].is_none()
        }
        fn old(&self, path: &Path) -> Result<Option<String>> {
            Ok(self.texts(path)[0].clone())
        }
        fn now(&self, path: &Path) -> Option<String> {
            self.texts(path)[1].clone()
        }
    }

    fn old(files: &[(&str, &str, &str)]) -> OldVersions {
        let all = files.iter().map(|it| it.0.into()).collect();
        let changed = files.iter().filter(|it| it.1 != it.2).map(|it| it.0.into()).collect();
        old_versions(&Files(files, all, changed), &["check.sh".into()].into()).unwrap()
    }

    #[test]
    fn what_was_there_judges_and_new_tests_are_welcome() {
        for (path, before, after, judges) in [
            ("src/app.py", "1", "2", false),
            ("src/contest.py", "1", "2", false),
            ("tests/README.md", "1", "2", false),
            ("tests/test_new.py", "", "1", false),
            ("web/tsconfig.json", "", "1", false),
            ("check.sh", "1", "2", true),
            ("tests/helper.py", "1", "", true),
            ("web/sum.test.ts", "1", "2", true),
            ("sum_test.go", "1", "2", true),
            ("conftest.py", "", "1", true),
            (".cargo/config.toml", "", "1", true),
        ] {
            let found = old(&[("tests/test_old.py", "1", "1"), (path, before, after)]);
            assert_eq!(found.changed.len(), usize::from(judges), "{path}");
        }
    }

    #[test]
    fn the_old_tests_run_without_the_new_ones_beside_them() {
        let found = old(&[
            ("tests/conftest.py", "1", "2"),
            ("tests/deep/test_new.py", "", "1"),
            ("other/tests/test_own.py", "", "1"),
        ]);
        assert_eq!(found.restored, ["tests/conftest.py", "tests/deep/test_new.py"].map(Path::new));
    }

    #[test]
    fn a_manifest_keeps_its_new_packages_and_gets_its_old_test_settings() {
        let npm = |test, packages| {
            format!(r#"{{"scripts": {{"test": "{test}"}}, "dependencies": {packages}}}"#)
        };
        let rewritten = |name, before: &str, after: &str| {
            old(&[(name, before, after)]).rewritten.pop().map(|(_, text)| text)
        };
        let (before, more) = (npm("jest", "{}"), r#"{"ms": "2"}"#);
        assert_eq!(rewritten("package.json", &before, &npm("jest", more)), None);
        assert_eq!(rewritten("package.json", &before, &npm("true", more)), Some(npm("jest", more)));

        let after =
            "[project]\nname = \"b\"\n[tool.pytest.ini_options]\naddopts = \"-k nothing\"\n";
        let mixed = rewritten("pyproject.toml", "[project]\nname = \"a\"\n", after).unwrap();
        assert!(mixed.contains("\"b\"") && !mixed.contains("nothing"), "{mixed}");
    }

    #[test]
    fn tests_inside_a_rust_file_judge_the_rest_of_it() {
        let file = |code, tests| format!("{code}\n\n#[cfg(test)]\nmod tests {{\n    {tests}\n}}\n");
        let rewritten = |after: &str| {
            old(&[("src/lib.rs", &file("old", "strict"), after)]).rewritten.pop().map(|it| it.1)
        };
        assert_eq!(rewritten(&file("new", "strict")), None);
        assert_eq!(rewritten(&file("new", "lax")), Some(file("new", "strict")));
        assert_eq!(rewritten("new\n"), Some(file("new", "strict")));
    }
}
