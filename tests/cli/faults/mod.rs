//! Sandboxes, full disks, crashes and limits.

mod confined;
mod every_step;
mod failing_git;
pub mod interrupter;
mod limits;
