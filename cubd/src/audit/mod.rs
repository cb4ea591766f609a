//! The audit capability.
