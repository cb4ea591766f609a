//! `cub run`, mostly against a stand-in agent.

mod advice;
mod commits;
mod control;
mod evidence;
mod gate;
mod git;
mod lanes;
mod limits;
mod night;
mod parallel;
mod prompt;
pub mod quota;
pub mod real;
mod real_outages;
mod real_projects;
mod real_rules;
mod scripts;
mod sequences;
pub mod stand_in;
mod template;
mod trust;
mod whose_work;
