//! The calls that only hand a request to the rules, and their answer back.

use cub_proto::v1::{GetConfigResponse, ListRunsResponse, StopRunsResponse};

use super::call::{Call, answers, who};
use crate::services::backlog::{load, read};
use crate::services::ledger::{self, Ledger};
use crate::services::{
    branches, exchange, history, hooks, inbox, install, merge, plan, review, routes, run, sessions,
    setup, skills, status, suggest, tasks, team, welcome,
};

pub fn calls() -> Vec<Call> {
    answers!(|project, request, now| {
        LIST_LABELS = Ok(read::list_labels(&load(project, who(&request.caller), now)?));
        GET_BRIEF = read::get_brief(project, &load(project, who(&request.caller), now)?, &request);
        GET_TASK_TEXT =
            read::get_task_text(&load(project, who(&request.caller), now)?, &request.id);
        CREATE_TASK =
            tasks::one(project, who(&request.caller), now, |edit| {
                tasks::create_task(edit, &request)
            });
        UPDATE_TASK = team::update(project, who(&request.caller), now, &request);
        EDIT_TASK_TEXT =
            team::one(project, who(&request.caller), now, |edit| {
                tasks::edit_task_text(edit, &request)
            });
        COMMENT_ON_TASK =
            tasks::one(project, who(&request.caller), now, |edit| {
                tasks::comment_on_task(edit, &request)
            });
        CLAIM_TASK = {
            let (caller, chooses) = (who(&request.caller), request.id.is_empty());
            team::claim(project, caller, now, chooses, |edit| {
                Ok(vec![tasks::claim_task(edit, &request)?])
            })
        };
        RELEASE_TASK =
            team::one(project, who(&request.caller), now, |edit| {
                tasks::release_task(edit, &request)
            });
        REOPEN_TASK =
            team::one(project, who(&request.caller), now, |edit| {
                tasks::reopen_task(edit, &request)
            });
        HOLD_TASK = {
            let caller = who(&request.caller);
            let hold = |edit: &mut tasks::Edit| tasks::hold_tasks(edit, &request);
            team::publishing(project, caller, || tasks::several(project, caller, now, hold))
        };
        UNHOLD_TASK = {
            let caller = who(&request.caller);
            team::publishing(project, caller, || tasks::unhold_task(project, caller, now, &request))
        };
        ASK_QUESTION =
            team::one(project, who(&request.caller), now, |edit| {
                tasks::ask_question(edit, &request)
            });
        DELETE_TASK =
            team::one(project, who(&request.caller), now, |edit| {
                tasks::delete_task(edit, &request)
            });
        CLOSE_TASKS = {
            let caller = who(&request.caller);
            team::publishing(project, caller, || tasks::close_tasks(project, caller, now, &request))
        };

        GET_TEAM = team::status(project, who(&request.caller), now);
        SYNC_TEAM, private = team::sync(project, who(&request.caller), now);
        ENABLE_TEAM, private = team::enable(project, who(&request.caller), &request.remote, now);
        DISABLE_TEAM, private = team::disable(project, who(&request.caller));

        LIST_CHANGES = history::list_changes(project, who(&request.caller), now, &request);
        UNDO = {
            let caller = who(&request.caller);
            team::publishing(project, caller, || tasks::undo(project, caller, now, &request))
        };

        LIST_PROJECTS, private = Ok(status::list_projects(project, who(&request.caller), now));
        GET_CONFIG = {
            let settings = project.config(who(&request.caller))?.settings();
            Ok(GetConfigResponse { settings, warnings: Vec::new() })
        };
        INIT_PROJECT, private = setup::init(project, who(&request.caller), now, &request);
        TRUST_PROJECT, private = {
            let config = project.config(who(&request.caller))?;
            if request.revoke { config.revoke_trust() } else { config.trust(who(&request.caller)) }
        };

        GET_LEDGER_ENTRY = Ledger::current(project).show(&request.id);
        GET_FORECAST =
            Ledger::current(project).forecast(&load(project, who(&request.caller), now)?, &request);
        SET_LEDGER_STAGE = ledger::set_stage(project, &request, now);

        LIST_SESSIONS = sessions::list(project, &request, now);
        GET_SESSION = sessions::get(project, who(&request.caller), &request.id, now);
        LOG_NOTE = sessions::log_note(project, who(&request.caller), &request.message, now);
        ADD_FILES = ledger::add_files(project, request, now);
        RECONCILE =
            run::journal_old_attempts(project).and_then(|()| {
                ledger::reconcile(project, &request, now)
            });

        BIND_BRANCH, private = branches::bind(project, request);
        LIST_BRANCHES = branches::list(project, request);
        UNBIND_BRANCH = branches::unbind(project, request);
        SYNC_BRANCHES, private = branches::sync(project, request);
        OPEN_PULL_REQUEST, private = branches::open_pull_request(project, request, || ());

        GET_ROUTES = routes::show(project);
        COMPILE_ROUTES = routes::compile(project, request.min_uses.map(u64::from));
        CLEAR_ROUTES = routes::clear(project);

        GET_WELCOME = welcome::welcome(project, &request, now);
        PREPARE_LAUNCH = welcome::prepare_launch(project, &request);

        SUGGEST = suggest::suggest(project, &request, now);

        UPDATE_SKILLS, private = skills::update(project, &request);

        MERGE_FILE = merge::merge_file(&project.git(), &request);

        IMPORT = exchange::import(project, &request, now);
        IMPORT_ISSUES, private = exchange::import_issues(project, &request, now);

        LIST_PLANS = Ok(plan::list(project));
        GET_PLAN = plan::get(project, &request, now);
        ENSURE_PLAN, private = plan::ensure(project, &request, now);
        BEGIN_STAGE, private = plan::begin_stage(project, &request, now);
        COMPLETE_STAGE, private = plan::complete_stage(project, &request, now);
        STAGE_PLAN, private = plan::stage::run(project, &request, now);

        INSTALL_HOOKS, private = setup::install_hooks(project, &request);
        UNINSTALL_HOOKS, private = install::uninstall(project, &request);
        LIST_HOOK_EVENTS = hooks::history::list(project, &request);

        LIST_INBOX = inbox::list(project, who(&request.caller), now, request.limit);
        GET_REVIEW = review::show(project, &request, now);
        ANSWER_QUESTION = {
            let answer = || inbox::answer(project, &request, now);
            team::publishing(project, who(&request.caller), answer)
        };

        PREVIEW_RUN, private = run::preview(project, &request);
        LIST_RUNS = Ok(ListRunsResponse { runs: run::list(project, &request)? });
        STOP_RUNS =
            Ok(StopRunsResponse { run_ids: run::stop(project, &request.run_id, request.now)? });
        LANES, private = if request.remove {
            run::remove_lanes(project, request.force)
        } else {
            run::list_lanes(project)
        };
    })
}
