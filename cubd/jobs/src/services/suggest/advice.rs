//! One piece of advice before it is ranked, and the table of base priorities.

use cub_proto::v1::{SuggestionCategory, SuggestionSource};
use itertools::Itertools;
use jiff::Timestamp;

macro_rules! kinds {
    ($($kind:ident: $name:literal, $base:literal, $category:ident, $source:ident;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($kind),+ }

        impl Kind {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$kind),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),+ }
            }

            pub fn base(self) -> f64 {
                match self { $(Self::$kind => $base),+ }
            }

            pub fn category(self) -> SuggestionCategory {
                match self { $(Self::$kind => SuggestionCategory::$category),+ }
            }

            pub fn source(self) -> SuggestionSource {
                match self { $(Self::$kind => SuggestionSource::$source),+ }
            }
        }
    };
}

// Of two equal scores, the kind that comes first here wins.
kinds! {
    SetupError: "setup_error", 0.95, Housekeeping, Setup;
    Conflicts: "uncommitted", 0.9, Housekeeping, Git;
    Cycle: "cycle", 0.9, Housekeeping, Tasks;
    StaleEpic: "stale_epic", 0.9, Housekeeping, Tasks;
    FirstStep: "first_step", 0.9, Planning, Tasks;
    UnmergedRun: "unmerged_run", 0.9, Release, Git;
    Inbox: "inbox", 0.87, Execution, Tasks;
    P0Ready: "p0_ready", 0.85, Execution, Tasks;
    Overdue: "overdue", 0.84, Execution, Tasks;
    MilestoneBlocker: "milestone_blocker", 0.8, Release, Milestone;
    ReleaseReady: "release_ready", 0.8, Release, Milestone;
    RepeatedFailure: "repeated_failure", 0.8, Execution, Ledger;
    AbandonedClaim: "abandoned_claim", 0.8, Execution, Tasks;
    Unreviewed: "unreviewed", 0.78, Execution, Tasks;
    DueSoon: "due_soon", 0.78, Execution, Tasks;
    UnblocksMost: "unblocks_most", 0.75, Execution, Tasks;
    PullRequest: "pull_request", 0.75, Release, Git;
    SmallWin: "small_win", 0.7, Execution, Tasks;
    PlanNotStaged: "plan_not_staged", 0.65, Planning, Milestone;
    Momentum: "momentum", 0.65, Execution, Ledger;
    CostlyTask: "costly_task", 0.6, Housekeeping, Ledger;
    CostlyWeek: "costly_week", 0.6, Housekeeping, Ledger;
    InProgress: "in_progress", 0.6, Execution, Tasks;
    NextTask: "next_task", 0.55, Execution, Tasks;
    AllHeld: "all_held", 0.55, Planning, Tasks;
    SetupWarning: "setup_warning", 0.55, Housekeeping, Setup;
    Uncommitted: "uncommitted", 0.5, Housekeeping, Git;
    Unpushed: "unpushed", 0.5, Housekeeping, Git;
    PlanUnfinished: "plan_unfinished", 0.45, Planning, Milestone;
    SpecWithoutPlan: "spec_without_plan", 0.45, Planning, Milestone;
    NextVersion: "next_version", 0.4, Release, Milestone;
    EmptyEpic: "empty_epic", 0.4, Planning, Tasks;
    AllDone: "all_done", 0.4, Planning, Tasks;
    Slowdown: "slowdown", 0.35, Planning, Ledger;
    MergedBranches: "merged_branches", 0.3, Housekeeping, Git;
    StaleBranch: "stale_branch", 0.3, Housekeeping, Git;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Advice {
    pub kind: Kind,
    pub target: String,
    pub action: String,
    pub rationale: String,
    pub command: Option<String>,
    pub skill: Option<String>,
    /// Since when the matter has been waiting. Advice without it never grows urgent.
    pub since: Option<Timestamp>,
}

impl Kind {
    pub fn about(self, target: &str, action: impl Into<String>, rationale: String) -> Advice {
        let (target, action) = (target.to_owned(), action.into());
        Advice { kind: self, target, action, rationale, command: None, skill: None, since: None }
    }
}

impl Advice {
    /// Ids, branches and paths come from files that anyone may have written, so each is quoted.
    pub fn run<'a>(self, program: &str, arguments: impl IntoIterator<Item = &'a str>) -> Self {
        let words = std::iter::once(program.to_owned()).chain(arguments.into_iter().map(quote));
        Self { command: Some(words.format(" ").to_string()), ..self }
    }

    /// Like `run`, for operands, which must not pass for flags.
    pub fn run_on<'a>(self, program: &str, operands: impl IntoIterator<Item = &'a str>) -> Self {
        let operands: Vec<_> = operands.into_iter().collect();
        let guard = operands.iter().any(|operand| operand.starts_with('-')).then_some("--");
        self.run(program, guard.into_iter().chain(operands))
    }

    pub fn run_on_target(self, program: &str) -> Self {
        let target = self.target.clone();
        self.run_on(program, [&*target])
    }

    pub fn showing_commits(self, base: &str, tip: &str) -> Self {
        self.run("git log --oneline", [&*format!("{base}..{tip}")])
    }

    pub fn skill(self, skill: impl Into<String>) -> Self {
        Self { skill: Some(skill.into()), ..self }
    }

    pub fn since(self, since: Option<Timestamp>) -> Self {
        Self { since, ..self }
    }

    /// Names the same advice from one day to the next, while its numbers change.
    pub fn key(&self) -> String {
        format!("{}:{}", self.kind.name(), self.target)
    }
}

fn quote(word: &str) -> String {
    let word = word.replace('\0', "");
    shlex::try_quote(&word).map(String::from).unwrap_or_default()
}
