//! The run capability.
