//! `cub daemon`: looks after the shared daemon by hand.

use std::time::Duration;

use cub_proto::connect::{self, Probe};
use cub_proto::endpoint::{Endpoint, daemon_program};
use cub_proto::methods::{GET_DAEMON, STOP_DAEMON};
use cub_proto::v1::{GetDaemonRequest, StopDaemonRequest};
use cub_proto::{Failure, Result};
use serde_json::json;
use tonic::transport::Channel;

use crate::context::Context;
use crate::output::Output;
use crate::report::Report;
use crate::report::text::{count, json_time, local_time};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start, stop or inspect this project's daemon, which otherwise looks after itself
    #[command(subcommand)]
    Daemon(Action),
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Start the daemon, unless it is running
    Start,
    /// Stop the daemon once its calls have finished
    Stop,
    /// Say whether the daemon is running, and where. Exits 1 if it is not
    Status,
    /// Print the end of the daemon's log
    Logs {
        /// How many lines
        #[arg(short = 'n', long, default_value_t = 50)]
        lines: usize,
    },
}

pub async fn run(Command::Daemon(action): Command, context: &Context) -> Result<Output> {
    let store = context.store()?;
    let endpoint = Endpoint::of(&store, &daemon_program()?)?;
    let not_running = |command| {
        Output::new(Report::new(command, "The daemon is not running."), json!({ "running": false }))
    };
    match action {
        Action::Start => {
            describe("cub daemon start", &context.over(connect::shared(&store).await?), &endpoint)
                .await
        }
        Action::Status => match running(&endpoint).await? {
            Some(channel) => describe("cub daemon status", &context.over(channel), &endpoint).await,
            None => Ok(not_running("cub daemon status").exit_code(1)),
        },
        Action::Stop => {
            endpoint.secure_folder()?;
            let mut output = not_running("cub daemon stop");
            for endpoint in endpoint.all_of_store() {
                if let Some(channel) = running(&endpoint).await? {
                    output = stop(&context.over(channel), &endpoint).await?;
                }
            }
            Ok(output)
        }
        Action::Logs { lines } => Ok(logs(&endpoint, lines)),
    }
}

async fn running(endpoint: &Endpoint) -> Result<Option<Channel>> {
    match connect::probe(endpoint).await? {
        Probe::Serving(channel) => Ok(Some(channel)),
        Probe::Absent => Ok(None),
        Probe::Frozen => Err(Failure::unavailable("the daemon is running but does not answer")
            .hint(
                "`cub daemon logs` shows its process id. Ending it with `kill -9` loses nothing",
            )),
    }
}

async fn describe(command: &str, context: &Context, endpoint: &Endpoint) -> Result<Output> {
    let daemon = context.call(GET_DAEMON, GetDaemonRequest {}).await?;
    let (socket, log) =
        (endpoint.socket().display().to_string(), endpoint.log().display().to_string());
    let json = json!({
        "running": true, "pid": daemon.pid, "version": daemon.version, "store": daemon.store,
        "started_at": json_time(daemon.started_at), "socket": socket, "log": log, "notified": daemon.notified,
    });
    let watching = if daemon.notified {
        "by notifications"
    } else {
        "by polling: the system refused notifications"
    };
    let report = Report::new(command, format!("The daemon is running, as process {}.", daemon.pid))
        .facts(
            "",
            [
                ("Version", daemon.version),
                ("Started", local_time(daemon.started_at)),
                ("Store", daemon.store),
                ("Watching", watching.to_owned()),
                ("Socket", socket),
                ("Log", log),
            ],
        );
    Ok(Output::new(report, json))
}

async fn stop(context: &Context, endpoint: &Endpoint) -> Result<Output> {
    let lock = std::fs::File::open(endpoint.lock());
    context.call(STOP_DAEMON, StopDaemonRequest {}).await?;
    context.disconnect().await;
    for _ in 0..2000 {
        if lock.as_ref().map_or(true, |lock| lock.try_lock_shared().is_ok()) {
            return Ok(Output::new(
                Report::new("cub daemon stop", "Stopped the daemon."),
                json!({ "running": false }),
            ));
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Err(Failure::unavailable("the daemon agreed to stop, but has not")
        .hint("See `cub daemon logs`"))
}

fn logs(endpoint: &Endpoint, wanted: usize) -> Output {
    let log = std::fs::read(endpoint.log()).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let skipped = log.lines().count().saturating_sub(wanted);
    let lines: Vec<String> = log.lines().skip(skipped).map(str::to_owned).collect();
    let summary =
        format!("The last {} of {}.", count(lines.len(), "line"), endpoint.log().display());
    Output::new(
        Report::new("cub daemon logs", summary).whole(true).text("", lines.join("\n")),
        lines,
    )
}
