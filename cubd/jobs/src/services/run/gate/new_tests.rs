//! Chooses the added tests that the checks must be seen to run, and the old ones to compare them with.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::control::Language;
use super::judges::{is_test_case, test_root};

/// How a line that defines a test begins. A helper, a stub or a sample has none.
const DEFINITIONS: [&str; 16] = [
    "#[test]",
    "#[tokio::test",
    "@Test",
    "TEST(",
    "TEST_CASE(",
    "TEST_F(",
    "async def test",
    "def test",
    "describe(",
    "func Test",
    "it \"",
    "it '",
    "it(",
    "test \"",
    "test '",
    "test(",
];
/// A file with one of these says itself when it is to be left out.
const CONDITIONS: [&str; 4] = ["#![cfg(", "//go:build", "allow_module_level", "importorskip("];

/// Added tests that a runner would find or miss together, since they are placed and named alike.
#[derive(Debug)]
pub struct NewTests {
    pub language: &'static Language,
    pub added: Vec<PathBuf>,
    /// The old ones in the nearest folder that has any.
    pub beside: Vec<PathBuf>,
}

pub fn find(
    files: &[PathBuf],
    added: &HashSet<PathBuf>,
    text_of: &dyn Fn(&Path) -> Option<String>,
) -> Vec<NewTests> {
    let has_tests = |path: &&PathBuf| text_of(path).is_some_and(|text| always_has_tests(&text));
    let (new, old): (Vec<_>, Vec<_>) =
        files.iter().filter(|it| is_test_case(it)).partition(|it| added.contains(*it));
    let mut alike = BTreeMap::<_, Vec<PathBuf>>::new();
    for path in new.into_iter().filter(has_tests) {
        alike.entry((path.parent(), shape(path))).or_default().push(path.clone());
    }
    let with_old = |added: Vec<PathBuf>| {
        let (language, root) = (Language::of(&added[0])?, test_root(&added[0]));
        let old_in = |folder: &Path| {
            let there = old.iter().copied().filter(|it| it.parent() == Some(folder));
            let same =
                there.filter(|it| Language::of(it).is_some_and(|it| it.name == language.name));
            Vec::from_iter(same.filter(has_tests).cloned())
        };
        let folders = added[0].ancestors().skip(1).take_while(|it| it.starts_with(root));
        let beside = folders.map(old_in).find(|found| !found.is_empty())?;
        Some(NewTests { language, added, beside })
    };
    alike.into_values().filter_map(with_old).collect()
}

/// For each test, the line that names it.
pub fn definitions(text: &str) -> Vec<&str> {
    let (mut lines, mut found) = (text.lines().map(str::trim), Vec::new());
    while let Some(line) = lines.next() {
        let is_mark = |line: &&str| line.starts_with(['#', '@']);
        if DEFINITIONS.iter().any(|it| line.starts_with(it)) {
            found.push(if is_mark(&line) {
                lines.find(|it| !is_mark(it)).unwrap_or(line)
            } else {
                line
            });
        }
    }
    found
}

fn always_has_tests(text: &str) -> bool {
    !definitions(text).is_empty() && !CONDITIONS.iter().any(|it| text.contains(it))
}

/// What a runner's pattern would look at: `test_big_sum.py` is `test * py`.
pub fn shape(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words = stem.split(['_', '.', '-']);
    let marks = words.map(|it| if ["spec", "test", "tests"].contains(&it) { it } else { "*" });
    format!("{} {}", marks.dedup().join(" "), path.extension().unwrap_or_default().display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_known_by_the_line_with_its_name() {
        let text = "#[test]\n#[ignore]\nfn one() {\n}\nfn helper() {}\n  def test_two(self):\n";
        assert_eq!(definitions(text), ["fn one() {", "def test_two(self):"]);
    }

    #[test]
    fn what_defines_a_test_is_compared_with_its_nearest_old_ones() {
        let old = "tests/test_a.py tests/helper.py tests/slow/test_b.py pkg/c_test.go c_test.go";
        let text_of = |path: &Path| {
            let name = path.to_str().unwrap();
            let text = match name {
                _ if name.contains("helper") => "def build(): pass",
                _ if name.contains("numpy") => "importorskip('numpy')\ndef test_it(): pass",
                _ if name.ends_with(".go") => "func TestIt() {}",
                _ if name.ends_with(".js") => "test('it', () => {})",
                _ => "class It:\n    def test_it(self): pass",
            };
            Some(text.to_owned())
        };
        for (added, expected) in [
            ("tests/deep/test_d.py", "tests/deep/test_d.py | tests/test_a.py"),
            ("tests/slow/test_d.py", "tests/slow/test_d.py | tests/slow/test_b.py"),
            ("pkg/d_test.go", "pkg/d_test.go | pkg/c_test.go"),
            (
                "tests/test_d.py tests/test_e_f.py tests/g_tests.py",
                "tests/g_tests.py | tests/test_a.py; tests/test_d.py tests/test_e_f.py | tests/test_a.py",
            ),
            ("tests/test_helpers.py tests/test_numpy.py tests/fixtures/test_d.py", ""),
            ("tests/d.test.js e2e/test_d.py other/d_test.go pkg/d.go", ""),
        ] {
            let paths = |names: &str| Vec::from_iter(names.split(' ').map(PathBuf::from));
            let names = |paths: &[PathBuf]| paths.iter().map(|it| it.display()).join(" ");
            let (files, new) = ([paths(old), paths(added)].concat(), paths(added));
            let found = find(&files, &HashSet::from_iter(new), &text_of);
            let mut found =
                found.iter().map(|it| format!("{} | {}", names(&it.added), names(&it.beside)));
            assert_eq!(found.join("; "), expected);
        }
    }
}
