//! The arguments of `cub task`.

use cub_proto::v1::{TaskFilter, TaskOrder, TaskState, TaskStatus, TaskType};

use crate::context::Context;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// List the tasks that can be started, best first
    Ready(Ready),
    /// List the tasks that wait, and what they wait for
    Blocked(Listing),
    /// List tasks, closed ones included
    List(List),
    /// Find tasks by words in their id, title, description, criteria, notes or comments
    Search {
        query: String,
        #[command(flatten)]
        list: List,
    },
    /// Show a task, and its place in the graph
    Show {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// With --agent, shorten nothing
        #[arg(long, alias = "all")]
        full: bool,
    },
    /// Count tasks by state
    Counts,
    /// Add a task
    Create(Create),
    /// Change one or more tasks
    Update(Update),
    /// Change a task in your editor
    Edit { id: String },
    /// Add a comment to a task, with your name and the time
    Comment {
        id: String,
        /// `-` reads it from standard input
        text: String,
    },
    /// Take a task, and get its brief. Of several who try at once, one wins
    Claim {
        #[arg(required_unless_present = "next", conflicts_with_all = ["next", "parent", "labels"])]
        id: Option<String>,
        /// Take the best ready task
        #[arg(long)]
        next: bool,
        /// Take it even if it is blocked or on hold
        #[arg(short, long)]
        force: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Close finished tasks, and see what became ready
    Close {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        why: Why,
        /// Then claim the best ready task
        #[arg(long)]
        next: bool,
        /// With --next, only a task beneath this epic or task
        #[arg(long, visible_alias = "epic", value_name = "ID", requires = "next")]
        parent: Option<String>,
    },
    /// Open a closed task again
    Reopen {
        id: String,
        #[command(flatten)]
        why: Why,
    },
    /// Put a task on hold, with all tasks beneath it
    Hold {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// The day on which the hold ends: YYYY-MM-DD, tomorrow, 3d or 2w
        #[arg(long, value_name = "DATE")]
        until: Option<String>,
        #[command(flatten)]
        why: Why,
    },
    /// Put a task on hold until a person answers a question
    Ask {
        id: String,
        #[arg(allow_hyphen_values = true)]
        question: String,
    },
    /// End a hold
    Unhold {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Delete a task. No import or plan brings it back
    Delete {
        id: String,
        /// Delete it even if other tasks wait for it or are beneath it
        #[arg(short, long)]
        force: bool,
    },
    /// Add, remove or list what a task waits for
    #[command(subcommand)]
    Dep(Dep),
    /// Add, remove or list a task's labels
    #[command(subcommand)]
    Label(Label),
}

#[derive(Debug, clap::Args)]
pub struct Why {
    /// Why. It is kept in the task's notes. `-` reads it from standard input
    #[arg(short_alias = 'm', aliases = ["message", "comment", "note", "notes", "summary"])]
    #[arg(short, long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    pub reason: String,
}

#[derive(Debug, clap::Args)]
pub struct Scope {
    /// Only tasks beneath this epic or task
    #[arg(long, visible_alias = "epic", value_name = "ID")]
    pub parent: Option<String>,
    /// Only tasks with this label. Repeat it to require several
    #[arg(short, long = "label", value_name = "LABEL", value_delimiter = ',', aliases = ["labels", "tag"])]
    pub labels: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Listing {
    #[command(flatten)]
    pub scope: Scope,
    /// Only tasks assigned to this name, or to `me`
    #[arg(short, long)]
    pub assignee: Option<String>,
    /// Only this priority, or any of several as in 0,1
    #[arg(short, long, value_parser = priority, value_delimiter = ',')]
    pub priority: Vec<u32>,
    /// Only tasks changed since this date or time, or within an age such as 3h, 2d or 1w
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// What to order by. For created and updated, the newest come first
    #[arg(long, value_enum, ignore_case = true, value_name = "KEY")]
    pub sort: Option<Sort>,
    /// Show at most this many
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
    /// With --agent, show every row
    #[arg(long)]
    pub all: bool,
}

#[derive(Debug, clap::Args)]
pub struct Ready {
    #[command(flatten)]
    pub listing: Listing,
    /// What to order by first
    #[arg(long, value_enum, ignore_case = true, default_value_t = Order::Priority)]
    pub by: Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    Priority,
    Impact,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Sort {
    Priority,
    Impact,
    Due,
    Created,
    Updated,
    Title,
    Id,
}

#[derive(Debug, clap::Args)]
pub struct List {
    /// Only this status (open, in_progress, retry, closed) or state (ready, blocked, on_hold)
    #[arg(short, long, visible_alias = "state", value_parser = status_or_state)]
    pub status: Option<(TaskStatus, TaskState)>,
    /// Only this type
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = task_type)]
    pub kind: Option<TaskType>,
    #[command(flatten)]
    pub listing: Listing,
}

#[derive(Debug, clap::Args)]
pub struct Fields {
    /// task, feature, bug, bugfix, epic or gate. A new task is a task
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = task_type)]
    pub kind: Option<TaskType>,
    /// From 0, the most urgent, to 4. A new task has 2
    #[arg(short, long, value_parser = priority)]
    pub priority: Option<u32>,
    /// What to do, and why. `-` reads it from standard input
    #[arg(short_alias = 'b', aliases = ["body", "desc"])]
    #[arg(short, long, allow_hyphen_values = true)]
    pub description: Option<String>,
    /// The epic or task that it belongs to
    #[arg(long, visible_alias = "epic", value_name = "ID")]
    pub parent: Option<String>,
    /// Whom it is for. An empty name clears it, as it does a parent or a due date
    #[arg(short, long)]
    pub assignee: Option<String>,
    /// When it should be closed: YYYY-MM-DD, today, tomorrow, 3d or 2w
    #[arg(long, value_name = "DATE")]
    pub due: Option<String>,
    /// Add an acceptance criterion. Repeat it for several
    #[arg(aliases = ["acceptance", "criteria", "ac"])]
    #[arg(long = "accept", value_name = "TEXT", allow_hyphen_values = true)]
    pub criteria: Vec<String>,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("description", |it| it.short_alias('m').alias("message")))]
pub struct Create {
    pub title: String,
    #[command(flatten)]
    pub fields: Fields,
    /// Add a label. Repeat it for several
    #[arg(short, long = "label", value_name = "LABEL", value_delimiter = ',', aliases = ["labels", "tag"])]
    pub labels: Vec<String>,
    /// A task that must close first. Repeat it for several
    #[arg(long, value_name = "ID", value_delimiter = ',', aliases = ["deps", "blocked-by"])]
    pub depends_on: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Update {
    /// `-` reads ids from standard input
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    /// A new title
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// open (which ends a claim), in_progress, retry or closed
    #[arg(short, long, value_parser = status)]
    pub status: Option<TaskStatus>,
    #[command(flatten)]
    pub fields: Fields,
    /// Remove an acceptance criterion, by its number from 1 or a part of its text
    #[arg(long, value_name = "WHICH")]
    pub remove_accept: Vec<String>,
    /// Give an acceptance criterion a new text
    #[arg(long, num_args = 2, value_names = ["WHICH", "TEXT"], allow_hyphen_values = true)]
    pub edit_accept: Vec<String>,
    /// Replace the notes
    #[arg(long, allow_hyphen_values = true)]
    pub notes: Option<String>,
    /// Add a paragraph to the notes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(short_alias = 'm', aliases = ["message", "note"])]
    pub append_notes: Option<String>,
    /// Add a label. Repeat it for several
    #[arg(long, value_name = "LABEL")]
    #[arg(value_delimiter = ',', short_alias = 'l', aliases = ["label", "labels"])]
    pub add_label: Vec<String>,
    /// Remove a label. Repeat it for several
    #[arg(long, value_name = "LABEL")]
    pub remove_label: Vec<String>,
    /// Make it wait for this task too
    #[arg(long, value_name = "ID")]
    #[arg(value_delimiter = ',', aliases = ["depends-on", "blocked-by"])]
    pub add_dep: Vec<String>,
    /// Stop it waiting for this task
    #[arg(long, value_name = "ID")]
    #[arg(value_delimiter = ',')]
    pub remove_dep: Vec<String>,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Dep {
    /// Make a task wait for another. A cycle is refused
    Add { id: String, depends_on: String },
    /// Stop a task waiting for another
    Remove { id: String, depends_on: String },
    /// List what a task depends on, and what depends on it
    List { id: String },
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Label {
    /// Give tasks a label, or several as in api,ui
    Add {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[arg(required = true)]
        label: String,
    },
    /// Take a label from tasks
    Remove {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[arg(required = true)]
        label: String,
    },
    /// List a task's labels, or with no id all labels in use
    List { id: Option<String> },
}

impl Scope {
    pub fn filter(self) -> TaskFilter {
        TaskFilter {
            parent: self.parent.unwrap_or_default(),
            labels: self.labels,
            ..TaskFilter::default()
        }
    }
}

impl Listing {
    pub fn filter(&self, context: &Context) -> TaskFilter {
        let assignee = match self.assignee.as_deref().unwrap_or_default() {
            "me" | "@me" if !context.caller.user.is_empty() => &context.caller.user,
            name => name,
        };
        TaskFilter {
            parent: self.scope.parent.clone().unwrap_or_default(),
            labels: self.scope.labels.clone(),
            assignee: assignee.to_owned(),
            priorities: self.priority.clone(),
            since: self.since.clone().unwrap_or_default(),
            ..TaskFilter::default()
        }
    }

    /// How many rows to ask for. 0 means all.
    pub fn rows(&self, context: &Context) -> u32 {
        self.limit.unwrap_or_else(|| context.limit(self.all))
    }

    pub fn order(&self) -> i32 {
        let order = self.sort.map(|sort| match sort {
            Sort::Priority => TaskOrder::Priority,
            Sort::Impact => TaskOrder::Impact,
            Sort::Due => TaskOrder::Due,
            Sort::Created => TaskOrder::Created,
            Sort::Updated => TaskOrder::Updated,
            Sort::Title => TaskOrder::Title,
            Sort::Id => TaskOrder::Id,
        });
        order.unwrap_or_default().into()
    }

    /// How many rows a table says there are. A limit that the user set is no cut to report.
    pub fn total(&self, matches: u32) -> usize {
        self.limit.unwrap_or(matches).min(matches) as usize
    }
}

/// The first id, and the others.
pub fn first_and_rest(mut ids: Vec<String>) -> (String, Vec<String>) {
    let rest = ids.split_off(ids.len().min(1));
    (ids.pop().unwrap_or_default(), rest)
}

/// Each of `api,ui`, and the whole, which an import may have made one label.
pub fn labels_to_remove(typed: Vec<String>) -> Vec<String> {
    let parts = typed.iter().flat_map(|all| all.split(',')).map(|label| label.trim().to_owned());
    parts.chain(typed.iter().cloned()).collect()
}

fn status(word: &str) -> Result<TaskStatus, String> {
    let usual = match &*word.to_lowercase() {
        "done" | "complete" | "completed" => "closed",
        "todo" | "pending" => "open",
        "doing" | "started" | "wip" => "in_progress",
        _ => word,
    };
    TaskStatus::from_name(usual)
        .ok_or_else(|| format!("use one of {}", TaskStatus::NAMES.join(", ")))
}

/// "In progress" is taken as the state, which covers work in other worktrees, as in every other report.
fn status_or_state(word: &str) -> Result<(TaskStatus, TaskState), String> {
    match (status(word), TaskState::from_name(word)) {
        (Ok(TaskStatus::InProgress) | Err(_), Some(state)) => Ok((TaskStatus::Unspecified, state)),
        (Ok(status), _) => Ok((status, TaskState::Unspecified)),
        (Err(statuses), None) => Err(format!("{statuses}, ready, blocked, on_hold")),
    }
}

fn task_type(word: &str) -> Result<TaskType, String> {
    TaskType::from_name(word).ok_or_else(|| format!("use one of {}", TaskType::NAMES.join(", ")))
}

fn priority(word: &str) -> Result<u32, String> {
    let number = word.strip_prefix(['P', 'p']).unwrap_or(word).parse().ok();
    number
        .or_else(|| cub_proto::labels::priority_named(word).map(u32::from))
        .filter(|priority| *priority <= 4)
        .ok_or_else(|| "use 0, the most urgent, to 4".to_owned())
}
