//! Sets harnesses up to call `cub-hook`, and undoes that. Only a private daemon may.

mod originals;
pub mod plugin;
pub mod section;
mod settings;
mod target;

use std::path::PathBuf;

use cub_proto::v1::{
    FileAction, FileChange, HookChanges, InstallHooksRequest, UninstallHooksRequest,
};
use cub_proto::{Failure, Result};
use indexmap::IndexSet;

use self::section::State;
use self::settings::Settings;
pub use self::target::Target;
use crate::agents::hooks::Hooks;
use crate::base::{Project, files};

const IN_SUBFOLDERS: &str = ", for sessions that start in a subfolder";

/// Takes the store's lock. If a settings file cannot be parsed, nothing is changed.
pub fn install(project: &Project, request: &InstallHooksRequest) -> Result<HookChanges> {
    let harnesses = chosen(&request.harnesses, request.local, Hooks::is_default)?;
    let _lock = project.lock()?;
    let mut planned = Vec::new();
    for harness in harnesses.iter().filter(|harness| harness.plugin.is_none()) {
        let in_user = has_own_status_line(harness.user_settings.and_then(|find| find()));
        let in_project = has_own_status_line(Some(project.root().join(harness.settings)));
        let outer = outer_settings(project, harness);
        for name in harness.settings_files().skip(request.local.into()).chain(outer.as_deref()) {
            let target = Target::read(project, name)?;
            let mut settings = target.settings()?;
            settings.add_hooks(harness);
            let mut detail = format!("{} hooks", harness.title);
            if harness.user_settings.is_some() {
                settings.add_permissions();
                // The untracked file's status line would hide the project's, and either the user's.
                let hides_own = in_project || settings.has_own_status_line();
                if outer.as_deref() == Some(name) {
                    detail += IN_SUBFOLDERS;
                } else if request.force || !hides_own && (!in_user || settings.has_status_line()) {
                    settings.add_status_line();
                    detail += ", permissions and status line";
                } else {
                    settings.remove_status_line(&Settings::default());
                    detail += " and permissions; your status line stays";
                }
            }
            planned.push((target, settings, detail));
        }
    }
    // First, so that git never sees the untracked file.
    harnesses.iter().try_for_each(|harness| ignore_local_settings(project, harness))?;
    let mut done = HookChanges::default();
    for (target, settings, detail) in planned {
        done.changes.push(target.write_settings(&settings, &detail)?);
    }
    for harness in &harnesses {
        done.changes.extend(plugin::install(project, harness, request.force)?);
    }
    if !request.local {
        // A new file must import the one that it hides. Decided first, since the loop creates both.
        let hides_text = |harness: &&Hooks| {
            let [own, hidden] = harness.harness.instruction_files else { return None };
            let text = section::without_section(Target::read(project, hidden).ok()?.text());
            let is_new = project.root().join(own).symlink_metadata().is_err();
            (is_new && !text.trim().is_empty()).then_some(*own)
        };
        let importing: Vec<_> = harnesses.iter().filter_map(hides_text).collect();
        for name in instruction_files(harnesses.iter().copied()) {
            let import = importing.contains(&name);
            done.changes.push(write_section(project, name, import, request.force)?);
        }
    }
    done.next_steps =
        harnesses.iter().filter_map(|harness| harness.trust).map(str::to_owned).collect();
    Ok(done)
}

/// Takes the store's lock. If a settings file cannot be parsed, nothing is changed.
pub fn uninstall(project: &Project, request: &UninstallHooksRequest) -> Result<HookChanges> {
    let has_the_file = |harness: &Hooks| !request.local || harness.local_settings.is_some();
    let harnesses = chosen(&request.harnesses, request.local, has_the_file)?;
    let _lock = project.lock()?;
    let mut targets = Vec::new();
    for harness in &harnesses {
        let detail = format!("{} hooks", harness.title);
        // Unless this project put them there, the hooks in the outer file are another's.
        let is_ours = |name: &String| originals::recall(project, name).is_some();
        if let Some(name) = outer_settings(project, harness).filter(is_ours) {
            targets.push((Target::read(project, &name)?, detail.clone() + IN_SUBFOLDERS));
        }
        for name in harness.settings_files().skip(request.local.into()) {
            let target = Target::read(project, name)?;
            // A file that is not JSON and never names cub is no reason to stop.
            if target.text().contains("cub") {
                if harness.plugin.is_none() {
                    target.settings()?;
                }
                targets.push((target, detail.clone()));
            }
        }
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
        instruction_files(installed(project)).into_iter().map(real_path).collect();
    for name in instruction_files(harnesses.iter().copied()) {
        let Ok(target) = Target::read(project, name) else { continue };
        if harnesses.len() < Hooks::all().count() && still_read.contains(&real_path(name)) {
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
    for name in instruction_files(Hooks::all()) {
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
pub fn installed(project: &Project) -> Vec<&'static Hooks> {
    let has_hooks = |name| read_settings(project, name).is_ok_and(|settings| settings.has_hooks());
    let is_installed = |harness: &&'static Hooks| match harness.plugin {
        Some(_) => plugin::installed(project, harness).is_some(),
        None => harness.settings_files().any(has_hooks),
    };
    Hooks::all().filter(is_installed).collect()
}

/// The absolute path of the untracked settings in the main checkout's root, if that is not the project's.
pub fn outer_settings(project: &Project, harness: &Hooks) -> Option<String> {
    let repository = project.repository()?;
    let main = repository.common_dir.parent().filter(|_| repository.common_dir.ends_with(".git"));
    let main = main.unwrap_or(&repository.worktree).canonicalize().ok()?;
    let path = main.join(harness.local_settings?).into_os_string().into_string().ok();
    path.filter(|_| main != project.root())
}

/// What a settings file or a plugin has beside cub's part, without its blank space.
pub fn without_hooks(text: &str) -> String {
    let rest = Settings::parse(text).ok().and_then(|mut settings| {
        settings.remove_all(&Settings::default());
        files::jsonc::rewrite(text, settings.fields()).ok()
    });
    let rest = rest.as_deref().unwrap_or(text);
    let is_empty = plugin::is_ours(text) || files::jsonc::is_blank(rest);
    if is_empty { String::new() } else { rest.split_whitespace().collect() }
}

pub fn read_settings(project: &Project, name: &str) -> Result<Settings> {
    Target::read(project, name)?.settings()
}

/// The named harnesses, or with no name those that `by_default` picks.
pub fn chosen(
    names: &[String],
    local: bool,
    by_default: impl Fn(&Hooks) -> bool,
) -> Result<Vec<&'static Hooks>> {
    let named = names.iter().map(|name| Hooks::named(name)).collect::<Result<Vec<_>>>()?;
    if let Some(harness) = named.iter().find(|harness| local && harness.local_settings.is_none()) {
        return Err(Failure::usage(format!("{} has no untracked settings file", harness.title))
            .hint("Leave out --local"));
    }
    let is_named = |harness: &Hooks| named.iter().any(|it| it.name() == harness.name());
    Ok(Hooks::all().filter(|it| is_named(it) || named.is_empty() && by_default(it)).collect())
}

pub fn instruction_files(
    harnesses: impl IntoIterator<Item = &'static Hooks>,
) -> IndexSet<&'static str> {
    harnesses.into_iter().flat_map(|hooks| hooks.harness.instruction_files).copied().collect()
}

fn has_own_status_line(path: Option<PathBuf>) -> bool {
    let text = path.and_then(|path| files::read_text(&path).ok()?).unwrap_or_default();
    Settings::parse(&text).is_ok_and(|settings| settings.has_own_status_line())
}

/// Uses git's own list of exclusions, so that `--local` changes no tracked file.
fn ignore_local_settings(project: &Project, harness: &Hooks) -> Result<()> {
    let (Some(repository), Some(name)) = (project.repository(), harness.local_settings) else {
        return Ok(());
    };
    let (exclude, rule) = (repository.common_dir.join("info/exclude"), format!("**/{name}"));
    // If git fails, the rule is added, which does no harm.
    let is_ignored =
        || matches!(project.git().ask_if("check-ignore --no-index", &[name]), Ok(Some(_)));
    if outer_settings(project, harness).is_none() && is_ignored()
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
            kept("its CUB MANAGED SECTION markers are not one pair; fix or remove them")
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
            let written = target.write(section::with_section(target.text(), import), &detail);
            written.or_else(|failure| kept(&failure.message))
        }
    }
}
