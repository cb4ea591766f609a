use super::used_project;

const TASK: &str = "id title status priority type description assignee labels depends_on blocks parent \
    created_at updated_at closed_at acceptance_criteria notes complexity_label model_label is_ready priority_numeric";

#[test]
fn json_has_the_python_cubs_keys() {
    let shapes = [
        ("task show demo-l.1", "", TASK),
        ("task ready", "/0", TASK),
        ("task list", "/0", TASK),
        ("task search Sign", "/0", TASK),
        ("task label add demo-l.2 x", "", TASK),
        (
            "task counts",
            "",
            "total open in_progress retry closed blocked remaining completion_percentage",
        ),
        ("task dep list demo-l.2", "", "task_id depends_on blocks"),
        ("task label list demo-l.2", "", "task_id labels"),
        ("task delete 7", "", "deleted task_id title"),
        ("status", "", "ready_tasks blocked_tasks task_costs"),
        ("status", "/task_counts", "total open in_progress closed completion_percentage"),
        ("status", "/budget", "total_cost_usd total_tokens tasks_with_cost"),
        ("status", "/ledger", "total_cost_usd total_tokens tasks_in_ledger"),
        ("status", "/git", "current_branch has_uncommitted_changes commits_since_main"),
        ("suggest", "", "total_suggestions suggestions"),
        ("suggest", "/suggestions/0", "category rationale action source"),
        (
            "ledger show demo-l.1",
            "",
            "version id title lineage task attempts outcome drift verification workflow state_history tokens cost_usd",
        ),
        (
            "ledger search Store",
            "/0",
            "id title completed cost_usd files commit spec epic verification tokens workflow_stage",
        ),
        (
            "ledger stats",
            "",
            "total_tasks total_epics total_cost_usd average_cost_per_task min_cost_usd max_cost_usd total_tokens \
             average_tokens_per_task total_duration_seconds average_duration_seconds tasks_verified tasks_failed \
             verification_rate total_files_changed unique_files_changed first_task_date last_task_date",
        ),
        ("reconcile", "", "processed skipped created errors sessions"),
    ];
    let sandbox = used_project();
    for (command, pointer, keys) in shapes {
        let json = sandbox.cub(&format!("{command} --json")).json();
        for key in keys.split_whitespace() {
            assert!(
                json.pointer(&format!("{pointer}/{key}")).is_some(),
                "{command}: {key}\n{json:#}"
            );
        }
    }
}
