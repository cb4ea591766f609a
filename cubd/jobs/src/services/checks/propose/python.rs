//! The commands of a Python project. Its packages always go into `.venv`.

use serde_json::Value;

use super::{Commands, Folder, needed};

const MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];
const REQUIREMENTS: [&str; 13] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "requirements_test.txt",
    "test-requirements.txt",
    "requirements/base.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
    "tests/requirements.txt",
    "test/requirements.txt",
];
/// The extras and groups that tests are taken to need.
const FOR_TESTS: [&str; 4] = ["test", "tests", "testing", "dev"];

#[derive(Clone, Copy, PartialEq)]
enum Installer {
    Uv,
    Poetry,
    Pip,
}

/// A check, and the package that it runs.
struct Tool {
    check: &'static str,
    package: &'static str,
    command: &'static str,
}

/// Packages that are installed only on request.
#[derive(Clone)]
struct Group {
    name: String,
    is_extra: bool,
    packages: Vec<String>,
}

/// What setup installs for the checks.
struct Plan {
    groups: Vec<Group>,
    /// The tools that no list of the project's is known to bring.
    additions: Vec<&'static str>,
}

pub fn commands(folder: &Folder) -> Option<Commands> {
    let mut files = Vec::from_iter(REQUIREMENTS.into_iter().filter(|file| folder.shares(file)));
    if files.is_empty() && !MANIFESTS.iter().any(|file| folder.has(file)) {
        let is_test = |name: &String| name.starts_with("test_") && name.ends_with(".py");
        let has_tests =
            ["", "tests", "test"].iter().any(|it| folder.names_in(it).iter().any(is_test));
        return has_tests.then(|| without_packages(folder, &Value::Null));
    }
    let settings: Value = (folder.text("pyproject.toml"))
        .and_then(|text| toml::from_str::<toml::Table>(&text).ok())
        .and_then(|table| serde_json::to_value(table).ok())
        .unwrap_or_default();
    let installer = match (folder.has("uv.lock"), folder.has("poetry.lock")) {
        (true, _) => Installer::Uv,
        (_, true) => Installer::Poetry,
        _ => Installer::Pip,
    };
    files.retain(|_| installer == Installer::Pip);
    // An application lists its packages in requirements files, and often cannot be built.
    let is_package = folder.has("setup.py")
        || match (settings["build-system"].is_object(), settings["project"].is_object()) {
            (true, _) => settings["tool"]["poetry"]["package-mode"] != false,
            (false, has_project) => has_project && files.is_empty(),
        };
    if installer == Installer::Pip && !is_package && files.is_empty() {
        return Some(without_packages(folder, &settings));
    }
    let mut tools = tools(folder, &settings);
    tools.retain(|tool| is_declared(folder, &settings, tool) || is_installed(folder, tool));
    let plan = Plan::of(folder, &settings, installer, is_package, &files, &tools);
    let (setup, program) = match installer {
        Installer::Uv => (uv(folder, &settings, &plan), "uv"),
        Installer::Poetry => (poetry(&plan), "poetry"),
        Installer::Pip => (pip(folder, is_package, &files, &plan), "python3"),
    };
    let check = |tool: &Tool| {
        let runner = match installer {
            Installer::Uv if plan.additions.contains(&tool.package) => {
                format!("uv run --with {} ", tool.package)
            }
            Installer::Uv | Installer::Poetry => format!("{program} run "),
            Installer::Pip if tool.package == "pytest" => "python3 -m ".to_owned(),
            Installer::Pip => String::new(),
        };
        (tool.check, runner + tool.command)
    };
    let checks = tools.iter().filter(|_| folder.can_run(&[program])).map(check).collect();
    Some(Commands { setup: needed(setup), checks })
}

/// With nothing to install, the checks use what the machine has.
fn without_packages(folder: &Folder, settings: &Value) -> Commands {
    let check = |tool: Tool| match tool.package {
        // As a module, it lets the tests import from the root.
        "pytest" if has_module(folder, "pytest") => Some((tool.check, "python3 -m pytest".into())),
        program => folder.can_run(&[program]).then(|| (tool.check, tool.command.to_owned())),
    };
    let checks = tools(folder, settings).into_iter().filter_map(check).collect();
    Commands { setup: None, checks }
}

/// pytest, and the linters that the project has settings for.
fn tools(folder: &Folder, settings: &Value) -> Vec<Tool> {
    let all = [
        Tool { check: "lint", package: "ruff", command: "ruff check ." },
        Tool { check: "typecheck", package: "mypy", command: "mypy ." },
        Tool { check: "test", package: "pytest", command: "pytest" },
    ];
    let is_used = |tool: &Tool| {
        let files: &[&str] = match tool.package {
            "ruff" => &["ruff.toml", ".ruff.toml"],
            "mypy" => &["mypy.ini", ".mypy.ini"],
            _ => return true,
        };
        settings["tool"][tool.package].is_object() || files.iter().any(|file| folder.has(file))
    };
    all.into_iter().filter(is_used).collect()
}

/// Whether any list of packages names it, whether or not setup installs that list.
fn is_declared(folder: &Folder, settings: &Value, tool: &Tool) -> bool {
    let locked = format!("\nname = \"{}\"", tool.package);
    let mut listed = always_installed(settings, Installer::Poetry);
    listed
        .extend(groups(folder, settings, Installer::Poetry).into_iter().flat_map(|it| it.packages));
    listed.extend(REQUIREMENTS.iter().flat_map(|file| lines(folder, file)));
    // A section such as `[tool:pytest]` holds settings, and gives no name.
    listed.extend(lines(folder, "setup.cfg"));
    let script = folder.text("setup.py").unwrap_or_default();
    listed.extend(script.split(['"', '\'']).map(str::to_owned));
    brings(&listed, tool.package)
        || ["uv.lock", "poetry.lock"]
            .iter()
            .any(|lock| folder.text(lock).is_some_and(|text| text.contains(&locked)))
}

fn is_installed(folder: &Folder, tool: &Tool) -> bool {
    [".venv", "venv"].iter().any(|venv| folder.has(&format!("{venv}/bin/{}", tool.package)))
        || folder.can_run(&[tool.package])
        || has_module(folder, tool.package)
}

fn has_module(folder: &Folder, name: &str) -> bool {
    let script = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))";
    folder.can_run(&["python3", "-c", script, name])
}

impl Plan {
    fn of(
        folder: &Folder,
        settings: &Value,
        installer: Installer,
        is_package: bool,
        files: &[&str],
        tools: &[Tool],
    ) -> Self {
        let mut others = groups(folder, settings, installer);
        let mut installed = Vec::from_iter(files.iter().flat_map(|file| lines(folder, file)));
        if is_package || installer != Installer::Pip {
            installed.extend(always_installed(settings, installer));
        } else {
            others.retain(|group| !group.is_extra);
        }
        let mut groups =
            Vec::from_iter(others.extract_if(.., |group| FOR_TESTS.contains(&&*group.name)));
        let mut additions = Vec::new();
        for Tool { package, .. } in tools {
            let has_it = |group: &Group| brings(&group.packages, package);
            if !brings(&installed, package) && !groups.iter().any(has_it) {
                match others.iter().find(|group| has_it(group)) {
                    Some(group) => groups.push(group.clone()),
                    None => additions.push(*package),
                }
            }
        }
        Self { groups, additions }
    }

    /// The extras or the groups, each after `flag`.
    fn flags(&self, is_extra: bool, flag: &str) -> String {
        self.names(is_extra).map(|name| format!(" {flag} {name}")).collect()
    }

    fn names(&self, is_extra: bool) -> impl Iterator<Item = &str> {
        self.groups.iter().filter(move |group| group.is_extra == is_extra).map(|it| &*it.name)
    }
}

fn uv(folder: &Folder, settings: &Value, plan: &Plan) -> String {
    let own = &settings["tool"]["uv"];
    let locked = if folder.shares("uv.lock") { " --locked" } else { "" };
    let all = if own["workspace"].is_object() { " --all-packages" } else { "" };
    let groups: String = (plan.names(false))
        .filter(|name| *name != "dev" || !own["default-groups"].is_null())
        .map(|name| format!(" --group {name}"))
        .collect();
    let extras = plan.flags(true, "--extra");
    // The user's own value of the variable may name an environment elsewhere.
    format!("UV_PROJECT_ENVIRONMENT=.venv uv sync{locked}{all}{extras}{groups}")
}

fn poetry(plan: &Plan) -> String {
    let (extras, groups) = (plan.flags(true, "--extras"), plan.flags(false, "--with"));
    // The user's own settings may send packages to a cache, or to the system's Python.
    let mut line = format!(
        "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install{extras}{groups}"
    );
    if !plan.additions.is_empty() {
        line += &format!(" && .venv/bin/pip install {}", plan.additions.join(" "));
    }
    line
}

fn pip(folder: &Folder, is_package: bool, files: &[&str], plan: &Plan) -> String {
    let mut steps = vec!["python3 -m venv .venv".to_owned()];
    if !folder.ignores(".venv/pyvenv.cfg") {
        // Python does this by itself only from 3.13.
        steps.push("echo '*' > .venv/.gitignore".to_owned());
    }
    let groups = plan.flags(false, "--group");
    let package = match Vec::from_iter(plan.names(true)).join(",") {
        _ if !is_package => String::new(),
        extras if extras.is_empty() => " -e .".to_owned(),
        extras => format!(" -e '.[{extras}]'"),
    };
    let additions: String = plan.additions.iter().map(|name| format!(" {name}")).collect();
    // Files go alone, since one that has hashes allows nothing without them.
    let installs = [
        if groups.is_empty() { String::new() } else { " 'pip>=25.1'".to_owned() },
        files.iter().map(|file| format!(" -r {file}")).collect(),
        package + &groups + &additions,
    ];
    let installs = installs.iter().filter(|arguments| !arguments.is_empty());
    steps.extend(installs.map(|arguments| format!(".venv/bin/pip install{arguments}")));
    steps.join(" && ")
}

/// What the installer takes from `pyproject.toml` unasked.
fn always_installed(settings: &Value, installer: Installer) -> Vec<String> {
    let (poetry, uv) = (&settings["tool"]["poetry"], &settings["tool"]["uv"]);
    let mut lists = vec![&settings["project"]["dependencies"], &poetry["dependencies"]];
    match installer {
        Installer::Uv => lists.push(&uv["dev-dependencies"]),
        Installer::Poetry => {
            let usual = entries(&poetry["group"]).filter(|(_, group)| group["optional"] != true);
            lists.extend(usual.map(|(_, group)| &group["dependencies"]));
            lists.push(&poetry["dev-dependencies"]);
        }
        Installer::Pip => {}
    }
    lists.into_iter().flat_map(packages).collect()
}

fn groups(folder: &Folder, settings: &Value, installer: Installer) -> Vec<Group> {
    let poetry = &settings["tool"]["poetry"];
    let group = |is_extra| {
        move |(name, list): (&String, &Value)| Group {
            name: name.clone(),
            is_extra,
            packages: packages(list),
        }
    };
    let extras = entries(&settings["project"]["optional-dependencies"]);
    let mut groups = Vec::from_iter(extras.chain(entries(&poetry["extras"])).map(group(true)));
    groups.extend(entries(&settings["dependency-groups"]).map(group(false)));
    if installer == Installer::Poetry {
        let optional = entries(&poetry["group"]).filter(|(_, group)| group["optional"] == true);
        groups.extend(optional.map(|(name, it)| (name, &it["dependencies"])).map(group(false)));
    } else if installer == Installer::Pip {
        groups.extend(setuptools_extras(folder));
    }
    // A name goes into a shell line.
    groups.retain(|group| !group.name.is_empty() && group.name.chars().all(is_in_a_name));
    groups
}

/// Those of [`FOR_TESTS`] that seem to be there. `setup.py` is a program, so this is a guess, and
/// pip only warns of an extra that does not exist.
fn setuptools_extras(folder: &Folder) -> Vec<Group> {
    let texts = ["setup.py", "setup.cfg"].into_iter().filter_map(|file| folder.text(file));
    let text = String::from_iter(texts.filter(|text| text.contains("extras_require")));
    let is_key = |name: &&str| {
        [format!("\"{name}\":"), format!("'{name}':"), format!("\n{name} =")]
            .iter()
            .any(|key| text.contains(key))
    };
    let extra = |name: &str| Group { name: name.to_owned(), is_extra: true, packages: Vec::new() };
    FOR_TESTS.into_iter().filter(is_key).map(extra).collect()
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

/// From a list of requirements, or from Poetry's table of them.
fn packages(list: &Value) -> Vec<String> {
    let listed = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    let keyed = entries(list).filter(|(_, version)| version["optional"] != true);
    listed.chain(keyed.map(|(name, _)| &**name)).map(str::to_owned).collect()
}

fn lines(folder: &Folder, file: &str) -> Vec<String> {
    folder.text(file).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Whether one of the requirements is the package or, for pytest, a plugin that depends on it.
fn brings(requirements: &[String], package: &str) -> bool {
    requirements.iter().filter_map(|it| it.trim().split(|c| !is_in_a_name(c)).next()).any(|name| {
        name.eq_ignore_ascii_case(package)
            || package == "pytest" && name.starts_with("pytest-") && name != "pytest-runner"
    })
}

fn is_in_a_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}
