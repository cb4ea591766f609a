//! Looks for loose ends in a project of any language.

#[allow(dead_code)]
mod files;
#[allow(dead_code)]
mod links;
mod propose;
#[allow(dead_code)]
mod todos;

pub use propose::propose_checks;
