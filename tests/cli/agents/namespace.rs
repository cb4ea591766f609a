//! A network namespace with only loopback, in which the model server is all that answers.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Each namespace has its own loopback, so every test can use this address.
pub(super) const MODEL_URL: &str = "http://127.0.0.1:8787";

/// Carries connections from the namespace's loopback to the model's Unix socket outside it.
/// It keeps the namespace alive, and leaves when the test's end closes its input.
const RELAY: &str = "
const net = require('net');
net.createServer(client => {
    const model = net.connect(process.argv[1]);
    client.on('error', () => model.destroy()).pipe(model);
    model.on('error', () => client.destroy()).pipe(client);
}).listen(8787, '127.0.0.1', () => console.log('ready'));
process.stdin.on('end', () => process.exit()).resume();
";

pub(super) struct Namespace {
    relay: Child,
}

impl Namespace {
    pub fn create(model_socket: &Path) -> Self {
        // Inside, the user is never root: Claude Code refuses some of its modes to root.
        let mut relay = Command::new(find_program("unshare"))
            .args(["--user", "--map-user=1000", "--map-group=1000", "--keep-caps", "--net"])
            .args(["sh", "-c", r#""$0" link set lo up && exec "$@""#])
            .args([find_program("ip"), find_program("node")])
            .args(["-e", RELAY])
            .arg(model_socket)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("unshare starts");
        let mut line = String::new();
        BufReader::new(relay.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let namespace = Self { relay };
        assert_eq!(line, "ready\n", "this machine does not allow a user and network namespace");
        namespace
    }

    /// A command that becomes `program` inside the namespace, with an empty environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(find_program("nsenter"));
        command.args(["--user", "--net", "--preserve-credentials", "--target"]);
        command.arg(self.relay.id().to_string()).arg("--").arg(program).env_clear();
        command
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.relay.kill().ok();
        self.relay.wait().ok();
    }
}

pub fn find_program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin".into(), "/sbin".into()])
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
        .unwrap_or_else(|| panic!("this test needs `{name}` on the PATH"))
}
