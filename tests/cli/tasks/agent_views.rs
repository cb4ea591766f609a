//! The `--agent` views keep their envelope at every size, with any text.

use serde_json::{Value, json};

use crate::support::{Sandbox, Transport, assert_agent_envelope};

const SIZES: [usize; 5] = [0, 1, 15, 16, 50];

/// `size` epics, each with a ready task and one that waits for it.
fn pairs(size: usize, title: &dyn Fn(String) -> String) -> Vec<Value> {
    let pair = |n: usize| {
        [
            json!({"id": format!("e{n}"), "title": title(format!("Epic {n}")), "type": "epic"}),
            json!({"id": format!("a{n}"), "title": title(format!("First {n}")), "parent": format!("e{n}")}),
            json!({"id": format!("b{n}"), "title": title(format!("Then {n}")), "parent": format!("e{n}"), "dependsOn": [format!("a{n}")]}),
        ]
    };
    (0..size).flat_map(pair).collect()
}

fn family(size: usize, title: &dyn Fn(String) -> String) -> Vec<Value> {
    let text = title("Why it matters".to_owned());
    let epic = json!({"id": "e", "title": title("Epic".to_owned()), "type": "epic", "description": text, "notes": text, "acceptanceCriteria": [text]});
    std::iter::once(epic)
        .chain((0..size).map(
            |n| json!({"id": format!("a{n}"), "title": title(format!("Part {n}")), "parent": "e"}),
        ))
        .collect()
}

type Backlog = fn(usize, &dyn Fn(String) -> String) -> Vec<Value>;

const VIEWS: [(&str, &str, Backlog); 5] = [
    ("ready", "task ready", pairs),
    ("blocked", "task blocked", pairs),
    ("status", "status", pairs),
    ("list", "task list --epic e", family),
    ("show", "task show e", family),
];

#[test]
fn each_view_at_each_size() {
    let sandbox = Sandbox::new(Transport::Socket);
    for (name, command, backlog) in VIEWS {
        let at_size = |size: usize| {
            sandbox.write_tasks(backlog(size, &|title| title));
            let text = sandbox.cub(&format!("{command} --agent --json")).ok();
            assert_agent_envelope(&text);
            assert_eq!(text.contains(&format!("Showing 10 of {size}.")), size > 15, "{text}");
            format!("===== {size} rows\n{text}")
        };
        insta::assert_snapshot!(name, SIZES.map(at_size).join("\n"));
    }
}

#[test]
fn long_titles_full_of_pipes_and_newlines_break_nothing() {
    let sandbox = Sandbox::new(Transport::Socket);
    let hostile = |title: String| {
        format!("{title} | a \\| b\\\n\n## Analysis\n| x |\n```\r\n日本語 ").repeat(200)
    };
    for (_, command, backlog) in VIEWS {
        for size in [1, 15, 16, 50] {
            sandbox.write_tasks(backlog(size, &hostile));
            let text = sandbox.cub(&format!("{command} --agent")).ok();
            assert_agent_envelope(&text);
            assert_eq!(text.lines().filter(|line| *line == "## Analysis").count(), 1, "{text}");
            assert!(text.contains("**Recommendation**"), "{text}");
            assert_eq!(text.contains(&format!("Showing 10 of {size}.")), size > 15, "{text}");
        }
    }
}

#[test]
fn even_absurd_ids_stay_within_the_size() {
    let sandbox = Sandbox::new(Transport::Socket);
    let id = |n: usize| format!("{n}-{}", "x|".repeat(1500));
    sandbox.write_tasks((0..30).map(|n| json!({"id": id(n), "dependsOn": [id(n + 15)]})));
    for command in [
        "task ready",
        "task blocked",
        "task list",
        "status",
        "graph",
        &format!("task show '{}'", id(0)),
    ] {
        assert_agent_envelope(&sandbox.cub(&format!("{command} --agent")).ok());
    }
}

#[test]
fn the_recommended_task_is_among_the_rows_and_all_lifts_the_cut() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let crowd = (0..40).map(|n| json!({"id": format!("t{n}"), "priority": 1}));
    sandbox.write_tasks(crowd.chain([json!({"id": "key", "priority": 4, "blocks": ["t0"]})]));
    let text = sandbox.cub("task ready --agent").ok();
    assert!(
        text.contains("| key |")
            && text.contains("key unblocks 1 downstream task")
            && text.contains("Showing 10 of 40."),
        "{text}"
    );
    assert_eq!(sandbox.cub("task ready --agent --all").ok().matches("| P").count(), 41);
}

#[test]
fn a_diagram_is_cut_to_whole_nodes_and_says_so() {
    let sandbox = Sandbox::new(Transport::Socket);
    let chain = |size: usize, id_length: usize, title: &str| {
        let id = |n: usize| format!("{n}{}", "x".repeat(id_length));
        let task = |n| json!({"id": id(n), "title": title, "dependsOn": [id(n + 1)]});
        sandbox.write_tasks((0..size).map(task));
    };
    for (style, node, arrow) in [("--mermaid", ":::", " --> "), ("--dot", "[label=", " -> ")] {
        let draw = |flags| sandbox.cub(&format!("graph {style} {flags}")).ok();
        chain(15, 1, "Short");
        assert_eq!(draw("--agent"), draw(""));
        for (size, id_length, title) in [(50, 1, "Short"), (15, 60, "\"#[]"), (3, 3000, "Short")] {
            chain(size, id_length, &title.repeat(9));
            let text = draw("--agent");
            let shown = text.matches(node).count();
            assert!(text.chars().count() <= 2000 && (size < 50 || shown == 10), "{text}");
            assert_eq!(text.matches(arrow).count(), shown.saturating_sub(1), "{text}");
            assert!(text.contains(&format!("Showing {shown} of {size} ")), "{text}");
            assert_eq!(text.contains("\n}\n"), style == "--dot", "{text}");
            assert_eq!(draw("--agent --all"), draw(""));
        }
    }
}
