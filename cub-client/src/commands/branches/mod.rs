//! `cub branch`, `cub branches` and `cub pr`.

mod pull_request;

use cub_proto::Result;
use cub_proto::methods::{BIND_BRANCH, LIST_BRANCHES, SYNC_BRANCHES, UNBIND_BRANCH};
use cub_proto::v1::{
    BindBranchRequest, BranchBinding, ListBranchesRequest, SyncBranchesRequest,
    SyncBranchesResponse, UnbindBranchRequest,
};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, json_time, shell_word};
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give an epic a git branch, and switch to it
    Branch {
        /// The epic's id
        epic: String,
        /// Where the branch starts and where its pull request goes. By default the main branch
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// The branch's name. By default it is made from the epic's title
        #[arg(long)]
        name: Option<String>,
        /// Bind the named or current branch, without creating or switching
        #[arg(long)]
        bind_only: bool,
    },
    /// List the branches that belong to epics
    Branches {
        /// Only those with this status
        #[arg(long, value_parser = ["active", "merged", "closed"])]
        status: Option<String>,
        /// Mark those whose branch was merged or is gone
        #[arg(long)]
        sync: bool,
        /// As --sync, then forget those that are merged or closed. No branch is deleted
        #[arg(long)]
        cleanup: bool,
        /// Forget this epic's binding, and leave its branch alone
        #[arg(long, value_name = "EPIC", conflicts_with_all = ["status", "sync", "cleanup"])]
        unbind: Option<String>,
        /// Show every row under --agent
        #[arg(long)]
        all: bool,
    },
    /// Push a branch and open its pull request, with a description from the ledger
    Pr(pull_request::Args),
}

pub async fn run(command: Command, context: &Context) -> Result<Output> {
    let caller = context.caller();
    match command {
        Command::Branch { epic, base, name, bind_only } => {
            let (base, name) = (base.unwrap_or_default(), name.unwrap_or_default());
            bind(
                &context.private().await?,
                BindBranchRequest { caller, epic_id: epic, base, name, bind_only },
            )
            .await
        }
        Command::Branches { unbind: Some(epic_id), .. } => {
            let binding =
                context.call(UNBIND_BRANCH, UnbindBranchRequest { caller, epic_id }).await?;
            let summary = format!(
                "{} is no longer bound to {}. The branch is untouched.",
                binding.epic_id, binding.branch_name
            );
            Ok(Output::new(Report::new("cub branches", summary), binding_json(&binding)))
        }
        Command::Branches { status, sync, cleanup, all, .. } => {
            list(context, status.unwrap_or_default(), sync || cleanup, cleanup, all).await
        }
        Command::Pr(args) => pull_request::open(args, context).await,
    }
}

async fn bind(context: &Context, request: BindBranchRequest) -> Result<Output> {
    let bound = context.call(BIND_BRANCH, request).await?;
    let binding = bound.binding.unwrap_or_default();
    let (epic, branch) = (&binding.epic_id, &binding.branch_name);
    let summary = match (bound.created, binding.current) {
        (true, _) => {
            format!("Created {branch} from {} for {epic}, and switched to it.", binding.base_branch)
        }
        (false, true) => format!("On {branch}, the branch of {epic}."),
        (false, false) => format!("Bound {branch} to {epic}."),
    };
    let next = format!(
        "`cub run --epic {0}` works through its tasks, and `cub pr {0}` opens its pull request",
        shell_word(epic)
    );
    Ok(Output::new(
        Report::new("cub branch", summary).insight("Next", next),
        binding_json(&binding),
    )
    .warnings(bound.warnings))
}

async fn list(
    context: &Context,
    status: String,
    sync: bool,
    cleanup: bool,
    all: bool,
) -> Result<Output> {
    let mut synced = SyncBranchesResponse::default();
    if sync {
        let (context, caller) = (context.private().await?, context.caller());
        synced = context.call(SYNC_BRANCHES, SyncBranchesRequest { caller, cleanup }).await?;
    }
    let request = ListBranchesRequest { caller: context.caller(), status };
    let bindings = context.read(LIST_BRANCHES, request).await?.bindings;
    let columns = [
        Column::id("Epic"),
        Column::id("Branch"),
        Column::plain("Base"),
        Column::plain("Status"),
        Column::plain("PR"),
        Column::text("Title"),
    ];
    let rows = bindings.iter().map(|binding| {
        let note = match binding {
            BranchBinding { current: true, .. } => ", checked out",
            BranchBinding { exists: false, .. } => ", not here",
            _ => "",
        };
        let number = binding.pr_number.map(|number| format!("#{number}")).unwrap_or_default();
        [
            binding.epic_id.clone(),
            binding.branch_name.clone(),
            binding.base_branch.clone(),
            format!("{}{note}", binding.status),
            number,
            binding.epic_title.clone(),
        ]
    });
    let changes = |bindings: &[BranchBinding]| {
        Vec::from_iter(
            bindings.iter().map(|it| format!("{} ({}): {}", it.branch_name, it.epic_id, it.status)),
        )
    };
    let report = Report::new("cub branches", format!("{}.", count(bindings.len(), "binding")))
        .whole(all)
        .table("", Table::new(columns).rows(rows))
        .list("Updated", changes(&synced.updated), 0)
        .list("Forgotten", changes(&synced.removed), 0)
        .insight(
            "Next",
            if bindings.is_empty() { "`cub branch EPIC` gives an epic a branch" } else { "" },
        );
    Ok(Output::new(report, Vec::from_iter(bindings.iter().map(binding_json)))
        .warnings(synced.warnings))
}

fn binding_json(binding: &BranchBinding) -> Value {
    json!({
        "epic_id": binding.epic_id, "branch_name": binding.branch_name, "base_branch": binding.base_branch,
        "status": binding.status, "created_at": json_time(binding.created_at), "pr_number": binding.pr_number,
        "merged": binding.status == "merged", "epic_title": binding.epic_title, "exists": binding.exists,
        "current": binding.current,
    })
}
