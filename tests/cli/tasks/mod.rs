//! `cub task`, `cub status` and `cub graph`.

mod agent_views;
mod commands;
mod corpus;
mod grooming;
mod large;
mod the_file;
mod turns;
