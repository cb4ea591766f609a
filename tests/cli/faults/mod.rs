//! Sandboxes, full disks, crashes and limits.

mod confined;
mod every_step;
mod interrupter;
mod limits;
