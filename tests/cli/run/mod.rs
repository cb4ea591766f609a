//! `cub run`, mostly against a stand-in agent.

mod advice;
mod commits;
mod control;
mod evidence;
mod git;
mod limits;
mod parallel;
mod prompt;
mod real;
mod real_rules;
mod scripts;
pub mod stand_in;
mod trust;
