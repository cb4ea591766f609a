//! End-to-end tests of the skills capability.
