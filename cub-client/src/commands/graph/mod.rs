//! `cub graph`: draws the unclosed work.

mod diagram;
mod tree;

use cub_proto::Result;
use cub_proto::methods::GET_GRAPH;
use cub_proto::v1::{EdgeKind, GetGraphRequest, GetGraphResponse, GraphEdge, GraphNode};
use serde_json::{Value, json};

use super::tasks::{json as to_json, wording};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, some_of};
use crate::report::{CUT_ROWS, MAX_CHARACTERS, Report, WHOLE_ROWS};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Draw what waits for what, as a tree, Mermaid or DOT
    Graph(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this task or epic, what it waits for and what waits for it
    id: Option<String>,
    /// How to draw it
    #[arg(short, long, value_enum, ignore_case = true, default_value_t = Style::Tree)]
    format: Style,
    /// The same as --format mermaid
    #[arg(long, conflicts_with_all = ["format", "dot"])]
    mermaid: bool,
    /// The same as --format dot
    #[arg(long, conflicts_with = "format")]
    dot: bool,
    /// With --agent, show every line
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    Tree,
    Mermaid,
    Dot,
}

pub async fn run(Command::Graph(args): Command, context: &Context) -> Result<Output> {
    let focus = args.id.unwrap_or_default();
    let diagram: Option<fn(&GetGraphResponse) -> String> = match args.format {
        _ if args.mermaid => Some(diagram::mermaid),
        _ if args.dot => Some(diagram::dot),
        Style::Mermaid => Some(diagram::mermaid),
        Style::Dot => Some(diagram::dot),
        Style::Tree => None,
    };
    let is_limited = diagram.is_some() && context.format == Format::Agent && !args.all;
    let mut limit = if is_limited { WHOLE_ROWS } else { 0 };
    // The daemon knows which tasks matter most, so it is asked for fewer until they fit.
    let (output, mut graph) = loop {
        let request =
            GetGraphRequest { caller: context.caller(), focus: focus.clone(), limit: limit as u32 };
        let mut graph = context.read(GET_GRAPH, request).await?;
        let Some(draw) = diagram else {
            break (Output::new(report(&graph).whole(args.all), ()), graph);
        };
        let text = draw(&graph);
        if limit > CUT_ROWS && graph.total_nodes as usize > WHOLE_ROWS {
            limit = CUT_ROWS;
        } else if !is_limited || text.chars().count() <= MAX_CHARACTERS {
            break (Output::raw(text), graph);
        } else if graph.nodes.len() > 1 {
            limit = graph.nodes.len() - 1;
        } else {
            graph.nodes.clear();
            graph.edges.clear();
            break (Output::raw(draw(&graph)), graph);
        }
    };
    let warnings = std::mem::take(&mut graph.warnings);
    Ok(output.with_json(GraphJson(graph)).warnings(warnings))
}

fn report(graph: &GetGraphResponse) -> Report {
    let tasks = graph.nodes.iter().filter(|node| !node.epic).count();
    let drawing = tree::draw(graph);
    let scope = if graph.focus.is_empty() {
        "unclosed".to_owned()
    } else {
        format!("around {}", graph.focus)
    };
    let key = if drawing.lines.is_empty() { "" } else { " Each is drawn under what it waits for." };
    let loose = (drawing.loose > 0).then(|| {
        format!(
            "{} with no dependency either way. `cub task list` has them all",
            count(drawing.loose, "task")
        )
    });
    let chain = &graph.longest_chain;
    let longest = chain
        .first()
        .zip(chain.last())
        .map(|(first, last)| format!("{}, from {first} to {last}", count(chain.len(), "task")));
    Report::new("cub graph", format!("{} {scope}.{key}", count(tasks, "task")))
        .drawing("Dependencies", drawing.lines)
        .insight("Longest chain", longest.unwrap_or_default())
        .insight("Cycles", some_of(graph.cycles.iter().map(wording::chain), 3, graph.cycles.len()))
        .insight("Not drawn", loose.unwrap_or_default())
}

/// Made only if it is printed.
struct GraphJson(GetGraphResponse);

impl serde::Serialize for GraphJson {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let node = |node: &GraphNode| {
            let mut json = node.task.as_ref().map(to_json::task_ref).unwrap_or_default();
            json["epic"] = json!(node.epic);
            json["parent"] = json!(to_json::given(&node.parent));
            json["root_blocker"] = json!(node.root_blocker);
            json
        };
        let edge = |edge: &GraphEdge| {
            let kind = match edge.kind() {
                EdgeKind::Inherited => "inherited",
                EdgeKind::Child => "child",
                EdgeKind::Dependency | EdgeKind::Unspecified => "dependency",
            };
            json!({ "from": edge.from, "to": edge.to, "kind": kind })
        };
        let graph = &self.0;
        json!({
            "nodes": graph.nodes.iter().map(node).collect::<Value>(),
            "edges": graph.edges.iter().map(edge).collect::<Value>(),
            "longest_chain": graph.longest_chain,
            "cycles": graph.cycles.iter().map(|cycle| json!(cycle.ids)).collect::<Value>(),
        })
        .serialize(serializer)
    }
}
