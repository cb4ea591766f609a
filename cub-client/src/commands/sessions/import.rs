//! `cub session import`, which `cub init` does too.

use std::io::{self, IsTerminal, Write};

use cub_proto::methods::{GET_LEDGER_STATS, IMPORT_SESSIONS};
use cub_proto::v1::import_sessions_event::Event;
use cub_proto::v1::{
    GetLedgerStatsRequest, ImportProgress, ImportSessionsRequest, ImportedGroup, ImportedSessions,
};
use cub_proto::{Failure, Result, env};
use serde_json::{Value, json};

use crate::commands::ledger::figures::{
    cost, cost_of, known_cost, tokens, total_tokens, unpriced_advice, unpriced_models, with_spend,
};
use crate::context::Context;
use crate::output::{Format, Output};
use crate::report::text::{count, json_time, local_time};
use crate::report::{Column, Report, Table};

const BAR_WIDTH: u64 = 20;

/// What an import found, and what the project has cost with it.
#[derive(Default)]
pub struct Imported {
    pub found: ImportedSessions,
    cost_usd: f64,
    unpriced_tokens: u64,
}

pub async fn run(context: &Context) -> Result<Output> {
    let imported = import(&context.private().await?, true).await?;
    let found = &imported.found;
    let summary = match (imported.sessions(), found.added, found.updated) {
        (0, ..) if found.recorded == 0 => {
            "No earlier conversation of this project was found.".to_owned()
        }
        (_, 0, 0) => "Every conversation that was found is counted already.".to_owned(),
        (_, 0, updated) => format!("Updated {}.", count(updated, "earlier conversation")),
        (_, added, 0) => format!("Imported {}.", count(added, "earlier conversation")),
        (_, added, updated) => {
            format!("Imported {}, and updated {updated}.", count(added, "earlier conversation"))
        }
    };
    let columns = ["Conversations", "Tokens", "Cost"].map(Column::number);
    let [sessions, used, spent] = columns;
    let row = |group: &ImportedGroup| {
        let spend = group.spend.as_ref();
        [
            group.harness.clone(),
            group.sessions.to_string(),
            tokens(total_tokens(spend)),
            known_cost(spend),
        ]
    };
    let table = Table::new([Column::plain("Harness"), sessions, used, spent]);
    let on_tasks = match (imported.sessions(), found.tasks) {
        (0, _) => String::new(),
        (_, 0) => {
            "none of their commits names a task, so all of it is under \"no task\"".to_owned()
        }
        (_, tasks) => format!(
            "{} went to {} that their commits name",
            cost_of(found.on_tasks.as_ref()),
            count(tasks, "task")
        ),
    };
    let report = Report::new("cub session import", summary)
        .table("Earlier Conversations", table.rows(found.by_harness.iter().map(row)))
        .list("Unread", found.unread.clone(), 0)
        .insight("Tasks", on_tasks);
    Ok(Output::new(imported.add_to(report), imported.to_json()).warnings(imported.found.warnings))
}

/// `private` leads to a private daemon, which has this user's environment.
pub async fn import(private: &Context, with_bar: bool) -> Result<Imported> {
    let with_bar = with_bar
        && private.format == Format::Terminal
        && io::stderr().is_terminal()
        && env::text("TERM").as_deref() != Some("dumb");
    let request = ImportSessionsRequest { caller: private.caller() };
    let mut events = private.call(IMPORT_SESSIONS, request).await?;
    let mut bar = Bar { is_drawn: false };
    let found = loop {
        match events.message().await?.and_then(|message| message.event) {
            Some(Event::Progress(progress)) if with_bar => bar.draw(progress),
            Some(Event::Progress(_)) => {}
            Some(Event::Done(found)) => break found,
            None => {
                return Err(Failure::unavailable("the import was cut short")
                    .hint("Run `cub session import` again"));
            }
        }
    };
    let stats = private.call(GET_LEDGER_STATS, GetLedgerStatsRequest::default()).await?;
    let (totals, no_task) = (stats.totals.unwrap_or_default(), stats.no_task.unwrap_or_default());
    Ok(Imported {
        found,
        cost_usd: totals.cost_usd + no_task.cost_usd,
        unpriced_tokens: totals.unpriced_tokens + no_task.unpriced_tokens,
    })
}

impl Imported {
    fn sessions(&self) -> u32 {
        self.found.by_harness.iter().map(|group| group.sessions).sum()
    }

    /// Says what the project has cost so far, if anything.
    pub fn add_to(&self, report: Report) -> Report {
        if self.cost_usd == 0.0 && self.unpriced_tokens == 0 {
            return report;
        }
        let earlier = match self.sessions() {
            0 => String::new(),
            sessions => format!(
                ", with {} since {:.10}",
                count(sessions, "earlier conversation"),
                local_time(self.found.began_at)
            ),
        };
        let cost = cost(self.cost_usd, self.unpriced_tokens);
        report
            .insight("Cost", format!("this project has cost {cost} so far at list prices{earlier}. See `cub ledger stats`"))
            .insight("Unpriced", unpriced_advice(unpriced_models(self.found.spend.as_ref())))
    }

    pub fn to_json(&self) -> Value {
        let found = &self.found;
        let group = |it: &ImportedGroup| {
            with_spend(json!({ "harness": it.harness, "sessions": it.sessions }), it.spend.as_ref())
        };
        let keys = json!({
            "sessions": self.sessions(),
            "added": found.added,
            "updated": found.updated,
            "already_recorded": found.recorded,
            "began_at": json_time(found.began_at),
            "by_harness": found.by_harness.iter().map(group).collect::<Value>(),
            "on_tasks": with_spend(json!({ "tasks": found.tasks }), found.on_tasks.as_ref()),
            "unread": found.unread,
            "project_cost_usd": self.cost_usd,
        });
        with_spend(keys, found.spend.as_ref())
    }
}

/// One line of standard error, which is wiped at the end.
struct Bar {
    is_drawn: bool,
}

impl Bar {
    fn draw(&mut self, ImportProgress { read, total, read_bytes, total_bytes }: ImportProgress) {
        let full = BAR_WIDTH * read_bytes / total_bytes.max(1);
        let bar: String = (0..BAR_WIDTH).map(|cell| if cell < full { '#' } else { '-' }).collect();
        let line = format!("\rReading conversations [{bar}] {read}/{total}");
        self.is_drawn = io::stderr().write_all(line.as_bytes()).is_ok();
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.is_drawn {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}
