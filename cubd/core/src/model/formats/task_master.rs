//! Task Master's `tasks.json`: a list of tasks with subtasks, or one such list for each tag.

use std::collections::HashSet;

use cub_proto::v1::BacklogFormat;
use serde_json::Value;

use super::{Document, Item, Link, List, Problem, Reader, Status, each, paragraphs, scalar, slug};
use crate::base::clock;

const MAIN_TAG: &str = "master";

pub struct TaskMaster;

impl Reader for TaskMaster {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::TaskMaster
    }

    fn claims(&self, document: &Document) -> bool {
        match document.json["tasks"].as_array() {
            _ if document.is_in(".taskmaster") && document.path.ends_with("/tasks.json") => true,
            Some(tasks) => tasks.iter().any(|task| task.get("testStrategy").is_some()),
            None => document.json.get("title").is_none() && !tags(&document.json).is_empty(),
        }
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        if tags(&document.json).is_empty() {
            let error = serde_json::from_str::<Value>(document.text).err();
            let invalid = error.map(|error| Problem::new(error.line(), "it is not valid JSON"));
            return Err(invalid.unwrap_or(Problem::new(0, "it has no list of tasks")));
        }
        let mut list = List::default();
        for (tag, tasks) in tags(&document.json) {
            for (task, place) in tasks.iter().zip(1..) {
                let id = Some(scalar(&task["id"])).filter(|id| !id.is_empty());
                let id = id.ok_or(Problem::new(0, format!("task {place} of {tag} has no id")))?;
                let mut parent = item(tag, &id, task, &mut list.doubts)?;
                let waits = each(&task["dependencies"]).iter().map(scalar);

                parent.depends_on = waits.map(|other| Link::Key(key(tag, &other))).collect();
                list.items.push(parent);
                add_subtasks(tag, &id, each(&task["subtasks"]), &mut list)?;
            }
        }
        Ok(list)
    }
}

fn tags(document: &Value) -> Vec<(&str, &Vec<Value>)> {
    let tagged = document.as_object().into_iter().flatten();
    let tagged = tagged.filter_map(|(tag, value)| Some((&**tag, value["tasks"].as_array()?)));
    document["tasks"].as_array().map(|tasks| (MAIN_TAG, tasks)).into_iter().chain(tagged).collect()
}

fn add_subtasks(tag: &str, id: &str, subtasks: &[Value], list: &mut List) -> Result<(), Problem> {
    let parent = list.items.len() - 1;
    let whole = |own: String| if own.contains('.') { own } else { format!("{id}.{own}") };
    let name = |(subtask, place): (&Value, usize)| {
        whole(Some(scalar(&subtask["id"])).filter(|it| !it.is_empty()).unwrap_or(place.to_string()))
    };
    let names: Vec<String> = subtasks.iter().zip(1..).map(name).collect();
    let siblings: HashSet<&String> = names.iter().collect();
    for (subtask, name) in subtasks.iter().zip(&names) {
        let mut child = item(tag, name, subtask, &mut list.doubts)?;
        // A bare number names a sibling if there is one, and otherwise a task.
        let waits = each(&subtask["dependencies"]).iter().map(scalar).map(|other| {
            Some(whole(other.clone())).filter(|it| siblings.contains(it)).unwrap_or(other)
        });

        child.depends_on = waits.map(|other| Link::Key(key(tag, &other))).collect();
        let above = &list.items[parent];
        child.parent = Some(Link::Item(parent));
        child.context = above.title.clone();
        child.priority = child.priority.or(above.priority);
        if above.status == Status::Done && child.status != Status::Done {
            child.status = Status::Held;
            let why =
                format!("task {} is not done, though its parent is, so it is on hold", child.key);
            list.doubts.push(Problem::new(0, why));
        }
        list.items.push(child);
        add_subtasks(tag, name, each(&subtask["subtasks"]), list)?;
    }
    Ok(())
}

fn item(tag: &str, id: &str, task: &Value, doubts: &mut Vec<Problem>) -> Result<Item, Problem> {
    let key = key(tag, id);
    let text = |name: &str| scalar(&task[name]);
    let title = Some(text("title")).filter(|title| !title.is_empty());
    let title =
        title.or_else(|| Some(task.as_str()?.trim().to_owned()).filter(|it| !it.is_empty()));
    let tags = ["tags", "labels"].iter().flat_map(|name| each(&task[name])).map(scalar);
    let mut item = Item {
        id: Some(format!("tm-{}", key.replace('/', "-"))),
        title: title.ok_or_else(|| Problem::new(0, format!("task {key} has no title")))?,
        description: paragraphs([text("description"), text("details")]),
        criteria: ["acceptanceCriteria", "testStrategy"]
            .iter()
            .flat_map(|name| each(&task[name]))
            .map(scalar)
            .filter(|it| !it.is_empty())
            .collect(),
        labels: tags.chain((tag != MAIN_TAG).then(|| format!("tag:{}", slug(tag)))).collect(),
        assignee: crate::base::given(&text("assignee")),
        updated_at: clock::parse(&text("updatedAt")),
        ..Item::default()
    };
    let mut doubt = |what: &str, result: &str| {
        let why = format!("task {key} has the {what} `{}`, which cub does not know", text(what));
        doubts.push(Problem::new(0, format!("{why}, so {result}")));
    };
    if !item.set_status(&text("status")) {
        doubt("status", "it is on hold");
    }
    if !item.set_priority(&text("priority")) {
        doubt("priority", "that is a label");
    }
    Ok(Item { key, ..item })
}

fn key(tag: &str, id: &str) -> String {
    if tag == MAIN_TAG { id.to_owned() } else { format!("{}/{id}", slug(tag)) }
}
