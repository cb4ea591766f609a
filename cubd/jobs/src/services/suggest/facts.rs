//! What the rules know about a project. Plain data, so that the rules need no files.

use cub_proto::v1::{Diagnosis, InboxCounts, StateCounts};
use jiff::Timestamp;
use jiff::civil::Date;

use super::version::{Changelog, Version};

#[derive(Debug, Default)]
pub struct Facts {
    pub tasks: TaskFacts,
    /// `None` outside a git repository.
    pub git: Option<GitFacts>,
    pub ledger: Vec<Spend>,
    pub daily_costs: DailyCosts,
    pub inbox: Inbox,
    pub changelog: Option<Changelog>,
    pub plans: Vec<OpenPlan>,
    pub unplanned_specs: Vec<Spec>,
    /// Another tracker's backlog, from the project's root.
    pub importable: Option<String>,
    /// What the doctor's passive checks found, worst first.
    pub faults: Vec<Diagnosis>,
}

#[derive(Debug, Default)]
pub struct TaskFacts {
    pub states: StateCounts,
    /// In the order of `cub task ready`.
    pub ready: Vec<Work>,
    pub in_progress: Vec<Claimed>,
    /// A task that is open here, and that another worktree has closed.
    pub closed_elsewhere: Option<Work>,
    /// The held task that unblocks most.
    pub held: Option<Work>,
    /// Tasks that are past or near their own due date, earliest first.
    pub due: Vec<Due>,
    /// Open epics with everything beneath them closed, inner ones first.
    pub finished_epics: Vec<FinishedEpic>,
    /// Open epics with nothing beneath them.
    pub empty_epics: Vec<Work>,
    /// In each, a member waits for the next, and the last for the first.
    pub cycles: Vec<Vec<String>>,
    pub milestones: Vec<Milestone>,
    /// Tasks closed in the last two weeks.
    pub closings: Vec<Closing>,
}

#[derive(Debug, Default)]
pub struct Inbox {
    pub counts: InboxCounts,
    /// Its first task, with what that unblocks.
    pub first: Option<Work>,
}

/// A task, as far as advice needs it.
#[derive(Debug, Default, Clone)]
pub struct Work {
    pub id: String,
    pub title: String,
    pub priority: u32,
    pub unblocks: u32,
    /// It has the label `complexity:low`.
    pub small: bool,
    /// The nearest epic above it.
    pub epic: Option<String>,
    /// When it last changed.
    pub touched: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Due {
    pub work: Work,
    pub day: Date,
    pub is_past: bool,
    /// The best ready task among itself and those it waits for.
    pub next: Option<Work>,
}

#[derive(Debug, Default)]
pub struct Claimed {
    pub work: Work,
    pub holder: String,
    pub abandoned: bool,
    pub is_by_run: bool,
}

#[derive(Debug, Default)]
pub struct FinishedEpic {
    pub id: String,
    pub tasks: u32,
    /// When its last task was closed.
    pub finished: Option<Timestamp>,
}

/// The tasks that carry one `milestone:` label, or lie beneath a task that does.
#[derive(Debug, Default)]
pub struct Milestone {
    pub name: String,
    pub states: StateCounts,
    /// How many unclosed tasks outside the milestone it waits for.
    pub outside_blockers: u32,
    /// The best ready task among its own and those it waits for.
    pub next: Option<Work>,
    /// The id of the task among those that best explains why none is ready.
    pub obstacle: String,
    /// When its last task was closed.
    pub last_closed: Option<Timestamp>,
}

#[derive(Debug)]
pub struct Closing {
    pub at: Timestamp,
    pub epic: Option<String>,
}

#[derive(Debug, Default)]
pub struct GitFacts {
    /// `None` on a detached head.
    pub branch: Option<String>,
    pub has_commits: bool,
    /// HEAD is not on a branch from which releases are made.
    pub is_aside: bool,
    /// Files that git tracks differ from HEAD.
    pub is_modified: bool,
    pub uncommitted_files: u32,
    /// Those among them that a merge or a rebase left unresolved.
    pub conflicted_files: u32,
    /// When an uncommitted file last changed.
    pub last_edit: Option<Timestamp>,
    pub unpushed: Option<Unpushed>,
    /// The branch that others are merged into.
    pub trunk: Option<String>,
    /// Local branches that no worktree has checked out, the trunk aside.
    pub idle_branches: Vec<IdleBranch>,
    /// Finished epics whose branch has commits to offer and no pull request.
    pub awaiting_pull_request: Vec<BoundEpic>,
    pub unmerged_runs: Vec<UnmergedRun>,
    /// The agent of a live run works in this checkout.
    pub is_taken_by_run: bool,
    pub has_remote: bool,
    /// The version tags, lowest first.
    pub tags: Vec<(Version, String)>,
    pub commits_since_tag: u32,
}

/// The branch on which runs closed tasks that are still open here.
#[derive(Debug)]
pub struct UnmergedRun {
    pub branch: String,
    pub closed: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Unpushed {
    pub commits: u32,
    pub oldest: Option<Timestamp>,
    pub remote: String,
    /// The branch follows one of the same name on the remote.
    pub tracked: bool,
    /// Commits that its upstream has and it lacks.
    pub behind: u32,
}

#[derive(Debug)]
pub struct IdleBranch {
    pub name: String,
    pub last_commit: Timestamp,
    /// The trunk has all its commits, and `git branch -d` would agree.
    pub merged: bool,
}

#[derive(Debug, Default)]
pub struct BoundEpic {
    pub epic: FinishedEpic,
    pub branch: String,
    pub base: String,
    pub commits: u32,
}

/// What the ledger spent on each local day, as its own reports divide it.
#[derive(Debug, Default)]
pub struct DailyCosts {
    pub today: Date,
    pub micro_usd: Vec<(Date, i64)>,
}

/// A ledger entry.
#[derive(Debug, Default)]
pub struct Spend {
    pub id: String,
    pub micro_usd: i64,
    /// When it was finished, or last worked on.
    pub at: Option<Timestamp>,
    /// The task exists and is not closed.
    pub unfinished: bool,
    /// Failed attempts since the last success.
    pub failures: u32,
    pub last_error: Option<String>,
}

/// A plan that is neither staged nor archived.
#[derive(Debug, Default)]
pub struct OpenPlan {
    pub name: String,
    /// `None` once it is ready to stage.
    pub next_stage: Option<&'static str>,
    pub tasks: u32,
    pub stages_done: usize,
    pub updated: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Spec {
    /// From the project's root.
    pub path: String,
    pub modified: Option<Timestamp>,
}
