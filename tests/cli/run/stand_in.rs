//! A project whose `claude` is a shell script.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, Transport, wait_until};

/// What every stand-in can use. It keeps its notes in the home folder, outside the repository.
const PRELUDE: &str = r#"
id=$CUB_TASK_ID
cat > "$HOME/prompt-$id"
printf '%s\n' "$@" > "$HOME/args-$id"
echo $$ >> "$HOME/pids"
echo "$id" >> "$HOME/started"
try=$(grep -cx "$id" "$HOME/started")
echo '{"type":"system","subtype":"init","session_id":"s1","model":"claude-sonnet-4-5"}'
# One model call, which costs $0.03 and 10,000 tokens.
call() { echo '{"type":"assistant","message":{"id":"'$1'","model":"claude-sonnet-4-5","usage":{"input_tokens":10000},"content":[{"type":"tool_use","name":"Bash","input":{"command":"make"}}]}}'; }
result() { echo '{"type":"result","subtype":"success","total_cost_usd":0.25,"usage":{"input_tokens":100,"output_tokens":50}'"$1"'}'; }
api_error() { echo '{"type":"result","is_error":true,"api_error_status":'$1',"result":"the API said no"}'; exit 1; }
close() { cub task close "$id" --reason "Did $id" > /dev/null; }
finish() { echo "$id" > "$id.txt"; close; result; }
wait_for() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
hang() { sleep 600 & echo $! >> "$HOME/pids"; touch "$HOME/hanging"; wait; }
"#;

/// The flags for a run in the checkout, and for one in lanes.
pub const PLACES: [&str; 2] = ["--in-place", ""];

pub struct StandIn(Sandbox);

impl Deref for StandIn {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for StandIn {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

impl From<Sandbox> for StandIn {
    fn from(sandbox: Sandbox) -> Self {
        Self(sandbox)
    }
}

/// Tasks from words such as `a b<a c<a,b`, where `<` names what a task depends on.
pub fn tasks(words: &str) -> Vec<Value> {
    let task = |word: &str| match word.split_once('<') {
        Some((id, needs)) => json!({"id": id, "dependsOn": Vec::from_iter(needs.split(','))}),
        None => json!({"id": word}),
    };
    words.split_whitespace().map(task).collect()
}

impl StandIn {
    /// A committed project. Unless `config` has its own checks, the one check is `true`.
    pub fn new(tasks: Vec<Value>, config: Value, agent: &str) -> Self {
        let project = Self::without_agent(Transport::Pipe, tasks, config);
        project.agent(agent);
        project
    }

    pub fn without_agent(transport: Transport, tasks: Vec<Value>, mut config: Value) -> Self {
        let mut sandbox = Sandbox::new(transport);
        // Elsewhere, the empty environment has no desktop.
        if cfg!(target_os = "macos") {
            sandbox.set("CUB_NOTIFY__DESKTOP", "false");
        }
        config["project_id"] = "demo".into();
        config.as_object_mut().unwrap().entry("checks").or_insert(json!({"test": "true"}));
        sandbox.write(".cub/config.json", config.to_string());
        sandbox.write("README", "A project.\n");
        sandbox.write_tasks(tasks);
        sandbox.git("init -q");
        sandbox.commit_all("Start");
        Self(sandbox)
    }

    pub fn agent(&self, script: &str) {
        self.install_script("claude", &format!("{PRELUDE}{script}\n"));
    }

    /// Runs `cub run --json`, which must exit with `code`.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> Events {
        Events::of(self.cub(&format!("run --json {arguments}")), code)
    }

    /// Starts `cub run --json` in a process group of its own, as a shell would.
    pub fn spawn(&self, arguments: &str) -> Running {
        use std::os::unix::process::CommandExt;
        let mut command = self.command("cub");
        command.args(["run", "--json"]).args(arguments.split_whitespace()).process_group(0);
        Running(Some(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    pub fn task(&self, id: &str) -> Value {
        self.cub(&format!("task show {id} --json")).json()
    }

    pub fn state(&self, id: &str) -> String {
        self.task(id)["state"].as_str().unwrap().to_owned()
    }

    pub fn entry(&self, id: &str) -> Value {
        serde_json::from_str(&self.read(format!(".cub/ledger/by-task/{id}.json"))).unwrap()
    }

    /// The project's lanes and gates, as `name:state`.
    pub fn lanes(&self) -> String {
        let word = |lane: &Value| {
            let name = lane["folder"].as_str().unwrap().rsplit("/cub-").next().unwrap();
            format!("{name}:{}", lane["state"].as_str().unwrap())
        };
        let listed = self.cub("run lanes --json").json();
        Vec::from_iter(listed["lanes"].as_array().unwrap().iter().map(word)).join(" ")
    }

    /// A file in the home folder, or nothing.
    pub fn note(&self, name: &str) -> String {
        std::fs::read_to_string(self.home.join(name)).unwrap_or_default()
    }

    pub fn release(&self, name: &str) {
        std::fs::write(self.home.join(name), "").unwrap();
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        wait_until(name, || self.home.join(name).exists());
    }

    /// The ids that the agent was started on, in order.
    pub fn started(&self) -> String {
        self.note("started").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.git("status --porcelain"), "");
    }

    /// The processes that the agents noted and that still run.
    pub fn survivors(&self) -> Vec<i32> {
        let is_running = |pid: &i32| {
            let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .is_ok_and(|stat| stat.contains(") Z "));
            rustix::process::test_kill_process(Pid::from_raw(*pid).unwrap()).is_ok() && !is_zombie
        };
        self.note("pids").lines().map(|pid| pid.parse().unwrap()).filter(is_running).collect()
    }

    #[track_caller]
    pub fn assert_no_survivors(&self) {
        assert!(!self.note("pids").is_empty(), "no agent ran");
        assert_eq!(self.survivors(), [0; 0]);
    }
}

/// A failed test leaves no run behind.
impl Drop for StandIn {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.cub("run stop --now");
        }
    }
}

pub struct Running(Option<Child>);

impl Running {
    /// Signals the whole group, as a terminal does.
    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process_group(Pid::from_child(self.0.as_ref().unwrap()), signal)
            .unwrap();
    }

    #[track_caller]
    pub fn end(mut self, code: i32) -> Events {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code_seen = output.status.code().unwrap_or(-1);
        Events::of(
            Outcome {
                command: "cub run".into(),
                code: code_seen,
                stdout: text(output.stdout),
                stderr: text(output.stderr),
            },
            code,
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

#[derive(Debug)]
pub struct Events(pub Vec<Value>);

impl Events {
    #[track_caller]
    pub fn of(outcome: Outcome, code: i32) -> Self {
        assert_eq!(outcome.code, code, "{outcome}");
        Self(outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter(|event| event["type"] == kind).collect()
    }

    /// The data of the last event of this kind.
    #[track_caller]
    pub fn last(&self, kind: &str) -> &Value {
        let Some(event) = self.all(kind).pop() else { panic!("no {kind} in {:#?}", self.0) };
        &event["data"]
    }

    /// The hints of every event of this kind, one on a line.
    pub fn hints(&self, kind: &str) -> String {
        let hints = self.all(kind).into_iter().flat_map(|event| event["hints"].as_array().unwrap());
        hints.map(|hint| format!("{}\n", hint.as_str().unwrap())).collect()
    }

    /// Where the last attempt worked.
    pub fn folder(&self) -> PathBuf {
        self.last("task_start")["folder"].as_str().unwrap().into()
    }

    /// Each attempt as `id:outcome`, or `id:category` where it has one.
    pub fn attempts(&self) -> String {
        let word = |event: &Value| {
            let how = [&event["data"]["category"], &event["data"]["outcome"]]
                .map(|word| word.as_str().unwrap());
            format!(
                "{}:{}",
                event["task_id"].as_str().unwrap(),
                if how[0].is_empty() { how[1] } else { how[0] }
            )
        };
        self.all("task_end").into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    /// Every warning, with its hints.
    pub fn warnings(&self) -> String {
        self.all("warning")
            .iter()
            .map(|event| format!("{} {}\n", event["message"], event["hints"]))
            .collect()
    }
}
