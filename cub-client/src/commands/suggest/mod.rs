//! `cub suggest`: what is most worth doing, and why.

use cub_proto::Result;
use cub_proto::methods::SUGGEST;
use cub_proto::v1::{SuggestRequest, Suggestion, SuggestionCategory, SuggestionSource};
use serde_json::{Value, json};

use super::welcome::is_for_a_person;
use crate::context::Context;
use crate::output::Output;
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say what is most worth doing, and why
    Suggest(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many suggestions to show
    #[arg(short = 'n', long, default_value_t = 5, value_parser = from_one)]
    limit: u32,
    /// Show every suggestion
    #[arg(long)]
    all: bool,
    /// Only this category, or this source
    #[arg(short, long, ignore_case = true)]
    category: Option<Only>,
    /// Leave out the command that goes with each suggestion
    #[arg(long, overrides_with = "show_action")]
    no_action: bool,
    #[arg(long, hide = true)]
    show_action: bool,
}

/// The aliases are the Python cub's categories.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Only {
    Execution,
    #[value(alias = "plan")]
    Planning,
    Release,
    #[value(alias = "cleanup")]
    Housekeeping,
    #[value(alias = "task")]
    Tasks,
    Git,
    #[value(alias = "review")]
    Ledger,
    Milestone,
    Setup,
}

fn from_one(typed: &str) -> Result<u32, &'static str> {
    typed.parse().ok().filter(|limit| *limit > 0).ok_or("use a whole number, 1 or more")
}

pub async fn run(Command::Suggest(args): Command, context: &Context) -> Result<Output> {
    let mut request = SuggestRequest {
        caller: context.caller(),
        limit: if args.all { 0 } else { args.limit },
        shown_to_person: is_for_a_person(context),
        ..SuggestRequest::default()
    };
    match args.category {
        None => {}
        Some(Only::Execution) => request.set_category(SuggestionCategory::Execution),
        Some(Only::Planning) => request.set_category(SuggestionCategory::Planning),
        Some(Only::Release) => request.set_category(SuggestionCategory::Release),
        Some(Only::Housekeeping) => request.set_category(SuggestionCategory::Housekeeping),
        Some(Only::Tasks) => request.set_source(SuggestionSource::Tasks),
        Some(Only::Git) => request.set_source(SuggestionSource::Git),
        Some(Only::Ledger) => request.set_source(SuggestionSource::Ledger),
        Some(Only::Milestone) => request.set_source(SuggestionSource::Milestone),
        Some(Only::Setup) => request.set_source(SuggestionSource::Setup),
    }
    let reply = context.read(SUGGEST, request).await?;
    let (suggestions, total) = (&reply.suggestions, reply.total as usize);
    let summary = match suggestions.len() {
        0 if args.category.is_some() => "No suggestions of that kind.".to_owned(),
        0 => "No suggestions: nothing needs attention.".to_owned(),
        shown if shown < total => format!("The best {shown} of {total} suggestions."),
        _ => format!("{}, best first.", count(total, "suggestion")),
    };
    let report = Report::new("cub suggest", summary).whole(args.all);
    let report = recommend(list(report, suggestions, total, !args.no_action), suggestions);
    let json = json!({ "total_suggestions": suggestions.len(), "available": total, "suggestions": to_json(suggestions) });
    Ok(Output::new(report, json).warnings(reply.warnings))
}

/// Adds a table for a model, and a paragraph each for a person, who needs room for the reasons.
pub fn list(
    mut report: Report,
    suggestions: &[Suggestion],
    total: usize,
    with_commands: bool,
) -> Report {
    let columns = [
        Column::number("Priority"),
        Column::text("Action"),
        Column::id("Target"),
        Column::text("Rationale"),
        Column::id("Run"),
    ];
    let width = columns.len() - usize::from(!with_commands);
    let rows = suggestions.iter().zip(1..).map(|(one, place): (_, u32)| {
        let run = one.command.as_ref().or(one.skill.as_ref()).cloned().unwrap_or_default();
        [place.to_string(), one.action.clone(), one.target.clone(), one.rationale.clone(), run]
            [..width]
            .to_vec()
    });
    report = report
        .table("Suggestions", Table::new(&columns[..width]).rows(rows).total(total))
        .agent_only();
    for (one, place) in suggestions.iter().zip(1..) {
        let typed = |text: &Option<String>| {
            text.iter().filter(|_| with_commands).map(|text| format!("`{text}`")).collect()
        };
        let facts = [
            ("  Why", one.rationale.clone()),
            ("  Run", typed(&one.command)),
            ("  Ask", typed(&one.skill)),
        ];
        report = report.facts(&format!("{place}. {}", one.action), facts).terminal_only();
    }
    report
}

/// Adds the Analysis, for a model alone: a person has just read the same at the top.
pub fn recommend(report: Report, suggestions: &[Suggestion]) -> Report {
    let advice = suggestions.first().map(|best| {
        let skill = best.skill.iter().map(|skill| format!(" The skill {skill} helps with it."));
        ("Recommendation", format!("{}.{}", best.action, skill.collect::<String>()))
    });
    report.facts("Analysis", advice).agent_only()
}

pub fn to_json(suggestions: &[Suggestion]) -> Value {
    let one = |one: &Suggestion| {
        let score = (one.base * one.urgency * one.recency * 1e4).round() / 1e4;
        json!({
            "action": one.action,
            "rationale": one.rationale,
            "command": one.command,
            "skill": one.skill,
            "priority": score.min(1.0),
            "category": last_word(one.category().as_str_name()),
            "source": last_word(one.source().as_str_name()),
            "kind": one.kind,
            "target": one.target,
            "ranking": { "score": score, "base": one.base, "urgency": one.urgency, "recency": one.recency },
        })
    };
    suggestions.iter().map(one).collect()
}

/// "SUGGESTION_SOURCE_GIT" is "git".
fn last_word(name: &str) -> String {
    name.rsplit('_').next().unwrap_or(name).to_lowercase()
}
