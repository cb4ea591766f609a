//! The user's lifecycle scripts, in `.cub/hooks/` and the user's configuration folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cub_proto::Result;
use cub_proto::v1::{Caller, Task};
use serde_json::json;

use super::Run;
use super::verdict::{Cause, NotDone};
use crate::base::Project;
use crate::base::config::Config;
use crate::base::files::paths_in;
use crate::base::process::is_executable;
use crate::base::process::{self, Leftovers};
use crate::services::checks::minutes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    PreLoop,
    PreTask,
    PostTask,
    OnError,
    EndOfEpic,
    EndOfPlan,
    PostLoop,
}

/// The Python cub has two sets of folders, and both are read.
const FOLDERS: [(Moment, &str); 9] = [
    (Moment::PreLoop, "pre-session"),
    (Moment::PreLoop, "pre-loop.d"),
    (Moment::PreTask, "pre-task.d"),
    (Moment::OnError, "on-error.d"),
    (Moment::PostTask, "post-task.d"),
    (Moment::PostTask, "end-of-task"),
    (Moment::EndOfEpic, "end-of-epic"),
    (Moment::EndOfPlan, "end-of-plan"),
    (Moment::PostLoop, "post-loop.d"),
];

#[derive(Default)]
pub struct Scripts {
    found: Vec<(Moment, &'static str, PathBuf)>,
    /// Files that begin as a script does, and are not executable.
    pub skipped: Vec<String>,
    fail_fast: bool,
    time_limit: Option<Duration>,
}

/// What a script is told, beside the run's own facts.
#[derive(Default)]
pub struct Occasion<'a> {
    /// The task or the epic.
    pub task: Option<&'a Task>,
    pub plan: Option<&'a str>,
    pub succeeded: Option<bool>,
    /// Why the attempt or the run ended.
    pub reason: Option<&'a str>,
    /// Where it runs, if not in the project's root.
    pub folder: Option<&'a Path>,
}

impl Scripts {
    pub fn has_any(&self, moment: Moment) -> bool {
        self.found.iter().any(|(when, ..)| *when == moment)
    }

    pub fn find(project: &Project, caller: &Caller, config: &Config) -> Result<Self> {
        if !config.get::<bool>("hooks.enabled")? {
            return Ok(Self::default());
        }
        let user = Some(&caller.user_config_dir).filter(|folder| !folder.is_empty());
        let roots: Vec<_> = user
            .map(|folder| Path::new(folder).join("hooks"))
            .into_iter()
            .chain([project.path("hooks")])
            .collect();
        let (mut found, mut skipped) = (Vec::new(), Vec::new());
        for (moment, folder) in FOLDERS {
            for root in &roots {
                let (mut paths, others): (Vec<_>, Vec<_>) =
                    paths_in(&root.join(folder)).partition(|path| is_executable(path));
                let scripts = others.iter().filter(|path| is_script(path));
                skipped.extend(scripts.map(|path| project.relative(path)));
                paths.sort();
                found.extend(
                    paths.into_iter().map(|path| (moment, folder.trim_end_matches(".d"), path)),
                );
            }
        }
        Ok(Self {
            found,
            skipped,
            fail_fast: config.get("hooks.fail_fast")?,
            time_limit: minutes(config, "hooks.timeout_minutes")?,
        })
    }
}

fn is_script(path: &Path) -> bool {
    path.is_file() && fs_err::read(path).is_ok_and(|text| text.starts_with(b"#!"))
}

impl Run<'_> {
    /// Runs the moment's scripts. One that fails is a warning, unless it comes before the work
    /// and `hooks.fail_fast` is set.
    pub fn run_scripts(&self, moment: Moment, occasion: &Occasion) -> Result<(), NotDone> {
        let scripts = &self.settings.scripts;
        let is_before = matches!(moment, Moment::PreLoop | Moment::PreTask);
        for (_, name, path) in scripts.found.iter().filter(|(when, ..)| *when == moment) {
            let limit = scripts.time_limit.unwrap_or(Duration::MAX);
            // Those that come afterwards clean up, so even a run that must stop now waits for them.
            let cancelled = || is_before && self.must_stop_now();
            let what = format!("the script {}", self.project.relative(path));
            // A server that a script starts for the checks is the script's to stop.
            let command = self.script_command(name, path, occasion);
            let failure = match process::run_limited(command, limit, Leftovers::Keep, &cancelled) {
                Ok(finished) => NotDone::unless_passed(Cause::Runner, &what, finished).err(),
                Err(error) => Some(NotDone::new(Cause::Runner, error.to_string())),
            };
            let Some(mut failure) = failure else { continue };
            if let Some(line) = failure.output.lines().last() {
                failure.reason = format!("{}: {line}", failure.reason);
            }
            if failure.cause == Cause::Stopped || (is_before && scripts.fail_fast) {
                return Err(failure);
            }
            self.reporter.warn(occasion.task.map_or("", |task| &task.id), failure.reason, []);
        }
        Ok(())
    }

    pub fn run_epic_scripts(&self, epics: &[Task], succeeded: bool) {
        for epic in epics {
            let occasion =
                Occasion { task: Some(epic), succeeded: Some(succeeded), ..Occasion::default() };
            let _ = self.run_scripts(Moment::EndOfEpic, &occasion);
        }
    }

    /// Those for the epics and the plan that the task was the last of.
    pub fn run_finishing_scripts(&self, task: &Task, epics: &[Task], succeeded: bool) {
        self.run_epic_scripts(epics, succeeded);
        if let Some(plan) = self.tasks.finished_plan(task) {
            let occasion =
                Occasion { plan: Some(plan), succeeded: Some(succeeded), ..Occasion::default() };
            let _ = self.run_scripts(Moment::EndOfPlan, &occasion);
        }
    }

    fn script_command(&self, name: &str, path: &Path, occasion: &Occasion) -> Command {
        let (root, harness) = (self.project.root(), self.settings.harness().name());
        let (id, title) =
            (occasion.task.map(|task| &*task.id), occasion.task.map(|task| &*task.title));
        let is_epic = name == "end-of-epic";
        let own = json!({
            "session_id": self.folder.id, "harness": harness, "project_dir": root.to_string_lossy(),
            "task_id": id.filter(|_| !is_epic), "task_title": title.filter(|_| !is_epic),
            "epic_id": id.filter(|_| is_epic), "epic_title": title.filter(|_| is_epic),
            "plan_id": occasion.plan, "success": occasion.succeeded,
        });
        let context = self.with_facts(own, occasion.reason, None);
        let mut command = Command::new(path);
        command.current_dir(occasion.folder.unwrap_or(root)).env("CUB_PROJECT_DIR", root);
        for (variable, value) in [
            ("CUB_HOOK_NAME", Some(name)),
            ("CUB_HOOK_CONTEXT", Some(&context.to_string())),
            ("CUB_HARNESS", Some(harness)),
            ("CUB_SESSION_ID", Some(&self.folder.id)),
            ("CUB_TASK_ID", id),
            ("CUB_TASK_TITLE", title),
            ("CUB_EXIT_CODE", occasion.succeeded.map(|is_ok| if is_ok { "0" } else { "1" })),
        ] {
            command.env(variable, value.unwrap_or_default().replace('\0', ""));
        }
        command
    }
}
