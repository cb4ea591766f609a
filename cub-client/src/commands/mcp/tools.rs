//! The MCP tools. Each is a command of the command line, so both share their calls and reports.

use cub_proto::v1::FailureKind;
use cub_proto::{Failure, Result};
use serde_json::{Map, Value, json};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    command: &'static [&'static str],
    parameters: &'static [Parameter],
}

/// What a call does to the tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Loses nothing, and does more when it is repeated.
    Adds,
    /// Loses nothing, and does nothing when it is repeated.
    AddsOnce,
    /// May replace what somebody wrote.
    Overwrites,
}

/// A name, its type, how the command takes it, and what a model needs to know beyond its name.
struct Parameter(&'static str, Kind, Use, &'static str);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    Texts,
    Integer,
    Switch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Left out when empty, since some models fill in every argument.
    Flag(&'static str),
    /// A flag that is passed on even when empty, which clears its field or is refused.
    Field(&'static str),
    Required,
    /// An operand, and the flag that stands in for it.
    OperandOr(&'static str),
}

use Kind::{Integer, Switch, Text, Texts};
use Use::{Field, Flag, OperandOr, Required};

const ID: Parameter = Parameter("id", Text, Required, "");
const EPIC: Parameter = Parameter("epic", Text, Flag("--epic"), "Only tasks beneath this id");
const PRIORITY: Parameter =
    Parameter("priority", Integer, Flag("--priority"), "0 (most urgent) to 4");
const DUE: &str = "YYYY-MM-DD";
const REASON: Parameter = Parameter("reason", Text, Flag("--reason"), "What was done");

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "ready",
        description: "List the tasks that can be started now, best first.",
        effect: Effect::Reads,
        command: &["task", "ready"],
        parameters: &[
            EPIC,
            Parameter("label", Text, Flag("--label"), ""),
            Parameter("all", Switch, Flag("--all"), "Do not cut the list"),
        ],
    },
    Tool {
        name: "show",
        description: "Read a task, with what it waits for and what it unblocks.",
        effect: Effect::Reads,
        command: &["task", "show"],
        parameters: &[ID, Parameter("full", Switch, Flag("--full"), "Do not shorten its text")],
    },
    Tool {
        name: "create",
        description: "Add a task or an epic.",
        effect: Effect::Adds,
        command: &["task", "create"],
        parameters: &[
            Parameter("title", Text, Required, ""),
            Parameter("description", Text, Flag("--description"), ""),
            Parameter("type", Text, Flag("--type"), "task, feature, bug, epic or gate"),
            PRIORITY,
            Parameter("parent", Text, Flag("--parent"), "An epic's id"),
            Parameter("labels", Texts, Flag("--label"), ""),
            Parameter("depends_on", Texts, Flag("--depends-on"), "Ids that must close first"),
            Parameter("criteria", Texts, Flag("--accept"), "Acceptance criteria"),
            Parameter("due", Text, Flag("--due"), DUE),
        ],
    },
    Tool {
        name: "update",
        description: "Change a task's fields, labels or dependencies. Leave out what stays.",
        effect: Effect::Overwrites,
        command: &["task", "update"],
        parameters: &[
            ID,
            Parameter("title", Text, Field("--title"), ""),
            Parameter("description", Text, Field("--description"), "Replaces it; \"\" clears it"),
            PRIORITY,
            Parameter("parent", Text, Field("--parent"), "An epic's id; \"\" clears it"),
            Parameter("status", Text, Field("--status"), "\"open\" gives a claim back, or reopens"),
            Parameter("notes", Text, Flag("--append-notes"), "Added to its notes"),
            Parameter("due", Text, Field("--due"), DUE),
            Parameter("add_labels", Texts, Flag("--add-label"), ""),
            Parameter("remove_labels", Texts, Flag("--remove-label"), ""),
            Parameter("add_depends_on", Texts, Flag("--add-dep"), ""),
            Parameter("remove_depends_on", Texts, Flag("--remove-dep"), ""),
        ],
    },
    Tool {
        name: "claim",
        description: "Take a task before working on it, and get its brief. Fails if someone else holds it.",
        effect: Effect::Adds,
        command: &["task", "claim"],
        parameters: &[Parameter(
            "id",
            Text,
            OperandOr("--next"),
            "Leave out for the best ready task",
        )],
    },
    Tool {
        name: "close",
        description: "Close a finished task, and learn what became ready.",
        effect: Effect::AddsOnce,
        command: &["task", "close"],
        parameters: &[ID, REASON],
    },
    Tool {
        name: "close_and_claim",
        description: "Close a finished task, and take the best ready one.",
        effect: Effect::AddsOnce,
        command: &["task", "close", "--next"],
        parameters: &[ID, REASON],
    },
    Tool {
        name: "comment",
        description: "Comment on a task.",
        effect: Effect::Adds,
        command: &["task", "comment"],
        parameters: &[ID, Parameter("text", Text, Required, "")],
    },
    Tool {
        name: "undo",
        description: "Take back your last change to the tasks.",
        effect: Effect::Overwrites,
        command: &["undo"],
        parameters: &[],
    },
    Tool {
        name: "status",
        description: "Show the project's progress, epics, work in progress and bottlenecks.",
        effect: Effect::Reads,
        command: &["status"],
        parameters: &[],
    },
    Tool {
        name: "suggest",
        description: "Say what is most worth doing, and why.",
        effect: Effect::Reads,
        command: &["suggest"],
        parameters: &[
            Parameter(
                "category",
                Text,
                Flag("--category"),
                "execution, planning, release or housekeeping",
            ),
            Parameter("limit", Integer, Flag("--limit"), ""),
        ],
    },
];

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        let properties = self.parameters.iter().map(|Parameter(name, kind, _, about)| {
            let mut schema = match kind {
                Text => json!({ "type": "string" }),
                Texts => json!({ "type": "array", "items": { "type": "string" } }),
                Integer => json!({ "type": "integer" }),
                Switch => json!({ "type": "boolean" }),
            };
            if !about.is_empty() {
                schema["description"] = (*about).into();
            }
            (*name, schema)
        });
        let mut schema = Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.collect()),
        ]);
        let required: Vec<_> =
            self.parameters.iter().filter(|one| one.2 == Required).map(|one| one.0).collect();
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    fn takes(&self) -> String {
        let names: Vec<_> = self.parameters.iter().map(|one| one.0).collect();
        let names = if names.is_empty() { "no arguments".to_owned() } else { names.join(", ") };
        format!("{} takes {names}", self.name)
    }

    /// A mistake in a call, in terms of the tool's arguments: its caller has no flags.
    pub fn reword(&self, mut failure: Failure) -> Failure {
        if failure.kind != FailureKind::Usage {
            return failure;
        }
        for Parameter(name, _, usage, _) in self.parameters {
            if let Flag(flag) | Field(flag) = usage
                && let Some((before, rest)) = failure.message.split_once(&format!("'{flag} <"))
                && let Some((_, after)) = rest.split_once(">'")
            {
                failure.message = format!("{before}the argument {name:?}{after}");
            }
        }
        for hint in failure.hints.iter_mut().filter(|hint| hint.contains("--")) {
            *hint = self.takes();
        }
        failure
    }

    /// The command line for a call. No value can pass for a flag in it.
    pub fn command_line(&self, arguments: &Map<String, Value>) -> Result<Vec<String>> {
        let refuse = |message: String| Failure::usage(message).hint(self.takes());
        if let Some(unknown) =
            arguments.keys().find(|name| self.parameters.iter().all(|one| one.0 != *name))
        {
            return Err(refuse(format!("there is no argument {unknown:?}")));
        }
        let mut words: Vec<String> =
            ["cub"].iter().chain(self.command).map(|word| (*word).to_owned()).collect();
        let mut operands = Vec::new();
        for Parameter(name, kind, usage, _) in self.parameters {
            let values = words_of(arguments.get(*name).unwrap_or(&Value::Null), *kind)
                .ok_or_else(|| refuse(format!("the argument {name:?} has the wrong type")))?;
            match usage {
                Required if values.is_empty() => {
                    return Err(refuse(format!("the argument {name:?} is missing")));
                }
                OperandOr(flag) if values.is_empty() => words.push((*flag).to_owned()),
                Required | OperandOr(_) => operands.extend(values),
                Flag(flag) if *kind == Switch => {
                    words.extend(values.iter().map(|_| (*flag).to_owned()))
                }
                Flag(flag) | Field(flag) => words.extend(
                    (values.iter().filter(|value| !value.is_empty() || *usage == Field(flag)))
                        .map(|value| format!("{flag}={value}")),
                ),
            }
        }
        words.push("--".to_owned());
        words.extend(operands);
        Ok(words)
    }
}

/// Takes what models send for what they mean: a number in quotes, or one string for a list.
fn words_of(value: &Value, kind: Kind) -> Option<Vec<String>> {
    match (value, kind) {
        (Value::Null, _) | (Value::Bool(false), Switch) => Some(Vec::new()),
        (Value::Bool(true), Switch) | (Value::Number(_), Text | Integer) => {
            Some(vec![value.to_string()])
        }
        (Value::String(text), Text | Texts | Integer) => Some(vec![text.clone()]),
        (Value::Array(items), Texts) => {
            items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_tool_with_every_argument_is_a_command_that_parses() {
        for tool in TOOLS {
            let sample = |Parameter(name, kind, ..): &Parameter| {
                let value = match (*name, kind) {
                    ("type", _) => json!("bug"),
                    ("status", _) => json!("open"),
                    ("category", _) => json!("release"),
                    (_, Text) => json!("--json"),
                    (_, Texts) => json!(["-a", "b c"]),
                    (_, Integer) => json!(1),
                    (_, Switch) => json!(true),
                };
                ((*name).to_owned(), value)
            };
            let words = tool.command_line(&tool.parameters.iter().map(sample).collect()).unwrap();
            let matches = crate::command()
                .try_get_matches_from(&words)
                .unwrap_or_else(|error| panic!("{words:?}: {error}"));
            assert!(!matches.get_flag("json"), "{words:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_reaches_the_command_as_it_was_sent(text in r"(-|--json|--|=|,| |\n|\PC){1,12}") {
            let create = TOOLS.iter().find(|tool| tool.name == "create").unwrap();
            let arguments = ["title", "description"].map(|name| (name.to_owned(), json!(text)));
            let words = create.command_line(&Map::from_iter(arguments)).unwrap();
            let matches = crate::command().try_get_matches_from(words).unwrap();
            let parsed = matches.subcommand_matches("task").unwrap().subcommand_matches("create").unwrap();
            for name in ["title", "description"] {
                prop_assert_eq!(parsed.get_one::<String>(name), Some(&text));
            }
        }
    }
}
