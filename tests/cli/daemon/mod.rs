//! The daemon's life, its two transports, and many clients at once.

mod api;
mod crowd;
mod life;
mod other_clients;
mod outside_edits;
