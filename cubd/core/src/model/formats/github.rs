//! GitHub's issues, as its REST API gives them or as `gh issue list --json` prints them.

use cub_proto::v1::{BacklogFormat, TaskType};
use regex::regex;
use serde_json::Value;

use super::{Comment, Document, Item, Link, List, Problem, Reader, Status, each, scalar, slug};
use crate::base::{Order, clock};
use crate::model::task::{Field, links};

pub struct SavedIssues;

impl Reader for SavedIssues {
    fn format(&self) -> BacklogFormat {
        BacklogFormat::Github
    }

    fn claims(&self, document: &Document) -> bool {
        // A list of tasks may have numbers too, but none of GitHub's names for things.
        let is_issue = |issue: &Value| {
            let has = |keys: &[&str]| keys.iter().any(|key| issue.get(key).is_some());
            issue["number"].is_u64() && !has(&["status", "description", "dependsOn"])
        };
        let issues = each(&document.json);
        !issues.is_empty() && issues.iter().all(is_issue)
    }

    fn read(&self, document: &Document) -> Result<List, Problem> {
        Ok(List { is_partial: true, ..read(each(&document.json))? })
    }
}

/// An issue may have `parent`, `blockedBy` and `comments`, as `gh` names them.
pub fn read(issues: &[Value]) -> Result<List, Problem> {
    let is_request = |issue: &&Value| {
        !issue["pull_request"].is_null() || regex!("/pull/[0-9]+$").is_match(&address(issue))
    };
    let issues = Vec::from_iter(issues.iter().filter(|issue| !is_request(issue)));
    let home = issues.iter().find_map(|issue| repository(issue)).unwrap_or_default();
    let mut list = List { has_fixed_keys: true, ..List::default() };
    let (mut unheard, mut unknown) = (0, 0);
    for issue in issues {
        let mut item = item(issue, &home, &mut list.doubts)?;
        let is_unknown = field(issue, "author_association", "authorAssociation").is_null();
        unknown +=
            usize::from(is_unknown && item.outsider.is_some() && item.status != Status::Done);
        // Nobody approves a comment, and an agent would read it.
        for comment in nodes(&issue["comments"]).iter().filter(|it| it.is_object()) {
            match outsider(comment, &home) {
                Some(_) => unheard += 1,
                None => item.comments.push(Comment {
                    author: author(comment),
                    created_at: clock::parse(&scalar(field(comment, "created_at", "createdAt"))),
                    text: text(&comment["body"]),
                }),
            }
        }
        list.items.push(item);
    }
    list.items.order_by_key(|item| (item.key.len(), item.key.clone()));
    if unknown > 0 {
        let why = "does not say who belongs to the project, as `cub import --github` can";
        list.doubts
            .push(Problem::new(0, format!("{why}, so {unknown} of its issues wait for a person")));
    }
    if unheard > 0 {
        let why =
            format!("{unheard} of its comments are from outside the project, and are left out");
        list.doubts.push(Problem::new(0, why));
    }
    Ok(List { name: Some(home), ..list })
}

fn item(issue: &Value, home: &str, doubts: &mut Vec<Problem>) -> Result<Item, Problem> {
    // A search can list the issues of several repositories.
    let key = |issue: &Value| match repository(issue).filter(|other| other != home) {
        Some(other) => format!("{other}#{}", issue["number"]),
        None => format!("#{}", issue["number"]),
    };
    let time = |rest, cli| clock::parse(&scalar(field(issue, rest, cli)));
    let name = |label: &Value| scalar(label.get("name").unwrap_or(label));
    let milestone =
        issue["milestone"]["title"].as_str().map(|it| format!("milestone:{}", slug(it)));
    let due = field(&issue["milestone"], "due_on", "dueOn").as_str();
    let mut item = Item {
        key: key(issue),
        id: Some(format!("gh-{}", issue["number"])),
        title: text(&issue["title"]),
        description: links::disarm(&text(&issue["body"])),
        labels: nodes(&issue["labels"]).iter().map(name).chain(milestone).collect(),
        assignee: nodes(&issue["assignees"]).first().map(|user| scalar(&user["login"])),
        parent: issue["parent"].get("number").map(|_| Link::Key(key(&issue["parent"]))),
        created_at: time("created_at", "createdAt"),
        updated_at: time("updated_at", "updatedAt"),
        closed_at: time("closed_at", "closedAt"),
        due: due.and_then(|due| due.get(..10)?.parse().ok()),
        outsider: outsider(issue, home),
        ..Item::default()
    };
    if item.title.is_empty() {
        let why = "has no title; save the list with `--json number,title,body,state,url,author`";
        return Err(Problem::new(0, format!("issue {} {why}", item.key)));
    }
    let is_closed = |issue: &Value| scalar(&issue["state"]).eq_ignore_ascii_case("closed");
    if is_closed(issue)
        || issue["closed"] == true
        || (issue.get("state").is_none() && item.closed_at.is_some())
    {
        let reason = slug(&scalar(field(issue, "state_reason", "stateReason"))).replace('_', "-");
        item.set_status(if ["not-planned", "duplicate"].contains(&&*reason) {
            &reason
        } else {
            "done"
        });
    }
    item.set_kind(&name(field(issue, "type", "issueType")));
    item.kind = item.kind.or(item.labels.iter().any(|it| it == "bug").then_some(TaskType::Bug));
    let priority = regex!(r"(?i)^(?:priority[\s:/-]+(.+)|(p[0-9]+))$");
    let named = item.labels.iter().find_map(|label| {
        priority.captures(label)?.iter().skip(1).flatten().next().map(|it| it.as_str().to_owned())
    });
    let labels = item.labels.len();
    item.set_priority(&named.unwrap_or_default());
    item.labels.truncate(labels);
    for blocker in nodes(&issue["blockedBy"]) {
        if repository(blocker).is_none_or(|other| other == home) {
            item.depends_on.push(Link::Key(key(blocker)));
        } else if !is_closed(blocker) && item.status == Status::Open {
            item.status = Status::Held;
            let why = format!("{} waits for {}, so it is on hold", item.key, key(blocker));
            doubts.push(Problem::new(0, why));
        }
    }
    let keys = [
        (Field::Description, "body"),
        (Field::Labels, "labels"),
        (Field::Priority, "labels"),
        (Field::Type, "labels"),
        (Field::Assignee, "assignees"),
        (Field::Due, "milestone"),
        (Field::Parent, "parent"),
        (Field::DependsOn, "blockedBy"),
    ];
    let unsaid = keys.into_iter().filter(|(_, key)| issue.get(key).is_none());
    item.unsaid = unsaid.map(|(field, _)| field).collect();
    let has_state = ["state", "closed", "closedAt"].iter().any(|key| issue.get(key).is_some());
    item.unsaid.extend((!has_state).then_some(Field::Status));
    Ok(item)
}

fn outsider(written: &Value, home: &str) -> Option<String> {
    let name = author(written);
    let is_ours = match field(written, "author_association", "authorAssociation").as_str() {
        Some(association) => ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association),
        None => home.split_once('/').is_some_and(|(owner, _)| owner.eq_ignore_ascii_case(&name)),
    };
    (!is_ours).then_some(name)
}

fn author(written: &Value) -> String {
    field(written, "user", "author")["login"].as_str().unwrap_or("someone").to_owned()
}

fn address(issue: &Value) -> String {
    scalar(field(issue, "html_url", "url"))
}

/// `owner/name`.
pub fn repository(issue: &Value) -> Option<String> {
    let address = address(issue);
    Some(regex!(r"/([\w.-]+/[\w.-]+)/issues/[0-9]+$").captures(&address)?[1].to_owned())
}

fn field<'a>(object: &'a Value, rest: &str, cli: &str) -> &'a Value {
    object.get(rest).unwrap_or(&object[cli])
}

/// `gh` prints some lists as they come from GraphQL.
fn nodes(list: &Value) -> &[Value] {
    each(list.get("nodes").unwrap_or(list))
}

fn text(value: &Value) -> String {
    scalar(value).replace("\r\n", "\n")
}
