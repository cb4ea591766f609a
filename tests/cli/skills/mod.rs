//! `cub update`, and the skills that it installs.

mod real_claude;

use std::path::Path;

use crate::support::{Sandbox, Transport};

const STATUS: &str = ".claude/commands/cub/status.md";

/// The name and text of each file in `skills/`.
pub fn shipped() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("skills")).unwrap();
    let mut skills: Vec<_> = folder
        .map(|entry| entry.unwrap().path())
        .map(|path| {
            (
                path.file_stem().unwrap().to_str().unwrap().to_owned(),
                std::fs::read_to_string(path).unwrap(),
            )
        })
        .collect();
    skills.sort();
    skills
}

fn action_on(sandbox: &Sandbox, arguments: &str, path: &str) -> String {
    let reply = sandbox.cub(&format!("update --json {arguments}")).json();
    let change = reply["changes"].as_array().unwrap().iter().find(|change| change["path"] == path);
    change.unwrap_or_else(|| panic!("{path} is not in {reply}"))["action"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn every_file_of_the_skills_folder_is_installed_and_a_second_update_changes_nothing() {
    let sandbox = Sandbox::new(Transport::Socket);
    assert!(sandbox.cub("update --dry-run").ok().starts_with("Would change"));
    assert!(!sandbox.root.join(".claude").exists());
    sandbox.cub("update").ok();
    for (name, text) in shipped() {
        let folder = if name == "cub" { "" } else { "cub/" };
        let installed = sandbox.read(format!(".claude/commands/{folder}{name}.md"));
        assert!(
            installed.starts_with("---\n# Written by cub.") && installed.ends_with(&text[4..]),
            "{name}"
        );
    }
    assert!(sandbox.cub("update").ok().starts_with("Changed 0 files"));
}

#[test]
fn an_edited_skill_is_kept_until_forced_and_no_backup_is_lost() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.cub("update").ok();
    let ours = sandbox.read(STATUS);
    for (edit, backup) in [("First edit\n", "status.md"), ("Second edit\n", "status.2.md")] {
        sandbox.write(STATUS, ours.clone() + edit);
        assert_eq!(action_on(&sandbox, "", STATUS), "kept");
        assert!(sandbox.read(STATUS).ends_with(edit));
        assert_eq!(action_on(&sandbox, "--force", STATUS), "updated");
        assert_eq!(sandbox.read(STATUS), ours);
        assert!(sandbox.read(format!(".cub/backup/skills/{backup}")).ends_with(edit));
    }
    assert!(sandbox.read(".cub/backup/skills/status.md").ends_with("First edit\n"));
}

#[test]
fn a_skill_from_another_version_is_refreshed() {
    let sandbox = Sandbox::new(Transport::Pipe);
    // The hash is that of the two lines of text, as every version computes it.
    let mark =
        "# Written by cub. `cub update` keeps this file once you edit it. sha256:3756cb6ea03268be";
    sandbox.write(STATUS, format!("---\r\n{mark}\r\ndescription: Old\r\n---\r\nOld words\r\n"));
    assert_eq!(action_on(&sandbox, "", STATUS), "updated");
    assert!(sandbox.read(STATUS).contains("cub status --agent"));
}

#[test]
fn the_python_tools_skills_are_backed_up_and_replaced_and_the_users_own_stay() {
    let sandbox = Sandbox::new(Transport::Pipe);
    for name in ["cub", "cub:tasks", "cub:capture", "cub:mine", "deploy"] {
        sandbox.write(format!(".claude/commands/{name}.md"), format!("Text of {name}"));
    }
    sandbox.cub("update").ok();
    for name in ["cub", "cub:tasks", "cub:capture"] {
        assert_eq!(
            sandbox.read(format!(".cub/backup/skills/{}.md", name.replace(':', "-"))),
            format!("Text of {name}")
        );
    }
    assert_eq!(
        sandbox.sh("LC_ALL=C ls .claude/commands").ok(),
        "cub\ncub.md\ncub:mine.md\ndeploy.md\n"
    );
    assert!(sandbox.read(".claude/commands/cub.md").contains("@.cub/learned-routes.md"));

    sandbox.write(".claude/commands/cub.md", "My own router");
    assert_eq!(action_on(&sandbox, "", ".claude/commands/cub.md"), "kept");
}

#[test]
fn each_skill_grants_the_commands_that_it_names_and_none_grants_all_of_cub() {
    for (name, text) in shipped() {
        let [_, front, body] = text.splitn(3, "---\n").collect::<Vec<_>>()[..] else {
            panic!("{name} has no front matter")
        };
        let tools = front.lines().find_map(|line| line.strip_prefix("allowed-tools: ")).unwrap();
        let grants: Vec<_> = tools
            .split(", ")
            .filter_map(|tool| tool.strip_prefix("Bash(")?.strip_suffix(')'))
            .collect();
        assert!(!grants.contains(&"cub *") && front.contains("description: "), "{name}");
        for mention in
            crate::shell::mentions::in_markdown(body).iter().filter(|mention| mention.whole)
        {
            let covers = |grant: &&str| {
                grant
                    .strip_suffix('*')
                    .map_or(mention.line == *grant, |start| mention.line.starts_with(start))
            };
            // A pattern for a run with a value would also match `--skip-permissions`.
            let is_run =
                mention.line.starts_with("cub run ") && mention.line != "cub run --once --agent";
            let decisions = ["cub review approve", "cub review reject", "cub inbox answer"];
            let must_ask = is_run || decisions.iter().any(|it| mention.line.starts_with(it));
            assert_eq!(grants.iter().any(covers), !must_ask, "{name}: `{}`", mention.line);
        }
    }
}

#[test]
fn force_backs_up_an_edited_section_and_is_not_advised_for_a_broken_one() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let end = "<!-- END CUB MANAGED SECTION -->";
    let edited = sandbox.read("CLAUDE.md").replace(end, &format!("Mine\n{end}"));
    sandbox.write("CLAUDE.md", &edited);
    assert!(sandbox.cub("update").ok().contains("`cub update --force`"));
    let backup = ".cub/backup/instructions/CLAUDE.md";
    assert!(sandbox.cub("update --force --json").ok().contains(backup));
    assert_eq!(sandbox.read(backup), edited);

    sandbox.write("CLAUDE.md", edited.replace(end, ""));
    assert!(!sandbox.cub("update").ok().contains("--force"));
}
