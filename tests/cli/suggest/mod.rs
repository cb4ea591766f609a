//! End-to-end tests of the suggest capability.
