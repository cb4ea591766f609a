//! The plan capability.
