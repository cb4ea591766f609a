//! Stops a command at its Nth change to the file system, with no help from the command.
//!
//! The kernel hands each such system call to this process, which lets it through, fails it, or
//! kills its caller.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::sync::mpsc;

use crate::support::{Outcome, confine};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Kill,
    /// This call and every later one that needs space fails.
    DiskFull,
}

const ON_DESCRIPTORS: [libc::c_long; 7] = [
    libc::SYS_write,
    libc::SYS_pwrite64,
    libc::SYS_ftruncate,
    libc::SYS_writev,
    libc::SYS_fsync,
    libc::SYS_fdatasync,
    libc::SYS_fchmod,
];
#[cfg(target_arch = "x86_64")]
const ON_PATHS: [libc::c_long; 6] = [
    libc::SYS_rename,
    libc::SYS_renameat,
    libc::SYS_renameat2,
    libc::SYS_mkdir,
    libc::SYS_mkdirat,
    libc::SYS_unlink,
];
#[cfg(not(target_arch = "x86_64"))]
const ON_PATHS: [libc::c_long; 3] = [libc::SYS_renameat2, libc::SYS_mkdirat, libc::SYS_unlinkat];

/// Runs `command`, and returns its outcome and whether it got as far as `step`, counting from 0.
pub fn interrupt(
    folder: &Path,
    step: usize,
    fault: Fault,
    command: impl FnOnce() -> Outcome + Send,
) -> (Outcome, bool) {
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        let confined = scope.spawn(move || {
            let filter = confine::filter(
                &[&ON_DESCRIPTORS[..], &ON_PATHS].concat(),
                libc::SECCOMP_RET_USER_NOTIF,
            );
            sender
                .send(confine::install(&filter, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER).unwrap())
                .unwrap();
            command()
        });
        // SAFETY: the descriptor is new, and nothing else owns it.
        let listener = unsafe {
            OwnedFd::from_raw_fd(receiver.recv().expect("seccomp notifications are needed"))
        };
        let mut steps = 0;
        while !confined.is_finished() {
            let Some(call) = next_call(&listener) else { continue };
            let counts = is_a_step(&call, folder);
            steps += usize::from(counts);
            let mut error = 0;
            if counts && steps > step && (fault == Fault::DiskFull || steps == step + 1) {
                error = -libc::ENOSPC;
                if fault == Fault::Kill {
                    // SAFETY: the caller descends from `command`, and is held until it is answered.
                    unsafe { libc::kill(call.pid as i32, libc::SIGKILL) };
                }
            }
            let flags = if error == 0 { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
            let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
            // SAFETY: the request's argument is of the type that it names.
            unsafe {
                libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer)
            };
        }
        (confined.join().unwrap(), steps > step)
    })
}

fn next_call(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    let mut waiting = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: both calls get pointers to live values of the types that they name, and all zeroes
    // are a valid notification.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        let ready = libc::poll(&raw mut waiting, 1, 10) == 1 && waiting.revents & libc::POLLIN != 0;
        (ready && libc::ioctl(waiting.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0)
            .then_some(call)
    }
}

/// Only cub's own programs count, and of their writes only those to files in `folder`.
fn is_a_step(call: &libc::seccomp_notif, folder: &Path) -> bool {
    let link =
        |name: String| std::fs::read_link(format!("/proc/{}/{name}", call.pid)).unwrap_or_default();
    let program = link("exe".to_owned());
    ["cub", "cubd", "cub-hook"].iter().any(|name| program.ends_with(name))
        && (ON_PATHS.contains(&call.data.nr.into())
            || link(format!("fd/{}", call.data.args[0])).starts_with(folder))
}
