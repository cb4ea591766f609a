//! End-to-end tests of the welcome capability.
