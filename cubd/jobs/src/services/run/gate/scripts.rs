//! Finds the project's own files that a check runs, such as `check.sh` and what that starts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cub_proto::Result;
use serde_json::Value;

const INTERPRETERS: [&str; 15] = [
    ".", "bash", "bun", "dash", "deno", "node", "perl", "php", "python", "python3", "ruby", "sh",
    "source", "tsx", "zsh",
];
/// Words that come before a command's program.
const LEADS: [&str; 11] =
    ["!", "do", "elif", "else", "env", "exec", "if", "then", "time", "until", "while"];
const TASK_FILES: [(&str, &[&str]); 4] = [
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("rake", &["Rakefile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];
const PACKAGE_MANAGERS: [&str; 5] = ["bun", "npm", "pnpm", "turbo", "yarn"];

/// Those of `files` that the shell lines in `pending` run, directly or through others. A line may
/// change folder, so a file is known by the end of its path.
pub fn run_by(
    mut pending: Vec<String>,
    files: &[PathBuf],
    read: &dyn Fn(&Path) -> Result<Option<String>>,
) -> Result<HashSet<PathBuf>> {
    let (mut scripts, mut seen_files, mut seen_scripts) =
        (HashSet::new(), HashSet::new(), HashSet::new());
    let mut manifests: Option<Vec<Value>> = None;
    while let Some(text) = pending.pop() {
        let Mentions { paths, package_scripts } = mentions(&text);
        for end in paths.into_iter().filter(|end| seen_files.insert(end.clone())) {
            for path in files.iter().filter(|path| path.ends_with(&end)) {
                scripts.insert(path.clone());
                pending.extend(read(path)?);
            }
        }
        for name in package_scripts.into_iter().filter(|name| seen_scripts.insert(name.clone())) {
            if manifests.is_none() {
                let paths = files.iter().filter(|path| path.ends_with("package.json"));
                let texts = paths.map(|path| read(path)).collect::<Result<Vec<_>>>()?;
                let parsed = texts.iter().flatten().flat_map(|text| serde_json::from_str(text));
                manifests = Some(parsed.collect());
            }
            for manifest in manifests.iter().flatten() {
                let line = |when| manifest["scripts"][format!("{when}{name}")].as_str();
                pending.extend(["pre", "", "post"].into_iter().filter_map(line).map(str::to_owned));
            }
        }
    }
    Ok(scripts)
}

#[derive(Default)]
struct Mentions {
    paths: Vec<String>,
    package_scripts: Vec<String>,
}

fn mentions(text: &str) -> Mentions {
    let mut found = Mentions::default();
    for command in text.split(['\n', ';', '&', '|']) {
        let words =
            command.split_whitespace().map(|it| it.trim_matches(['"', '\'', '@', '(', ')']));
        let words = Vec::from_iter(words.skip_while(|it| LEADS.contains(it) || it.contains('=')));
        let mut paths = Vec::from_iter(words.first().filter(|program| program.contains('/')));
        for (at, word) in words.iter().enumerate() {
            let (program, rest) = (word.rsplit('/').next().unwrap_or(word), &words[at + 1..]);
            if INTERPRETERS.contains(&program) && (at == 0 || program != ".") {
                // With `$(dirname $0)/lib.sh`, the path is a later word.
                let is_path = |it: &&&str| !it.starts_with('-') && it.contains(['.', '/']);
                paths.extend(rest.iter().find(is_path));
            }
            if PACKAGE_MANAGERS.contains(&program) {
                found.package_scripts.extend(rest.iter().map(|&name| name.to_owned()));
            }
            paths.extend(TASK_FILES.iter().filter(|it| it.0 == program).flat_map(|it| it.1));
        }
        found.paths.extend(paths.into_iter().filter_map(|path| plain_end(path)));
    }
    found
}

/// What follows the last part that only a shell could make out.
fn plain_end(path: &str) -> Option<String> {
    let is_plain = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['$', '*']);
    let mut parts = Vec::from_iter(path.rsplit('/').take_while(is_plain));
    parts.reverse();
    Some(parts.join("/")).filter(|end| !end.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_what_is_run_and_not_what_is_read() {
        let manifest = r#"{"scripts": {"pretest": "node gen.js", "test": "npm run unit", "unit": "./t/unit", "start": "node app.js"}}"#;
        let files = [
            (
                "check.sh",
                "set -e\n. \"$(dirname \"$0\")/lib.sh\"\nif CI=1 ./bin/t; then sh check.sh; fi",
            ),
            ("Makefile", "test:\n\t@python3 -u tools/verify.py app.js"),
            ("package.json", manifest),
        ];
        let others = ["ci/lib.sh", "bin/t", "tools/verify.py", "gen.js", "t/unit", "app.js"];
        let all = Vec::from_iter(files.iter().map(|it| it.0).chain(others).map(PathBuf::from));
        let read = |path: &Path| {
            Ok(files.iter().find(|it| path == Path::new(it.0)).map(|it| it.1.to_owned()))
        };
        for (command, expected) in [
            ("sh check.sh", "bin/t check.sh ci/lib.sh"),
            ("cd . && make test", "Makefile tools/verify.py"),
            ("npm test", "gen.js t/unit"),
            ("grep -q x app.js && ruff check . app.js", ""),
        ] {
            let found = run_by(vec![command.to_owned()], &all, &read).unwrap();
            let mut found = Vec::from_iter(found.iter().map(|path| path.to_str().unwrap()));
            found.sort_unstable();
            assert_eq!(found.join(" "), expected, "{command}");
        }
    }
}
