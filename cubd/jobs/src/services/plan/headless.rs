//! Has a headless agent write a stage's document, and sends a faulty one back once.

use std::ops::ControlFlow;
use std::time::Duration;

use cub_proto::v1::run_stage_event::Event;
use cub_proto::v1::{Caller, PlanStage, RunStageRequest, StageDone, StageRefusal};
use cub_proto::{Failure, Result, disk};
use jiff::Timestamp;

use super::brief::{self, Reader};
use super::folder::{self, Folder};
use super::{document, locate, parse, stage, steps};
use crate::agents::{Activity, Ending, Job, Outcome, Setup};
use crate::base::config::Config;
use crate::base::files::{self, FileLock, Stamp};
use crate::base::{Project, clock, given};
use crate::model::cost::{Prices, Spend};
use crate::model::ledger::{Attempt, Update, planning_entry};
use crate::model::task::links::Links;
use crate::services::ledger;

/// Takes the events of a stage. It breaks once nobody listens, which stops the agent.
pub type Listener<'a> = &'a dyn Fn(Option<Event>) -> ControlFlow<()>;

struct Stage<'a> {
    project: &'a Project,
    caller: Caller,
    config: Config,
    setup: Setup,
    folder: Folder,
    stage: PlanStage,
    tell: Listener<'a>,
    spend: Spend,
}

/// What an agent handed in.
struct Draft {
    text: String,
    /// It is the agent's reply, and is in no file yet.
    is_reply: bool,
    problems: Vec<String>,
}

pub fn run(project: &Project, request: &RunStageRequest, tell: Listener) -> Result<StageDone> {
    let plan = request.plan.clone().unwrap_or_default();
    let caller = plan.caller.clone().unwrap_or_default();
    let config = project.config(&caller)?;
    let setup = Setup::new(&config, &request.harness, &request.model)?;
    let (found, spec) = locate::plan(project, &plan)?;
    let (slug, stage) = (&found.slug, request.stage());
    if stage == PlanStage::Orient
        && Folder::is_at(&found.path)
        && spec.or_else(|| found.spec(project)).is_none()
    {
        let why = format!("the plan {slug} has no spec, and a headless agent cannot ask for one");
        return Err(
            Failure::conflict(why).hint(format!("Name one: `cub plan orient SPEC --slug {slug}`"))
        );
    }
    let local = project.store().create_local()?.join("plans").join(slug);
    disk::create_dir_all(&local)?;
    let Some(_alone) = FileLock::within(&local.join("lock"), Duration::from_secs(1))? else {
        return Err(Failure::conflict(format!("an agent is already working on the plan {slug}"))
            .hint("Wait for it, or stop it"));
    };

    let options = request.options.clone().unwrap_or_default();
    let folder = steps::begin(project, &plan, stage, &options, clock::now())?;
    let spend = Spend::default();
    let mut work = Stage { project, caller, config, setup, folder, stage, tell, spend };
    let _ = tell(Some(Event::Started(work.setup.installed.harness.name().to_owned())));

    let mut draft = work.attempt(&Reader::Headless)?;
    if !draft.problems.is_empty() {
        let _ = tell(Some(Event::Refused(StageRefusal { problems: draft.problems.clone() })));
        let refused = if draft.is_reply { &draft.text } else { "" };
        draft = work.attempt(&Reader::Corrected { problems: &draft.problems, refused })?;
    }
    let (name, file) = (document::name(stage), document::file_name(stage));
    let path = work.folder.document(stage);
    if !draft.problems.is_empty() {
        let kept = if draft.is_reply { local.join(format!("{name}-refused.md")) } else { path };
        if draft.is_reply {
            files::write_atomic(&kept, draft.text.as_bytes())?;
        }
        let what = format!("the {name} stage failed: twice, the agent gave no valid {file}");
        return Err(steps::refusal(&what, &draft.problems)
            .hint(format!("What it gave is in {}", project.relative(&kept))));
    }
    if draft.is_reply {
        files::write_atomic(&path, format!("{}\n", draft.text.trim()).as_bytes())?;
    }
    work.folder.update(project, clock::now(), |it| folder::set_stage(it, stage, true))?;
    Ok(StageDone { plan: Some(work.folder.describe(project)), spend: Some((&work.spend).into()) })
}

impl Stage<'_> {
    fn attempt(&mut self, reader: &Reader) -> Result<Draft> {
        let Self { project, folder, stage, .. } = &*self;
        let path = folder.document(*stage);
        let before = Stamp::of(&path)?;
        let id = stage::id_stem(project, &self.caller, &folder.slug, clock::now())?;
        let job = self.job(brief::write(project, folder, *stage, &id, reader)?)?;
        let started_at = clock::now();
        let outcome =
            self.setup.installed.run(&job, &Prices::of(&self.config)?, &mut |progress| {
                for activity in progress.activity {
                    if let Activity::Tool { name, subject } = activity {
                        (self.tell)(Some(Event::Activity(format!("{name} {subject}"))))?;
                    }
                }
                (self.tell)(None)
            })?;

        let ended = self.ended_well(&outcome);
        let draft = ended.and_then(|()| self.draft(&outcome, Stamp::of(&path)? != before));
        let fault = match &draft {
            Ok(draft) => draft.problems.first().map(|first| ("invalid_document", first.clone())),
            Err(failure) if matches!(outcome.ending, Ending::Cancelled) => {
                Some(("interrupted", failure.message.clone()))
            }
            Err(failure) => Some(("harness_failure", failure.message.clone())),
        };
        self.record(&outcome, started_at, fault)?;
        outcome.spend.models().iter().for_each(|part| self.spend.add(part));
        draft
    }

    fn job(&self, prompt: String) -> Result<Job> {
        let is_on: bool = self.config.get("circuit_breaker.enabled")?;
        let limit = |key| -> Result<_> {
            let minutes =
                self.config.get::<Option<f64>>(key)?.filter(|minutes| is_on && *minutes > 0.0);
            Ok(minutes.and_then(|minutes| Duration::try_from_secs_f64(minutes * 60.0).ok()))
        };
        let log = format!("plans/{}/{}.log", self.folder.slug, document::name(self.stage));
        Ok(Job {
            time_limit: limit("circuit_breaker.timeout_minutes")?,
            silence_limit: limit("circuit_breaker.activity_timeout_minutes")?,
            log: Some(self.project.store().local().join(log)),
            ..self.setup.job(prompt, self.project.root())
        })
    }

    fn ended_well(&self, outcome: &Outcome) -> Result<()> {
        let (harness, stage) = (self.setup.installed.harness.name(), document::name(self.stage));
        let why = match &outcome.ending {
            Ending::Finished => return Ok(()),
            Ending::Failed(fault) => format!("{harness} failed: {}", fault.message),
            Ending::Tripped(trip) => trip.to_string(),
            Ending::Cancelled => "it was interrupted".to_owned(),
        };
        Err(Failure::other(format!("the {stage} stage did not finish: {why}")))
    }

    /// The file if the agent wrote it, and otherwise its reply. A file from before does not count:
    /// it may be what an interrupted agent had written so far.
    fn draft(&self, outcome: &Outcome, was_written: bool) -> Result<Draft> {
        let Self { project, caller, folder, stage, .. } = self;
        let written = files::read_text(&folder.document(*stage))?.filter(|_| was_written);
        let is_reply = written.is_none();
        let text = written.unwrap_or_else(|| parse::unfence(&outcome.text).into_owned());
        let problems = steps::problems(project, caller, folder, *stage, &text, clock::now())?;
        Ok(Draft { text, is_reply, problems })
    }

    fn record(
        &self,
        outcome: &Outcome,
        started_at: Timestamp,
        fault: Option<(&str, String)>,
    ) -> Result<()> {
        let Self { project, folder, .. } = self;
        let (now, unique) = (clock::now(), uuid::Uuid::new_v4().to_string());
        let document = project.relative(&folder.document(self.stage));
        let attempt = Attempt {
            run_id: format!("plan-{}-{}", document::name(self.stage), &unique[..8]),
            started_at: Some(started_at.into()),
            completed_at: Some(now.into()),
            duration_seconds: now.duration_since(started_at).as_secs().unsigned_abs(),
            harness: self.setup.installed.harness.name().to_owned(),
            model: outcome.model.clone(),
            session_id: given(&outcome.session_id),
            success: fault.is_none(),
            files: fault.is_none().then_some(document).into_iter().collect(),
            error_category: fault.as_ref().map(|(category, _)| (*category).to_owned()),
            error_summary: fault.map(|(_, summary)| summary),
            ..Attempt::default()
        };
        let (id, title) = planning_entry(&folder.slug);
        let Links { spec: spec_file, plan: plan_file } = folder.links(project);
        let attempt = Some(attempt.with_spend(outcome.spend.clone()));
        ledger::record(
            project,
            Update { id, title, spec_file, plan_file, attempt, ..Update::default() },
        )
    }
}
