//! The harness capability.
