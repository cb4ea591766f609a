//! The doctor capability.
