//! End-to-end tests of the audit capability.
