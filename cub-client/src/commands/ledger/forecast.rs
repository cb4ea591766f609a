//! `cub forecast`.

use cub_proto::Result;
use cub_proto::methods::GET_FORECAST;
use cub_proto::v1::{Forecast, ForecastRange, GetForecastRequest};
use serde_json::{Value, json};

use super::figures::{dollars, duration};
use crate::context::Context;
use crate::output::Output;
use crate::report::Report;
use crate::report::text::count;

const COMMAND: &str = "cub forecast";

pub async fn run(epic: Option<String>, context: &Context) -> Result<Output> {
    let request = GetForecastRequest { caller: context.caller(), epic: epic.unwrap_or_default() };
    let forecast = context.read(GET_FORECAST, request).await?;
    Ok(Output::new(report(&forecast), json(&forecast)).warnings(forecast.warnings))
}

fn report(forecast: &Forecast) -> Report {
    let place =
        if forecast.epic.is_empty() { String::new() } else { format!(" in {}", forecast.epic) };
    if forecast.tasks == 0 {
        return Report::new(COMMAND, format!("No task is left{place}."));
    }
    let outlook = match forecast.cost_usd {
        Some(cost) => {
            format!("Cost at list prices: {} to {}", dollars(cost.low), dollars(cost.high))
        }
        None => "There is too little to go on for a cost".to_owned(),
    };
    let some = |number: u32, text: &str| {
        if number > 0 { format!("{} {text}", count(number, "task")) } else { String::new() }
    };
    Report::new(COMMAND, format!("{} left{place}. {outlook}.", count(forecast.tasks, "task")))
        .facts("Forecast", facts(forecast))
        .insight("In progress", some(forecast.in_progress, "counted as if not begun"))
        .insight("On hold", some(forecast.on_hold, "included"))
        .insight("Left out", some(forecast.waits_for_outside, "outside the epic that it waits for"))
}

pub fn facts(forecast: &Forecast) -> [(&'static str, String); 4] {
    let Forecast { cost_usd, agent_seconds, cost_samples, time_samples, .. } = *forecast;
    let time = |seconds: f64| duration(seconds.round() as u64);
    let too_few = |samples: u32, what: &str| {
        let needed = forecast.samples_needed;
        format!(
            "too little to go on: it needs {needed} finished tasks with {what}, and has {samples}"
        )
    };
    let cost =
        cost_usd.map_or_else(|| too_few(cost_samples, "a known cost"), |it| words(it, dollars));
    let all = agent_seconds
        .map_or_else(|| too_few(time_samples, "an agent's time"), |it| words(it, time));
    let chain = match &forecast.chain[..] {
        [first, .., last] => {
            let least = forecast
                .chain_seconds
                .map(|it| format!(": {}, however many agents work", words(it, time)));
            let tasks = count(forecast.chain.len(), "task");
            format!("{tasks} from {first} to {last}{}", least.unwrap_or_default())
        }
        _ => String::new(),
    };
    let samples = match (cost_usd, agent_seconds) {
        (None, None) => None,
        (Some(_), Some(_)) if cost_samples != time_samples => Some(format!(
            "{cost_samples} finished tasks for the cost and {time_samples} for the time"
        )),
        _ => Some(count(cost_samples.max(time_samples), "finished task")),
    };
    let basis = samples.map(|it| format!("{it}. Each range should hold 4 times in 5"));
    [
        ("Cost", cost),
        ("Agent time", all),
        ("Longest chain", chain),
        ("Based on", basis.unwrap_or_default()),
    ]
}

fn words(range: ForecastRange, figure: fn(f64) -> String) -> String {
    format!("{} to {}, likely {}", figure(range.low), figure(range.high), figure(range.likely))
}

pub fn json(forecast: &Forecast) -> Value {
    let range = |range: Option<ForecastRange>| {
        range.map(|it| json!({ "low": it.low, "likely": it.likely, "high": it.high }))
    };
    json!({
        "epic": Some(&forecast.epic).filter(|id| !id.is_empty()),
        "tasks": forecast.tasks,
        "in_progress": forecast.in_progress,
        "on_hold": forecast.on_hold,
        "waits_for_outside": forecast.waits_for_outside,
        "cost_usd": range(forecast.cost_usd),
        "agent_seconds": range(forecast.agent_seconds),
        "chain": forecast.chain,
        "chain_seconds": range(forecast.chain_seconds),
        "cost_samples": forecast.cost_samples,
        "time_samples": forecast.time_samples,
        "samples_needed": forecast.samples_needed,
    })
}
