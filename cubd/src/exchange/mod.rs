//! The exchange capability.
