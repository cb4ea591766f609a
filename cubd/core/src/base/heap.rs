//! Keeps the daemon's memory near what it uses. Only glibc needs this.

#![allow(unsafe_code)]

/// Left alone, glibc gives each thread a heap of its own, and soon puts even a whole task file on
/// the heap. Each then keeps the room of every backlog that was ever parsed on it. A daemon
/// that is not shared ends soon, and its threads are quicker with no heap to wait for.
pub fn tune(is_shared: bool) {
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = is_shared;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it sets a few numbers, before any other thread exists.
    unsafe {
        if is_shared {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        } else {
            // Or a thread's heap grows by one system call for each page. Unused pages cost nothing.
            libc::mallopt(libc::M_ARENA_MAX, 8);
            libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        }
        libc::mallopt(libc::M_MMAP_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

/// Gives back the free pages in the middle of the heap, as an old backlog leaves them.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own lock, and touches nothing that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
