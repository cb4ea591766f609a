//! Clones of one project, each with a machine's name, and a remote that can fail.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::run::stand_in::{Events, StandIn, tasks};
use crate::support::{Outcome, Transport, finish};

/// Stands before git. It notes each call of a remote, and fails as notes in the home folder say.
const GIT: &str = r#"
note=$HOME/$CUB_MACHINE
case " $* " in
*" fetch "* | *" push "*)
    echo "$*" >> "$note.calls"
    [ -e "$note.offline" ] && echo "fatal: the network is down" >&2 && exit 128
    [ -e "$note.hangs" ] && exec sleep 600
    ;;
esac
case "$*" in
*" push "*$(cat "$note.loses" 2> /dev/null || echo nothing-like-this)*)
    "$git" "$@" || exit
    mv "$note.loses" "$note.lost"
    [ -e "$note.dies" ] && kill -9 $PPID
    echo "fatal: the remote end hung up unexpectedly" >&2
    exit 128
esac
exec "$git" "$@"
"#;

pub struct Machines(StandIn);

impl Deref for Machines {
    type Target = StandIn;

    fn deref(&self) -> &StandIn {
        &self.0
    }
}

impl DerefMut for Machines {
    fn deref_mut(&mut self) -> &mut StandIn {
        &mut self.0
    }
}

impl Machines {
    /// A team on a bare repository, with tasks such as `a b<a`.
    pub fn new(words: &str, team: Value, agent: &str) -> Self {
        let machines = Self::without_remote(words, team, agent);
        machines.git("init -q --bare ../origin.git");
        machines.start_team(&machines.top().join("origin.git").to_string_lossy());
        machines
    }

    pub fn without_remote(words: &str, mut team: Value, agent: &str) -> Self {
        let settings = team.as_object_mut().unwrap();
        // A busy machine must not pass for a remote that is down.
        settings.entry("wait_seconds").or_insert(json!(120));
        settings.entry("poll_seconds").or_insert(json!(0.3));
        let mut project =
            StandIn::without_agent(Transport::Pipe, tasks(words), json!({"team": team}));
        project.set("CUB_MACHINE", "first");
        project.agent(agent);
        let git = project.sh("command -v git").ok();
        project.install_script("git", &format!("git={}{GIT}", git.trim()));
        Self(project)
    }

    pub fn start_team(&self, url: &str) {
        self.git(&format!("remote add origin {url}"));
        self.cub("team enable").ok();
        self.commit_all("Start a team");
        self.git("push -qu origin main");
    }

    /// Its person has the same name.
    pub fn add(&self, name: &str) -> Machine<'_> {
        let url = self.git("remote get-url origin");
        self.git(&format!("clone -q {} ../{name}", url.trim()));
        Machine { machines: self, name: name.to_owned(), root: self.top().join(name) }
    }

    pub fn leases(&self) -> usize {
        self.git("ls-remote origin refs/cub/*").lines().count()
    }
}

pub struct Machine<'a> {
    machines: &'a Machines,
    pub name: String,
    pub root: PathBuf,
}

impl Machine<'_> {
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.machines.command("sh");
        command.args(["-c", script]).current_dir(&self.root);
        command.envs([("CUB_MACHINE", &self.name), ("USER", &self.name)]);
        command
    }

    pub fn sh(&self, script: &str) -> Outcome {
        finish(&mut self.command(script), b"")
    }

    pub fn cub(&self, arguments: &str) -> Outcome {
        self.sh(&format!("cub {arguments}"))
    }

    /// Runs `cub run --json`, which must exit with `code`.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> Events {
        Events::of(self.cub(&format!("run --json {arguments}")), code)
    }

    pub fn entry(&self, id: &str) -> Value {
        let file = self.root.join(format!(".cub/ledger/by-task/{id}.json"));
        serde_json::from_str(&self.machines.read(file)).unwrap()
    }

    pub fn note(&self, what: &str) -> PathBuf {
        self.machines.home.join(format!("{}.{what}", self.name))
    }

    /// One of `offline`, `hangs` and `dies`, or `loses` with text in the push whose reply is lost.
    pub fn fault(&self, what: &str, text: &str) {
        std::fs::write(self.note(what), text).unwrap();
    }

    pub fn recover(&self, what: &str) {
        std::fs::remove_file(self.note(what)).unwrap();
    }

    /// How often `work` fetches or pushes.
    pub fn round_trips(&self, work: impl FnOnce()) -> usize {
        std::fs::write(self.note("calls"), "").unwrap();
        work();
        std::fs::read_to_string(self.note("calls")).unwrap().lines().count()
    }

    /// What `cub team VERB` lists, as `task:state:machine`.
    pub fn holds(&self, verb: &str) -> String {
        let status = self.cub(&format!("team {verb} --json")).json();
        let word = |hold: &Value| {
            ["task_id", "state", "machine"].map(|key| hold[key].as_str().unwrap()).join(":")
        };
        Vec::from_iter(status["holds"].as_array().unwrap().iter().map(word)).join(" ")
    }
}
