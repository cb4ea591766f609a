//! Sandboxes, full disks, crashes and limits.

mod confined;
mod every_step;
mod failing_git;
mod interrupter;
mod limits;
