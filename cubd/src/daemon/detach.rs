//! Lets go of what a background process would otherwise keep from its parent.

use std::io;

/// Leaves the caller's session and folder, and closes the descriptors that it leaked. A pipe that
/// stayed open here would hang whoever waits for its end, such as `$(cub status)`.
///
/// Call it before anything is opened.
pub fn leave_caller() -> io::Result<()> {
    // This fails only in a group leader, which a shell with job control has already set apart.
    let _ = rustix::process::setsid();
    std::env::set_current_dir("/")?;
    let open: Vec<i32> = match std::fs::read_dir("/dev/fd") {
        Ok(entries) => {
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => (0..1024).collect(),
    };
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: the process has one thread and has opened nothing, so no value owns these.
        #[allow(unsafe_code)]
        unsafe {
            libc::close(descriptor);
        }
    }
    Ok(())
}

/// Points standard input and output at /dev/null.
pub fn silence_standard_streams() -> io::Result<()> {
    let null = std::fs::File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    Ok(rustix::stdio::dup2_stdout(&null)?)
}
