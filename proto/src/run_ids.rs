//! How an attempt's `run_id` names a conversation.

/// The `run_id` of the part of a conversation that a clone saw from `second` on.
pub fn run_of_resumed_session(session_id: &str, second: i64) -> String {
    format!("{session_id}{RESUMED}{second}")
}

/// For work done directly in a harness, the session behind an attempt's `run_id`.
pub fn session_of_run(run_id: &str) -> &str {
    run_id.rsplit_once(RESUMED).map_or(run_id, |(session_id, _)| session_id)
}

const RESUMED: &str = "+resumed-";
