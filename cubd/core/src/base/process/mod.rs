//! Runs other programs so that they can be watched, stopped, and leave nothing behind.

mod family;
mod identity;
mod lines;
mod programs;
mod sweep;
mod watchdog;

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group};

use family::Family;
pub use identity::Identity;
use lines::Recording;
pub use lines::{Lines, Tail};
pub use programs::{find_program, is_executable};
pub use sweep::Tag;

/// The longest that a watcher goes without being called.
pub const TICK: Duration = Duration::from_millis(50);
/// How long a program gets between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// How long to wait for the end of output that a surviving process holds open.
const DRAIN: Duration = Duration::from_millis(500);

/// What a watcher is told.
pub enum Seen<'a> {
    Stdout(&'a [u8]),
    Stderr(&'a [u8]),
    Nothing,
}

/// What becomes of the processes that a program leaves running when it exits by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    End,
    Keep,
}

enum Message {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Closed,
    Exited,
}

/// Puts the command in a session of its own, so that Ctrl-C reaches cub alone and a prompt on
/// the terminal fails instead of hanging. On Linux it also gets SIGTERM if cub is killed.
#[allow(unsafe_code)]
pub fn isolate(command: &mut Command) -> &mut Command {
    // SAFETY: the closure only makes system calls, which is all that is allowed after a fork.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
            Ok(())
        })
    }
}

/// Changes to a command's environment. A variable with no value is removed.
pub type Variables = Vec<(String, Option<std::ffi::OsString>)>;

pub fn set_variables(command: &mut Command, variables: &Variables) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Runs a command to its end, with `input` on its stdin. When `watch` breaks, the command and
/// everything that it started are ended; `watch` still sees their last output.
pub fn supervise(
    mut command: Command,
    input: &[u8],
    leftovers: Leftovers,
    watch: &mut dyn FnMut(Seen) -> ControlFlow<()>,
) -> io::Result<ExitStatus> {
    let tag = Tag::fresh();
    tag.mark(&mut command);
    command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    let child = isolate(&mut command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.map_err(|error| {
        let program = command.get_program().display();
        io::Error::new(error.kind(), format!("could not start {program}: {error}"))
    })?;
    let mut family = Family::of(child, tag);

    let (sender, messages) = mpsc::sync_channel(16);
    connect(&mut family.child, input, sender);

    let mut open_streams = 2;
    let mut stopped_at: Option<Instant> = None;
    let mut exited_at: Option<Instant> = None;
    loop {
        let message = messages.recv_timeout(TICK).ok();
        family.keep_track();
        let seen = match &message {
            Some(Message::Stdout(bytes)) => Seen::Stdout(bytes),
            Some(Message::Stderr(bytes)) => Seen::Stderr(bytes),
            Some(Message::Closed) => {
                open_streams -= 1;
                Seen::Nothing
            }
            Some(Message::Exited) => {
                if leftovers == Leftovers::End || stopped_at.is_some() {
                    family.kill();
                }
                exited_at = Some(Instant::now());
                Seen::Nothing
            }
            None => Seen::Nothing,
        };
        if let Some(exited_at) = exited_at {
            let waited = exited_at.elapsed();
            let quiet = matches!(seen, Seen::Nothing);
            if !quiet {
                let _ = watch(seen);
            }
            if open_streams == 0 || (quiet && waited > DRAIN) || waited > GRACE {
                return family.reap();
            }
        } else if watch(seen).is_break() && stopped_at.is_none() {
            family.ask_to_stop();
            stopped_at = Some(Instant::now());
        } else if stopped_at.is_some_and(|at| at.elapsed() > GRACE) {
            family.kill();
        }
    }
}

/// Feeds the child, and sends on its output and its exit.
fn connect(child: &mut Child, input: &[u8], sender: SyncSender<Message>) {
    feed(child, input);
    forward(child.stdout.take(), Message::Stdout, sender.clone());
    forward(child.stderr.take(), Message::Stderr, sender.clone());
    let leader = Pid::from_child(child);
    thread::spawn(move || {
        // The child stays a zombie, so that its id cannot be reused before we signal its group.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(leader), options));
        sender.send(Message::Exited)
    });
}

fn forward(
    mut stream: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Message,
    sender: SyncSender<Message>,
) {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Some(stream) = &mut stream {
            match stream.read(&mut buffer) {
                // Keep reading when nobody listens, or a server that a script left would get SIGPIPE.
                Ok(count @ 1..) => drop(sender.send(wrap(buffer[..count].to_vec()))),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        sender.send(Message::Closed)
    });
}

/// How a command with a time limit ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signalled,
    TimedOut,
    Cancelled,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exited {code}"),
            Self::Signalled => formatter.write_str("was killed by a signal"),
            Self::TimedOut => formatter.write_str("ran out of time"),
            Self::Cancelled => formatter.write_str("was stopped"),
        }
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or(Self::Signalled, Self::Code)
    }
}

/// Runs a command to its end, with `input` on its stdin, and keeps all that it prints. After
/// `limit` it is ended, with its process group if it leads one, and the error is `TimedOut`.
pub fn output_within(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    feed(&mut child, input);
    let (pid, (sender, ended)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || sender.send(child.wait_with_output()));
    ended.recv_timeout(limit).unwrap_or_else(|_| {
        // SIGTERM first, on which git removes its lock files.
        let _ = [Signal::TERM, Signal::KILL].into_iter().any(|signal| {
            let _ = kill_process_group(pid, signal).or_else(|_| kill_process(pid, signal));
            ended.recv_timeout(GRACE).is_ok()
        });
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("did not end within {limit:?}")))
    })
}

fn feed(child: &mut Child, input: &[u8]) {
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
}

/// Why a program failed, in its own words, or else how it ended.
pub fn complaint(output: &Output) -> String {
    let said = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
    match said.iter().map(|text| text.trim()).find(|text| !text.is_empty()) {
        Some(text) => text.to_owned(),
        None => format!("it {} and said nothing", Exit::from(output.status)),
    }
}

#[derive(Debug, Clone)]
pub struct Finished {
    pub exit: Exit,
    pub duration: Duration,
    /// The end of stdout and stderr together.
    pub last_lines: String,
    /// All of them, unless they come to megabytes.
    pub whole_output: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}

/// Runs a command until it ends, its time is up, or `cancelled` says so.
pub fn run_limited(
    command: Command,
    limit: Duration,
    leftovers: Leftovers,
    cancelled: &dyn Fn() -> bool,
) -> io::Result<Finished> {
    let start = Instant::now();
    let (mut tail, mut recording) = (Tail::default(), Recording::default());
    let mut cut_short = None;
    let status = supervise(command, &[], leftovers, &mut |seen| {
        if let Seen::Stdout(bytes) | Seen::Stderr(bytes) = seen {
            tail.push(bytes);
            recording.push(bytes);
        }
        cut_short = cut_short
            .or_else(|| (start.elapsed() > limit).then_some(Exit::TimedOut))
            .or_else(|| cancelled().then_some(Exit::Cancelled));
        if cut_short.is_none() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(Finished {
        exit: cut_short.unwrap_or(status.into()),
        duration: start.elapsed(),
        last_lines: tail.last_lines(),
        whole_output: recording.into_text(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Finished {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        run_limited(command, limit, Leftovers::End, &|| false).unwrap()
    }

    #[test]
    fn the_exit_code_and_both_streams_are_kept() {
        let finished = shell("echo out; echo err >&2; exit 3", Duration::MAX);
        assert_eq!(finished.exit, Exit::Code(3));
        assert!(finished.last_lines.contains("out") && finished.last_lines.contains("err"));
    }

    #[test]
    fn a_program_that_ignores_sigterm_is_killed() {
        let finished = shell("trap '' TERM; while :; do sleep 1; done", Duration::from_millis(300));
        assert_eq!(finished.exit, Exit::TimedOut);
    }

    #[test]
    fn a_child_that_holds_the_output_open_does_not_hold_up_the_end() {
        let finished = shell("sleep 600 & echo done", Duration::from_secs(300));
        assert_eq!((finished.exit, &*finished.last_lines), (Exit::Code(0), "done"));
    }
}
