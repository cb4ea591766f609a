//! Describes the current process to a daemon.

use crate::v1::Caller;
use crate::{env, harnesses};

/// Whether a variable overrides configuration.
fn is_setting(name: &str) -> bool {
    name.starts_with("CUB_")
        || name == "HARNESS"
        || harnesses::ALL.iter().any(|harness| harness.flags == name)
}

impl Caller {
    pub fn from_environment() -> Self {
        let config_home = env::path("XDG_CONFIG_HOME")
            .or_else(|| env::path("HOME").map(|home| home.join(".config")));
        let mut caller = Self {
            cwd: std::env::current_dir().map(|dir| dir.display().to_string()).unwrap_or_default(),
            user: [env::ACTOR, "USER", "LOGNAME"]
                .into_iter()
                .find_map(env::text)
                .unwrap_or_default(),
            run_id: env::text(env::RUN_ID).unwrap_or_default(),
            user_config_dir: config_home
                .map(|dir| dir.join("cub").display().to_string())
                .unwrap_or_default(),
            environment: std::env::vars_os()
                .filter_map(|(name, value)| {
                    Some((name.into_string().ok()?, value.into_string().ok()?))
                })
                .filter(|(name, _)| is_setting(name))
                .collect(),
            ..Self::default()
        };
        if let Some(harness) = harnesses::surrounding() {
            caller.harness = harness.name.to_owned();
            caller.session_id = harness.session_id().unwrap_or_default();
            caller.harness_pid = harness.process_id();
        }
        caller
    }
}
