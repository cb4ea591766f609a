//! The suggest capability.
