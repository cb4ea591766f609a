//! The arguments of `cub task`.

use cub_proto::v1::{TaskFilter, TaskState, TaskStatus, TaskType};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// List the tasks that can be started, best first
    Ready(Ready),
    /// List the tasks that wait, and what they wait for
    Blocked(Listing),
    /// List tasks, closed ones included
    List(List),
    /// Find tasks by words in their id, title or description
    Search {
        query: String,
        #[command(flatten)]
        list: List,
    },
    /// Show one task, and its place in the graph
    Show {
        id: String,
        /// With --agent, shorten nothing
        #[arg(long, alias = "all")]
        full: bool,
    },
    /// Count tasks by state
    Counts,
    /// Add a task
    Create(Create),
    /// Change a task
    Update(Update),
    /// Take a task. Of several who try at once, one wins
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
    },
    /// Open a closed task again
    Reopen {
        id: String,
        #[command(flatten)]
        why: Why,
    },
    /// Set a task aside, with all tasks beneath it
    Hold {
        id: String,
        /// The day on which the hold ends, as YYYY-MM-DD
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
    Unhold { id: String },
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
    /// Why. It is kept in the task's notes
    #[arg(short, long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    pub reason: String,
}

#[derive(Debug, clap::Args)]
pub struct Scope {
    /// Only tasks beneath this epic or task
    #[arg(long, visible_alias = "epic", value_name = "ID")]
    pub parent: Option<String>,
    /// Only tasks with this label. Repeat it to require several
    #[arg(short, long = "label", value_name = "LABEL")]
    pub labels: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Listing {
    #[command(flatten)]
    pub scope: Scope,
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

#[derive(Debug, clap::Args)]
pub struct List {
    /// Only this status (open, in_progress, retry, closed) or state (ready, blocked, on_hold)
    #[arg(short, long, visible_alias = "state", value_parser = status_or_state)]
    pub status: Option<(TaskStatus, TaskState)>,
    /// Only this type
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = task_type)]
    pub kind: Option<TaskType>,
    /// Only tasks assigned to this name
    #[arg(short, long)]
    pub assignee: Option<String>,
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
    /// What to do, and why
    #[arg(short, long, allow_hyphen_values = true)]
    pub description: Option<String>,
    /// The epic or task that it belongs to
    #[arg(long, visible_alias = "epic", value_name = "ID")]
    pub parent: Option<String>,
    /// Add an acceptance criterion. Repeat it for several
    #[arg(long = "accept", value_name = "TEXT", allow_hyphen_values = true)]
    pub criteria: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Create {
    pub title: String,
    #[command(flatten)]
    pub fields: Fields,
    /// Add a label. Repeat it for several
    #[arg(short, long = "label", value_name = "LABEL")]
    pub labels: Vec<String>,
    /// A task that must close first. Repeat it for several
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub depends_on: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Update {
    pub id: String,
    /// A new title
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// open (which ends a claim), in_progress, retry or closed
    #[arg(short, long, value_parser = status)]
    pub status: Option<TaskStatus>,
    #[command(flatten)]
    pub fields: Fields,
    /// Whom it is for. An empty name clears it, as it does a parent
    #[arg(short, long)]
    pub assignee: Option<String>,
    /// Replace the notes
    #[arg(long, allow_hyphen_values = true)]
    pub notes: Option<String>,
    /// Add a paragraph to the notes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub append_notes: Option<String>,
    /// Add a label. Repeat it for several
    #[arg(long, value_name = "LABEL")]
    pub add_label: Vec<String>,
    /// Remove a label. Repeat it for several
    #[arg(long, value_name = "LABEL")]
    pub remove_label: Vec<String>,
    /// Make it wait for this task too
    #[arg(long, value_name = "ID")]
    pub add_dep: Vec<String>,
    /// Stop it waiting for this task
    #[arg(long, value_name = "ID")]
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
    /// Give a task a label
    Add { id: String, label: String },
    /// Take a label from a task
    Remove { id: String, label: String },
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

fn status(word: &str) -> Result<TaskStatus, String> {
    TaskStatus::from_name(word)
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
        .filter(|priority| *priority <= 4)
        .ok_or_else(|| "use 0, the most urgent, to 4".to_owned())
}
