//! `cub task`, `cub status` and `cub graph`.

mod agent_views;
mod commands;
mod corpus;
mod the_file;
