//! A scratch project, with its own home and runtime folder.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::{Outcome, binaries, finish};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    /// The shared daemon, with no fallback.
    Socket,
    /// A private daemon for each command.
    Pipe,
}

impl Transport {
    pub const BOTH: [Self; 2] = [Self::Socket, Self::Pipe];

    pub fn mode(self) -> &'static str {
        match self {
            Self::Socket => "require",
            Self::Pipe => "off",
        }
    }
}

pub struct Sandbox {
    /// The project's folder, named `demo`.
    pub root: PathBuf,
    pub home: PathBuf,
    pub runtime: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, OsString>,
    top: TempDir,
}

impl Sandbox {
    /// An empty folder: no git and no store.
    pub fn bare(transport: Transport) -> Self {
        heed_interrupts();
        // Under /tmp, since a socket's path must be short.
        let top = tempfile::Builder::new()
            .prefix("cub-test-")
            .tempdir_in(Path::new("/tmp").canonicalize().unwrap())
            .unwrap();
        let [root, home, runtime] = ["demo", "home", "run"].map(|name| top.path().join(name));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let mut sandbox = Self { root, home, runtime, env: BTreeMap::new(), top };
        // Not the caller's PATH, where a real agent CLI could be.
        let path = [
            sandbox.top.path().join("bin"),
            binaries(),
            "/usr/bin".into(),
            "/bin".into(),
            git_folder(),
        ];
        sandbox.set("PATH", std::env::join_paths(path).unwrap());
        sandbox.set("HOME", sandbox.home.clone());
        sandbox.set("CUB_RUNTIME_DIR", sandbox.runtime.clone());
        for (name, value) in [
            ("CUB_DAEMON", transport.mode()),
            ("CUB_IDLE_SECONDS", "300"),
            // What doctor says must not depend on today's date.
            ("CUB_PRICES_DAYS", "1000000"),
            ("USER", "tester"),
            ("TZ", "UTC0"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ] {
            sandbox.set(name, value);
        }
        let identity =
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(sandbox.home.join(".gitconfig"), identity).unwrap();
        sandbox
    }

    /// An empty store with the id prefix `demo`, written directly: no git, hooks or skills.
    pub fn new(transport: Transport) -> Self {
        let sandbox = Self::bare(transport);
        sandbox.write(".cub/config.json", r#"{"project_id": "demo", "format_version": 1}"#);
        sandbox.write(".cub/tasks.jsonl", "");
        sandbox
    }

    /// A git repository after `cub init` and one commit.
    pub fn initialised(transport: Transport) -> Self {
        let sandbox = Self::bare(transport);
        sandbox.git("init -q");
        sandbox.cub("init").ok();
        sandbox.commit_all("Start");
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// The folder that holds the project, for clones and worktrees beside it.
    pub fn top(&self) -> &Path {
        self.top.path()
    }

    /// A program to run in the project's root, with the sandbox's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root);
        command
    }

    /// Runs `cub` with arguments split as a shell would.
    pub fn cub(&self, arguments: &str) -> Outcome {
        self.cub_with(arguments, |_| {})
    }

    /// As [`Self::cub`], with a chance to change the folder or the environment.
    pub fn cub_with(&self, arguments: &str, adjust: impl FnOnce(&mut Command)) -> Outcome {
        let mut command = self.command("cub");
        command.args(shlex::split(arguments).unwrap());
        adjust(&mut command);
        finish(&mut command, b"")
    }

    pub fn cub_in(&self, folder: impl AsRef<Path>, arguments: &str) -> Outcome {
        self.cub_with(arguments, |command| {
            command.current_dir(self.root.join(folder));
        })
    }

    pub fn sh(&self, script: &str) -> Outcome {
        finish(self.command("sh").args(["-c", script]), b"")
    }

    /// Runs git, which must succeed.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        finish(self.command("git").args(shlex::split(arguments).unwrap()), b"").ok()
    }

    pub fn commit_all(&self, message: &str) {
        self.git("add -A");
        finish(self.command("git").args(["commit", "-q", "--allow-empty", "-m", message]), b"")
            .ok();
    }

    /// Creates a task and returns its id.
    #[track_caller]
    pub fn create(&self, arguments: &str) -> String {
        self.cub(&format!("task create {arguments} --json")).json()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Replaces the task file. A task with no title gets one from its id.
    pub fn write_tasks(&self, tasks: impl IntoIterator<Item = Value>) {
        let line = |mut task: Value| {
            if task.get("title").is_none() {
                task["title"] = format!("Title of {}", task["id"].as_str().unwrap()).into();
            }
            format!("{task}\n")
        };
        self.write(".cub/tasks.jsonl", tasks.into_iter().map(line).collect::<String>());
    }

    /// The records in the task file, each of which must parse.
    pub fn stored_tasks(&self) -> Vec<Value> {
        self.read(".cub/tasks.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs_read(&self.root.join(path))
    }

    /// Puts a shell script first on the PATH.
    pub fn install_script(&self, name: &str, script: &str) {
        let path = self.top().join("bin").join(name);
        // Written by a child: a descriptor open here could leak into another test's fork, and
        // running the script would then fail as "text file busy".
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        finish(
            self.command("sh").args(["-c", "cat > \"$0\""]).arg(&path),
            format!("#!/bin/sh\n{script}").as_bytes(),
        )
        .ok();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Copies the project that the Python cub left in the corpus.
    pub fn copy_python_project(&self) {
        let script = "mkdir -p .cub .claude && cp -R \"$0/dot-cub/.\" .cub && cp -R \"$0/plans\" . \
            && cp \"$0/claude-settings.json\" .claude/settings.json && chmod -R u+w .";
        finish(
            self.command("sh").args(["-c", script]).arg(super::corpus().join("python-cub")),
            b"",
        )
        .ok();
    }

    /// Starts the shared daemon if needed, and returns its process id.
    pub fn daemon_pid(&self) -> rustix::process::Pid {
        let pid = self.cub("daemon start --json").json()["pid"].as_i64().unwrap();
        rustix::process::Pid::from_raw(pid.try_into().unwrap()).unwrap()
    }

    /// Replaces the scratch path, for snapshots.
    pub fn mask(&self, text: impl ToString) -> String {
        text.to_string().replace(self.top().to_str().unwrap(), "[TOP]")
    }

    /// The files in the runtime folder with this extension.
    pub fn runtime_files(&self, extension: &str) -> Vec<PathBuf> {
        let files =
            fs::read_dir(&self.runtime).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
    }
}

/// A daemon leaves when its socket is gone, and has left once its lock is free.
impl Drop for Sandbox {
    fn drop(&mut self) {
        let locks: Vec<_> = self.runtime_files("lock").iter().flat_map(fs::File::open).collect();
        for socket in self.runtime_files("sock") {
            let _ = fs::remove_file(socket);
        }
        for _ in 0..500 {
            if locks.iter().all(|lock| lock.try_lock_shared().is_ok()) {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A shell ignores Ctrl-C in what it starts with `&`, and so would the programs that tests interrupt.
#[allow(unsafe_code)]
fn heed_interrupts() {
    for signal in [libc::SIGINT, libc::SIGHUP] {
        // SAFETY: it installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

#[track_caller]
fn fs_read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn git_folder() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let system = ["/usr/bin".into(), "/bin".into()].into_iter();
    system
        .chain(std::env::split_paths(&path))
        .find(|folder: &PathBuf| folder.join("git").is_file())
        .expect("git is needed")
}
