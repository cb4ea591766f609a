//! The part of the daemon that must be quick: its first four layers, and the services for tasks and costs.

pub mod agents;
pub mod base;
pub mod model;
pub mod services;
pub mod store;
