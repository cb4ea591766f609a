//! Takes powers away from a program and its children, as sandboxes and full machines do.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// A seccomp program that gives `verdict` for `calls` and allows everything else.
pub fn filter(calls: &[libc::c_long], verdict: u32) -> Vec<libc::sock_filter> {
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut program = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for call in calls {
        program.push(step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, *call as u32, 1));
        program.push(step(libc::BPF_RET | libc::BPF_K, verdict, 0));
    }
    program.push(step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0));
    program
}

/// Applies a filter to the calling thread and all that it starts.
pub fn install(filter: &[libc::sock_filter], flags: libc::c_ulong) -> io::Result<i32> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads `program`, which outlives the call.
    let result = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

/// Makes a system call fail with `errno`.
pub fn refuse(command: &mut Command, call: libc::c_long, errno: i32) {
    let filter = filter(&[call], libc::SECCOMP_RET_ERRNO | errno as u32);
    // SAFETY: the closure makes two system calls and does not allocate.
    unsafe { command.pre_exec(move || install(&filter, 0).map(drop)) };
}

/// Makes file modes count even for root.
pub fn obey_modes(command: &mut Command) {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    // SAFETY: one system call. It fails for other users, who have nothing to drop.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        })
    };
}
