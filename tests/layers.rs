//! Holds the layers of `cubd` that `docs/architecture.md` describes. It allows no exception.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each imports only those before it.
const LAYERS: [&str; 7] = ["base", "model", "store", "agents", "services", "rpc", "daemon"];

/// A file's module path, and its text without comments. The three crates share one tree of paths.
fn sources() -> Vec<(Vec<String>, String)> {
    ["cubd/core/src", "cubd/jobs/src", "cubd/src"].into_iter().flat_map(sources_in).collect()
}

fn sources_in(folder: &str) -> Vec<(Vec<String>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let (mut open, mut sources) = (vec![root.clone()], Vec::new());
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|end| end == "rs") && path != root.join("lib.rs") {
            let inside: PathBuf = path.strip_prefix(&root).unwrap().with_extension("");
            let module = inside.iter().map(|part| part.to_str().unwrap().to_owned());
            let text = std::fs::read_to_string(&path).unwrap();
            let module = module.filter(|part| part != "mod").collect();
            sources.push((module, comment.replace_all(&text, "").into_owned()));
        }
    }
    sources
}

/// Reads one path, or a tree of them in braces, and adds each to `found`.
fn read_tree<'a>(
    tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    mut path: Vec<String>,
    found: &mut Vec<Vec<String>>,
) {
    loop {
        match tokens.next() {
            Some("{") => {
                while tokens.next_if_eq(&"}").is_none() {
                    read_tree(tokens, path.clone(), found);
                    while tokens.next_if(|token| *token != "}").is_some_and(|token| token != ",") {}
                }
                return;
            }
            Some("crate") => path.clear(),
            Some("super") => drop(path.pop()),
            Some("self") | None => {}
            Some(name) => path.push(name.to_owned()),
        }
        if tokens.next_if_eq(&"::").is_none() {
            return found.push(path);
        }
    }
}

/// Every path in `text` that begins with `crate` or `super`, from the crate's root.
fn imports(module: &[String], text: &str) -> Vec<Vec<String>> {
    let (start, token) =
        (Regex::new(r"\b(crate|super)::").unwrap(), Regex::new(r"::|\w+|\S").unwrap());
    let inner_tests = text.find("mod tests {").unwrap_or(usize::MAX);
    let mut found = Vec::new();
    for place in
        start.find_iter(text).map(|it| it.start()).filter(|at| !text[..*at].ends_with("::"))
    {
        let inner = (place > inner_tests).then(|| "tests".to_owned());
        let mut tokens = token.find_iter(&text[place..]).map(|it| it.as_str()).peekable();
        read_tree(&mut tokens, module.iter().cloned().chain(inner).collect(), &mut found);
    }
    found
}

#[test]
fn a_layer_imports_only_those_above_it_and_no_folders_form_a_cycle() {
    let sources = sources();
    let folders: BTreeSet<&[String]> =
        sources.iter().filter_map(|(module, _)| module.get(..2)).collect();
    let rank = |path: &[String]| {
        let rank = LAYERS.iter().position(|layer| path.first().is_some_and(|first| first == layer));
        rank.unwrap_or_else(|| panic!("{} is in no layer", path.join("::")))
    };
    let mut edges = BTreeMap::<String, BTreeSet<String>>::new();
    for (module, text) in &sources {
        for path in imports(module, text) {
            let (from, to) = (module.join("::"), path.join("::"));
            assert!(rank(&path) <= rank(module), "{from} imports {to}, from a lower layer");
            if let Some((from, to)) = module.get(..2).zip(path.get(..2))
                && from != to
                && folders.contains(to)
            {
                edges.entry(from.join("/")).or_default().insert(to.join("/"));
            }
        }
    }
    assert!(edges.len() > 30, "the imports were not understood");
    // What is left after taking away whatever imports nothing, or is imported by nothing, is a cycle.
    loop {
        let before = edges.clone();
        edges.values_mut().for_each(|imported| imported.retain(|to| before.contains_key(to)));
        edges.retain(|from, to| !to.is_empty() && before.values().any(|it| it.contains(from)));
        if edges == before {
            break;
        }
    }
    assert!(edges.is_empty(), "these import each other: {edges:#?}");
}

#[test]
fn the_model_does_no_io_and_reads_no_clock() {
    let impure = r"\b(fs|fs_err|disk|rusqlite|env)::|base::\{?(files|git|Project)|std::process|(clock|Timestamp|SystemTime|Instant)::now";
    let impure = Regex::new(impure).unwrap();
    for (module, text) in sources().iter().filter(|(module, _)| module[0] == "model") {
        let rules = text.split("mod tests {").next().unwrap();
        let found = impure.find(rules).filter(|_| !module.contains(&"tests".to_owned()));
        assert_eq!(found, None, "in {}", module.join("::"));
    }
}

#[test]
fn imports_are_read_in_every_form() {
    let module = ["services", "run", "start"].map(str::to_owned);
    let text =
        "use crate::{base::{self, git as g}, model::a}; super::super::plan::f(); pub(super) fn x()";
    let found: Vec<String> = imports(&module, text).iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["base", "base::git", "model::a", "services::plan::f"]);
}
