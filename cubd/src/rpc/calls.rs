//! The services that only hand a request to the rules, and their answer back.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::LazyLock;

use cub_proto::v1::{self, Caller, GetConfigResponse, audit_event, run_stage_event};
use tonic::{Request, Status};

use super::service::service;
use super::{Answer, Events};
use crate::base::clock;
use crate::services::backlog::{load, read};
use crate::services::ledger::{self, Ledger};
use crate::services::{
    audit, branches, doctor, exchange, history, inbox, merge, plan, routes, sessions, setup,
    skills, status, suggest, tasks, team, welcome,
};

/// A request may leave its caller out.
fn who(caller: &Option<Caller>) -> &Caller {
    static NOBODY: LazyLock<Caller> = LazyLock::new(Caller::default);
    caller.as_ref().unwrap_or(&NOBODY)
}

service!(task_service_server::TaskService |project, request, now| {
    get_task(GetTaskRequest) -> GetTaskResponse =
        read::get_task(&load(project, who(&request.caller), now)?, &request)
            .map(|task| inbox::with_last_attempt(project, task));
    list_tasks(ListTasksRequest) -> ListTasksResponse =
        read::list_tasks(&load(project, who(&request.caller), now)?, &request);
    list_ready(ListReadyRequest) -> ListReadyResponse =
        read::list_ready(&load(project, who(&request.caller), now)?, &request);
    list_blocked(ListBlockedRequest) -> ListBlockedResponse =
        read::list_blocked(&load(project, who(&request.caller), now)?, &request);
    count_tasks(CountTasksRequest) -> CountTasksResponse =
        Ok(read::count_tasks(&load(project, who(&request.caller), now)?, &request));
    list_labels(ListLabelsRequest) -> ListLabelsResponse =
        Ok(read::list_labels(&load(project, who(&request.caller), now)?));
    get_brief(GetBriefRequest) -> GetBriefResponse =
        read::get_brief(project, &load(project, who(&request.caller), now)?, &request);
    get_task_text(GetTaskTextRequest) -> TaskText =
        read::get_task_text(&load(project, who(&request.caller), now)?, &request.id);
    create_task(CreateTaskRequest) -> TaskResponse =
        tasks::one(project, who(&request.caller), now, |edit| tasks::create_task(edit, &request));
    update_task(UpdateTaskRequest) -> TaskResponse =
        team::update(project, who(&request.caller), now, &request);
    edit_task_text(EditTaskTextRequest) -> TaskResponse =
        team::one(project, who(&request.caller), now, |edit| tasks::edit_task_text(edit, &request));
    comment_on_task(CommentOnTaskRequest) -> TaskResponse =
        tasks::one(project, who(&request.caller), now, |edit| tasks::comment_on_task(edit, &request));
    claim_task(ClaimTaskRequest) -> TaskResponse = {
        let (caller, chooses) = (who(&request.caller), request.id.is_empty());
        team::claim(project, caller, now, chooses, |edit| Ok(vec![tasks::claim_task(edit, &request)?]))
    };
    release_task(ReleaseTaskRequest) -> TaskResponse =
        team::one(project, who(&request.caller), now, |edit| tasks::release_task(edit, &request));
    reopen_task(ReopenTaskRequest) -> TaskResponse =
        team::one(project, who(&request.caller), now, |edit| tasks::reopen_task(edit, &request));
    hold_task(HoldTaskRequest) -> TaskResponse = {
        let caller = who(&request.caller);
        let hold = |edit: &mut tasks::Edit| tasks::hold_tasks(edit, &request);
        team::publishing(project, caller, || tasks::several(project, caller, now, hold))
    };
    unhold_task(UnholdTaskRequest) -> TaskResponse = {
        let caller = who(&request.caller);
        team::publishing(project, caller, || tasks::unhold_task(project, caller, now, &request))
    };
    ask_question(AskQuestionRequest) -> TaskResponse =
        team::one(project, who(&request.caller), now, |edit| tasks::ask_question(edit, &request));
    delete_task(DeleteTaskRequest) -> TaskResponse =
        team::one(project, who(&request.caller), now, |edit| tasks::delete_task(edit, &request));
    close_tasks(CloseTasksRequest) -> CloseTasksResponse = {
        let caller = who(&request.caller);
        team::publishing(project, caller, || tasks::close_tasks(project, caller, now, &request))
    };
});

service!(team_service_server::TeamService |project, request, now| {
    get_team(TeamRequest) -> TeamStatus = team::status(project, who(&request.caller), now);
    sync_team(TeamRequest) -> TeamStatus, private = team::sync(project, who(&request.caller), now);
    enable_team(EnableTeamRequest) -> TeamStatus, private =
        team::enable(project, who(&request.caller), &request.remote, now);
    disable_team(TeamRequest) -> DisableTeamResponse, private =
        team::disable(project, who(&request.caller));
});

service!(history_service_server::HistoryService |project, request, now| {
    list_changes(ListChangesRequest) -> ListChangesResponse =
        history::list_changes(project, who(&request.caller), now, &request);
    undo(UndoRequest) -> UndoResponse = {
        let caller = who(&request.caller);
        team::publishing(project, caller, || tasks::undo(project, caller, now, &request))
    };
});

service!(graph_service_server::GraphService |project, request, now| {
    get_graph(GetGraphRequest) -> GetGraphResponse =
        read::get_graph(&load(project, who(&request.caller), now)?, &request);
});

service!(project_service_server::ProjectService |project, request, now| {
    get_status(GetStatusRequest) -> GetStatusResponse =
        status::status(project, who(&request.caller), now, &request);
    list_projects(ListProjectsRequest) -> ListProjectsResponse, private =
        Ok(status::list_projects(project, who(&request.caller), now));
    get_config(GetConfigRequest) -> GetConfigResponse = {
        let settings = project.config(who(&request.caller))?.settings();
        Ok(GetConfigResponse { settings, warnings: Vec::new() })
    };
    init_project(InitProjectRequest) -> InitProjectResponse, private =
        setup::init(project, who(&request.caller), now, &request);
    trust_project(TrustProjectRequest) -> TrustProjectResponse, private = {
        let config = project.config(who(&request.caller))?;
        if request.revoke { config.revoke_trust() } else { config.trust(who(&request.caller)) }
    };
});

service!(ledger_service_server::LedgerService |project, request, now| {
    get_ledger_entry(GetLedgerEntryRequest) -> LedgerEntry =
        Ledger::current(project).show(&request.id);
    list_ledger(ListLedgerRequest) -> ListLedgerResponse = Ledger::current(project).list(&request);
    get_ledger_stats(GetLedgerStatsRequest) -> LedgerStats =
        Ledger::current(project).stats(&request);
    get_forecast(GetForecastRequest) -> Forecast =
        Ledger::current(project).forecast(&load(project, who(&request.caller), now)?, &request);
    export_ledger(ExportLedgerRequest) -> ExportLedgerResponse =
        Ledger::current(project).export(request.filter.as_ref());
    set_ledger_stage(SetLedgerStageRequest) -> LedgerEntry =
        ledger::set_stage(project, &request, now);
});

service!(session_service_server::SessionService |project, request, now| {
    list_sessions(ListSessionsRequest) -> ListSessionsResponse =
        sessions::list(project, &request, now);
    get_session(GetSessionRequest) -> Session =
        sessions::get(project, who(&request.caller), &request.id, now);
    log_note(LogNoteRequest) -> LogNoteResponse =
        sessions::log_note(project, who(&request.caller), &request.message, now);
    add_files(AddFilesRequest) -> AddFilesResponse = ledger::add_files(project, request, now);
    reconcile(ReconcileRequest) -> ReconcileResponse = ledger::reconcile(project, &request, now);
} {
    type ImportSessionsStream = Events<v1::ImportSessionsEvent>;

    async fn import_sessions(&self, request: Request<v1::ImportSessionsRequest>) -> Answer<Self::ImportSessionsStream> {
        use v1::import_sessions_event::Event::{Done, Progress};
        self.require_private()?;
        self.stream(move |project, sender| {
            crate::services::hooks::drain(project);
            let wire = |event| v1::ImportSessionsEvent { event: Some(event) };
            let tell = |progress| drop(sender.send(Ok(wire(Progress(progress)))));
            let done = sessions::import(project, who(&request.get_ref().caller), clock::now(), &tell)?;
            Ok(wire(Done(done)))
        })
    }
});

service!(branch_service_server::BranchService |project, request, now| {
    bind_branch(BindBranchRequest) -> BindBranchResponse, private =
        branches::bind(project, request);
    list_branches(ListBranchesRequest) -> ListBranchesResponse = branches::list(project, request);
    unbind_branch(UnbindBranchRequest) -> BranchBinding = branches::unbind(project, request);
    sync_branches(SyncBranchesRequest) -> SyncBranchesResponse, private =
        branches::sync(project, request);
    open_pull_request(OpenPullRequestRequest) -> OpenPullRequestResponse, private =
        branches::open_pull_request(project, request, || ());
});

service!(route_service_server::RouteService |project, request, now| {
    get_routes(GetRoutesRequest) -> RouteTable = routes::show(project);
    compile_routes(CompileRoutesRequest) -> RouteTable =
        routes::compile(project, request.min_uses.map(u64::from));
    clear_routes(ClearRoutesRequest) -> ClearRoutesResponse = routes::clear(project);
});

service!(welcome_service_server::WelcomeService |project, request, now| {
    get_welcome(GetWelcomeRequest) -> GetWelcomeResponse = welcome::welcome(project, &request, now);
    prepare_launch(PrepareLaunchRequest) -> PrepareLaunchResponse =
        welcome::prepare_launch(project, &request);
});

service!(suggest_service_server::SuggestService |project, request, now| {
    suggest(SuggestRequest) -> SuggestResponse = suggest::suggest(project, &request, now);
});

service!(skill_service_server::SkillService |project, request, now| {
    update_skills(UpdateSkillsRequest) -> UpdateSkillsResponse, private =
        skills::update(project, &request);
});

service!(merge_service_server::MergeService |project, request, now| {
    merge_file(MergeFileRequest) -> MergeFileResponse = merge::merge_file(&project.git(), &request);
});

service!(doctor_service_server::DoctorService |project, request, now| {} {
    async fn diagnose(&self, request: Request<v1::DiagnoseRequest>) -> Answer<v1::DiagnoseResponse> {
        self.require_private()?;
        let (request, daemon) = (request.into_inner(), doctor::daemon::check(self.project.store()).await);
        self.answer(move |project| Ok(doctor::diagnose(project, &request, daemon, clock::now()))).await
    }
});

service!(exchange_service_server::ExchangeService |project, request, now| {
    import(ImportRequest) -> ImportResponse = exchange::import(project, &request, now);
    import_issues(ImportIssuesRequest) -> ImportResponse, private =
        exchange::import_issues(project, &request, now);
} {
    type ExportStream = tokio_stream::Iter<std::vec::IntoIter<Result<v1::ExportChunk, Status>>>;

    async fn export(&self, request: Request<v1::ExportRequest>) -> Answer<Self::ExportStream> {
        self.answer(move |project| {
            let chunks = exchange::export(project, request.get_ref(), clock::now())?;
            Ok(tokio_stream::iter(Vec::from_iter(chunks.into_iter().map(Ok))))
        })
        .await
    }
});

service!(audit_service_server::AuditService |project, request, now| {} {
    type RunAuditStream = Events<v1::AuditEvent>;

    async fn run_audit(&self, request: Request<v1::RunAuditRequest>) -> Answer<Self::RunAuditStream> {
        self.require_private()?;
        self.stream(move |project, sender| {
            let wire = |event| v1::AuditEvent { event: Some(event) };
            let tell = &|event| drop(sender.send(Ok(wire(event))));
            let listener = audit::Listener { tell, has_left: &|| sender.is_closed() };
            let report = audit::run(project, request.get_ref(), &listener, clock::now())?;
            Ok(wire(audit_event::Event::Report(report)))
        })
    }
});

service!(plan_service_server::PlanService |project, request, now| {
    list_plans(ListPlansRequest) -> ListPlansResponse = Ok(plan::list(project));
    get_plan(PlanRequest) -> Plan = plan::get(project, &request, now);
    ensure_plan(PlanRequest) -> Plan, private = plan::ensure(project, &request, now);
    begin_stage(BeginStageRequest) -> BeginStageResponse, private =
        plan::begin_stage(project, &request, now);
    complete_stage(CompleteStageRequest) -> Plan, private =
        plan::complete_stage(project, &request, now);
    stage_plan(StagePlanRequest) -> StagePlanResponse, private =
        plan::stage::run(project, &request, now);
} {
    type RunStageStream = Events<v1::RunStageEvent>;

    async fn run_stage(&self, request: Request<v1::RunStageRequest>) -> Answer<Self::RunStageStream> {
        self.require_private()?;
        self.stream(move |project, sender| {
            let tell = |event: Option<_>| {
                if event.is_some() {
                    let _ = sender.send(Ok(v1::RunStageEvent { event }));
                }
                if sender.is_closed() { Break(()) } else { Continue(()) }
            };
            let done = plan::headless::run(project, request.get_ref(), &tell)?;
            Ok(v1::RunStageEvent { event: Some(run_stage_event::Event::Done(done)) })
        })
    }
});
