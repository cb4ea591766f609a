//! Proposes a project's `setup` and checks from the files at its root. It runs none of the
//! project's commands.

mod folder;
mod node;
mod program;
mod python;
#[cfg(test)]
mod tests;

use std::path::Path;

use indexmap::IndexMap;

use self::folder::Folder;
pub use self::program::missing_program;

/// A value for `setup`. It installs only inside the worktree, and changes no tracked file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proposal {
    pub command: String,
    /// False if the tools fetch what they lack by themselves, as Cargo and Go do.
    pub is_needed: bool,
}

/// What one toolchain contributes.
#[derive(Default)]
struct Commands {
    setup: Option<Proposal>,
    checks: Vec<(&'static str, String)>,
}

pub fn propose_setup(root: &Path) -> Option<Proposal> {
    setup_of(&Folder::at(root))
}

/// The checks that can run once the proposed setup has. Where a project has several toolchains,
/// each name starts with its toolchain's.
pub fn propose_checks(root: &Path) -> IndexMap<String, String> {
    checks_of(&Folder::at(root))
}

fn setup_of(folder: &Folder) -> Option<Proposal> {
    // Submodules go first, since a manifest may point into one.
    let steps = toolchains(folder).into_iter().filter_map(|(_, commands)| commands.setup);
    submodules(folder).into_iter().chain(steps).reduce(|first, next| Proposal {
        command: format!("{} && {}", first.command, next.command),
        is_needed: first.is_needed || next.is_needed,
    })
}

fn checks_of(folder: &Folder) -> IndexMap<String, String> {
    let mut found = toolchains(folder);
    found.retain(|(_, commands)| !commands.checks.is_empty());
    let several = found.len() > 1;
    let named = found.into_iter().flat_map(|(toolchain, commands)| {
        commands.checks.into_iter().map(move |(name, command)| {
            (if several { format!("{toolchain}-{name}") } else { name.to_owned() }, command)
        })
    });
    named.collect()
}

fn toolchains(folder: &Folder) -> Vec<(&'static str, Commands)> {
    let all = [
        ("cargo", cargo(folder)),
        ("npm", node::commands(folder)),
        ("python", python::commands(folder)),
        ("go", go(folder)),
    ];
    all.into_iter().filter_map(|(name, commands)| Some((name, commands?))).collect()
}

/// It is proposed even if its program is missing: a run should then stop, and say so.
fn needed(command: impl Into<String>) -> Option<Proposal> {
    Some(Proposal { command: command.into(), is_needed: true })
}

fn prefetch(command: &str) -> Proposal {
    Proposal { command: command.to_owned(), is_needed: false }
}

fn submodules(folder: &Folder) -> Option<Proposal> {
    folder.text(".gitmodules").filter(|text| text.contains("[submodule"))?;
    needed("git submodule update --init --recursive")
}

fn cargo(folder: &Folder) -> Option<Commands> {
    let manifest = folder.text("Cargo.toml").filter(|_| folder.can_run(&["cargo"]))?;
    let all = if manifest.contains("[workspace") { " --workspace" } else { "" };
    let mut checks = vec![("test", format!("cargo test{all}"))];
    // rustup has a `cargo-clippy` on the PATH even where the component is missing.
    if folder.can_run(&["cargo", "clippy", "--version"]) {
        checks.insert(0, ("lint", format!("cargo clippy{all} --all-targets")));
    }
    let setup = folder.shares("Cargo.lock").then(|| prefetch("cargo fetch --locked"));
    Some(Commands { setup, checks })
}

fn go(folder: &Folder) -> Option<Commands> {
    (folder.has("go.mod") && folder.can_run(&["go"])).then(|| Commands {
        setup: folder.shares("go.sum").then(|| prefetch("go mod download")),
        checks: vec![("lint", "go vet ./...".to_owned()), ("test", "go test ./...".to_owned())],
    })
}
