//! The instructions for writing a stage's document: the same for a skill, an interactive agent
//! and a headless one.

use cub_proto::v1::PlanStage;
use cub_proto::{Failure, Result};
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;

use super::document::{self, STAGES};
use super::folder::Folder;
use crate::base::{Project, files};

/// A longer text is only named, for the agent to read in parts.
const LONGEST_QUOTE: usize = 100_000;

pub enum Reader<'a> {
    InConversation,
    Headless,
    /// A headless agent whose document was refused, with that document if it is in no file.
    Corrected {
        problems: &'a [String],
        refused: &'a str,
    },
}

/// `id` is what the ids of the plan's epics and tasks begin with.
pub fn write(
    project: &Project,
    folder: &Folder,
    stage: PlanStage,
    id: &str,
    reader: &Reader,
) -> Result<String> {
    let spec = folder.spec(project);
    let earlier = STAGES.into_iter().take_while(|earlier| *earlier != stage);
    let earlier = earlier.map(|earlier| folder.document(earlier)).filter(|path| path.is_file());
    let inputs =
        spec.clone().into_iter().chain(earlier).map(|it| project.relative(&it)).collect_vec();
    let headless = !matches!(reader, Reader::InConversation);
    // A headless agent may not be allowed to read a spec outside the project.
    let quoted =
        spec.filter(|_| headless).map(|spec| files::read_text(&spec)).transpose()?.flatten();
    let (problems, refused) = match reader {
        Reader::Corrected { problems, refused } => (*problems, *refused),
        _ => Default::default(),
    };
    let option = |name, default: &'static str| {
        Some(folder.text(name)).filter(|value| !value.is_empty()).unwrap_or(default)
    };
    let mut values = json!({
        "stage": document::name(stage),
        "slug": folder.slug,
        "id": id,
        "inputs": inputs,
        "document": project.relative(&folder.document(stage)),
        "exists": folder.document(stage).is_file(),
        "headless": headless,
        "depth": option("depth", "standard"),
        "mindset": option("mindset", "mvp"),
        "scale": option("scale", "team"),
        "spec": quoted.as_deref().and_then(quote),
        "problems": problems,
        "refused": quote(refused),
    });
    let guide = match stage {
        PlanStage::Orient => include_str!("briefs/orient.md"),
        PlanStage::Architect => include_str!("briefs/architect.md"),
        PlanStage::Itemize | PlanStage::Unspecified => include_str!("briefs/itemize.md"),
    };
    values["guide"] = render(guide, &values)?.trim().into();
    Ok(render(include_str!("briefs/frame.md"), &values)?.trim().to_owned() + "\n")
}

fn render(template: &str, values: &serde_json::Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
        .render_str(template, Serde(values))
        .map_err(|error| Failure::other(format!("cannot write the brief: {error}")))
}

/// In a fence that the text cannot close.
fn quote(text: &str) -> Option<String> {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    (!text.trim().is_empty() && text.len() <= LONGEST_QUOTE)
        .then(|| format!("{fence}\n{}\n{fence}", text.trim_end()))
}
