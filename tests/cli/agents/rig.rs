//! Sets the five CLIs up in a sandbox's home, and starts them.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::model::{DEFAULT_SCRIPT, Model, Request};
use super::namespace::{MODEL_URL, Namespace, find_program};
use super::script::Turn;
use crate::support::{Outcome, Sandbox, finish};

const MADE_UP_KEY: &str = "made-up-key-for-a-scripted-model";

const ENVIRONMENT: [(&str, &str); 20] = [
    ("ANTHROPIC_API_KEY", MADE_UP_KEY),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_MAX_RETRIES", "0"),
    ("SCRIPTED_MODEL_KEY", MADE_UP_KEY),
    ("GEMINI_API_KEY", MADE_UP_KEY),
    ("GOOGLE_GEMINI_BASE_URL", MODEL_URL),
    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
    ("GEMINI_CLI_NO_RELAUNCH", "true"),
    ("GEMINI_MODEL", "gemini-2.5-pro"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ("COPILOT_OFFLINE", "true"),
    ("COPILOT_PROVIDER_TYPE", "anthropic"),
    ("COPILOT_PROVIDER_BASE_URL", MODEL_URL),
    ("COPILOT_PROVIDER_API_KEY", MADE_UP_KEY),
    ("COPILOT_MODEL", "claude-sonnet-4-5"),
    ("npm_config_offline", "true"),
    ("SHELL", "/bin/bash"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Copilot,
}

impl Cli {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
        }
    }

    /// The arguments around the caller's, for a run that takes its prompt on stdin, prints JSON
    /// lines, and may use its tools and hooks unasked.
    fn headless(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => {
                ("-p --output-format stream-json --verbose --permission-mode bypassPermissions", "")
            }
            Self::Codex => {
                ("exec --json --sandbox workspace-write --dangerously-bypass-hook-trust", "-")
            }
            Self::Gemini => ("-o stream-json --approval-mode yolo", ""),
            Self::OpenCode => ("run --format json", ""),
            Self::Copilot => ("--output-format json --allow-all", ""),
        }
    }
}

pub struct Rig<'a> {
    sandbox: &'a Sandbox,
    path: String,
    copilot_cache: PathBuf,
    namespace: Namespace,
    model: Model,
}

impl<'a> Rig<'a> {
    /// Needs `CUB_AGENT_CLIS`, the prefix that `.ci/install-agents` filled.
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let prefix = std::env::var_os("CUB_AGENT_CLIS")
            .expect("run .ci/install-agents and set CUB_AGENT_CLIS");
        let clis = PathBuf::from(prefix)
            .join("bin")
            .canonicalize()
            .expect("CUB_AGENT_CLIS has a bin folder");
        // Only Node is taken from its folder, where the developer's own agent CLIs could be too.
        let node = sandbox.top().join("node");
        std::fs::create_dir(&node).unwrap();
        std::os::unix::fs::symlink(find_program("node"), node.join("node")).unwrap();
        std::fs::create_dir(sandbox.top().join("tmp")).unwrap();
        let path =
            format!("{}:{}:{}", clis.display(), node.display(), sandbox.env["PATH"].display());

        let socket = sandbox.top().join("model.sock");
        let model = Model::start(&socket, &sandbox.root);
        let (copilot_cache, namespace) =
            (clis.with_file_name("copilot-cache"), Namespace::create(&socket));
        let rig = Self { sandbox, path, copilot_cache, namespace, model };
        rig.write_settings();
        rig
    }

    fn write_settings(&self) {
        let root = self.sandbox.root.to_str().unwrap();
        let claude = json!({
            "hasCompletedOnboarding": true,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [&MADE_UP_KEY[MADE_UP_KEY.len() - 20..]], "rejected": []},
            "projects": {root: {"hasTrustDialogAccepted": true}},
        });
        let codex = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'scripted'\napproval_policy = 'never'\n\
             [model_providers.scripted]\nname = 'scripted'\nbase_url = '{MODEL_URL}/v1'\n\
             env_key = 'SCRIPTED_MODEL_KEY'\nwire_api = 'responses'\n\
             request_max_retries = 0\nstream_max_retries = 0\n\
             [projects.'{root}']\ntrust_level = 'trusted'\n"
        );
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
        });
        let opencode = json!({
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": format!("{MODEL_URL}/v1"), "apiKey": MADE_UP_KEY}}},
        });
        // Else OpenCode starts to install this, and leaves a lock that its next start waits a minute for.
        let installed = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
        for (file, content) in [
            (".claude.json", claude.to_string()),
            (".codex/config.toml", codex),
            (".gemini/settings.json", gemini.to_string()),
            (".config/opencode/opencode.json", opencode.to_string()),
            (".config/opencode/package-lock.json", installed.to_string()),
            (".config/opencode/node_modules/.keep", String::new()),
            (".copilot/config.json", json!({"trustedFolders": [root]}).to_string()),
            // The CLIs run commands in a login shell, whose system profile resets the PATH.
            (".bash_profile", format!("export PATH='{}'\n", self.path)),
        ] {
            self.sandbox.write(self.sandbox.home.join(file), content);
        }
    }

    /// Sets the turns for conversations whose prompt has `[[name]]`. After the last, the model says "done".
    pub fn script(&self, name: &str, turns: impl IntoIterator<Item = Turn>) -> &Self {
        self.model.set_script(name, turns);
        self
    }

    /// Sets the turns for conversations that name no script.
    pub fn default_script(&self, turns: impl IntoIterator<Item = Turn>) -> &Self {
        self.script(DEFAULT_SCRIPT, turns)
    }

    /// Every call to the model so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.model.requests()
    }

    /// The calls that one script answered.
    pub fn requests_to(&self, script: &str) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(|request| request.script.as_deref() == Some(script))
            .collect()
    }

    /// A program to run in the namespace, in the project's root, with the CLIs on its PATH.
    /// The child is the program itself, so a signal to it arrives.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.namespace.command(program);
        command.envs(ENVIRONMENT).env("ANTHROPIC_BASE_URL", MODEL_URL).envs(&self.sandbox.env);
        command.env("PATH", &self.path).env("TMPDIR", self.sandbox.top().join("tmp"));
        command.env("COPILOT_CACHE_HOME", &self.copilot_cache).current_dir(&self.sandbox.root);
        command
    }

    /// A headless run of a CLI, with more arguments split as a shell would. It wants its prompt on stdin.
    pub fn headless(&self, cli: Cli, arguments: &str) -> Command {
        let (before, after) = cli.headless();
        let mut command = self.command(cli.name());
        command.args(shlex::split(&format!("{before} {arguments} {after}")).unwrap());
        command
    }

    /// Runs a CLI to its end.
    pub fn run(&self, cli: Cli, arguments: &str, prompt: &str) -> Outcome {
        finish(&mut self.headless(cli, arguments), prompt.as_bytes())
    }

    pub fn claude(&self, arguments: &str, prompt: &str) -> Outcome {
        self.run(Cli::Claude, arguments, prompt)
    }

    /// Runs `cub` in the namespace, where it finds the CLIs.
    pub fn cub(&self, arguments: &str) -> Outcome {
        finish(self.command("cub").args(shlex::split(arguments).unwrap()), b"")
    }
}
