//! Chooses the files to spoil, to prove that the checks read the gate's copy of a change.
//!
//! A whole package is spoiled first, which tells a second copy of it from a file that no test covers.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::judges::{is_setting, is_test};

/// Parses in no language.
pub const NONSENSE: &str = "\n)]} spoiled by cub ([{\n";
/// In a package, but not installed with it.
const ASIDE: [&str; 10] = [
    "benches",
    "benchmarks",
    "bin",
    "doc",
    "docs",
    "example",
    "examples",
    "migrations",
    "scripts",
    "tools",
];

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    extensions: &'static [&'static str],
    manifests: &'static [&'static str],
    /// Its files are read only as they are imported. A compiler reads all of a package.
    pub is_interpreted: bool,
    /// An ending that fails when the file is run, and that linters accept.
    pub raise: Option<&'static str>,
    /// A file that makes each top folder importable by itself, even with no manifest.
    folder_mark: Option<&'static str>,
}

const fn plain(
    name: &'static str,
    extensions: &'static [&'static str],
    manifests: &'static [&'static str],
) -> Language {
    Language { name, extensions, manifests, is_interpreted: false, raise: None, folder_mark: None }
}

static LANGUAGES: [Language; 7] = [
    Language {
        is_interpreted: true,
        raise: Some("\n\nraise RuntimeError\n"),
        folder_mark: Some("__init__.py"),
        ..plain("Python", &["py"], &["pyproject.toml", "setup.py", "setup.cfg"])
    },
    Language {
        is_interpreted: true,
        raise: Some("\nthrow new Error();\n"),
        ..plain(
            "JavaScript",
            &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
            &["package.json"],
        )
    },
    plain("Rust", &["rs"], &["Cargo.toml"]),
    plain("Go", &["go"], &["go.mod"]),
    Language { is_interpreted: true, ..plain("Ruby", &["rb"], &["Gemfile"]) },
    plain("Java", &["java", "kt"], &["pom.xml", "build.gradle", "build.gradle.kts"]),
    plain("C", &["c", "cc", "cpp", "h", "hpp"], &["CMakeLists.txt", "meson.build"]),
];

#[derive(Debug)]
pub struct Control {
    pub language: &'static Language,
    folder: PathBuf,
    pub sources: Vec<PathBuf>,
    /// The package's tests in that language.
    pub tests: Vec<PathBuf>,
    /// No other copy can exist of what is new.
    pub is_new: bool,
}

impl Control {
    pub fn name(&self) -> String {
        let folder = self.folder.to_string_lossy();
        let place = if folder.is_empty() { "the project" } else { &folder };
        format!("the {} code in {place}", self.language.name)
    }
}

/// A control for each package with a changed source file. `files` are all that are there now.
pub fn for_changes(
    changed: &[PathBuf],
    files: &[PathBuf],
    added: &HashSet<PathBuf>,
) -> Vec<Control> {
    let known = HashSet::<&Path>::from_iter(files.iter().map(PathBuf::as_path));
    let mut controls = Vec::new();
    for language in &LANGUAGES {
        let is_written_in = |path: &&PathBuf| language.writes(path);
        let package_of = |path: &Path| {
            let has_manifest = |folder: &&Path| {
                language.manifests.iter().any(|it| known.contains(&*folder.join(it)))
            };
            path.ancestors().skip(1).find(has_manifest).map(Path::to_owned)
        };
        let mut packages = BTreeMap::new();
        for path in changed.iter().filter(is_written_in) {
            let package = package_of(path);
            if let Some(folder) = language.folder_of(path, package.as_deref()) {
                packages.insert(folder, package);
            }
        }
        for (folder, package) in packages {
            let own = files.iter().filter(is_written_in).filter(|it| package_of(it) == package);
            let (tests, mut sources): (Vec<_>, Vec<_>) = own.cloned().partition(|it| is_test(it));
            sources.retain(|path| {
                path.starts_with(&folder) && language.folder_of(path, package.as_deref()).is_some()
            });
            let is_marked =
                |path: &PathBuf| language.folder_mark.is_some_and(|it| path.ends_with(it));
            if !sources.is_empty() && (package.is_some() || sources.iter().any(is_marked)) {
                let is_new = sources.iter().all(|path| added.contains(path));
                controls.push(Control { language, folder, sources, tests, is_new });
            }
        }
    }
    controls
}

impl Language {
    pub fn of(path: &Path) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.writes(path))
    }

    fn writes(&self, path: &Path) -> bool {
        path.extension().is_some_and(|found| self.extensions.iter().any(|it| found == *it))
    }

    /// The folder that is installed along with the file. `None` if the file is no source.
    fn folder_of(&self, path: &Path, package: Option<&Path>) -> Option<PathBuf> {
        let package = package.unwrap_or(Path::new(""));
        let mut inside = path.strip_prefix(package).ok()?.iter().map(|part| part.to_string_lossy());
        let (top, is_in_folder) = (inside.next()?, inside.next().is_some());
        let name = path.file_name()?.to_string_lossy();
        let builds = matches!(&*top, "build.rs" | "setup.py") || top.contains(".config.");
        let is_aside = top.starts_with('.') || ASIDE.contains(&&*top) || name.ends_with(".d.ts");
        let is_by_folder = self.folder_mark.is_some() && is_in_folder;
        (!(builds || is_aside || is_test(path) || is_setting(path)))
            .then(|| if is_by_folder { package.join(&*top) } else { package.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_changed_package_is_spoiled_without_what_runs_its_tests() {
        let files = "pyproject.toml setup.py conftest.py src/a/__init__.py src/a/b.py lib/c.py fresh/d.py \
                     scripts/e.py tests/test_a.py static/f.js web/package.json web/vite.config.js web/g.js \
                     web/src/h.ts web/src/h.test.ts web/inner/package.json web/inner/i.js README.md";
        let files = Vec::from_iter(files.split(' ').map(PathBuf::from));
        for (changed, expected) in [
            ("src/a/b.py", "src/a/__init__.py src/a/b.py | tests/test_a.py"),
            ("web/src/h.ts", "web/g.js web/src/h.ts | web/src/h.test.ts"),
            ("README.md", ""),
            ("scripts/e.py", ""),
            ("tests/test_a.py", ""),
            ("static/f.js", ""),
            ("fresh/d.py", ""),
        ] {
            let names = |paths: &[PathBuf]| {
                Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap())).join(" ")
            };
            let controls = for_changes(&[changed.into()], &files, &["fresh/d.py".into()].into());
            let found = controls
                .iter()
                .filter(|it| !it.is_new)
                .map(|it| format!("{} | {}", names(&it.sources), names(&it.tests)));
            assert_eq!(String::from_iter(found), expected, "{changed}");
        }
    }
}
