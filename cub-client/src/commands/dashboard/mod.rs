//! `cub dashboard`: a web server on loopback that is one more client of the daemon.

mod api;
mod assets;
mod browser;
mod feed;
mod guard;
mod markdown;

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::middleware;
use cub_proto::{Failure, Result};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use self::api::Api;
use self::feed::Feed;
use self::guard::Guard;
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::Report;

const USUAL_PORT: u16 = 8080;
const ANY_PORT: u16 = 0;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Watch and steer in a browser: tasks, their graph, the spend, running agents and the inbox
    Dashboard(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 takes any free one [default: 8080, or a free one if that is taken]
    #[arg(short, long)]
    port: Option<u16>,
    /// Print the address, and do not open it
    #[arg(long)]
    no_browser: bool,
}

pub async fn run(Command::Dashboard(args): Command, context: &Context) -> Result<Output> {
    let mut context = context.clone();
    let started_in_run = context.caller.run_id.clone();
    // A click is a person's, even if an agent's shell started the server.
    let caller = &mut context.caller;
    (caller.harness, caller.session_id, caller.harness_pid, caller.run_id) = Default::default();
    context.channel().await?;

    let listener = listen(args.port).await?;
    let port = listener.local_addr()?.port();
    let guard = Arc::new(Guard::new(port));
    let api =
        Arc::new(Api { context, feed: Feed::new(), answered: Default::default(), started_in_run });
    let router = assets::routes()
        .nest("/api", api::routes(Arc::clone(&api)))
        .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::admit));

    let mut interrupt = signal(SignalKind::interrupt())?;
    announce(&guard, port, api.context.format)?;
    if !args.no_browser {
        tokio::spawn(browser::open(guard.one_time_url()));
    }
    tokio::select! {
        served = axum::serve(listener, router).into_future() => served?,
        never = api.feed.keep_relaying(&api.context) => match never {},
        _ = interrupt.recv() => {}
    }
    Ok(Output::none())
}

async fn listen(port: Option<u16>) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let wanted = port.unwrap_or(USUAL_PORT);
    let bound = match bind(wanted).await {
        Err(error) if port.is_none() && error.kind() == ErrorKind::AddrInUse => {
            bind(ANY_PORT).await
        }
        bound => bound,
    };
    bound.map_err(|error| {
        Failure::other(format!("cannot listen on port {wanted}: {error}"))
            .hint("Name another with --port, or take any free one with `cub dashboard --port 0`")
    })
}

/// The address gets a line of its own, which is never wrapped, so that it can be clicked.
fn announce(guard: &Guard, port: u16, format: Format) -> Result<()> {
    let url = guard.url();
    if format == Format::Terminal {
        output::print(&format!("The dashboard is at\n\n  {url}\n\nPress Ctrl-C to stop it.\n"))?;
    } else {
        let report = Report::new("cub dashboard", format!("Serving {url} until interrupted."));
        Output::new(report, json!({ "url": url, "port": port, "token": guard.token() }))
            .print(format)?;
    }
    Ok(())
}
