//! What the tasks that are left will cost, and how long agents will take over them.

use cub_proto::v1::{Forecast, ForecastRange, GetForecastRequest, TaskState, TaskType};
use cub_proto::{Failure, Result};

use super::epics::Epics;
use super::read::Ledger;
use crate::model::forecast::{Estimator, FEWEST_SAMPLES, MOST_SAMPLES, Range, Traits};
use crate::services::backlog::{Backlog, TaskView};
use crate::store::ledger::Row;

impl Ledger<'_> {
    /// For an epic, or for the whole backlog.
    pub fn forecast(&self, backlog: &Backlog, request: &GetForecastRequest) -> Result<Forecast> {
        let epic = Some(&request.epic).filter(|id| !id.is_empty());
        let epic = epic.map(|id| backlog.resolve(id)).transpose()?;
        if let Some(task) = epic.filter(|task| !task.is_epic()) {
            return Err(Failure::usage(format!("{} is not an epic", task.id))
                .hint("Name an epic, or nothing for all that is left"));
        }
        // A person closes a gate.
        let is_work = |it: &TaskView| !it.is_closed() && !it.is_epic() && it.kind != TaskType::Gate;
        let is_inside = |it: &TaskView| epic.is_none_or(|epic| it.is_beneath(epic.position));
        let left: Vec<_> = backlog.all().filter(is_work).filter(is_inside).collect();
        let needed = backlog.graph().upstream(left.iter().map(|task| task.position));
        let outside =
            backlog.all().filter(|it| needed[it.position] && is_work(it) && !is_inside(it));
        let mut forecast = self.forecast_of(backlog, &left)?;
        forecast.warnings.extend(backlog.warnings.iter().cloned());
        Ok(Forecast {
            epic: epic.map(|epic| epic.id.clone()).unwrap_or_default(),
            waits_for_outside: outside.count() as u32,
            ..forecast
        })
    }

    pub fn forecast_of(&self, backlog: &Backlog, left: &[TaskView]) -> Result<Forecast> {
        let (view, epics) = (self.view()?, self.epics(None));
        let costs =
            samples(&view.rows, &epics, |row| row.is_cost_known().then(|| row.cost.dollars()));
        // A person's time at a task includes their nights.
        let times = samples(&view.rows, &epics, |row| {
            Some(row.work.iter().filter(|it| it.is_by_agent()).map(|it| it.seconds as f64).sum())
        });
        let (cost, time) = (Estimator::fit(&costs), Estimator::fit(&times));

        let mut weights = vec![0.0; backlog.tasks().len()];
        for task in left {
            weights[task.position] = time.as_ref().map_or(1.0, |it| it.expected(traits(task)));
        }
        let chain = backlog.graph().longest_chain(|task| weights[task]);
        let chain = Vec::from_iter(chain.into_iter().map(|task| backlog.at(task)));
        let range = |estimator: &Option<Estimator>, tasks: &[TaskView]| {
            let tasks = Vec::from_iter(tasks.iter().map(traits));
            let Range { low, likely, high } = estimator.as_ref()?.range(&tasks);
            Some(ForecastRange { low, likely, high })
        };
        let count = |state| left.iter().filter(|task| task.state() == state).count() as u32;
        Ok(Forecast {
            tasks: left.len() as u32,
            in_progress: count(TaskState::InProgress),
            on_hold: count(TaskState::OnHold),
            cost_usd: range(&cost, left),
            agent_seconds: range(&time, left),
            chain_seconds: range(&time, &chain),
            chain: chain.iter().map(|task| task.id.clone()).collect(),
            cost_samples: costs.len() as u32,
            time_samples: times.len() as u32,
            samples_needed: FEWEST_SAMPLES as u32,
            warnings: self.warnings_of(&view),
            ..Forecast::default()
        })
    }
}

fn traits<'a>(view: &TaskView<'a>) -> Traits<'a> {
    let task = view.task();
    Traits::new(&task.id, view.epic().map(|epic| epic.task().id.as_str()), &task.labels)
}

/// The latest finished tasks that have the figure.
fn samples<'a>(
    rows: &'a [std::sync::Arc<Row>],
    epics: &'a Epics,
    figure: impl Fn(&Row) -> Option<f64>,
) -> Vec<(Traits<'a>, f64)> {
    let is_epic = |row: &Row| epics.task(&row.id).is_some_and(|task| task.is_epic());
    let sample = |row: &'a Row| {
        let figure = figure(row).filter(|&figure| figure > 0.0)?;
        Some((Traits::new(&row.id, epics.of(row).first().copied(), epics.labels(row)), figure))
    };
    let tasks = rows.iter().filter(|row| row.finished && row.is_task() && !is_epic(row));
    tasks.filter_map(|row| sample(row)).take(MOST_SAMPLES).collect()
}
