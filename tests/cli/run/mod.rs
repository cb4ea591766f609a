//! End-to-end tests of the run capability.
