//! Sets harnesses up to call `cub-hook`, and undoes that. Only a private daemon may.

mod harness;
mod originals;
pub mod section;
mod settings;
mod target;

use std::path::PathBuf;

use cub_proto::v1::{
    FileAction, FileChange, HookChanges, InstallHooksRequest, UninstallHooksRequest,
};
use cub_proto::{Failure, Result, env};

pub use self::harness::{CLAUDE, Harness};
use self::section::State;
use self::settings::Settings;
pub use self::target::Target;
use crate::{Project, files};

const OUTER_DETAIL: &str = "Claude Code hooks, for sessions that start in a subfolder";

/// Takes the store's lock. If a settings file cannot be parsed, nothing is changed.
pub fn install(project: &Project, request: &InstallHooksRequest) -> Result<HookChanges> {
    let harnesses = chosen(&request.harnesses, &[&CLAUDE], request.local)?;
    let _lock = project.lock()?;
    let mut planned = Vec::new();
    for harness in &harnesses {
        for target in settings_files(project, harness, request.local)? {
            planned.push((harness, target.settings()?, target));
        }
    }
    let outer = outer_settings(project).filter(|_| harnesses.contains(&&CLAUDE));
    let outer = outer.map(|name| Target::read(project, &name)).transpose()?;
    let outer_settings = outer.as_ref().map(Target::settings).transpose()?;
    let [in_user, in_project] =
        [user_settings(), Some(project.root().join(CLAUDE.settings))].map(has_own_status_line);

    // First, so that git never sees the untracked file.
    if harnesses.contains(&&CLAUDE) {
        ignore_local_settings(project)?;
    }
    let mut done = HookChanges::default();
    for (harness, mut settings, target) in planned {
        settings.add_hooks(harness);
        let mut detail = format!("{} hooks", harness.title);
        if **harness == CLAUDE {
            settings.add_permissions();
            // The untracked file's status line would hide the project's, and either the user's.
            let hides_own = in_project || settings.has_own_status_line();
            if request.force || !hides_own && (!in_user || settings.has_status_line()) {
                settings.add_status_line();
                detail += ", permissions and status line";
            } else {
                settings.remove_status_line(&Settings::default());
                detail += " and permissions; your status line stays";
            }
        }
        done.changes.push(target.write_settings(&settings, &detail)?);
    }
    if let Some((target, mut settings)) = outer.zip(outer_settings) {
        settings.add_hooks(&CLAUDE);
        settings.add_permissions();
        done.changes.push(target.write_settings(&settings, OUTER_DETAIL)?);
    }
    if !request.local {
        // Decided first, since the loop creates both files.
        let import = !project.root().join("CLAUDE.md").is_symlink()
            && !project.root().join("CLAUDE.md").exists()
            && Target::read(project, "AGENTS.md")
                .is_ok_and(|agents| !section::without_section(agents.text()).trim().is_empty());
        for name in instruction_files(&harnesses) {
            done.changes.push(write_section(
                project,
                name,
                import && name == "CLAUDE.md",
                request.force,
            )?);
        }
    }
    done.next_steps =
        harnesses.iter().filter_map(|harness| harness.trust).map(str::to_owned).collect();
    Ok(done)
}

/// Takes the store's lock. If a settings file cannot be parsed, nothing is changed.
pub fn uninstall(project: &Project, request: &UninstallHooksRequest) -> Result<HookChanges> {
    let all: &[_] = if request.local { &[&CLAUDE] } else { &Harness::ALL };
    let harnesses = chosen(&request.harnesses, all, request.local)?;
    let _lock = project.lock()?;
    let mut targets = Vec::new();
    for harness in &harnesses {
        for target in settings_files(project, harness, request.local)? {
            // A file that is not JSON and never names cub is no reason to stop.
            if target.text().contains("cub") {
                target.settings()?;
                targets.push((target, format!("{} hooks", harness.title)));
            }
        }
    }
    // Unless this project put them there, the hooks in the outer file are another's.
    let is_ours =
        |name: &String| harnesses.contains(&&CLAUDE) && originals::recall(project, name).is_some();
    if let Some(name) = outer_settings(project).filter(is_ours) {
        targets.insert(0, (Target::read(project, &name)?, OUTER_DETAIL.to_owned()));
    }
    let mut done = HookChanges::default();
    for (target, detail) in targets {
        done.changes.extend(target.restore(&detail)?);
    }
    if request.local {
        return Ok(done);
    }
    let real_path = |name: &str| project.root().join(name).canonicalize().ok();
    let still_read: Vec<_> =
        instruction_files(&installed(project)).into_iter().map(real_path).collect();
    for name in instruction_files(&harnesses) {
        let Ok(target) = Target::read(project, name) else { continue };
        if harnesses.len() < Harness::ALL.len() && still_read.contains(&real_path(name)) {
            continue;
        }
        done.changes.extend(match section::state(target.text()) {
            State::Edited | State::Broken => {
                Some(target.change(FileAction::Kept, "its managed section was edited"))
            }
            _ => target.restore("managed section")?,
        });
    }
    Ok(done)
}

/// Brings the managed section up to date in the files that have one. Takes the store's lock.
pub fn refresh_sections(project: &Project, dry_run: bool, force: bool) -> Result<Vec<FileChange>> {
    let _lock = if dry_run { None } else { Some(project.lock()?) };
    let mut changes = Vec::new();
    for name in instruction_files(&Harness::ALL) {
        let Ok(target) = Target::read(project, name) else { continue };
        match section::state(target.text()) {
            State::Absent => {}
            state if dry_run && (state == State::Outdated || state == State::Edited && force) => {
                changes.push(target.change(FileAction::Updated, "managed section"));
            }
            _ => changes.push(write_section(project, name, false, force)?),
        }
    }
    Ok(changes)
}

/// The harnesses whose settings have any of cub's hooks.
pub fn installed(project: &Project) -> Vec<&'static Harness> {
    let has_hooks = |name| read_settings(project, name).is_ok_and(|settings| settings.has_hooks());
    Harness::ALL.into_iter().filter(|harness| harness.settings_files().any(has_hooks)).collect()
}

/// In a subfolder, Claude Code reads the untracked settings at the root of the repository's main
/// checkout. This is their absolute path, where that is not the project's root.
pub fn outer_settings(project: &Project) -> Option<String> {
    let repository = project.repository()?;
    let main = repository.common_dir.parent().filter(|_| repository.common_dir.ends_with(".git"));
    let main = main.unwrap_or(&repository.worktree).canonicalize().ok()?;
    let path = main.join(CLAUDE.local_settings?).into_os_string().into_string().ok();
    path.filter(|_| main != project.root())
}

pub fn read_settings(project: &Project, name: &str) -> Result<Settings> {
    Target::read(project, name)?.settings()
}

fn chosen(
    names: &[String],
    default: &[&'static Harness],
    local: bool,
) -> Result<Vec<&'static Harness>> {
    let named = names.iter().map(|name| Harness::named(name)).collect::<Result<Vec<_>>>()?;
    if let Some(harness) = named.iter().find(|harness| local && harness.local_settings.is_none()) {
        return Err(Failure::usage(format!("{} has no untracked settings file", harness.title))
            .hint("Leave out --local"));
    }
    let wanted = if named.is_empty() { default } else { &named };
    Ok(Harness::ALL.into_iter().filter(|harness| wanted.contains(harness)).collect())
}

fn settings_files<'a>(
    project: &'a Project,
    harness: &Harness,
    local: bool,
) -> Result<Vec<Target<'a>>> {
    harness
        .settings_files()
        .skip(usize::from(local))
        .map(|name| Target::read(project, name))
        .collect()
}

pub fn instruction_files(harnesses: &[&Harness]) -> Vec<&'static str> {
    let names: indexmap::IndexSet<_> =
        harnesses.iter().flat_map(|harness| harness.instructions).copied().collect();
    names.into_iter().collect()
}

fn user_settings() -> Option<PathBuf> {
    let folder =
        env::path("CLAUDE_CONFIG_DIR").or_else(|| Some(env::path("HOME")?.join(".claude")));
    folder.map(|folder| folder.join("settings.json"))
}

fn has_own_status_line(path: Option<PathBuf>) -> bool {
    let text = path.and_then(|path| files::read_text(&path).ok()?).unwrap_or_default();
    Settings::parse(&text).is_ok_and(|settings| settings.has_own_status_line())
}

/// Uses git's own list of exclusions, so that `--local` changes no tracked file.
fn ignore_local_settings(project: &Project) -> Result<()> {
    let (Some(repository), Some(name)) = (project.repository(), CLAUDE.local_settings) else {
        return Ok(());
    };
    let (exclude, rule) = (repository.common_dir.join("info/exclude"), format!("**/{name}"));
    let is_ignored = || project.git().read(["check-ignore", "--no-index", name]).is_some();
    if outer_settings(project).is_none() && is_ignored()
        || files::read_text(&exclude)?.is_some_and(|rules| rules.lines().any(|line| line == rule))
    {
        return Ok(());
    }
    files::append_line(&exclude, &rule)
}

/// An instruction file that cannot be changed safely is reported and left, since the hooks work without it.
fn write_section(project: &Project, name: &str, import: bool, force: bool) -> Result<FileChange> {
    let kept =
        |why: &str| Ok(project.file_change(&project.root().join(name), FileAction::Kept, why));
    let target = match Target::read(project, name) {
        Ok(target) => target,
        Err(failure) => return kept(&failure.message),
    };
    match section::state(target.text()) {
        State::Broken => {
            kept("its CUB MANAGED SECTION markers are not one pair; mend or remove them")
        }
        State::Edited if !force => {
            kept("its managed section was edited; `cub hooks install --force` replaces it")
        }
        State::Current => Ok(target.change(FileAction::Unchanged, "managed section")),
        state => {
            let mut detail = "managed section".to_owned();
            if state == State::Edited {
                let backup =
                    crate::store::backup::back_up(project, &target.path(), "instructions", false)?;
                detail += &format!("; yours is in {backup}");
            }
            target
                .write(section::with_section(target.text(), import), &detail)
                .or_else(|failure| kept(&failure.message))
        }
    }
}
