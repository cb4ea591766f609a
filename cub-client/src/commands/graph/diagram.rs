//! The graph as Mermaid and as DOT. An arrow runs from a task to what waits for it.

use std::collections::HashMap;
use std::fmt::Write;

use cub_proto::v1::{EdgeKind, GetGraphResponse, GraphEdge, TaskRef, TaskState};

use crate::report::text::{clip, one_line};

const TITLE: usize = 48;

pub fn mermaid(graph: &GetGraphResponse) -> String {
    // Nodes are numbered, since an id can hold anything, Mermaid's keywords included.
    let numbers: HashMap<&str, usize> =
        tasks(graph).enumerate().map(|(number, task)| (task.id.as_str(), number)).collect();
    let escape = |text: &str| -> String {
        let safe = |character: char| character.is_alphanumeric() || " -.,/'…".contains(character);
        text.chars()
            .map(|character| {
                if safe(character) {
                    character.to_string()
                } else {
                    format!("#{};", u32::from(character))
                }
            })
            .collect()
    };
    let mut out = "flowchart LR\n".to_owned();
    for (number, task) in tasks(graph).enumerate() {
        let _ = writeln!(
            out,
            "    n{number}[\"{}<br>{}\"]:::{}",
            escape(&task.id),
            escape(&title(task)),
            look(task.state()).0
        );
    }
    for edge in edges(graph) {
        if let (Some(from), Some(to)) =
            (numbers.get(edge.from.as_str()), numbers.get(edge.to.as_str()))
        {
            let _ = writeln!(
                out,
                "    n{from} {} n{to}",
                if edge.kind() == EdgeKind::Child { "-.->" } else { "-->" }
            );
        }
    }
    let mut looks: Vec<_> = tasks(graph).map(|task| look(task.state())).collect();
    looks.sort_unstable();
    looks.dedup();
    for (class, fill) in looks {
        let _ = writeln!(out, "    classDef {class} fill:{fill},color:#111");
    }
    out + &left_out(graph, "%%")
}

pub fn dot(graph: &GetGraphResponse) -> String {
    let escape = |text: &str| one_line(text).replace('\\', "\\\\").replace('"', "\\\"");
    let mut out =
        "digraph cub {\n    rankdir=LR;\n    node [shape=box, style=\"rounded,filled\"];\n"
            .to_owned();
    for task in tasks(graph) {
        let (id, fill) = (escape(&task.id), look(task.state()).1);
        let _ = writeln!(
            out,
            "    \"{id}\" [label=\"{id}\\n{}\", fillcolor=\"{fill}\"];",
            escape(&title(task))
        );
    }
    for edge in edges(graph) {
        let style = if edge.kind() == EdgeKind::Child { " [style=dashed]" } else { "" };
        let _ = writeln!(out, "    \"{}\" -> \"{}\"{style};", escape(&edge.from), escape(&edge.to));
    }
    out + "}\n" + &left_out(graph, "//")
}

/// A comment, so that a cut diagram is still valid.
fn left_out(graph: &GetGraphResponse, comment: &str) -> String {
    let (shown, total) = (graph.nodes.len(), graph.total_nodes as usize);
    if shown == total {
        return String::new();
    }
    format!(
        "{comment} Showing {shown} of {total} tasks and epics, and only the arrows among them. Use --all for the whole graph.\n"
    )
}

fn tasks(graph: &GetGraphResponse) -> impl Iterator<Item = &TaskRef> {
    graph.nodes.iter().filter_map(|node| node.task.as_ref())
}

/// The arrow to an epic stands for those to all of its tasks.
fn edges(graph: &GetGraphResponse) -> impl Iterator<Item = &GraphEdge> {
    graph.edges.iter().filter(|edge| edge.kind() != EdgeKind::Inherited || !graph.focus.is_empty())
}

fn title(task: &TaskRef) -> String {
    clip(&one_line(&task.title), TITLE).into_owned()
}

fn look(state: TaskState) -> (&'static str, &'static str) {
    match state {
        TaskState::Unspecified => ("epic", "#e0e7ff"),
        TaskState::Ready => ("ready", "#bbf7d0"),
        TaskState::InProgress => ("in_progress", "#fde68a"),
        TaskState::Blocked => ("blocked", "#fecaca"),
        TaskState::OnHold | TaskState::Closed => (state.name(), "#e5e7eb"),
    }
}
