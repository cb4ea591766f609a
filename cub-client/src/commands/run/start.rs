//! Starts a run in a private daemon, and follows it to its end.

use std::process::Stdio;
use std::time::Duration;

use cub_proto::call::Stream;
use cub_proto::methods::{LIST_RUNS, PREVIEW_RUN, START_RUN, STOP_RUNS};
use cub_proto::v1::run_event::Detail;
use cub_proto::v1::{
    ListRunsRequest, RunEnd, RunEvent, RunStatus, StartRunRequest, StopRunsRequest,
};
use cub_proto::{Failure, Result, connect};
use tokio::signal::unix::{SignalKind, signal};

use super::args::StartArgs;
use super::live::Live;
use super::{events, views};
use crate::context::Context;
use crate::output::{self, Format, Output};
use crate::report::Report;

const REDRAW_EVERY: Duration = Duration::from_millis(250);
const HANDS_OFF: &str = "whatever changes in this checkout counts as the agent's work. To keep working here, leave out --in-place";
const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;

pub async fn start(args: StartArgs, context: &Context) -> Result<Output> {
    let request = args.request(context)?;
    if args.dry_run || args.ready {
        let context = context.private().await?;
        return Ok(views::preview(context.call(PREVIEW_RUN, request).await?, args.dry_run));
    }
    if args.detach {
        return detach(request, context).await;
    }
    show_progress(request, &context.private().await?, args.stream).await
}

async fn detach(request: StartRunRequest, context: &Context) -> Result<Output> {
    // Whoever reads our errors would otherwise wait for the end of the run.
    let store = context.store()?;
    let channel = connect::private_command(&store, |daemon| {
        daemon.stderr(Stdio::null());
    });
    let context = context.over(channel.await?);
    let mut stream = context.call(START_RUN, request).await?;
    let RunEvent { message, detail: Some(Detail::Started(run)), .. } = next(&mut stream).await?
    else {
        return Err(lost());
    };
    // Whoever leaves for the night must first hear if setup or a check cannot start.
    let mut warnings = Vec::new();
    loop {
        let event = next(&mut stream).await?;
        match event.detail {
            Some(Detail::Warning(_)) => warnings.push(event.message),
            Some(Detail::Error(_)) => {
                return Err(event
                    .hints
                    .into_iter()
                    .fold(Failure::other(event.message), Failure::hint));
            }
            Some(Detail::TaskStart(_) | Detail::Complete(_)) => break,
            _ if context.format == Format::Terminal => output::note(&event.message),
            _ => {}
        }
    }
    let report = Report::new("cub run", format!("{message}, in the background."))
        .insight("Watch", "`cub run status --watch` or `cub run logs --follow`")
        .insight("Stop", "`cub run stop`")
        .insight("Meanwhile", if run.in_checkout { HANDS_OFF } else { "" });
    Ok(Output::new(report, views::status_json(&run)).warnings(warnings))
}

async fn show_progress(
    request: StartRunRequest,
    context: &Context,
    show_activity: bool,
) -> Result<Output> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut stream = context.call(START_RUN, request).await?;
    let mut redraw = tokio::time::interval(REDRAW_EVERY);
    redraw.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);

    let mut live = Live::new(context.format);
    let mut run_id: Option<String> = None;
    let (mut signals, mut passed_on, mut exit_on_abort) = (0, 0, INTERRUPTED);
    let mut ended = Vec::new();
    loop {
        tokio::select! {
            event = next(&mut stream) => {
                let event = event?;
                show(&event, context.format, show_activity, &mut live);
                match &event.detail {
                    Some(Detail::Started(run)) => run_id = Some(run.id.clone()),
                    Some(Detail::TaskEnd(end)) => ended.push((event.task_id.clone(), end.clone())),
                    Some(Detail::Complete(run)) => {
                        let output = match context.format {
                            Format::Json => Output::none(),
                            _ => Output::new(views::summary(run, &ended, &event.hints), ()),
                        };
                        return Ok(output.exit_code(exit_code(run, exit_on_abort)));
                    }
                    _ => {}
                }
            }
            _ = interrupt.recv() => signals += 1,
            _ = terminate.recv() => (signals, exit_on_abort) = (signals + 2, TERMINATED),
            _ = redraw.tick(), if live.is_shown() && run_id.is_some() => {
                let request = ListRunsRequest { run_id: run_id.clone().unwrap_or_default(), past: 0 };
                if let Ok(listed) = context.call(LIST_RUNS, request).await {
                    live.draw(&listed.runs);
                }
            }
        }
        if signals > passed_on {
            // No task is under way yet, and the daemon gives up when its client goes.
            let Some(run_id) = run_id.clone() else {
                return Ok(Output::none().exit_code(exit_on_abort));
            };
            passed_on = signals;
            context.call(STOP_RUNS, StopRunsRequest { run_id, now: signals > 1 }).await?;
        }
    }
}

/// The work goes on even when nobody reads about it, so a failure to print is ignored.
fn show(event: &RunEvent, format: Format, show_activity: bool, live: &mut Live) {
    if format == Format::Json {
        let _ = output::print(&format!("{}\n", events::json(event)));
        return;
    }
    let is_warning = matches!(event.detail, Some(Detail::Warning(_)));
    let text = match &event.detail {
        Some(Detail::Activity(_)) if !show_activity && !event.task_id.is_empty() => None,
        // The summary says these.
        Some(Detail::Complete(_)) => Some("\n".to_owned()),
        _ => events::lines(event),
    };
    let Some(text) = text else { return };
    live.clear();
    if is_warning {
        output::warn(&event.message);
        event.hints.iter().for_each(|hint| output::note(&format!("hint: {hint}")));
    } else if matches!(event.detail, Some(Detail::Error(_))) {
        output::print_failure(&Failure::other(&event.message));
    } else if format == Format::Terminal {
        let _ = output::print(&text);
    }
}

async fn next(stream: &mut Stream<RunEvent>) -> Result<RunEvent> {
    match stream.message().await {
        Ok(Some(event)) => Ok(event),
        Err(failure) if failure.kind != cub_proto::v1::FailureKind::Unavailable => Err(failure),
        _ => Err(lost()),
    }
}

fn lost() -> Failure {
    Failure::unavailable("the run's daemon ended without a word")
        .hint("Run `cub run` again: it first cleans up after this run")
}

fn exit_code(run: &RunStatus, on_abort: u8) -> u8 {
    match run.end() {
        RunEnd::Aborted => on_abort,
        RunEnd::Error | RunEnd::Stagnation | RunEnd::TaskFailed => 1,
        _ => u8::from(!run.failed.is_empty()),
    }
}
