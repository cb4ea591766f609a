//! Every setting that cub reads, with its default.

use serde_json::{Value, json};

pub fn defaults() -> Value {
    json!({
        "format_version": super::FORMAT_VERSION,
        "project_id": null,
        "backend": { "mode": "jsonl" },
        "claims": { "abandon_after_hours": 4 },
        "team": {
            "remote": null,
            "wait_seconds": 5,
            "poll_seconds": 15,
            "offline_minutes": 30,
            "lease_minutes": { "run": 10, "session": 240, "person": 4320 },
        },
        "task": { "inject_context": true },
        "cost": { "prices": {}, "aliases": {} },
        "checks": {},
        "setup": null,
        "check_timeout_minutes": 15,
        "harness": {
            "name": null,
            "priority": cub_proto::harnesses::names(),
            "model": null,
            "models": {},
            "retry_models": null,
            "fallback": null,
            "skip_permissions": false,
            "allowed_commands": [],
            "args": {},
            "commands": {},
        },
        "loop": {
            "max_iterations": 100,
            "in_place": false,
            "on_task_failure": null,
            "rate_limit_wait_minutes": 360,
            "commit_subject": "{type}({scope}): {summary}",
        },
        "guardrails": { "max_task_iterations": 3, "iteration_warning_threshold": 0.8 },
        "budget": {
            "max_total_cost": null,
            "max_total_tokens": null,
            "max_cost_per_task": null,
            "max_tokens_per_task": null,
            "max_tasks_per_session": null,
            "quota_reserve": null,
        },
        "circuit_breaker": {
            "enabled": true,
            "timeout_minutes": 30,
            "activity_timeout_minutes": 15,
            "max_idle_attempts": 3,
        },
        "review": { "harness": null, "model": null, "max_rounds": 3, "timeout_minutes": 15 },
        "notify": { "desktop": true, "command": null },
        "hooks": { "enabled": true, "fail_fast": false, "timeout_minutes": 5 },
    })
}
