//! End-to-end tests of the plan capability.
