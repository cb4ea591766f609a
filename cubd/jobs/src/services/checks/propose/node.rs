//! The commands of a project with a `package.json`.

use serde_json::Value;

use super::{Commands, Folder, missing_program, needed};
use crate::base::files::paths_in;

const LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];
const SCRIPTS: [(&str, &str); 4] =
    [("lint", "lint"), ("typecheck", "typecheck"), ("typecheck", "type-check"), ("test", "test")];

pub fn commands(folder: &Folder) -> Option<Commands> {
    let manifest = read_manifest(folder, ".")?;
    let tool = tool(folder, &manifest);
    let members = members(folder, &manifest);
    let is_locked = LOCKS.iter().any(|(lock, owner)| *owner == tool && folder.shares(lock));
    let installs = !members.is_empty()
        || ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"]
            .iter()
            .any(|key| manifest[key].as_object().is_some_and(|listed| !listed.is_empty()));
    let has = |manifest: &Value, script: &str| {
        manifest["scripts"][script].as_str().is_some_and(|line| {
            // `npm init` writes a test script that only fails. A package's name does not tell
            // which programs it brings.
            !line.contains("no test specified")
                && (installs || missing_program(line, folder.root).is_none())
        })
    };
    let check = |(name, script)| {
        let run = match (tool, script) {
            ("npm", "test") => "npm test".to_owned(),
            _ => format!("{tool} run {script}"),
        };
        let command = match tool {
            _ if has(&manifest, script) => run,
            _ if !members.iter().any(|member| has(member, script)) => return None,
            "npm" => format!("{run} --workspaces --if-present"),
            "pnpm" => format!("pnpm --recursive run {script}"),
            _ => return None,
        };
        Some((name, command))
    };
    Some(Commands {
        setup: needed(install(folder, &manifest, tool, is_locked))
            .filter(|_| is_locked || installs),
        checks: SCRIPTS.into_iter().filter(|_| folder.can_run(&[tool])).filter_map(check).collect(),
    })
}

fn read_manifest(folder: &Folder, package: &str) -> Option<Value> {
    serde_json::from_str(&folder.text(&format!("{package}/package.json"))?).ok()
}

/// The one that the manifest names, since an older tool's lock file is often left behind.
fn tool(folder: &Folder, manifest: &Value) -> &'static str {
    let named = manifest["packageManager"].as_str().and_then(|named| named.split('@').next());
    let found = (LOCKS.iter().find(|(_, tool)| Some(*tool) == named))
        .or_else(|| LOCKS.iter().find(|(lock, _)| folder.shares(lock)))
        .or_else(|| LOCKS.iter().find(|(lock, _)| folder.has(lock)));
    found.map_or(if folder.has("pnpm-workspace.yaml") { "pnpm" } else { "npm" }, |(_, tool)| tool)
}

fn install(folder: &Folder, manifest: &Value, tool: &str, is_locked: bool) -> String {
    let is_berry = || match manifest["packageManager"].as_str() {
        Some(named) => !named.starts_with("yarn@1."),
        None => folder.text("yarn.lock").is_some_and(|lock| lock.contains("\n__metadata:")),
    };
    let arguments = match (tool, is_locked) {
        ("npm", true) => "ci",
        ("npm", false) => "install --no-package-lock",
        ("yarn", true) if is_berry() => "install --immutable",
        // It cannot work without writing a lock file, and in CI it refuses to by default.
        ("yarn", false) if is_berry() => "install --no-immutable",
        (_, true) => "install --frozen-lockfile",
        ("bun", false) => "install --no-save",
        (_, false) => "install --no-lockfile",
    };
    format!("{tool} {arguments}")
}

/// The manifests of a workspace's packages, for patterns such as `app` and `packages/*`.
fn members(folder: &Folder, manifest: &Value) -> Vec<Value> {
    let pnpm: Value = (folder.text("pnpm-workspace.yaml"))
        .and_then(|text| serde_saphyr::from_str(&text).ok())
        .unwrap_or_default();
    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &pnpm["packages"]];
    let patterns = lists.into_iter().filter_map(Value::as_array).flatten();
    let packages =
        patterns.filter_map(Value::as_str).flat_map(|pattern| match pattern.split_once('*') {
            Some((parent, _)) => paths_in(&folder.root.join(parent)).collect(),
            None => vec![pattern.into()],
        });
    packages.filter_map(|package| read_manifest(folder, package.to_str()?)).collect()
}
