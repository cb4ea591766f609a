//! The prompt for a task, from a template that a project can replace.

mod documents;
mod review;

use std::path::{Path, PathBuf};

use cub_proto::v1::Task;
use cub_proto::{Failure, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

pub use review::{criteria, for_review};

use super::backlog::Tasks;
use super::gate::RedCheck;
use super::history::History;
use super::settings::Settings;
use crate::agents::Harness;
use crate::base::Project;
use crate::base::files::read_text;
use crate::model::task::links;
use crate::model::task::origin::Origin;
use crate::store::ledger::tracked_entry;

const BUILT_IN: &str = include_str!("template.md");
const OVERRIDE: &str = "run-prompt.md";
const MAX_DEPENDENCIES: usize = 20;
const MAX_FILES: usize = 30;

pub struct Template(Environment<'static>);

impl Template {
    /// The project's template, or else the built-in one, which the project's can include.
    pub fn load(project: &Project) -> Result<Self> {
        Self::parse(read_text(&project.path(OVERRIDE))?.unwrap_or_else(|| BUILT_IN.to_owned()))
            .map_err(broken)
    }

    fn parse(source: String) -> Result<Self, minijinja::Error> {
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?,
        );
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("fenced", fenced);
        environment.add_filter("shell", |word: String| {
            shlex::try_quote(&word).unwrap_or_default().into_owned()
        });
        environment.add_template("default", BUILT_IN)?;
        environment.add_template("feedback", include_str!("feedback.md"))?;
        environment.add_template_owned(OVERRIDE, source)?;
        Ok(Self(environment))
    }

    fn render(&self, context: &Value) -> Result<String> {
        let template = self.0.get_template(OVERRIDE).map_err(broken)?;
        let prompt = template.render(Serde(context)).map_err(broken)?;
        if prompt.trim().is_empty() {
            Err(broken("the prompt comes out empty"))
        } else {
            Ok(prompt)
        }
    }
}

fn broken(error: impl std::fmt::Display) -> Failure {
    Failure::invalid(format!("the template .cub/{OVERRIDE} does not work: {error}"))
        .hint("Fix it and try it with `cub run --dry-run`, or delete it to use the built-in prompt")
}

/// A code block that no backticks in the text can end.
fn fenced(text: String) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// What the agent of one attempt finds.
pub struct Start<'a> {
    pub harness: &'static Harness,
    pub folder: &'a Path,
    pub history: &'a History,
    /// Set if a merge is under way there.
    pub conflicts: Option<&'a [PathBuf]>,
    pub red_checks: &'a [RedCheck],
}

pub fn build(
    project: &Project,
    settings: &Settings,
    tasks: &Tasks,
    task: &Task,
    start: &Start,
) -> Result<String> {
    let Start { harness, folder, history, conflicts, red_checks } = *start;
    let (epic, finished) = tasks.surroundings(&task.id, MAX_DEPENDENCIES)?;
    let origin = tasks.backlog()?.tasks().get(&task.id).and_then(Origin::of);
    let own = links::read(&task.description);
    let inherited = links::read(epic.as_ref().map_or("", |epic| &epic.description));
    let document = |path: Option<String>| documents::read(project.root(), &path?);
    let checks =
        settings.checks.iter().map(|check| json!({"name": check.name, "command": check.command}));
    settings.template.render(&json!({
        "task": describe(task),
        "epic": epic.as_ref().map(describe),
        "spec": document(own.spec.or(inherited.spec)),
        "plan": document(own.plan.or(inherited.plan)),
        "checklist": origin.filter(|origin| origin.has_box).map(|origin| origin.list),
        "instructions": documents::instructions(harness, project.root(), folder),
        "dependencies": Vec::from_iter(finished.iter().map(|task| dependency(project, task))),
        "attempt": history.used + 1,
        "previous": history.previous,
        "feedback": review::feedback(project, tasks, &task.id, true)?,
        "merging": conflicts.is_some(),
        "conflicts": Vec::from_iter(conflicts.unwrap_or_default().iter().map(|path| path.to_string_lossy())),
        "checks": Vec::from_iter(checks),
        "red_checks": red_checks,
        "harness": harness.name(),
        "can_commit": harness.can_commit(&settings.permissions),
    }))
}

fn describe(task: &Task) -> Value {
    let comments =
        task.comments.iter().map(|it| format!("\n\n[Comment by {}] {}", it.author, it.text));
    let notes = task.notes.clone() + &String::from_iter(comments);
    json!({
        "id": task.id, "title": task.title, "type": task.r#type().name(), "priority": task.priority,
        "description": task.description.trim(), "acceptance_criteria": task.acceptance_criteria,
        "labels": task.labels, "notes": notes.trim(),
    })
}

fn dependency(project: &Project, task: &Task) -> Value {
    let entry = tracked_entry(project, &task.id).ok().flatten().unwrap_or_default();
    json!({
        "id": task.id, "title": task.title, "summary": entry.approach,
        "files": Vec::from_iter(entry.files_changed.iter().take(MAX_FILES)),
        "commits": Vec::from_iter(entry.commits.iter().take(MAX_FILES).map(|commit| format!("{:.10}", commit.hash))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_is_neither_a_template_nor_the_end_of_its_block() {
        let template = Template::parse("{{ text | fenced }}".into()).unwrap();
        let rendered = template.render(&json!({"text": "{{ 1 + 1 }} <b>\n````\n"})).unwrap();
        assert_eq!(rendered, "`````\n{{ 1 + 1 }} <b>\n````\n`````");
    }

    #[test]
    fn a_misspelt_name_is_an_error() {
        let failure = Template::parse("{{ tsak }}".into()).unwrap().render(&json!({})).unwrap_err();
        assert!(failure.message.contains("run-prompt.md:1"), "{failure}");
    }
}
