//! `cub routes`: the commands that this project's agents use most.

use std::io::IsTerminal;

use cub_proto::Result;
use cub_proto::methods::{CLEAR_ROUTES, COMPILE_ROUTES, GET_ROUTES};
use cub_proto::v1::{ClearRoutesRequest, CompileRoutesRequest, GetRoutesRequest, RouteTable};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::{Output, confirm};
use crate::report::text::count;
use crate::report::{Column, Report, Table};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// See which cub commands agents use most here, which the /cub skill then prefers
    #[command(subcommand)]
    Routes(Action),
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Print the table of learned routes
    Show {
        /// With --agent, list every route
        #[arg(long)]
        all: bool,
    },
    /// Refresh .cub/learned-routes.md from the route log
    Compile {
        /// Leave out every route with fewer uses. Without it, a new route needs 3
        #[arg(short = 'f', long, value_name = "USES")]
        min_frequency: Option<u32>,
        /// With --agent, list every route
        #[arg(long)]
        all: bool,
    },
    /// Empty the route log and the table
    Clear {
        /// Do not ask on a terminal
        #[arg(short, long)]
        yes: bool,
    },
}

pub async fn run(Command::Routes(action): Command, context: &Context) -> Result<Output> {
    match action {
        Action::Show { all } => {
            let table = context.read(GET_ROUTES, GetRoutesRequest {}).await?;
            Ok(describe("cub routes show", "", table, all))
        }
        Action::Compile { min_frequency, all } => {
            let request = CompileRoutesRequest { min_uses: min_frequency };
            let table = context.call(COMPILE_ROUTES, request).await?;
            Ok(describe("cub routes compile", "Refreshed .cub/learned-routes.md: ", table, all))
        }
        Action::Clear { yes } => clear(context, yes).await,
    }
}

fn describe(command: &str, opening: &str, table: RouteTable, all: bool) -> Output {
    let RouteTable { routes, logged, warnings } = table;
    let summary = format!(
        "{opening}{}. The log holds {}.",
        count(routes.len(), "learned route"),
        count(logged, "command")
    );
    let rows = routes
        .iter()
        .map(|route| [route.command.clone(), route.uses.to_string(), route.last_used.clone()]);
    let columns = [Column::id("Command"), Column::number("Times used"), Column::plain("Last used")];
    let advice = if routes.is_empty() {
        "A command is learned once agents have run it three times; `cub routes compile` refreshes the table"
    } else {
        ""
    };
    let report = Report::new(command, summary)
        .whole(all)
        .table("Routes", Table::new(columns).rows(rows))
        .insight("Note", advice);
    let routes = routes.iter().map(|route| {
        let last_used = Some(&route.last_used).filter(|date| !date.is_empty());
        json!({"command": route.command, "count": route.uses, "last_used": last_used})
    });
    Output::new(report, json!({"routes": routes.collect::<Value>(), "logged": logged}))
        .warnings(warnings)
}

async fn clear(context: &Context, yes: bool) -> Result<Output> {
    context.store()?;
    let asks = !yes && std::io::stdin().is_terminal();
    if asks && !confirm("Empty the route log and the table of learned routes?", "--yes")? {
        return Ok(Output::new(
            Report::new("cub routes clear", "Nothing was changed."),
            json!({"routes": 0, "logged": 0}),
        ));
    }
    let cleared = context.call(CLEAR_ROUTES, ClearRoutesRequest {}).await?;
    let summary = format!(
        "Cleared {} and {}.",
        count(cleared.routes, "learned route"),
        count(cleared.logged, "logged command")
    );
    Ok(Output::new(
        Report::new("cub routes clear", summary),
        json!({"routes": cleared.routes, "logged": cleared.logged}),
    ))
}
