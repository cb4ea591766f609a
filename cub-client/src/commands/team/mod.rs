//! `cub team`: claims that hold across machines.

use cub_proto::Result;
use cub_proto::methods::{DISABLE_TEAM, ENABLE_TEAM, GET_TEAM, SYNC_TEAM};
use cub_proto::v1::{EnableTeamRequest, HoldState, TeamHold, TeamRequest, TeamStatus};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::Output;
use crate::report::text::{count, json_time, local_time};
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Share one backlog between machines, with claims kept on the git remote
    #[command(subcommand)]
    Team(Action),
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Test that a remote takes cub's refs, and make claims through it from now on
    Enable {
        /// One of this clone's remotes. By default origin, or the only one
        remote: Option<String>,
    },
    /// Show who holds what, as last heard. It uses no network
    Status {
        /// With --agent, list every task
        #[arg(long)]
        all: bool,
    },
    /// Fetch the others' claims, publish yours, and show them all
    Sync {
        /// With --agent, list every task
        #[arg(long)]
        all: bool,
    },
    /// Remove cub's refs from the remote, and end the team
    Disable,
}

pub async fn run(Command::Team(action): Command, context: &Context) -> Result<Output> {
    let request = TeamRequest { caller: context.caller() };
    Ok(match action {
        Action::Status { all } => describe("status", context.read(GET_TEAM, request).await?, all),
        Action::Sync { all } => {
            describe("sync", context.private().await?.call(SYNC_TEAM, request).await?, all)
        }
        Action::Enable { remote } => {
            let request =
                EnableTeamRequest { caller: request.caller, remote: remote.unwrap_or_default() };
            describe("enable", context.private().await?.call(ENABLE_TEAM, request).await?, false)
        }
        Action::Disable => {
            let reply = context.private().await?.call(DISABLE_TEAM, request).await?;
            let summary = format!("Removed {} from {}.", count(reply.removed, "ref"), reply.remote);
            let report = Report::new("cub team disable", summary).insight(
                "Next",
                "Commit and push .cub/config.json, so that the other clones stop too",
            );
            Output::new(report, json!({"remote": reply.remote, "removed": reply.removed}))
                .warnings(reply.warnings)
        }
    })
}

fn state(hold: &TeamHold) -> &'static str {
    match hold.state() {
        HoldState::Held | HoldState::Unspecified => "held",
        HoldState::Clash => "clash",
        HoldState::Unpublished => "unpublished",
        HoldState::Expired => "expired",
        HoldState::Done => "done",
    }
}

fn describe(verb: &str, team: TeamStatus, all: bool) -> Output {
    let json = status_json(&team);
    let TeamStatus { remote, machine, heard_at, holds, warnings } = team;
    let through = format!("Claims go through {remote}, and this machine is {machine}.");
    let held = holds.iter().filter(|hold| hold.state() == HoldState::Held).count();
    let summary = match heard_at {
        _ if remote.is_empty() => "This project has no team.".to_owned(),
        None => format!("{through} This clone has not fetched the others' claims yet."),
        at => {
            format!("{through} As of {}, it has claims on {}.", local_time(at), count(held, "task"))
        }
    };
    let next = match verb {
        _ if remote.is_empty() => "Start one with `cub team enable`",
        "enable" => "Commit and push .cub/config.json, so that every clone joins",
        "status" => "Get the latest with `cub team sync`",
        _ => "",
    };
    let columns = [
        Column::id("ID"),
        Column::text("Title"),
        Column::plain("State"),
        Column::text("Holder"),
        Column::plain("Machine"),
        Column::text("Branch"),
        Column::plain("Since"),
    ];
    let rows = holds.iter().map(|hold| {
        let TeamHold { task_id, title, holder, machine, branch, since, .. } = hold.clone();
        [task_id, title, state(hold).to_owned(), holder, machine, branch, local_time(since)]
    });
    let report = Report::new(format!("cub team {verb}"), summary)
        .whole(all)
        .table("Tasks", Table::new(columns).rows(rows))
        .insight("Next", next);
    Output::new(report, json).warnings(warnings)
}

pub fn status_json(team: &TeamStatus) -> Value {
    let holds = team.holds.iter().map(|hold| {
        json!({
            "task_id": hold.task_id, "title": hold.title, "state": state(hold), "holder": hold.holder,
            "person": hold.person, "machine": hold.machine, "branch": hold.branch, "here": hold.here,
            "since": json_time(hold.since), "renewed_at": json_time(hold.renewed_at),
        })
    });
    json!({
        "remote": Some(&team.remote).filter(|remote| !remote.is_empty()), "machine": team.machine,
        "heard_at": json_time(team.heard_at), "holds": holds.collect::<Value>(),
    })
}
